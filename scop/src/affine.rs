//! Affine expressions to isl, and back.
//!
//! Counters are isl parameters here, like any other index, so that all sets share one space.

use raise_isl::ast::{Expression, Operator};
use raise_isl::{Error, PwAff, Result, Set, Tuple};

use crate::{BinaryOp, Comparison, Expr, ExprKind, Polynomial, Role, Type, UnaryOp, VarId, Variables};

/// With parameters below 2^32, these limits keep affine expressions from overflowing 64 bits.
const MAX_COEFFICIENT: u128 = 1 << 26;
const MAX_CONSTANT: u128 = 1 << 48;

impl Variables {
    /// The expression as isl's function, if it is piecewise quasi-affine.
    pub fn function(&self, expr: &Expr) -> Option<PwAff> {
        if expr.ty != Type::INDEX {
            return None;
        }
        Polynomial::of(expr).terms().try_fold(PwAff::constant(0), |sum, (atoms, coefficient)| {
            let term = match atoms {
                [] if coefficient.unsigned_abs() <= MAX_CONSTANT => PwAff::constant(coefficient),
                [atom] if coefficient.unsigned_abs() <= MAX_COEFFICIENT => self.atom(atom)?.scale(coefficient),
                _ => return None,
            };
            Some(sum.add(&term))
        })
    }

    fn atom(&self, atom: &Expr) -> Option<PwAff> {
        match &atom.kind {
            ExprKind::Variable(variable) if self.role(*variable) != Role::Value => {
                Some(PwAff::parameter(self.name(*variable)))
            }
            ExprKind::Binary(op, left, right) => {
                let (left, divisor) = (self.function(left)?, right.as_int().filter(|divisor| *divisor > 0));
                match op {
                    BinaryOp::FloorDiv => Some(left.floor_div(divisor?)),
                    BinaryOp::FloorMod => Some(left.floor_mod(divisor?)),
                    BinaryOp::Min => Some(left.min(&self.function(right)?)),
                    BinaryOp::Max => Some(left.max(&self.function(right)?)),
                    _ => None,
                }
            }
            ExprKind::Select(condition, then, otherwise) => {
                let holds = self.set(condition)?;
                let otherwise = self.function(otherwise)?.intersect_params(&holds.complement());
                Some(self.function(then)?.intersect_params(&holds).union_add(&otherwise))
            }
            _ => None,
        }
    }

    /// Where a condition holds, if it compares affine expressions.
    pub fn set(&self, condition: &Expr) -> Option<Set> {
        match &condition.kind {
            ExprKind::Int(0) => Some(Set::empty()),
            ExprKind::Int(_) => Some(Set::universe()),
            ExprKind::Unary(UnaryOp::Not, operand) => Some(self.set(operand)?.complement()),
            ExprKind::Compare(comparison, left, right) => {
                let (left, right) = (self.function(left)?, self.function(right)?);
                Some(match comparison {
                    Comparison::Eq => left.eq_set(&right),
                    Comparison::Ne => left.ne_set(&right),
                    Comparison::Lt => left.lt_set(&right),
                    Comparison::Le => left.le_set(&right),
                    Comparison::Gt => right.lt_set(&left),
                    Comparison::Ge => right.le_set(&left),
                })
            }
            ExprKind::Select(condition, then, otherwise) => {
                let holds = self.set(condition)?;
                Some(holds.intersect(&self.set(then)?).union(&self.set(otherwise)?.subtract(&holds)).coalesce())
            }
            _ => None,
        }
    }

    /// An expression for `function`, valid where it is defined within `known`. It is zero if that is nowhere.
    pub fn expression(&self, function: &PwAff, known: &Set) -> Result<Expr> {
        let defined = function.domain().intersect(known).coalesce();
        if defined.is_empty()? {
            return Ok(Expr::index(0));
        }
        let simplest = function.intersect_params(&defined).coalesce().gist_params(&defined).coalesce();
        self.translate(&simplest.to_expression(&Set::universe())?, &|name| self.named(name))
    }

    /// A test for `set`, valid within `known`.
    pub fn condition(&self, set: &Set, known: &Set) -> Result<Expr> {
        if known.is_subset(set)? {
            return Ok(Expr::truth(true));
        }
        let test = set.gist(known).coalesce().to_condition(&Set::universe())?;
        Ok(self.translate(&test, &|name| self.named(name))?.convert(Type::Bool))
    }

