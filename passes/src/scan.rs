//! A check that has to look at the data.

use raise_isl::Set;
use raise_scop::{ArrayId, BinaryOp, Element, Expr, Origin, Scop, Statement, Type};

use crate::plan::Step;
use crate::prelude::Prelude;
use crate::{Result, nodes};

/// Statements that only set scalars, and the test of their outcome.
pub struct Scan {
    pub statements: Vec<Statement>,
    pub condition: Expr,
    pub claim: &'static str,
}

impl Scan {
    /// The claim holds if the statements leave `flag` set.
    pub fn new(scop: &mut Scop, flag: ArrayId, mut statements: Vec<Statement>, claim: &'static str) -> Self {
        let (target, value) = (Element { array: flag, subscripts: Vec::new() }, Expr::int(scop.array(flag).element, 1));
        let condition = scop.read(target.clone()).convert(Type::Bool);
        let start = Statement { loops: Vec::new(), condition: Set::universe(), target, value, ..statements[0].clone() };
        statements.insert(0, start);
        statements.iter_mut().for_each(|statement| statement.number = scop.fresh_number());
        Self { statements, condition, claim }
    }

    pub fn add_to(self, prelude: &mut Prelude) -> Result<()> {
        let body = nodes::plain(prelude, self.statements, &Set::universe())?;
        prelude.push(Step::Scan { body, condition: self.condition, claim: self.claim.into() });
        Ok(())
    }

    /// The claim holds if the value of `test` is true throughout its domain.
    pub fn for_all(scop: &mut Scop, test: Statement, claim: &'static str) -> Self {
        let ty = Type::Bool.in_memory();
        let flag = scop.add_array("holds", ty, Origin::TEMPORARY);
        let target = Element { array: flag, subscripts: Vec::new() };
        let value = Expr::binary(BinaryOp::And, scop.read(target.clone()), test.value.convert(ty));
        Self::new(scop, flag, vec![Statement { target, value, ..test }], claim)
    }
}
