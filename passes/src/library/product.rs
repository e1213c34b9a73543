//! An operation as a batch of `c += alpha * a * b`, which covers every routine.

use itertools::Itertools;
use raise_blas::{Form, Kind, Number, Routine};
use raise_scop::{BinaryOp, Comparison, Expr, Polynomial, Type};

use super::terms::{self, Term};
use crate::plan::{Constraint, Matrix, Operation, View};

#[derive(Clone)]
pub struct Product {
    pub routine: Routine,
    /// The batch, the rows, the columns and the depth.
    pub sizes: [Expr; 4],
    /// Its real and its imaginary part.
    pub alpha: [Expr; 2],
    /// Whether the routine does the start, which is to clear the output.
    pub overwrites: bool,
    /// `a`, `b` and `c`.
    pub matrices: [Matrix; 3],
    /// Whether the indices that share a role step through memory as one.
    pub condition: Expr,
}

/// The indices of an operation by the operands that move with them, outermost first.
struct Roles {
    batch: Vec<usize>,
    rows: Vec<usize>,
    columns: Vec<usize>,
    depth: Vec<usize>,
}

impl Product {
    pub fn of(operation: &Operation) -> Option<Self> {
        let [number, _] = numbers(operation.body.ty)?;
        let product = match (&terms::addends(operation)?[..], &operation.constraints[..]) {
            ([term], []) => Self::general(operation, term, number)?,
            (terms @ ([_] | [_, _]), [constraint]) => Self::symmetric(operation, terms, constraint, number)?,
            _ => return None,
        };
        product.may_have_unit_strides().then_some(product)
    }

    /// One term of the operation, over its whole box.
    pub fn general(operation: &Operation, term: &Term, number: Number) -> Option<Self> {
        let (a, b, roles) = Roles::of(operation, term)?;
        let kind = match [&roles.rows, &roles.columns, &roles.depth].map(|indices| !indices.is_empty()) {
            _ if b.is_none() => Kind::Axpy,
            [true, true, true] => Kind::Gemm,
            [true, false, true] => Kind::Gemv,
            [true, true, false] => Kind::Ger,
            [false, false, true] => Kind::Dot,
            _ => return None,
        };
        let Roles { batch, rows, columns, depth } = &roles;
        let size = |indices: &Vec<usize>| {
            let extents = indices.iter().map(|index| operation.extents[*index].clone());
            extents.reduce(|all, next| Expr::binary(BinaryOp::Mul, all, next)).unwrap_or(Expr::index(1))
        };
        let operands = [
            (a, [batch, rows, depth]),
            (b.unwrap_or(a), [batch, depth, columns]),
            (&operation.output, [batch, rows, columns]),
        ];
        let mut tests = Vec::new();
        for (view, indices) in operands.iter().flat_map(|(view, roles)| roles.map(|indices| (view, indices))) {
            for (&outer, &inner) in indices.iter().tuple_windows() {
                let whole = &Polynomial::of(&stride(view, Some(inner))) * &Polynomial::of(&operation.extents[inner]);
                match (&Polynomial::of(&stride(view, Some(outer))) - &whole).as_constant() {
                    Some(0) => {}
                    Some(_) => return None,
                    None => tests.push(Expr::compare(Comparison::Eq, stride(view, Some(outer)), whole.to_expr())),
                }
            }
        }
        let is_cleared = operation.start.as_ref().is_some_and(|start| start.body == Expr::zero(operation.body.ty));
        Some(Self {
            routine: Routine::of(kind, number)?,
            sizes: [batch, rows, columns, depth].map(size),
            alpha: [term.factor(operation), Expr::zero(operation.body.ty)],
            overwrites: is_cleared && kind.can_overwrite(),
            matrices: operands.map(|(view, roles)| Matrix {
                first: view.origin.clone(),
                strides: roles.map(|indices| stride(view, indices.last().copied())),
                form: Form::Plain,
            }),
            condition: tests.into_iter().unique().fold(Expr::truth(true), Expr::and),
        })
    }

