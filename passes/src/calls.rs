//! The call of the function that a user's tactic names, and the sizes and strides for which it may be made.

use raise_matchers::{Algebra, Layout, Match, Passed, Rule, Subject, Verdict};
use raise_scop::{BinaryOp, Comparison, Expr, Scop, Statement, Type};

use crate::Result;
use crate::operations::{Indexing, element_at, value_at};
use crate::plan::{Argument, Call};

pub fn call(
    scop: &Scop,
    rule: &Rule,
    statement: &Statement,
    depth: usize,
    indexing: &Indexing,
) -> Result<Option<Call>> {
    // The operands have moved since the statement first matched.
    let subject = Subject::new(scop, statement, depth, Algebra::Associative);
    let verdict = subject.examine_if([rule.tactic()], |found| rule.accepts(scop, found))?;
    Ok(if let Verdict::Match(found) = verdict { Site { found, indexing, tests: Vec::new() }.call(rule) } else { None })
}

struct Site<'a> {
    found: Match<'a>,
    indexing: &'a Indexing<'a>,
    tests: Vec<Expr>,
}

impl Site<'_> {
    fn call(mut self, rule: &Rule) -> Option<Call> {
        let arguments =
            rule.parameters().iter().map(|(ty, passed)| self.argument(*ty, passed)).collect::<Option<_>>()?;
        rule.layouts().try_for_each(|layout| self.check(&layout))?;
        for [low, high] in rule.squares() {
            self.require(Comparison::Eq, self.extent(low)?, self.extent(high)?);
        }
        let condition = self.tests.into_iter().fold(Expr::truth(true), Expr::and);
        Some(Call {
            function: rule.function().into(),
            arguments,
            condition,
            consent: None,
            includes_start: false,
            includes_next: false,
        })
    }

    fn index(&self, name: &str) -> Option<usize> {
        self.indexing.index(self.found.indices[self.found.index(name)?].loops.last()?.counter)
    }

    fn extent(&self, index: &str) -> Option<Expr> {
        Some(self.indexing.extents[self.index(index)?].clone())
    }

    fn stride(&self, operand: &str, index: &str) -> Option<Expr> {
        let (axes, index) = (self.indexing.axes(self.found.element(operand)?), self.index(index)?);
        axes.into_iter().find(|axis| axis.index == index).map(|axis| axis.stride)
    }

    fn require(&mut self, comparison: Comparison, left: Expr, right: Expr) {
        let holds = |(left, right): (i128, i128)| left == right || comparison == Comparison::Le && left < right;
        let known = left.as_int().zip(right.as_int()).map(holds).or((left == right).then_some(true));
        self.tests.push(known.map_or_else(|| Expr::compare(comparison, left, right), Expr::truth));
    }

    fn argument(&mut self, ty: Type, passed: &Passed) -> Option<Argument> {
        let first = &self.indexing.first;
        let number = match passed {
            Passed::Address(name) => return Some(Argument::Address(element_at(self.found.element(name)?, first))),
            Passed::Scalar(name) => {
                let value = value_at(self.found.operand(name)?, first);
                if ty.is_integer() && value.ty != ty {
                    let [whole, passed] = [value.clone(), value.clone().convert(ty)].map(|it| it.convert(Type::WIDE));
                    self.require(Comparison::Eq, whole, passed);
                }
                return Some(Argument::Value(value.convert(ty)));
            }
            Passed::Constant(constant) => return Some(Argument::Value(constant.clone())),
            Passed::Extent(index) => self.extent(index)?,
            Passed::Stride { operand, index } => self.stride(operand, index)?,
        };
        self.require(Comparison::Le, Expr::index(1), number.clone());
        self.require(Comparison::Le, number.clone(), Expr::index(ty.range()?.1.min(i64::MAX.into())));
        Some(Argument::Value(number.convert(ty)))
    }

    /// A stride that is not passed is that of a dense array. Rows that are contiguous must not overlap either.
    fn check(&mut self, layout: &Layout) -> Option<()> {
        let (mut dense, has_rows) = (Expr::index(1), !layout.indices[0].1 && !layout.slides);
        for &(index, is_passed) in &layout.indices {
            let stride = self.stride(layout.operand, index)?;
            if !is_passed || has_rows {
                self.require(if is_passed { Comparison::Le } else { Comparison::Eq }, dense, stride.clone());
            }
            dense = if layout.slides {
                Expr::index(1)
            } else {
                Expr::binary(BinaryOp::Mul, stride, self.extent(index)?).normalised()
            };
        }
        Some(())
    }
}
