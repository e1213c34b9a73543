//! Two operations as the real and the imaginary part of one complex product.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use raise_blas::{Form, Kind, Routine};
use raise_scop::{BinaryOp, Comparison, Element, Expr, Polynomial};

use super::product::{self, Product};
use super::terms::{self, Term};
use crate::plan::{Array, Matrix, Operation, Pointwise};

/// For `a`, `b` and `c`: 0 for the real part, and 1 for the imaginary.
type Parts = [usize; 3];

/// The operations run in this order, and either may be the real part.
pub fn product(operations @ [first, _]: [&Operation; 2], arrays: &[Array]) -> Option<Product> {
    let [real, complex] = product::numbers(first.body.ty)?;
    let mut terms = Vec::new();
    for operation in operations {
        for term in terms::addends(operation).filter(|_| operation.constraints.is_empty())? {
            terms.push((Product::general(operation, &term, real)?, term));
        }
    }
    let (model, _) = terms.first()?;
    if !terms.iter().all(|(other, _)| is_alike(model, other)) || model.routine.kind() != Kind::Gemm {
        return None;
    }
    // The runtime looks at the output before any start, and the first's finish comes to follow the second.
    let overwrites = terms.iter().all(|(product, _)| product.overwrites);
    let reads_output = |step: &Pointwise| step.inputs.iter().any(|it| it.origin.array == first.output.origin.array);
    if !overwrites && operations.iter().any(|it| it.start.is_some()) || first.finish.iter().any(reads_output) {
        return None;
    }

    let mut whole = Product { routine: Routine::of(Kind::Gemm, complex)?, overwrites, ..model.clone() };
    for (product, _) in &terms {
        for (matrix, part) in whole.matrices.iter_mut().zip(&product.matrices) {
            if distance(arrays, &matrix.first, &part.first)? < 0 {
                matrix.first = part.first.clone();
            }
        }
    }
    let mut by_parts = BTreeMap::new();
    for (product, term) in &terms {
        let part = |(matrix, part): (&Matrix, &Matrix)| {
            distance(arrays, &matrix.first, &part.first).filter(|part| *part <= 1)?.try_into().ok()
        };
        let parts: Parts = whole.matrices.iter().zip(&product.matrices).map_while(part).collect_array()?;
        by_parts.insert(parts, term).is_none().then_some(())?;
    }
    let forms = [Form::Plain, Form::Conjugate];
    let [a, b, _] = &mut whole.matrices;
    (a.form, b.form) = iproduct!(forms, forms).find(|&(a, b)| multiplies(&by_parts, [a, b]))?;
    whole.alpha = [0, 1].map(|c| by_parts.get(&[0, 0, c]).map_or(Expr::zero(first.body.ty), |it| it.factor(first)));
    count_in_pairs(&mut whole)?;
    whole.may_have_unit_strides().then_some(whole)
}

/// Whether they differ only in where the matrices begin, and in the factors.
fn is_alike(a: &Product, b: &Product) -> bool {
    (a.routine, &a.sizes, &a.condition) == (b.routine, &b.sizes, &b.condition)
        && a.matrices.iter().zip(&b.matrices).all(|(a, b)| a.strides == b.strides)
}

/// In elements, if it is known.
fn distance(arrays: &[Array], from: &Element, to: &Element) -> Option<i128> {
    let dimensions = &arrays[from.array.0].dimensions;
    let row = from.subscripts.len() - dimensions.len();
    if from.array != to.array || from.subscripts[..row] != to.subscripts[..row] {
        return None;
    }
    let offset = |element: &Element| {
        let steps = element.subscripts[row..].iter().zip(dimensions);
        steps.fold(Polynomial::default(), |sum, (at, it)| &sum + &(&Polynomial::of(at) * &Polynomial::of(&it.stride)))
    };
    (&offset(to) - &offset(from)).as_constant()
}

/// Whether the terms are just those of `alpha * a * b` for these forms. Those of the real parts show what `alpha` is.
fn multiplies(terms: &BTreeMap<Parts, &Term>, forms: [Form; 2]) -> bool {
    let factor = |parts, is_negated: bool| terms.get(&parts).map(|term| (term.is_negated != is_negated, &term.scalars));
    iproduct!(0..2, 0..2, 0..2).all(|(a, b, c)| {
        // Each imaginary part turns `alpha` by a quarter: forwards, or backwards if it is conjugated.
        let turn = |(part, form)| if form == Form::Conjugate { part } else { 3 * part };
        let turns = c + [a, b].into_iter().zip(forms).map(turn).sum::<usize>();
        factor([a, b, c], false) == factor([0, 0, turns % 2], turns % 4 >= 2)
    })
}

/// Makes the strides count complex numbers. Nothing, if one is known to be odd.
fn count_in_pairs(product: &mut Product) -> Option<()> {
    let mut tests = Vec::new();
    for stride in product.matrices.iter_mut().flat_map(|matrix| &mut matrix.strides) {
        let by_two = |op| Expr::binary(op, stride.clone(), Expr::index(2));
        *stride = match stride.as_int() {
            Some(known) => Expr::index((known % 2 == 0).then_some(known / 2)?),
            None => {
                tests.push(Expr::compare(Comparison::Eq, by_two(BinaryOp::FloorMod), Expr::index(0)));
                by_two(BinaryOp::FloorDiv)
            }
        };
    }
    product.condition = tests.into_iter().unique().fold(product.condition.clone(), Expr::and);
    Some(())
}
