//! From a regular expression over tags to a deterministic machine over actions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use raise_dpn::{State, Transition};
use raise_scop::Span;

use super::Tags;
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::Library;
use crate::syntax::ast::{Path, Regexp};

const MAX_STATES: usize = 4096;
/// How many nodes may be visited in all.
const MAX_STEPS: usize = 2_000_000;

/// A node of the machine that may be in several at once.
enum Node<'a> {
    Fire(&'a Path, usize),
    /// Goes to all of these without firing.
    Fork(Vec<usize>),
}

pub(super) fn states(regexp: &Regexp, span: Span, tags: &Tags, library: &Library) -> Result<Vec<State>, Reported> {
    let mut nodes = vec![Node::Fork(Vec::new())];
    let start = add(regexp, 0, &mut nodes);
    let mut outcome = Ok(());
    for node in nodes.iter().rev() {
        if let Node::Fire(tag, _) = node
            && tags.actions(tag).is_empty()
        {
            outcome = Err(library.report(tags.unknown(tag)));
        }
    }
    outcome?;

    let mut steps = 0;
    let mut sets = vec![closure(vec![start], &nodes, &mut steps)];
    let mut numbers = HashMap::from([(sets[0].clone(), 0)]);
    let mut states = Vec::new();
    while let Some(set) = sets.get(states.len()) {
        let mut moves = BTreeMap::<usize, Vec<usize>>::new();
        for &node in set {
            if let Node::Fire(tag, next) = nodes[node] {
                tags.actions(tag).iter().for_each(|&action| moves.entry(action).or_default().push(next));
            }
        }
        let mut transitions = Vec::new();
        for (action, targets) in moves {
            let next = *numbers.entry(closure(targets, &nodes, &mut steps)).or_insert_with_key(|set| {
                sets.push(set.clone());
                sets.len() - 1
            });
            if sets.len() > MAX_STATES || steps > MAX_STEPS {
                let error = Diagnostic::error(span, "this schedule makes too large a state machine");
                return Err(library.report(error.help(format!("it may have {MAX_STATES} states"))));
            }
            transitions.push(Transition { action, next });
        }
        states.push(State { name: format!("s{}", states.len()), transitions });
    }
    Ok(states)
}

/// Returns the node from which the expression leads to `next`.
fn add<'a>(regexp: &'a Regexp, next: usize, nodes: &mut Vec<Node<'a>>) -> usize {
    let node = match regexp {
        Regexp::Tag(tag) => Node::Fire(tag, next),
        Regexp::Sequence(parts) => return parts.iter().rfold(next, |next, part| add(part, next, nodes)),
        Regexp::Choice(choices) => Node::Fork(choices.iter().map(|choice| add(choice, next, nodes)).collect()),
        Regexp::Optional(part) => Node::Fork(vec![add(part, next, nodes), next]),
        Regexp::Star(part) => {
            let fork = nodes.len();
            nodes.push(Node::Fork(Vec::new()));
            nodes[fork] = Node::Fork(vec![add(part, fork, nodes), next]);
            return fork;
        }
    };
    nodes.push(node);
    nodes.len() - 1
}

/// The nodes that fire, among those that forks lead to.
fn closure(mut pending: Vec<usize>, nodes: &[Node], steps: &mut usize) -> Vec<usize> {
    let mut reached = BTreeSet::new();
    while let Some(node) = pending.pop() {
        *steps += 1;
        if let (true, Node::Fork(targets)) = (reached.insert(node), &nodes[node]) {
            pending.extend(targets);
        }
    }
    reached.into_iter().filter(|&node| matches!(nodes[node], Node::Fire(..))).collect()
}
