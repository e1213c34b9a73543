//! Tactics, and the index notation in which they are written.

use std::fmt;

use itertools::Itertools;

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

/// A sum of products, such as `C[i, j] += alpha * A[i, k] * B[k, j]`.
///
/// An index that the output lacks is summed over. An operand stands for any expression that varies with exactly its
/// indices, in any order, and a name without indices allows factors that do not vary at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tactic {
    name: String,
    description: String,
    /// In order of first appearance, so those of the output come first.
    indices: Vec<String>,
    pub(crate) output: Operand,
    pub(crate) factors: Vec<Operand>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    name: String,
    /// Positions in [`Tactic::indices`].
    pub indices: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at byte {offset}")]
pub struct NotationError {
    pub offset: usize,
    pub expected: &'static str,
}

impl Tactic {
    pub fn parse(name: &str, description: &str, notation: &str) -> Result<Self, NotationError> {
        let mut parser = Parser { text: notation, rest: notation, indices: Vec::new() };
        let output = parser.operand()?;
        parser.expect("+=", "`+=`")?;
        let mut factors = vec![parser.operand()?];
        while parser.accept("*") {
            factors.push(parser.operand()?);
        }
        if !parser.rest.is_empty() {
            return Err(parser.error("`*` or the end"));
        }
        Ok(Self { name: name.into(), description: description.into(), indices: parser.indices, output, factors })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the tactic computes, such as "a matrix product".
    pub fn description(&self) -> &str {
        &self.description
    }

    /// How many indices it has, which is how many loops it replaces.
    pub fn rank(&self) -> usize {
        self.indices.len()
    }

    pub(crate) fn sums(&self) -> bool {
        self.output.indices.len() < self.rank()
    }
}

impl fmt::Display for Tactic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |Operand { name, indices }: &Operand| match indices.as_slice() {
            [] => name.clone(),
            _ => format!("{name}[{}]", indices.iter().map(|index| &self.indices[*index]).join(", ")),
        };
        write!(f, "{} += {}", show(&self.output), self.factors.iter().map(show).join(" * "))
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    indices: Vec<String>,
}

impl Parser<'_> {
    fn error(&self, expected: &'static str) -> NotationError {
        NotationError { offset: self.text.len() - self.rest.trim_start().len(), expected }
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str, expected: &'static str) -> Result<(), NotationError> {
        if self.accept(token) { Ok(()) } else { Err(self.error(expected)) }
    }

    fn name(&mut self) -> Result<String, NotationError> {
        let text = self.rest.trim_start();
        let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        if !name.starts_with(char::is_alphabetic) {
            return Err(self.error("a name"));
        }
        self.rest = rest;
        Ok(name.into())
    }

    fn operand(&mut self) -> Result<Operand, NotationError> {
        let mut operand = Operand { name: self.name()?, indices: Vec::new() };
        let mut more = self.accept("[");
        while more {
            let (repeated, name) = (self.error("an index that the operand does not have yet"), self.name()?);
            let index = self.indices.iter().position(|known| *known == name).unwrap_or(self.indices.len());
            if operand.indices.contains(&index) {
                return Err(repeated);
            }
            if index == self.indices.len() {
                self.indices.push(name);
            }
            operand.indices.push(index);
            more = self.accept(",");
            if !more {
                self.expect("]", "`,` or `]`")?;
            }
        }
        Ok(operand)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notation_reads_back() {
        for tactic in crate::catalogue() {
            assert_eq!(Tactic::parse(tactic.name(), tactic.description(), &tactic.to_string()).as_ref(), Ok(tactic));
        }
    }

    #[test]
    fn errors_are_located() {
        let error = |notation| Tactic::parse("t", "", notation).unwrap_err().to_string();
        assert_eq!(error("y[i] = x[i]"), "expected `+=` at byte 5");
        assert_eq!(error("y[i] += x[i"), "expected `,` or `]` at byte 11");
        assert_eq!(error("y[i] += 2"), "expected a name at byte 8");
        assert_eq!(error("y[i] += A[i, i]"), "expected an index that the operand does not have yet at byte 13");
        assert_eq!(error("y[i] += x[i] + z[i]"), "expected `*` or the end at byte 13");
    }
}
