//! Copies a SCoP out of pet's structures.

use std::ffi::{CString, c_char, c_int};
use std::ops::Range;
use std::ptr::null_mut;

use crate::library::{
    Api, Free, INPUT, OPERATORS, OUTPUT, PARAMETER, POSTFIX_OPERATORS, Print, Raw, RawArray, RawCast, RawScop,
    RawStatement, borrowed,
};
use crate::{Access, Array, Error, Expr, Part, Result, Scop, Statement, Tree, input};

const INCOMPLETE: Error = Error::Failed("describe a SCoP");

/// One reference to an object.
struct Owned(Raw, Free);

impl Owned {
    /// # Safety
    /// The object is null, or a reference that `free` releases and nothing else does.
    unsafe fn new(object: Raw, free: Free) -> Result<Self> {
        if object.is_null() { Err(INCOMPLETE) } else { Ok(Self(object, free)) }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: by the promise made to `new`.
        unsafe { self.1(self.0) };
    }
}

/// # Safety
/// `text` is null or a C string from `malloc` that nothing else owns.
unsafe fn taken(text: *mut c_char) -> Result<String> {
    // SAFETY: by the caller's promise.
    unsafe {
        let copy = borrowed(text);
        libc::free(text.cast());
        copy.ok_or(INCOMPLETE)
    }
}

/// # Safety
/// As for [`Owned::new`], and `print` takes such an object.
unsafe fn printed(object: Raw, print: Print, free: Free) -> Result<String> {
    // SAFETY: by the caller's promise.
    unsafe { taken(print(Owned::new(object, free)?.0)) }
}

/// # Safety
/// `items` holds `count` pointers, each null or valid for `'a`.
unsafe fn each<'a, T: 'a>(items: *const *const T, count: c_int) -> impl Iterator<Item = Result<&'a T>> {
    // SAFETY: by the caller's promise.
    (0..count as isize).map(move |at| unsafe { (*items.offset(at)).as_ref() }.ok_or(INCOMPLETE))
}

/// Each method borrows a live object of `context`, of the kind that it is named after.
pub struct Reader {
    pub api: &'static Api,
    pub context: Raw,
}

impl Reader {
    pub unsafe fn scop(&self, scop: &RawScop) -> Result<Scop> {
        let api = self.api;
        // SAFETY: the accessors give new references. The lists are read once they have confirmed the layout.
        unsafe {
            let context = Owned::new((api.pet_scop_get_context)(scop), api.isl_set_free)?;
            let schedule = Owned::new((api.pet_scop_get_schedule)(scop), api.isl_schedule_free)?;
            if (context.0, schedule.0) != (scop.context, scop.schedule) {
                return Err(Error::Incompatible("the layout of a SCoP"));
            }
            let relation = |map| printed(map, api.isl_union_map_to_str, api.isl_union_map_free);
            let statements = each(scop.statements, scop.statement_count).map(|statement| self.statement(statement?));
            Ok(Scop {
                range: self.location(scop.location),
                context: taken((api.isl_set_to_str)(context.0))?,
                schedule: taken((api.isl_schedule_to_str)(schedule.0))?,
                reads: relation((api.pet_scop_get_may_reads)(scop))?,
                writes: relation((api.pet_scop_get_may_writes)(scop))?,
                arrays: each(scop.arrays, scop.array_count).map(|array| self.array(array?)).collect::<Result<_>>()?,
                statements: statements.collect::<Result<_>>()?,
            })
        }
    }

    unsafe fn location(&self, location: Raw) -> Range<usize> {
        // SAFETY: the functions keep their argument.
        unsafe { (self.api.pet_loc_get_start)(location) as usize..(self.api.pet_loc_get_end)(location) as usize }
    }

    unsafe fn array(&self, array: &RawArray) -> Result<Array> {
        if !matches!(array.declared, 0 | 1) {
            return Err(Error::Incompatible("the layout of an array"));
        }
        // SAFETY: the functions keep their argument.
        unsafe {
            Ok(Array {
                name: borrowed((self.api.isl_set_get_tuple_name)(array.extent)).ok_or(INCOMPLETE)?,
                element_type: borrowed(array.element_type).ok_or(INCOMPLETE)?,
                extent: taken((self.api.isl_set_to_str)(array.extent))?,
                rank: (self.api.isl_set_dim)(array.extent, OUTPUT).unsigned_abs() as usize,
                declared: array.declared == 1,
            })
        }
    }

    unsafe fn statement(&self, statement: &RawStatement) -> Result<Statement> {
        // Encapsulating dynamic control leaves no statement whose domain depends on data.
        if statement.argument_count != 0 {
            return Err(INCOMPLETE);
        }
        let (api, domain) = (self.api, statement.domain);
        // SAFETY: the functions keep their arguments.
        unsafe {
            let name = |at: c_int| borrowed((api.isl_set_get_dim_name)(domain, OUTPUT, at.unsigned_abs()));
            Ok(Statement {
                name: borrowed((api.isl_set_get_tuple_name)(domain)).ok_or(INCOMPLETE)?,
                range: self.location(statement.location),
                domain: taken((api.isl_set_to_str)(domain))?,
                iterators: (0..(api.isl_set_dim)(domain, OUTPUT)).map(|at| name(at).unwrap_or_default()).collect(),
                body: self.tree(statement.body)?,
            })
        }
    }

