//! Integer polynomials: the normal form of subscripts, strides and addresses.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Sub};

use crate::{BinaryOp, Expr, ExprKind, UnaryOp};

/// A sum of products of atoms. An atom is any expression that is no sum or product, such as `i` or `min(n, 8)`.
///
/// Coefficients wrap, so a polynomial is always right modulo any machine word.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial(BTreeMap<Vec<Expr>, i128>);

impl Polynomial {
    pub fn constant(value: i128) -> Self {
        Self::term(Vec::new(), value)
    }

    pub fn atom(atom: Expr) -> Self {
        Self::term(vec![atom], 1)
    }

    pub fn term(atoms: Vec<Expr>, coefficient: i128) -> Self {
        Self::from_iter([(atoms, coefficient)])
    }

    /// Expands the sums and products of an index expression.
    pub fn of(expr: &Expr) -> Self {
        match &expr.kind {
            ExprKind::Int(value) => Self::constant(*value),
            ExprKind::Unary(UnaryOp::Negate, operand) => Self::of(operand).scale(-1),
            ExprKind::Binary(BinaryOp::Add, left, right) => &Self::of(left) + &Self::of(right),
            ExprKind::Binary(BinaryOp::Sub, left, right) => &Self::of(left) - &Self::of(right),
            ExprKind::Binary(BinaryOp::Mul, left, right) => &Self::of(left) * &Self::of(right),
            _ => Self::atom(expr.clone()),
        }
    }

    /// The polynomial as an index expression, which wraps.
    pub fn to_expr(&self) -> Expr {
        let mut terms: Vec<_> = self.terms().map(|(atoms, coefficient)| (atoms, coefficient as i64)).collect();
        terms.sort_by_key(|&(atoms, coefficient)| (atoms.is_empty(), coefficient < 0));
        let product = |atoms: &[Expr], coefficient: i64| {
            let factors = atoms.iter().cloned().chain((coefficient != 1).then(|| Expr::index(coefficient.into())));
            factors.reduce(|a, b| Expr::binary(BinaryOp::Mul, a, b)).unwrap_or(Expr::index(1))
        };
        let sum = terms.into_iter().fold(None, |sum, (atoms, coefficient)| match sum {
            None => Some(product(atoms, coefficient)),
            Some(sum) if coefficient < 0 => {
                Some(Expr::binary(BinaryOp::Sub, sum, product(atoms, coefficient.wrapping_neg())))
            }
            Some(sum) => Some(Expr::binary(BinaryOp::Add, sum, product(atoms, coefficient))),
        });
        sum.unwrap_or(Expr::index(0))
    }

    /// Each product of atoms, with its coefficient, which is never zero.
    pub fn terms(&self) -> impl Iterator<Item = (&[Expr], i128)> {
        self.0.iter().map(|(atoms, coefficient)| (atoms.as_slice(), *coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = &Expr> {
        self.0.keys().flatten()
    }

    /// The coefficient of the term that is just this atom.
    pub fn coefficient(&self, atom: &Expr) -> i128 {
        self.0.get(std::slice::from_ref(atom)).copied().unwrap_or(0)
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.atoms().next().is_none().then(|| self.terms().map(|(_, coefficient)| coefficient).sum())
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or(0)
    }

    #[must_use]
    pub fn scale(&self, factor: i128) -> Self {
        self.map_coefficients(|coefficient| coefficient.wrapping_mul(factor))
    }

    #[must_use]
    pub fn map_coefficients(&self, map: impl Fn(i128) -> i128) -> Self {
        self.terms().map(|(atoms, coefficient)| (atoms.to_vec(), map(coefficient))).collect()
    }

    /// The greatest common divisor of the coefficients, or zero if there are none.
    pub fn content(&self) -> i128 {
        self.terms().fold(0, |divisor, (_, coefficient)| num_integer::gcd(divisor, coefficient))
    }

    /// Replaces every atom.
    pub fn try_map_atoms<E>(&self, mut map: impl FnMut(&Expr) -> Result<Self, E>) -> Result<Self, E> {
        self.terms().try_fold(Self::default(), |sum, (atoms, coefficient)| {
            let product =
                atoms.iter().try_fold(Self::constant(coefficient), |product, atom| Ok(&product * &map(atom)?));
            Ok(&sum + &product?)
        })
    }

    /// Writes the polynomial as a sum of `coefficient * product`, where only the products hold `chosen` atoms.
    pub fn collect(&self, chosen: impl Fn(&Expr) -> bool) -> BTreeMap<Vec<Expr>, Self> {
        let mut groups = BTreeMap::<_, Self>::new();
        for (atoms, coefficient) in self.terms() {
            let (product, rest) = atoms.iter().cloned().partition(&chosen);
            groups.entry(product).or_default().add_term(rest, coefficient);
        }
        groups
    }

    /// The term of the highest degree, in an order that multiplication preserves.
    pub fn leading_term(&self) -> Option<(&[Expr], i128)> {
        self.terms().max_by_key(|&(atoms, _)| (atoms.len(), atoms))
    }

    /// Long division into a quotient and a remainder, using only those terms of a quotient that `accept` allows.
    pub fn divide(&self, divisor: &Self, accept: impl Fn(&[Expr]) -> bool) -> (Self, Self) {
        let (mut quotient, mut remainder) = (Self::default(), self.clone());
        let Some((leading, scale)) = divisor.leading_term() else { return (quotient, remainder) };
        let part = |(atoms, coefficient): (&[Expr], i128)| {
            let rest = without(atoms, leading).filter(|rest| coefficient % scale == 0 && accept(rest))?;
            Some(Self::term(rest, coefficient / scale))
        };
        loop {
            let Some(next) = remainder.terms().find_map(part) else { return (quotient, remainder) };
            remainder = &remainder - &(&next * divisor);
            quotient = &quotient + &next;
        }
    }

    fn add_term(&mut self, mut atoms: Vec<Expr>, coefficient: i128) {
        atoms.sort();
        let sum = self.0.remove(&atoms).unwrap_or(0).wrapping_add(coefficient);
        if sum != 0 {
            self.0.insert(atoms, sum);
        }
    }
}

/// The product `atoms / divisor`, if it is one.
fn without(atoms: &[Expr], divisor: &[Expr]) -> Option<Vec<Expr>> {
    let mut rest = atoms.to_vec();
    for factor in divisor {
        rest.remove(rest.iter().position(|atom| atom == factor)?);
    }
    Some(rest)
}

impl FromIterator<(Vec<Expr>, i128)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Vec<Expr>, i128)>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|(atoms, coefficient)| sum.add_term(atoms, coefficient));
        sum
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        self.0.clone().into_iter().chain(other.0.clone()).collect()
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self.add(&other.scale(-1))
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let products = |(left, a): (&[Expr], i128)| {
            other.terms().map(|(right, b)| ([left, right].concat(), a.wrapping_mul(b))).collect::<Vec<_>>()
        };
        self.terms().flat_map(products).collect()
    }
}
