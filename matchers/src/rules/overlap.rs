//! Tells whether two rules would both claim a statement, with nothing to choose between them.

use itertools::Itertools;

use super::{Passed, Rule};
use crate::notation::{Condition, Operand, Term, Update};

/// A rule's pattern with its indices renumbered, and without names, scalars, signs or order.
#[derive(PartialEq)]
struct Outline {
    pattern: String,
    /// For each operand in order of its outline, the index along which it must be contiguous.
    contiguous: Vec<Option<usize>>,
}

impl Rule {
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let (rank, own) = (self.tactic.rank(), self.outline(&(0..self.tactic.rank()).collect_vec()));
        let is_same = |numbers: Vec<usize>| {
            let theirs = other.outline(&numbers);
            let agree = |(a, b): (&Option<usize>, &Option<usize>)| a.zip(*b).is_none_or(|(a, b)| a == b);
            own.pattern == theirs.pattern && own.contiguous.iter().zip(&theirs.contiguous).all(agree)
        };
        self.tactic.generality() == other.tactic.generality()
            && rank == other.tactic.rank()
            && (0..rank).permutations(rank).any(is_same)
    }

    fn outline(&self, numbers: &[usize]) -> Outline {
        let clause = &self.tactic.clauses[0];
        let operand = |operand: &Operand| {
            let ty = self.parameters.iter().find(|(_, passed)| *passed == Passed::Address(operand.name.clone()));
            let mut indices = operand.indices.iter().map(|index| numbers[*index]).collect_vec();
            if !clause.is_elementwise() {
                indices.sort_unstable();
            }
            format!("{:?}{indices:?}{}", ty.map(|(ty, _)| ty), operand.windows.len())
        };
        let conditions = clause.conditions.iter().map(|condition| match condition {
            Condition::AtMost(pair) | Condition::Triangle(pair) => pair.map(|index| numbers[index]),
            Condition::Convex => [0; 2],
        });
        let update =
            if let Update::Add { .. } = clause.update { Update::Add { subtracts: false } } else { clause.update };
        let arrays = clause.operands().into_iter().filter(|it| !it.indices.is_empty()).sorted_by_key(|it| operand(it));
        let last = |it: &Operand| {
            it.indices.last().copied().filter(|last| !self.passes_stride(it, &clause.indices[*last].name))
        };
        Outline {
            pattern: format!(
                "{} {update:?} {} {:?}",
                operand(&clause.output),
                outline(&clause.value, &operand),
                conditions.sorted().collect_vec()
            ),
            contiguous: arrays.map(|it| last(it).map(|index| numbers[index])).collect(),
        }
    }
}

fn outline(term: &Term, operand: &dyn Fn(&Operand) -> String) -> String {
    let parts = term
        .parts()
        .into_iter()
        .filter(|part| !part.is_scalar())
        .map(|part| outline(part, operand))
        .sorted()
        .collect_vec();
    match term {
        Term::Operand(it) => operand(it),
        Term::Sum(_) | Term::Product(_) if parts.len() == 1 => parts.concat(),
        Term::Extreme(extreme, _) => format!("{extreme}{parts:?}"),
        _ => format!("{:?}{parts:?}", std::mem::discriminant(term)),
    }
}
