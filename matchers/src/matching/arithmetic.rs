//! Reads a statement's arithmetic as a pattern's, up to commutativity, association and conversions.

use itertools::Itertools;
use raise_scop::{Expr, ExprKind, Factor};

use super::Subject;
use super::forms::{Addition, extreme, magnitude, negated_if, signed_terms};
use crate::notation::{Clause, Term, Update};

/// A longer sum or product has too many ways to be shared out.
const MAX_PARTS: usize = 6;

/// What each operand of a term stands for, in the order written. With these, the term equals the expression.
type Values = Vec<Expr>;

/// One way in which a statement has the arithmetic of a clause.
pub struct Reading {
    /// For each time that the statement has the clause's term, the target and then its [`Values`].
    pub instances: Vec<Values>,
    /// Whether the statement does nothing besides.
    pub is_complete: bool,
}

impl Subject<'_> {
    /// The readings whose every instance is `plausible`.
    pub(super) fn readings(&self, clause: &Clause, value: &Expr, plausible: &dyn Fn(&Values) -> bool) -> Vec<Reading> {
        let target = self.scop.read(self.statement.target.clone());
        let instances = |all: Vec<Values>| {
            all.into_iter()
                .map(|values| [vec![target.clone()], values].concat())
                .filter(|it| plausible(it))
                .collect_vec()
        };
        let alone = |all| {
            instances(all).into_iter().map(|one| Reading { instances: vec![one], is_complete: true }).collect_vec()
        };
        let subtracts = match clause.update {
            Update::Assign => return alone(self.read(&clause.value, value)),
            Update::Keep(wanted) => {
                let Some((_, [a, b])) = extreme(value.unconverted()).filter(|(kind, _)| *kind == wanted) else {
                    return Vec::new();
                };
                let new = [(a, b), (b, a)].into_iter().find(|(old, _)| self.is_target(old));
                return new.map_or_else(Vec::new, |(_, new)| alone(self.read(&clause.value, new)));
            }
            Update::Add { subtracts } => subtracts,
        };

        let Addition { terms, old } = self.addition(value);
        let accumulates = matches!(&old[..], [old] if self.is_target(old));
        // Where each element is written once, anything may take the place of its old value.
        let is_lenient = !clause.sums() && !clause.is_elementwise();
        if !accumulates && !is_lenient {
            return Vec::new();
        }
        let terms = terms
            .iter()
            .flat_map(|term| self.multiplied_out(term))
            .map(|term| negated_if(subtracts, &term))
            .collect_vec();
        if let Term::Sum(slots) = &clause.value {
            return if accumulates { alone(self.sum(slots, &terms)) } else { Vec::new() };
        }
        let mut each = terms.iter().map(|term| instances(self.read(&clause.value, term))).collect_vec();
        each.retain(|ways| !ways.is_empty() || !is_lenient);
        if each.is_empty() || each.len() > if clause.is_elementwise() { 1 } else { MAX_PARTS } {
            return Vec::new();
        }
        let is_complete = accumulates && terms.len() == 1;
        let ways = each.into_iter().map(|ways| ways.into_iter().take(if terms.len() == 1 { usize::MAX } else { 2 }));
        ways.multi_cartesian_product().map(|instances| Reading { instances, is_complete }).collect()
    }

    fn read(&self, pattern: &Term, expr: &Expr) -> Vec<Values> {
        let bare = expr.unconverted();
        match pattern {
            Term::Operand(_) => vec![vec![expr.clone()]],
            Term::Sum(slots) => self.sum(slots, &signed_terms(bare)),
            Term::Product(slots) => self.product(slots, expr),
            Term::Square(_) => self.product(std::slice::from_ref(pattern), expr),
            Term::Magnitude(of) => magnitude(bare).map_or_else(Vec::new, |value| self.read(of, value)),
            Term::Extreme(wanted, slots) => match extreme(bare) {
                Some((kind, [a, b])) if kind == *wanted => [[a, b], [b, a]]
                    .into_iter()
                    .flat_map(|order| combine(slots.iter().zip(order).map(|(slot, part)| self.read(slot, part))))
                    .collect(),
                _ => Vec::new(),
            },
        }
    }

    fn sum(&self, slots: &[(bool, Term)], terms: &[Expr]) -> Vec<Values> {
        let Some(ty) = terms.first().map(|term| term.ty) else { return Vec::new() };
        let patterns = slots.iter().map(|(_, slot)| slot).collect_vec();
        let fill = |((subtracted, slot), share): (&(bool, Term), Vec<Expr>)| match (slot, &share[..]) {
            (_, [only]) => self.read(slot, &negated_if(*subtracted, only)),
            (Term::Operand(_), _) => vec![vec![Expr::sum(ty, share.into_iter().map(|term| (*subtracted, term)))]],
            _ => Vec::new(),
        };
        let shares = self.shares(&patterns, terms, |term| term, true);
        shares.into_iter().flat_map(|shares| combine(slots.iter().zip(shares).map(fill))).collect()
    }

    fn product(&self, slots: &[Term], product: &Expr) -> Vec<Values> {
        let fill = |(slot, share): (&Term, Vec<Factor>)| match (slot, &share[..]) {
            (Term::Square(of), [a, b]) if a == b && !a.inverse => self.read(of, &a.expr),
            (Term::Square(_), _) => Vec::new(),
            (_, [Factor { inverse: false, expr }]) if !slot.is_scalar() => self.read(slot, expr),
            (Term::Operand(_), _) => {
                let typed = share.into_iter().map(|factor| Factor { expr: factor.expr.convert(product.ty), ..factor });
                vec![vec![Expr::product(product.ty, typed.collect())]]
            }
            _ => Vec::new(),
        };
        let shares =
            self.shares(&slots.iter().collect_vec(), &self.loose_factors(product), |factor| &factor.expr, false);
        shares.into_iter().flat_map(|shares| combine(slots.iter().zip(shares).map(fill))).collect()
    }

    /// Factors of any type, looking through conversions of products that vary.
    fn loose_factors(&self, product: &Expr) -> Vec<Factor> {
        let split = |factor: Factor| match &factor.expr.kind {
            ExprKind::Convert(inner)
                if !factor.inverse && self.counters(inner) != 0 && inner.unconverted().factors().len() > 1 =>
            {
                self.loose_factors(inner)
            }
            _ => vec![factor],
        };
        product.factors().into_iter().flat_map(split).collect()
    }

    /// The ways to give each part to a slot, so that one part in each varies with all that the slot's others do.
    ///
    /// What does not vary goes to the slot without indices. Without one, it may join another only if `lenient`.
    fn shares<T: Clone>(&self, slots: &[&Term], parts: &[T], expr: fn(&T) -> &Expr, lenient: bool) -> Vec<Vec<Vec<T>>> {
        let sets = parts.iter().map(|part| self.counters(expr(part))).collect_vec();
        let (scalar, others): (Vec<_>, Vec<_>) = (0..slots.len()).partition(|slot| slots[*slot].is_scalar());
        if !(others.len().max(1)..=MAX_PARTS).contains(&sets.iter().filter(|set| **set != 0).count()) {
            return Vec::new();
        }
        let choices = sets.iter().map(|set| match set {
            0 if scalar.is_empty() && lenient => others[..1].to_vec(),
            0 => scalar.clone(),
            _ => others.clone(),
        });
        let share = |choice: &[usize], slot| choice.iter().positions(|chosen| *chosen == slot).collect_vec();
        let has_leader = |choice: &[usize], slot| {
            let members = share(choice, slot).into_iter().map(|part| sets[part]).collect_vec();
            members.contains(&members.iter().fold(0, |all, set| all | set))
        };
        let valid =
            choices.multi_cartesian_product().filter(|choice| others.iter().all(|slot| has_leader(choice, *slot)));
        let parts = |choice: &[usize], slot| share(choice, slot).into_iter().map(|part| parts[part].clone()).collect();
        valid.map(|choice| (0..slots.len()).map(|slot| parts(&choice, slot)).collect()).collect()
    }
}

/// Each choice of one reading for each slot.
fn combine(slots: impl Iterator<Item = Vec<Values>>) -> Vec<Values> {
    slots.multi_cartesian_product().map(|choice| choice.concat()).collect()
}
