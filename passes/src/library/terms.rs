//! What an operation adds to its output, as a sum of products.

use itertools::{Itertools, iproduct};
use raise_scop::{BinaryOp, Expr, ExprKind, UnaryOp};

use crate::plan::{Operation, View};

/// A part of a complex product has so many. Multiplying out could make very many more.
const MOST_TERMS: usize = 4;

#[derive(Clone, Default)]
pub struct Term<'a> {
    pub is_negated: bool,
    /// The factors that are the same at every point, sorted.
    pub scalars: Vec<Expr>,
    pub views: Vec<&'a View>,
}

impl<'a> Term<'a> {
    fn times(&self, other: &Self) -> Self {
        Self {
            is_negated: self.is_negated != other.is_negated,
            scalars: self.scalars.iter().chain(&other.scalars).cloned().sorted().collect(),
            views: [&self.views[..], &other.views].concat(),
        }
    }

    /// The product of the sign and the scalars.
    pub fn factor(&self, operation: &Operation) -> Expr {
        let product = self.scalars.iter().cloned().reduce(|left, right| Expr::binary(BinaryOp::Mul, left, right));
        let product = product.unwrap_or(Expr::float(operation.body.ty, 1.0));
        if self.is_negated { Expr::unary(UnaryOp::Negate, product) } else { product }
    }
}

/// Nothing, unless the body is the old element plus such terms, with no conversion of a view's element.
pub fn addends(operation: &Operation) -> Option<Vec<Term<'_>>> {
    let old = Expr::variable(operation.body.ty, operation.output.value);
    let (kept, added): (Vec<_>, Vec<_>) = operation.body.terms().into_iter().partition(|(_, term)| **term == old);
    matches!(kept[..], [(false, _)]).then(|| sum(&added, operation))?
}

fn sum<'a>(parts: &[(bool, &Expr)], operation: &'a Operation) -> Option<Vec<Term<'a>>> {
    let mut terms = Vec::new();
    for &(is_negated, part) in parts {
        let sign = Term { is_negated, ..Term::default() };
        terms.extend(expand(part, operation)?.iter().map(|term| term.times(&sign)));
    }
    (terms.len() <= MOST_TERMS).then_some(terms)
}

/// Signs are taken out of the scalars, so that equal factors look alike.
fn expand<'a>(expr: &Expr, operation: &'a Operation) -> Option<Vec<Term<'a>>> {
    let input = |variable| operation.inputs.iter().find(|view| view.value == variable);
    let moves =
        |variable| variable == operation.output.value || input(variable).is_some_and(|view| !view.axes.is_empty());
    let term = match &expr.kind {
        ExprKind::Unary(UnaryOp::Negate, operand) => return sum(&[(true, operand)], operation),
        ExprKind::Binary(BinaryOp::Mul, left, right) => {
            let (left, right) = (expand(left, operation)?, expand(right, operation)?);
            let terms = iproduct!(&left, &right).map(|(left, right)| left.times(right)).collect_vec();
            return (terms.len() <= MOST_TERMS).then_some(terms);
        }
        ExprKind::Float(bits) => {
            let value = f64::from_bits(*bits);
            let scalars = Vec::from_iter((value.abs() != 1.0).then(|| Expr::float(expr.ty, value.abs())));
            Term { is_negated: value.is_sign_negative(), scalars, ..Term::default() }
        }
        _ if !expr.variables().any(moves) => {
            let mut scalar = expr.clone();
            scalar.replace(&mut |part| match part.kind {
                ExprKind::Variable(variable) => {
                    Some(Expr::new(part.ty, ExprKind::Element(input(variable)?.origin.clone())))
                }
                _ => None,
            });
            Term { scalars: vec![scalar], ..Term::default() }
        }
        ExprKind::Variable(variable) => Term { views: vec![input(*variable)?], ..Term::default() },
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => return sum(&expr.terms(), operation),
        _ => return None,
    };
    Some(vec![term])
}