    /// One of isl's expressions as one of ours.
    pub fn translate(&self, expression: &Expression, lookup: &dyn Fn(&str) -> Option<VarId>) -> Result<Expr> {
        let unusable = || Error::Failed(format!("cannot use {expression:?}"));
        let (operator, operands) = match expression {
            Expression::Integer(value) => {
                return i64::try_from(*value).map(|_| Expr::index(*value)).map_err(|_| unusable());
            }
            Expression::Name(name) => return lookup(name).map(|variable| self.read(variable)).ok_or_else(unusable),
            Expression::Operation(operator, operands) => (operator, operands),
        };
        let operands = operands.iter().map(|operand| self.translate(operand, lookup)).collect::<Result<Vec<_>>>()?;
        let fold = |join: &dyn Fn(Expr, Expr) -> Expr| operands.iter().cloned().reduce(join);
        let binary = |op| fold(&|a, b| Expr::binary(op, a, b));
        let compare = |comparison| fold(&|a, b| Expr::compare(comparison, a, b));
        let expr = match (operator, operands.as_slice()) {
            (Operator::Negate, [operand]) => Some(Expr::unary(UnaryOp::Negate, operand.clone())),
            (Operator::Select, [condition, then, otherwise]) => {
                Some(Expr::select(condition.clone().convert(Type::Bool), then.clone(), otherwise.clone()))
            }
            (Operator::Negate | Operator::Select, _) => None,
            (Operator::And, _) => fold(&|a, b| a.convert(Type::Bool).and(b.convert(Type::Bool))),
            (Operator::Or, _) => fold(&|a, b| a.convert(Type::Bool).or(b.convert(Type::Bool))),
            (Operator::Max, _) => binary(BinaryOp::Max),
            (Operator::Min, _) => binary(BinaryOp::Min),
            (Operator::Add, _) => binary(BinaryOp::Add),
            (Operator::Sub, _) => binary(BinaryOp::Sub),
            (Operator::Mul, _) => binary(BinaryOp::Mul),
            (Operator::FloorDiv, _) => binary(BinaryOp::FloorDiv),
            (Operator::FloorMod, _) => binary(BinaryOp::FloorMod),
            (Operator::Eq, _) => compare(Comparison::Eq),
            (Operator::Le, _) => compare(Comparison::Le),
            (Operator::Lt, _) => compare(Comparison::Lt),
            (Operator::Ge, _) => compare(Comparison::Ge),
            (Operator::Gt, _) => compare(Comparison::Gt),
        };
        expr.map(Expr::normalised).ok_or_else(unusable)
    }

    /// The values of the other variables for which some values of `counters` are in `set`.
    pub fn project_out(&self, set: &Set, counters: impl IntoIterator<Item = VarId>) -> Set {
        counters.into_iter().fold(set.clone(), |set, counter| set.project_out_param(self.name(counter))).coalesce()
    }

    /// The one-dimensional set of the values that `function` takes as `counters` run through `set`.
    pub fn values(&self, function: &PwAff, set: &Set, counters: impl IntoIterator<Item = VarId>) -> Set {
        const VALUE: &str = "#value";
        let graph = set.intersect(&function.eq_set(&PwAff::parameter(VALUE)));
        self.project_out(&graph, counters).unbind(&Tuple { name: VALUE.into(), members: vec![VALUE.into()] })
    }
}

impl Expr {
    /// An index plus one. A minimum stays outermost, as an affine loop bound needs it.
    #[must_use]
    pub fn successor(&self) -> Self {
        match &self.kind {
            ExprKind::Binary(BinaryOp::Min, left, right) => {
                Self::binary(BinaryOp::Min, left.successor(), right.successor())
            }
            _ => (&Polynomial::of(self) + &Polynomial::constant(1)).to_expr(),
        }
    }

    /// An index expression with its sums and products multiplied out. Any other is unchanged.
    #[must_use]
    pub fn normalised(self) -> Self {
        if self.ty == Type::INDEX { Polynomial::of(&self).to_expr() } else { self }
    }
}
