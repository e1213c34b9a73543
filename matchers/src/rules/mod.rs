//! Tactics that a user maps to C functions, and the file that holds them.

mod file;
mod overlap;

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{Element, Expr, ExprKind, Polynomial, Scop, Type, VarId};

pub use self::file::RulesError;
use crate::notation::{Condition, Operand};
use crate::{Match, Tactic};

/// A tactic, and the C function that computes it.
///
/// ```
/// use raise_matchers::Rule;
///
/// let rules = Rule::parse_file(
///     "raise tactics 1
///      tactic update: y[i] += alpha * x[i] => my_axpy(int i, double alpha, const double *x, double *y)",
/// )?;
/// assert_eq!(rules[0].function(), "my_axpy");
/// # Ok::<(), raise_matchers::RulesError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    tactic: Tactic,
    function: String,
    parameters: Vec<(Type, Passed)>,
}

/// What a parameter of the function receives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passed {
    /// How many values an index has.
    Extent(String),
    /// How many elements apart an operand is for neighbouring values of an index.
    Stride {
        operand: String,
        index: String,
    },
    /// The value of a name without indices.
    Scalar(String),
    /// A pointer to an operand's first element. The parameter's type is that of the element.
    Address(String),
    Constant(Expr),
}

/// How an operand must lie in memory, since the function is not told.
#[derive(Clone, Debug)]
pub struct Layout<'r> {
    pub operand: &'r str,
    /// Each index from the last to the first, and whether its stride is passed.
    pub indices: Vec<(&'r str, bool)>,
    /// Whether it has a window, whose axes overlap. A stride that is not passed is then one.
    pub slides: bool,
}

impl Rule {
    pub fn tactic(&self) -> &Tactic {
        &self.tactic
    }

    pub fn function(&self) -> &str {
        &self.function
    }

    pub fn parameters(&self) -> &[(Type, Passed)] {
        &self.parameters
    }

    /// Of each operand that is passed by its address.
    pub fn layouts(&self) -> impl Iterator<Item = Layout<'_>> {
        let clause = &self.tactic.clauses[0];
        let arrays = clause.operands().into_iter().filter(|operand| !operand.indices.is_empty());
        arrays.unique_by(|operand| &operand.name).map(move |operand| {
            let names = operand.indices.iter().rev().map(|index| clause.indices[*index].name.as_str());
            Layout {
                operand: &operand.name,
                indices: names.map(|index| (index, self.passes_stride(operand, index))).collect(),
                slides: !operand.windows.is_empty(),
            }
        })
    }

    /// The pairs of indices of a triangle for which the function is given one size, so that they must agree.
    pub fn squares(&self) -> impl Iterator<Item = [&str; 2]> {
        let clause = &self.tactic.clauses[0];
        let is_passed =
            |name: &&str| self.parameters.iter().any(|(_, passed)| *passed == Passed::Extent((*name).into()));
        let triangles =
            clause.conditions.iter().filter_map(|it| if let Condition::AtMost(pair) = it { Some(pair) } else { None });
        triangles
            .map(|pair| pair.map(|index| clause.indices[index].name.as_str()))
            .filter(move |pair| pair.iter().filter(|it| is_passed(it)).count() == 1)
    }

    fn passes_stride(&self, operand: &Operand, index: &str) -> bool {
        let stride = Passed::Stride { operand: operand.name.clone(), index: index.into() };
        self.parameters.iter().any(|(_, passed)| *passed == stride)
    }

    /// Whether a match of the tactic has plain elements of the function's types, contiguous where it expects that.
    pub fn accepts(&self, scop: &Scop, found: &Match) -> bool {
        let has_type = |(ty, passed): &(Type, Passed)| match passed {
            Passed::Address(name) => {
                found.element(name).is_some_and(|element| scop.array(element.array).element == *ty)
            }
            Passed::Scalar(name) => found.operand(name).is_some_and(|value| {
                value.ty == *ty
                    || value.ty.is_float() == ty.is_float() && (ty.is_integer() || value.ty.size() < ty.size())
            }),
            _ => true,
        };
        let is_laid_out = |Layout { operand, indices, .. }: Layout| {
            let (last, is_passed) = indices[0];
            let counter = found.index(last).and_then(|at| found.indices[at].loops.last());
            is_passed
                || found.element(operand).zip(counter).is_some_and(|(it, range)| is_contiguous(scop, it, range.counter))
        };
        found.indices.iter().all(|index| !index.descending)
            && self.parameters.iter().all(has_type)
            && self.layouts().all(is_laid_out)
            && found.names_start_together(scop)
    }
}

fn is_contiguous(scop: &Scop, element: &Element, counter: VarId) -> bool {
    let counter = scop.variables.read(counter);
    let mut steps = element.subscripts.iter().rev().map(|subscript| Polynomial::of(subscript).coefficient(&counter));
    scop.array(element.array).strides.last().is_none_or(|stride| stride.as_int() == Some(1))
        && steps.next() == Some(1)
        && steps.all(|step| step == 0)
}

impl Match<'_> {
    /// What a name of the tactic stands for, if the statement is exactly the tactic.
    pub fn operand(&self, name: &str) -> Option<&Expr> {
        self.operands.as_ref()?.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// The same, if that is a plain element.
    pub fn element(&self, name: &str) -> Option<&Element> {
        if let ExprKind::Element(element) = &self.operand(name)?.kind { Some(element) } else { None }
    }

    /// Whether each name that is repeated has one first element, which is all that a function is given.
    fn names_start_together(&self, scop: &Scop) -> bool {
        let least = |counter| {
            let range = self.ranges().find(|range| range.counter == counter)?;
            scop.variables.expression(&range.least, &Set::universe()).ok()
        };
        let first = |value: &Expr| {
            let mut first = value.substitute(least);
            first.normalise_subscripts();
            first
        };
        self.operands.iter().flatten().tuple_combinations().all(|((a, x), (b, y))| a != b || first(x) == first(y))
    }

    /// The position of the index that the tactic calls by a name.
    pub fn index(&self, name: &str) -> Option<usize> {
        self.indices.iter().position(|index| index.name == name)
    }
}
