//! Tactics, and the index notation in which they are written.

mod parse;
mod print;

use std::cmp::Reverse;

use itertools::Itertools;

pub(crate) use self::parse::Parser;

/// Declares a [`Tactic`]: its name, what it computes, and its notation.
///
/// # Panics
/// If the notation is malformed. [`Tactic::parse`] reports that as an error instead.
#[macro_export]
macro_rules! tactic {
    ($name:ident $description:literal: $($notation:tt)+) => {
        match $crate::Tactic::parse(stringify!($name), $description, stringify!($($notation)+)) {
            Ok(tactic) => tactic,
            Err(error) => panic!("in the tactic `{}`: {error}", stringify!($name)),
        }
    };
}

/// A computation in index notation, such as `C[i, j] += alpha * A[i, k] * B[k, j]`.
///
/// [The front page](crate#index-notation) has the notation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tactic {
    name: String,
    description: String,
    pub(crate) clauses: Vec<Clause>,
}

/// The pattern of one statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Clause {
    /// In order of first appearance, so those of the output come first.
    pub indices: Vec<IndexName>,
    pub output: Operand,
    pub update: Update,
    pub value: Term,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IndexName {
    pub name: String,
    pub is_group: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Update {
    Assign,
    Add { subtracts: bool },
    Keep(Extreme),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extreme {
    Least,
    Greatest,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Operand(Operand),
    /// Each with whether it is subtracted.
    Sum(Vec<(bool, Term)>),
    Product(Vec<Term>),
    Square(Box<Term>),
    Magnitude(Box<Term>),
    Extreme(Extreme, Box<[Term; 2]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub name: String,
    /// Positions in [`Clause::indices`].
    pub indices: Vec<usize>,
    /// The neighbours among them that are added up.
    pub windows: Vec<[usize; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    AtMost([usize; 2]),
    Triangle([usize; 2]),
    Convex,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at byte {offset}")]
pub struct NotationError {
    pub offset: usize,
    pub expected: &'static str,
}

impl Tactic {
    pub fn parse(name: &str, description: &str, notation: &str) -> Result<Self, NotationError> {
        let mut parser = Parser::new(notation);
        let mut clauses = vec![parser.clause()?];
        while parser.accept(";") {
            clauses.push(parser.clause()?);
        }
        if !parser.is_done() {
            return Err(parser.error("an operator, `where` or the end"));
        }
        Ok(Self::new(name, description, clauses))
    }

    pub(crate) fn new(name: &str, description: &str, clauses: Vec<Clause>) -> Self {
        Self { name: name.into(), description: description.into(), clauses }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the tactic computes, such as "a matrix product".
    pub fn description(&self) -> &str {
        &self.description
    }

    /// How many indices it has, besides groups, which is the fewest loops that it replaces.
    pub fn rank(&self) -> usize {
        self.clauses[0].indices.iter().filter(|index| !index.is_group).count()
    }

    /// Whether every operand has every index.
    pub fn is_elementwise(&self) -> bool {
        self.clauses.iter().all(Clause::is_elementwise)
    }

    /// Of the tactics that match a statement, the least general names it.
    pub(crate) fn generality(&self) -> impl Ord + use<> {
        let clause = &self.clauses[0];
        let operands = clause.operands();
        let repeats = operands.len() - operands.iter().unique_by(|operand| &operand.name).count();
        let windows: usize = operands.iter().map(|operand| operand.windows.len()).sum();
        let cuts = clause.conditions.iter().filter(|condition| **condition != Condition::Convex).count();
        (
            Reverse(clause.value.size() + repeats),
            clause.indices.len() - self.rank(),
            Reverse(windows + cuts + self.rank()),
        )
    }
}

impl Clause {
    /// The output, and then each operand in the order written.
    pub fn operands(&self) -> Vec<&Operand> {
        [vec![&self.output], self.value.operands()].concat()
    }

    pub fn sums(&self) -> bool {
        self.output.indices.len() < self.indices.len()
    }

    pub fn is_elementwise(&self) -> bool {
        let is_whole = |operand: &&Operand| operand.indices.is_empty() || operand.indices.len() == self.indices.len();
        !self.sums() && self.operands().iter().all(is_whole)
    }
}

impl Term {
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Operand(_) => Vec::new(),
            Self::Sum(terms) => terms.iter().map(|(_, term)| term).collect(),
            Self::Product(factors) => factors.iter().collect(),
            Self::Square(term) | Self::Magnitude(term) => vec![term],
            Self::Extreme(_, terms) => terms.iter().collect(),
        }
    }

    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::Operand(operand) => vec![operand],
            _ => self.parts().into_iter().flat_map(Self::operands).collect(),
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Operand(operand) if operand.indices.is_empty())
    }

    /// How much it demands of an expression.
    fn size(&self) -> usize {
        let parts: usize = self.parts().into_iter().map(Self::size).sum();
        match self {
            Self::Operand(_) => usize::from(!self.is_scalar()),
            Self::Square(_) => 2 * parts + 1,
            _ => parts + 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notation_reads_back() {
        let unusual = Tactic::parse("t", "", "y[i] -= (a[i, j] - (b[j] + c)) * max(x[j]^2, z[i] * w) where i >= j");
        for tactic in crate::catalogue().iter().chain([&unusual.unwrap()]) {
            assert_eq!(Tactic::parse(tactic.name(), tactic.description(), &tactic.to_string()).as_ref(), Ok(tactic));
        }
    }

    #[test]
    fn errors_are_located() {
        let deep = format!("s += {}x[i]", "(".repeat(100_000));
        for (notation, offset, expected) in [
            ("y[i] /= x[i]", 5, "`=`, `+=`, `-=`, `min=` or `max=`"),
            ("y[i] += x[i", 11, "`,` or `]`"),
            ("y[i] += 2", 8, "a name"),
            ("y[i] += A[i, i]", 13, "an index that the operand does not have yet"),
            ("y[i] += x[i] z[i]", 13, "an operator, `where` or the end"),
            ("y[i] = A[i, j]", 12, "an index of the output, since `=` sums over none"),
            ("y[i] += a * b * x[i]", 12, "one factor without indices at most, since two cannot be told apart"),
            ("y[i] += A[i, j] * A[j]", 18, "as many indices as this name had before"),
            ("y[i] += i * x[i]", 8, "a name that is not also an index"),
            ("y[i] += A[i, j] where j < i", 24, "`<=` or `>=`, which take in the diagonal"),
            ("y[i] += A[i, j] where k <= i", 22, "one of the indices"),
            ("s += x", 0, "an index somewhere in the pattern"),
            (&deep, 21, "a smaller pattern"),
        ] {
            assert_eq!(Tactic::parse("t", "", notation), Err(NotationError { offset, expected }), "{notation:.40}");
        }
    }
}
