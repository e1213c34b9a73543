//! Replaces what patterns match by what builders make, if the program still computes the same.

use std::fmt;

use raise_isl::{Schedule, ScheduleNode};

use crate::build::Tree;
use crate::dependences::{Dependences, Refusal};
use crate::tree::{Match, Pattern, nodes};
use crate::{Error, Result};

/// [Grafts](Tree::graft) `tree` at `node`, and [checks](Dependences::check) the result.
pub fn replace(node: &ScheduleNode, tree: &Tree, dependences: &Dependences) -> Result<ScheduleNode> {
    let new = tree.graft(node)?;
    dependences.check(&node.schedule(), &new.schedule())?;
    Ok(new)
}

type Builder<'a> = Box<dyn Fn(&Match) -> Result<Tree> + 'a>;

/// Rules, and the orders in which to apply them.
///
/// At a node, the rules are tried in order, and each with every way in which it matches. The first replacement that
/// changes the tree is made.
#[must_use]
pub struct Rewriter<'a> {
    dependences: &'a Dependences,
    rules: Vec<(Pattern, Builder<'a>)>,
    skips_refused: bool,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    pub schedule: Schedule,
    pub replacements: usize,
    /// What [`Rewriter::where_legal`] skipped, each once.
    pub refused: Vec<Refusal>,
}

impl<'a> Rewriter<'a> {
    pub fn new(dependences: &'a Dependences) -> Self {
        Self { dependences, rules: Vec::new(), skips_refused: false }
    }

    /// Adds a rule that replaces the [root](Match::root) of a match by what `builder` makes of the match.
    pub fn rule(mut self, pattern: Pattern, builder: impl Fn(&Match) -> Result<Tree> + 'a) -> Self {
        self.rules.push((pattern, Box::new(builder)));
        self
    }

    /// Notes a refused replacement in the [`Outcome`] and tries the next. Without this, it is an [`Error::Refused`].
    pub fn where_legal(self) -> Self {
        Self { skips_refused: true, ..self }
    }

    /// Makes the first replacement in pre-order.
    pub fn once(&self, schedule: &Schedule) -> Result<Outcome> {
        let mut outcome = Outcome::new(schedule);
        for node in nodes(&schedule.root())? {
            if self.try_rules(&node, &mut outcome)?.is_some() {
                break;
            }
        }
        Ok(outcome)
    }

    /// Visits parents first. After a replacement it goes on in the [subtrees](crate::build::subtree) that were reused,
    /// and not in the new nodes, so it always ends.
    pub fn pre_order(&self, schedule: &Schedule) -> Result<Outcome> {
        let mut outcome = Outcome::new(schedule);
        self.parents_first(schedule.root(), &mut outcome)?;
        Ok(outcome)
    }

    /// Visits children first, so that a node is matched with their replacements.
    pub fn post_order(&self, schedule: &Schedule) -> Result<Outcome> {
        let mut outcome = Outcome::new(schedule);
        self.children_first(schedule.root(), &mut outcome)?;
        Ok(outcome)
    }

    /// Repeats [`post_order`](Self::post_order) until a round changes nothing. At most `rounds` may change something.
    pub fn to_fixed_point(&self, schedule: &Schedule, rounds: usize) -> Result<Outcome> {
        let mut outcome = Outcome::new(schedule);
        for _ in 0..=rounds {
            let before = outcome.replacements;
            self.children_first(outcome.schedule.root(), &mut outcome)?;
            if outcome.replacements == before {
                return Ok(outcome);
            }
        }
        Err(Error::NoFixedPoint(rounds))
    }

    fn parents_first(&self, node: ScheduleNode, outcome: &mut Outcome) -> Result<ScheduleNode> {
        match self.try_rules(&node, outcome)? {
            Some((new, tree)) => self.in_reused_parts(new, &tree, &node, outcome),
            None => edit_children(node, |child, _| self.parents_first(child, outcome)),
        }
    }

    /// `node` was built from `tree`, which is part of the replacement of `old`.
    fn in_reused_parts(
        &self,
        node: ScheduleNode,
        tree: &Tree,
        old: &ScheduleNode,
        outcome: &mut Outcome,
    ) -> Result<ScheduleNode> {
        if tree.comes_from_below(old)? {
            return self.parents_first(node, outcome);
        }
        edit_children(node, |child, position| self.in_reused_parts(child, &tree.children[position], old, outcome))
    }

    fn children_first(&self, node: ScheduleNode, outcome: &mut Outcome) -> Result<ScheduleNode> {
        let node = edit_children(node, |child, _| self.children_first(child, outcome))?;
        Ok(self.try_rules(&node, outcome)?.map_or(node, |(new, _)| new))
    }

    /// Returns the new node, and the tree that it was built from.
    fn try_rules(&self, node: &ScheduleNode, outcome: &mut Outcome) -> Result<Option<(ScheduleNode, Tree)>> {
        for (pattern, builder) in &self.rules {
            let mut made = Ok(None);
            pattern.search(node, &mut |found| {
                made = builder(found).and_then(|tree| self.try_tree(node, tree, outcome));
                Ok(!matches!(made, Ok(None)))
            })?;
            if let Some(replacement) = made? {
                return Ok(Some(replacement));
            }
        }
        Ok(None)
    }

    fn try_tree(&self, node: &ScheduleNode, tree: Tree, outcome: &mut Outcome) -> Result<Option<(ScheduleNode, Tree)>> {
        let tree = tree.fitted_to(node)?;
        match replace(node, &tree, self.dependences) {
            Ok(new) if new.schedule().is_identical(&node.schedule())? => Ok(None),
            Ok(new) => {
                outcome.schedule = new.schedule();
                outcome.replacements += 1;
                Ok(Some((new, tree)))
            }
            Err(Error::Refused(refusal)) if self.skips_refused => {
                if !outcome.refused.contains(&refusal) {
                    outcome.refused.push(refusal);
                }
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

impl fmt::Debug for Rewriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rules.iter().map(|(pattern, _)| pattern)).finish()
    }
}

impl Outcome {
    fn new(schedule: &Schedule) -> Self {
        Self { schedule: schedule.clone(), replacements: 0, refused: Vec::new() }
    }
}

/// Each edit returns the child's place in a new tree, where the next one continues.
fn edit_children(
    node: ScheduleNode,
    mut edit: impl FnMut(ScheduleNode, usize) -> Result<ScheduleNode>,
) -> Result<ScheduleNode> {
    (0..node.children()?).try_fold(node, |node, position| Ok(edit(node.child(position), position)?.parent()))
}
