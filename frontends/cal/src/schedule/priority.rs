//! One order of all actions that respects the priorities.

use std::collections::{HashSet, VecDeque};

use itertools::Itertools;

use super::Tags;
use crate::Diagnostic;
use crate::sources::join;
use crate::syntax::ast::{Action, Path};

/// Programs depend on how Orcc breaks ties, which is breadth first: the actions that nothing outranks come in the
/// order of the source, and each other one joins the queue when the last that outranks it has left.
pub(super) fn sort(actions: &[Action], tags: &Tags, priorities: &[Vec<Path>]) -> Result<Vec<usize>, Diagnostic> {
    let (mut lower, mut higher) = (vec![Vec::new(); actions.len()], vec![Vec::new(); actions.len()]);
    let mut pairs = HashSet::new();
    for (high_tag, low_tag) in priorities.iter().flat_map(|chain| chain.iter().tuple_windows()) {
        for (&high, &low) in tags.actions(high_tag).iter().cartesian_product(tags.actions(low_tag)) {
            if pairs.insert((high, low)) {
                lower[high].push(low);
                higher[low].push((high, high_tag, low_tag));
            }
        }
    }
    let mut waiting: Vec<_> = higher.iter().map(Vec::len).collect();
    let mut queue: VecDeque<_> = waiting.iter().positions(|&count| count == 0).collect();
    let mut sorted = Vec::new();
    while let Some(action) = queue.pop_front() {
        sorted.push(action);
        for &low in &lower[action] {
            waiting[low] -= 1;
            queue.extend((waiting[low] == 0).then_some(low));
        }
    }

    // Whatever is left is outranked by something else that is left, so going up ends in a cycle.
    let Some(start) = waiting.iter().position(|&count| count > 0) else { return Ok(sorted) };
    let up = |action: usize| higher[action].iter().find(|(high, ..)| waiting[*high] > 0);
    let mut walk = std::iter::successors(up(start), |(action, ..)| up(*action)).skip(actions.len()).peekable();
    let first = walk.peek().map(|(action, ..)| *action);
    let cycle = walk.enumerate().take_while(|(step, (action, ..))| *step == 0 || Some(*action) != first);
    let mut places: Vec<_> = cycle.map(|(_, (_, high, low))| join(high.span, low.span)).sorted().collect();
    let error = Diagnostic::error(places.pop(), "these priorities form a cycle");
    Err(places.into_iter().take(8).fold(error, |error, span| error.label(span, "with this one")))
}
