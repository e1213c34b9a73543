//! The SCoP of a whole function, and the names that its parts have in SRL.

use std::collections::{BTreeMap, BTreeSet};

use raise_scop::layout::Layout;
use raise_scop::program::{Function, Label, Program, Stmt, StmtKind, Variable, walk};
use raise_scop::{
    ArrayId, Assumption, Cause, Expr, ExprKind, Extractor, Origin, Remark, Scop, Source, Span, Type, VarId,
};

use crate::syntax::{Binding, Declaration, Kind, Statement, Ty, is_name};
use crate::{Error, Result};

pub struct Model {
    pub scop: Scop,
    pub inputs: Vec<Declaration>,
    pub outputs: Vec<Declaration>,
    /// Of what is being translated.
    pub span: Span,
    /// The variables that stand for an expression in those that have names.
    pub values: BTreeMap<VarId, Expr>,
    pub names: BTreeMap<VarId, String>,
    pub scalars: BTreeMap<ArrayId, String>,
    taken: BTreeSet<String>,
    restricted: BTreeSet<VarId>,
}

/// The function with its body as one site, after which it returns a variable.
fn as_one_site(program: &Program, function: &Function) -> (Program, Function, Option<Type>) {
    fn leave(body: &mut Vec<Stmt>, result: VarId, end: Label) {
        for Stmt { span, mut kind } in std::mem::take(body) {
            if let StmtKind::Return(value) = kind {
                body.extend(value.map(|value| Stmt { span, kind: StmtKind::Assign { variable: result, value } }));
                kind = StmtKind::Exit(end);
            }
            body.push(Stmt { span, kind });
            body.last_mut().into_iter().flat_map(Stmt::bodies_mut).for_each(|inner| leave(inner, result, end));
        }
    }
    let returned = |stmt: &Stmt| if let StmtKind::Return(Some(value)) = &stmt.kind { Some(value.ty) } else { None };
    let (mut program, mut body, ty) = (program.clone(), function.body.clone(), walk(&function.body).find_map(returned));
    let (result, label) = (VarId(program.variables.len()), Label(usize::MAX));
    program.variables.push(Variable { name: "returned".into(), ty, shared: false, fields: BTreeMap::new() });
    leave(&mut body, result, label);
    let statement = |kind| Stmt { span: function.span, kind };
    let site = statement(StmtKind::Site(vec![statement(StmtKind::Block { label, body })]));
    let body = vec![site, statement(StmtKind::Return(ty.map(|ty| Expr::variable(ty, result))))];
    (program, Function { body, ..function.clone() }, ty)
}