    unsafe fn tree(&self, tree: Raw) -> Result<Tree> {
        let api = self.api;
        // SAFETY: each accessor is used on its own kind of tree, and gives a new reference.
        unsafe {
            let subtree = |child| self.tree(Owned::new(child, api.pet_tree_free)?.0);
            let expr = |expr| self.expr(Owned::new(expr, api.pet_expr_free)?.0);
            Ok(match &*borrowed((api.pet_tree_type_str)((api.pet_tree_get_type)(tree))).ok_or(INCOMPLETE)? {
                "expression" => match expr((api.pet_tree_expr_get_expr)(tree))? {
                    Expr::Operation { operator, operands } if operator == "kill" => match &operands[..] {
                        [Expr::Access(Access { path, .. })] => Tree::Kill(path[0].name.clone()),
                        _ => return Err(INCOMPLETE),
                    },
                    other => Tree::Expr(other),
                },
                "block" => {
                    let child = |at| subtree((api.pet_tree_block_get_child)(tree, at));
                    Tree::Block((0..(api.pet_tree_block_n_child)(tree)).map(child).collect::<Result<_>>()?)
                }
                kind @ ("if" | "if-else") => Tree::If {
                    condition: expr((api.pet_tree_if_get_cond)(tree))?,
                    then: subtree((api.pet_tree_if_get_then)(tree))?.into(),
                    otherwise: match kind {
                        "if" => None,
                        _ => Some(subtree((api.pet_tree_if_get_else)(tree))?.into()),
                    },
                },
                _ => Tree::Dynamic,
            })
        }
    }

    unsafe fn expr(&self, expr: Raw) -> Result<Expr> {
        let api = self.api;
        // SAFETY: each accessor is used on its own kind of expression, and gives a new reference. The type of a cast
        // is read once the fields before it have confirmed the layout.
        unsafe {
            let argument = |at| self.expr(Owned::new((api.pet_expr_get_arg)(expr, at), api.pet_expr_free)?.0);
            let mut arguments = (0..(api.pet_expr_get_n_arg)(expr)).map(argument).collect::<Result<Vec<_>>>()?;
            let kind = (api.pet_expr_get_type)(expr);
            Ok(match &*borrowed((api.pet_type_str)(kind)).ok_or(INCOMPLETE)? {
                "int" => {
                    Expr::Integer(printed((api.pet_expr_int_get_val)(expr), api.isl_val_to_str, api.isl_val_free)?)
                }
                "double" => Expr::Float(taken((api.pet_expr_double_get_str)(expr))?),
                "call" => {
                    Expr::Call { function: borrowed((api.pet_expr_call_get_name)(expr)).ok_or(INCOMPLETE)?, arguments }
                }
                "access" => {
                    let index = Owned::new((api.pet_expr_access_get_index)(expr), api.isl_multi_pw_aff_free)?;
                    match (api.pet_expr_is_affine)(expr) {
                        0 => Expr::Access(Access { path: self.index(index.0)?, arguments }),
                        _ => Expr::Affine { function: self.index_member(index.0, 0)?, arguments },
                    }
                }
                "cast" => {
                    let cast = &*expr.cast::<RawCast>();
                    if (cast.kind, cast.argument_count) != (kind, 1) {
                        return Err(Error::Incompatible("the layout of an expression"));
                    }
                    let operand = arguments.pop().ok_or(INCOMPLETE)?.into();
                    Expr::Cast { ty: borrowed(cast.ty).ok_or(INCOMPLETE)?, operand }
                }
                "op" => {
                    let code = (api.pet_expr_op_get_type)(expr) as usize;
                    let operator = OPERATORS.get(code).ok_or(Error::Incompatible("its operators"))?.to_string();
                    if POSTFIX_OPERATORS.contains(&code) {
                        Expr::Postfix { operator, operand: arguments.pop().ok_or(INCOMPLETE)?.into() }
                    } else {
                        Expr::Operation { operator, operands: arguments }
                    }
                }
                _ => return Err(Error::Incompatible("its kinds of expression")),
            })
        }
    }

    /// The range of an index of a field pairs the index of the structure with that within the field.
    unsafe fn index(&self, index: Raw) -> Result<Vec<Part>> {
        let api = self.api;
        // SAFETY: each factor consumes a copy and gives a new object; the other functions keep their argument.
        unsafe {
            if (api.isl_multi_pw_aff_range_is_wrapping)(index) > 0 {
                let path = |factor: Free| {
                    self.index(Owned::new(factor((api.isl_multi_pw_aff_copy)(index)), api.isl_multi_pw_aff_free)?.0)
                };
                let structure = path(api.isl_multi_pw_aff_range_factor_domain)?;
                return Ok([structure, path(api.isl_multi_pw_aff_range_factor_range)?].concat());
            }
            let subscripts = (0..(api.isl_multi_pw_aff_dim)(index, OUTPUT)).map(|at| self.index_member(index, at));
            Ok(vec![Part {
                name: borrowed((api.isl_multi_pw_aff_get_tuple_name)(index, OUTPUT)).ok_or(INCOMPLETE)?,
                subscripts: subscripts.collect::<Result<_>>()?,
            }])
        }
    }

    /// One member of an index, with its inputs turned into parameters.
    unsafe fn index_member(&self, index: Raw, position: c_int) -> Result<String> {
        let api = self.api;
        // SAFETY: each function that gives a function consumes the last one, and passes null on.
        unsafe {
            let mut function = (api.isl_multi_pw_aff_get_pw_aff)(index, position);
            let count = (api.isl_pw_aff_dim)(function, INPUT).unsigned_abs();
            for at in 0..count {
                let name = CString::new(input(at as usize)).unwrap_or_default();
                let name = (api.isl_id_alloc)(self.context, name.as_ptr(), null_mut());
                function = (api.isl_pw_aff_set_dim_id)(function, INPUT, at, name);
            }
            function = (api.isl_pw_aff_move_dims)(function, PARAMETER, 0, INPUT, 0, count);
            printed((api.isl_pw_aff_project_domain_on_params)(function), api.isl_pw_aff_to_str, api.isl_pw_aff_free)
        }
    }
}
