//! Prints index notation so that it reads back.

use std::fmt;

use itertools::Itertools;

use super::{Clause, Condition, Extreme, Operand, Tactic, Term, Update};

impl fmt::Display for Tactic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.clauses.iter().format("; "))
    }
}

impl fmt::Display for Extreme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Least { "min" } else { "max" })
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let update = match self.update {
            Update::Assign => String::new(),
            Update::Add { subtracts } => sign(subtracts).into(),
            Update::Keep(extreme) => extreme.to_string(),
        };
        write!(f, "{} {update}= {}", self.operand(&self.output), self.term(&self.value))?;
        let name = |index: usize| &self.indices[index].name;
        let conditions = self.conditions.iter().map(|condition| match *condition {
            Condition::AtMost([low, high]) => format!("{} <= {}", name(low), name(high)),
            Condition::Triangle([a, b]) => format!("triangle({}, {})", name(a), name(b)),
            Condition::Convex => "convex".into(),
        });
        if self.conditions.is_empty() { Ok(()) } else { write!(f, " where {}", conditions.format(", ")) }
    }
}

fn sign(subtracts: bool) -> &'static str {
    if subtracts { "-" } else { "+" }
}

impl Clause {
    fn operand(&self, Operand { name, indices, windows }: &Operand) -> String {
        let mut text = name.clone();
        for (position, index) in indices.iter().enumerate() {
            text += match position {
                0 => "[",
                _ if windows.iter().any(|window| window[1] == *index) => " + ",
                _ => ", ",
            };
            text += &self.indices[*index].name;
            text += if self.indices[*index].is_group { ".." } else { "" };
        }
        text + if indices.is_empty() { "" } else { "]" }
    }

    fn term(&self, whole: &Term) -> String {
        let part = |part: &Term| match (whole, part) {
            (Term::Sum(_), Term::Product(_)) => self.term(part),
            (_, Term::Sum(_) | Term::Product(_)) | (Term::Square(_), Term::Square(_)) => {
                format!("({})", self.term(part))
            }
            _ => self.term(part),
        };
        match whole {
            Term::Operand(operand) => self.operand(operand),
            Term::Sum(terms) => terms[1..]
                .iter()
                .fold(part(&terms[0].1), |sum, (subtracts, term)| format!("{sum} {} {}", sign(*subtracts), part(term))),
            Term::Product(factors) => factors.iter().map(part).join(" * "),
            Term::Square(term) => part(term) + "^2",
            Term::Magnitude(term) => format!("abs({})", self.term(term)),
            Term::Extreme(extreme, terms) => format!("{extreme}({}, {})", self.term(&terms[0]), self.term(&terms[1])),
        }
    }
}
