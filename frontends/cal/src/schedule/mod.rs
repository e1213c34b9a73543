//! Tags, priorities and schedules, as the states of an actor.

mod priority;
mod regexp;

use std::collections::HashMap;

use raise_dpn::{State, Transition};

use crate::diagnostic::{Diagnostic, Reported};
use crate::library::{Library, Scope};
use crate::syntax::ast::{self, Action, Actor, Dialect, Name, Path, Schedule};

#[derive(Clone)]
pub struct Order {
    /// Their transitions name actions by their positions in the source.
    pub states: Vec<State>,
    /// The positions of the initialisers, in the order in which they are tried.
    pub initialisers: Vec<usize>,
}

/// The positions of the actions that each tag names. `a` also names `a.b`.
struct Tags<'a>(HashMap<&'a [String], Vec<usize>>);

impl<'a> Tags<'a> {
    fn new(actions: &'a [Action]) -> Self {
        let mut tags = HashMap::<_, Vec<_>>::new();
        for (position, tag) in actions.iter().enumerate().filter_map(|(at, action)| Some((at, action.tag.as_ref()?))) {
            for length in 1..=tag.parts.len() {
                tags.entry(&tag.parts[..length]).or_default().push(position);
            }
        }
        Self(tags)
    }

    fn actions(&self, tag: &Path) -> &[usize] {
        self.0.get(tag.parts.as_slice()).map_or(&[], Vec::as_slice)
    }

    fn unknown(&self, tag: &Path) -> Diagnostic {
        let known = self.0.keys().map(|parts| parts.join("."));
        Diagnostic::error(tag.span, format!("no action has the tag `{tag}`")).suggest(&tag.to_string(), known)
    }
}

pub fn order(actor: &Actor, scope: Scope) -> Result<Order, Reported> {
    let library = scope.library;
    let (tags, initial_tags) = (Tags::new(&actor.actions), Tags::new(&actor.initialisers));
    let mut outcome = Ok(());
    for tag in actor.priorities.iter().flatten() {
        if tags.actions(tag).is_empty() && initial_tags.actions(tag).is_empty() {
            outcome = Err(library.report(tags.unknown(tag)));
        }
    }
    let sort = |actions, tags| priority::sort(actions, tags, &actor.priorities).map_err(|error| library.report(error));
    let (sorted, initialisers) = (sort(&actor.actions, &tags), sort(&actor.initialisers, &initial_tags));
    let states = match &actor.schedule {
        None => Ok(vec![State { name: "start".to_owned(), transitions: Vec::new() }]),
        Some(Schedule::Fsm { initial, transitions }) => machine(initial, transitions, &tags, library),
        Some(Schedule::Regexp(_, span)) if scope.dialect() == Dialect::Orcc && !actor.priorities.is_empty() => {
            Err(library
                .report(Diagnostic::error(*span, "in RVC-CAL an actor with a `regexp` schedule has no priorities")))
        }
        Some(Schedule::Regexp(regexp, span)) => regexp::states(regexp, *span, &tags, library),
    };
    let (sorted, initialisers, mut states) = (sorted?, initialisers?, states?);
    outcome?;

    let mut is_scheduled = vec![false; actor.actions.len()];
    for transition in states.iter().flat_map(|state| &state.transitions) {
        is_scheduled[transition.action] = true;
    }
    let mut always = Vec::new();
    for (position, action) in actor.actions.iter().enumerate().filter(|&(position, _)| !is_scheduled[position]) {
        match &action.tag {
            Some(tag) if actor.schedule.is_some() => {
                library.report(Diagnostic::warning(
                    tag.span,
                    format!("`{tag}` is not in the schedule, so it never fires"),
                ));
            }
            _ => always.push(position),
        }
    }
    // As in Orcc, untagged actions come first.
    let mut rank = vec![(false, 0); sorted.len()];
    for (place, &action) in sorted.iter().enumerate() {
        rank[action] = (actor.actions[action].tag.is_some(), place);
    }
    for (next, state) in states.iter_mut().enumerate() {
        state.transitions.extend(always.iter().map(|&action| Transition { action, next }));
        state.transitions.sort_by_key(|transition| rank[transition.action]);
    }
    Ok(Order { states, initialisers })
}

fn machine(
    initial: &Name,
    transitions: &[ast::Transition],
    tags: &Tags,
    library: &Library,
) -> Result<Vec<State>, Reported> {
    let (mut states, mut numbers) = (Vec::new(), HashMap::new());
    for name in [initial].into_iter().chain(transitions.iter().flat_map(|it| [&it.from, &it.to])) {
        numbers.entry(&name.text).or_insert_with(|| {
            states.push(State { name: name.text.clone(), transitions: Vec::new() });
            states.len() - 1
        });
    }
    let mut outcome = Ok(());
    let names = || transitions.iter().flat_map(|it| [&it.from.text, &it.to.text]);
    if !transitions.is_empty() && !names().any(|name| *name == initial.text) {
        let error = Diagnostic::error(initial.span, format!("the first state, `{initial}`, is in no transition"));
        outcome = Err(library.report(error.suggest(&initial.text, names())));
    }
    let mut taken = HashMap::new();
    for transition @ ast::Transition { from, tag, to } in transitions {
        if tags.actions(tag).is_empty() {
            outcome = Err(library.report(tags.unknown(tag)));
        }
        for &action in tags.actions(tag) {
            match taken.insert((&from.text, action), transition) {
                None => states[numbers[&from.text]].transitions.push(Transition { action, next: numbers[&to.text] }),
                Some(other) if other.to.text == to.text => {}
                Some(other) => {
                    let message = format!("from `{from}`, one action leads both to `{}` and to `{to}`", other.to);
                    outcome =
                        Err(library.report(Diagnostic::error(tag.span, message).label(other.tag.span, "also here")));
                }
            }
        }
    }
    outcome.map(|()| states)
}