    /// A triangle of `a * aᵀ`, or of `a * b` plus its transpose.
    fn symmetric(operation: &Operation, terms: &[Term], constraint: &Constraint, number: Number) -> Option<Self> {
        let (first, last) = (terms.first()?, terms.last()?);
        let (mut product, mirrored) =
            (Self::general(operation, first, number)?, Self::general(operation, last, number)?);
        let ([a, b, _], [mirrored_a, mirrored_b, _]) = (&product.matrices, &mirrored.matrices);
        let is_symmetric = [&product, &mirrored].iter().all(|it| it.routine.kind() == Kind::Gemm)
            && (&product.alpha, &product.sizes, &product.condition)
                == (&mirrored.alpha, &mirrored.sizes, &mirrored.condition)
            && a.transposed() == *mirrored_b
            && b.transposed() == *mirrored_a;
        let (.., Roles { rows, columns, .. }) = Roles::of(operation, first)?;
        let coefficient =
            |indices: &[usize]| constraint.terms.iter().find(|(index, _)| indices == [*index])?.1.as_int();
        let form =
            match (coefficient(&rows)?, coefficient(&columns)?, constraint.terms.len(), constraint.offset.as_int()?) {
                (1, -1, 2, 0) => Form::Lower,
                (-1, 1, 2, 0) => Form::Upper,
                _ => return None,
            };
        product.matrices[2].form = form;
        product.routine = Routine::of(if terms.len() == 1 { Kind::Syrk } else { Kind::Syr2k }, number)?;
        is_symmetric.then_some(product)
    }

    /// Rules out a matrix that is known to be contiguous in neither direction.
    pub fn may_have_unit_strides(&self) -> bool {
        let may_be_one = |stride: &Expr| stride.as_int().is_none_or(|stride| stride == 0 || stride == 1);
        self.matrices.iter().all(|matrix| matrix.strides[1..].iter().any(may_be_one))
    }
}

impl Matrix {
    fn transposed(&self) -> Self {
        let [batch, down, along] = self.strides.clone();
        Self { strides: [batch, along, down], ..self.clone() }
    }
}

/// The real and the complex numbers that are made of a type.
pub fn numbers(ty: Type) -> Option<[Number; 2]> {
    match ty {
        Type::F32 => Some([Number::Float, Number::ComplexFloat]),
        Type::F64 => Some([Number::Double, Number::ComplexDouble]),
        _ => None,
    }
}

fn stride(view: &View, index: Option<usize>) -> Expr {
    view.axes.iter().find(|axis| Some(axis.index) == index).map_or(Expr::index(0), |axis| axis.stride.clone())
}

impl Roles {
    /// With the operand that has the rows, and the other if there are two. The rows hold the output's outermost index
    /// that is no batch index.
    fn of<'a>(operation: &Operation, term: &Term<'a>) -> Option<(&'a View, Option<&'a View>, Self)> {
        let (c, count) = (&operation.output, operation.extents.len());
        // The rows of a sliding window overlap.
        if !term.views.iter().all(|view| view.axes.iter().map(|axis| axis.dimension).all_unique()) {
            return None;
        }
        let (a, b) = match term.views[..] {
            [only] if only.axes.len() == count && c.axes.len() == count => {
                return Some((only, None, Self { batch: vec![], rows: c.indices(), columns: vec![], depth: vec![] }));
            }
            [x, y] if c.indices().into_iter().find(|&at| x.has(at) != y.has(at)).is_some_and(|at| y.has(at)) => (y, x),
            [x, y] => (x, y),
            _ => return None,
        };
        let those = |order: &View, wanted: [bool; 3]| {
            order.indices().into_iter().filter(|&index| [a, b, c].map(|view| view.has(index)) == wanted).collect_vec()
        };
        let (batch, depth) = (those(c, [true, true, true]), those(a, [true, true, false]));
        let (rows, columns) = (those(c, [true, false, true]), those(c, [false, true, true]));
        let is_whole = batch.len() + rows.len() + columns.len() + depth.len() == count;
        is_whole.then_some((a, Some(b), Self { batch, rows, columns, depth }))
    }
}