impl Model {
    pub fn of(program: &Program, layout: &Layout, function: &Function) -> Result<Self> {
        // A SCoP may take it that no branch leads to these, since elsewhere the original loops stand by.
        let cause = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Opaque { cause, .. } => Some(cause.clone()),
            StmtKind::Call { function, .. } => Some(Cause::Call(function.clone())),
            StmtKind::Goto(_) => Some(Cause::EarlyExit),
            _ => None,
        };
        let obstacles = walk(&function.body).filter_map(|it| Some(Remark { span: it.span, cause: cause(it)? }));
        if let Some(remark) = obstacles.min_by_key(|it| !matches!(it.cause, Cause::Call(_))) {
            return Err(remark.into());
        }
        let (program, whole, result) = as_one_site(program, function);
        let scop = Extractor::new(&program, &whole).extract(&whole.body[..1])?;
        let (inputs, outputs, values, names, scalars, taken, restricted) = Default::default();
        let mut model = Self { scop, inputs, outputs, span: function.span, values, names, scalars, taken, restricted };
        function.parameters.iter().try_for_each(|&parameter| model.add_input(&program, layout, parameter))?;
        if let Some(ty) = result {
            if ty == Type::Pointer {
                return Err(model.refusal("a kernel cannot return a pointer"));
            }
            let name = model.fresh("result");
            if let [(_, Expr { kind: ExprKind::Element(held), .. })] = &model.scop.results[..] {
                model.scalars.extend((model.scalar_type(held.array) == ty).then(|| (held.array, name.clone())));
            }
            model.outputs.push(Declaration { name, ty: Ty::Scalar(ty), span: function.span });
        }
        for slot in model.scop.slots.iter().filter(|it| !model.names.contains_key(&it.variable)) {
            let (Source::Value(variable) | Source::Address(variable)) = slot.source;
            let Variable { name, shared, .. } = program.variable(variable);
            if *shared {
                return Err(model.refusal(format!(
                    "`{name}` is global or has its address taken, and a kernel has only its parameters"
                )));
            }
            model.values.insert(slot.variable, Expr::zero(slot.ty));
        }
        if model.scop.no_zero_factor.is_some() {
            return Err(model.refusal("whether a loop runs depends on data"));
        }
        Ok(model)
    }

    fn add_input(&mut self, program: &Program, layout: &Layout, parameter: VarId) -> Result<()> {
        let (Variable { name, ty, .. }, pointer) = (program.variable(parameter), layout.pointers.get(&parameter));
        let ty = ty.filter(|&ty| !name.contains(['.', ' ']) && (ty == Type::Pointer) == pointer.is_some());
        let ty = ty.ok_or_else(|| self.refusal("a kernel takes only numbers and pointers"))?;
        let (name, slot) = (self.fresh(name), self.scop.slots.iter().find(|it| it.source == Source::Value(parameter)));
        let variable = slot.map(|it| it.variable);
        let mut arrays = self.scop.arrays.iter().filter(|it| Some(it.origin) == variable.map(Origin::Memory));
        let element = pointer.and_then(|it| it.element).filter(|&element| arrays.all(|it| it.element == element));
        self.restricted.extend(variable.filter(|_| pointer.is_some_and(|it| it.is_restricted)));
        self.names.extend(variable.map(|it| (it, name.clone())));
        self.inputs.push(Declaration { name, ty: element.map_or(Ty::Scalar(ty), Ty::PointerTo), span: self.span });
        Ok(())
    }

    pub fn refusal(&self, cause: impl AsRef<str>) -> Error {
        Error::at(self.span, format!("this cannot stream: {}", cause.as_ref()))
    }

    pub fn fresh(&mut self, hint: &str) -> String {
        let stem = if is_name(hint) { hint } else { "value" };
        let mut candidates = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        candidates.find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }

    /// But for those that `restrict` promises.
    pub fn assumptions(&self) -> impl Iterator<Item = &Assumption> {
        self.scop.assumptions.iter().filter(|assumption| match assumption {
            Assumption::Disjoint(a, b) => {
                let origins = [a, b].map(|&it| self.scop.array(it).origin);
                origins[0] == origins[1] || !self.restricted.iter().any(|&it| origins.contains(&Origin::Memory(it)))
            }
            _ => true,
        })
    }

    /// A `let` for each value that the SCoP computes first. One that only widens another needs none.
    pub fn definitions(&mut self) -> Result<Vec<Statement>> {
        let mut body = Vec::new();
        for definition in self.scop.definitions.clone() {
            let value = definition.value.substitute(|it| self.values.get(&it).cloned());
            let is_named = |expr: &Expr| matches!(expr.kind, ExprKind::Variable(_)) && expr.ty.is_integer();
            if is_named(&value)
                || value.ty == Type::INDEX && matches!(&value.kind, ExprKind::Convert(inner) if is_named(inner))
            {
                self.values.insert(definition.variable, value);
                continue;
            } else if value.ty == Type::Pointer {
                return Err(self.refusal("an array does not start at one of the parameters"));
            }
            let hint = self.scop.variables.name(definition.variable).to_owned();
            let binding =
                Binding { value: self.value(&value)?, name: self.fresh(&hint), ty: Some(Ty::Scalar(value.ty)) };
            self.names.insert(definition.variable, binding.name.clone());
            body.push(Statement { kind: Kind::Let(binding), span: self.span });
        }
        Ok(body)
    }

    /// The scalars that the statements assign, with their types.
    pub fn variables(&self) -> Vec<(String, Type)> {
        let undeclared = self.scalars.iter().filter(|(_, name)| self.outputs.iter().all(|it| it.name != **name));
        undeclared.map(|(&array, name)| (name.clone(), self.scalar_type(array))).collect()
    }

    /// The SCoP keeps the outcome of a test in a byte.
    pub fn scalar_type(&self, array: ArrayId) -> Type {
        let is_truth = |value: &Expr| matches!(&value.kind, ExprKind::Convert(inner) if inner.ty == Type::Bool);
        let mut values =
            self.scop.statements.iter().filter(|it| it.target.array == array).map(|it| &it.value).peekable();
        if values.peek().is_some() && values.all(is_truth) && self.scop.array(array).element.size() == 1 {
            Type::Bool
        } else {
            self.scop.array(array).element
        }
    }
}
