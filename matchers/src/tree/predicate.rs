//! Tests of one node: of what it holds, of its relatives, and of the statements below it.

use std::fmt;
use std::ops::{BitAnd, BitOr, Not};
use std::rc::Rc;

use raise_isl::{NodeKind, Result, ScheduleNode};

use super::{Pattern, Test, ancestors, any, children, nodes};
use crate::access::{self, Accesses};
use crate::dependences::Dependences;
use crate::timeline::Timeline;

/// A test of one node, for [`Pattern::when`]. Combine them with `&`, `|` and `!`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Predicate(Test<ScheduleNode>);

impl Predicate {
    pub fn holds(&self, node: &ScheduleNode) -> Result<bool> {
        (self.0.run)(node)
    }
}

/// Any test. The pattern prints the `label` in its place.
pub fn satisfies(label: &str, test: impl Fn(&ScheduleNode) -> Result<bool> + 'static) -> Predicate {
    Predicate(Test { label: label.into(), run: Rc::new(test) })
}

fn of_kind(kind: NodeKind, label: &str, test: impl Fn(&ScheduleNode) -> Result<bool> + 'static) -> Predicate {
    satisfies(label, move |node| Ok(node.kind()? == kind && test(node)?))
}

/// A band of `count` loops.
pub fn members(count: usize) -> Predicate {
    of_kind(NodeKind::Band, &format!("members({count})"), move |band| Ok(band.members()? == count))
}

/// A band that is flagged as permutable. [`tilable`] asks the dependences instead.
pub fn permutable() -> Predicate {
    of_kind(NodeKind::Band, "permutable", ScheduleNode::is_permutable)
}

/// A mark with this name.
pub fn marked(name: &str) -> Predicate {
    let name = name.to_owned();
    of_kind(NodeKind::Mark, &format!("marked({name})"), move |mark| Ok(mark.mark()? == name))
}

/// A band whose outermost loop carries none of the `dependences`.
pub fn parallel(dependences: &Dependences) -> Predicate {
    let dependences = dependences.clone();
    of_kind(NodeKind::Band, "parallel", move |band| Ok(dependences.freedom(band)?.coincident.first() == Some(&true)))
}

/// A band in none of whose loops one of the `dependences` runs backwards.
pub fn tilable(dependences: &Dependences) -> Predicate {
    let dependences = dependences.clone();
    of_kind(NodeKind::Band, "tilable", move |band| Ok(dependences.freedom(band)?.permutable))
}

/// A node below which some instance of the statement with this name runs.
pub fn runs(statement: &str) -> Predicate {
    let statement = statement.to_owned();
    satisfies(&format!("runs({statement})"), move |node| {
        any(Timeline::at(node)?.instances.sets()?, |part| Ok(part.label() == statement && !part.is_empty()?))
    })
}

/// A node for which `pattern` matches the accesses [under](Accesses::under) it.
pub fn accessing(accesses: &Accesses, pattern: access::Pattern) -> Predicate {
    let accesses = accesses.clone();
    satisfies(&format!("accessing({pattern})"), move |node| Ok(!pattern.find_all(&accesses.under(node)?)?.is_empty()))
}

/// Declares a predicate for each way to list a node's relatives.
macro_rules! relatives {
    ($($(#[$meta:meta])* $function:ident($node:ident) = $relatives:expr;)*) => {$(
        $(#[$meta])*
        pub fn $function(pattern: Pattern) -> Predicate {
            let label = format!("{}({})", stringify!($function), pattern.inline());
            satisfies(&label, move |$node| any($relatives, |relative| pattern.matches(&relative)))
        }
    )*};
}

relatives! {
    /// The node's parent matches.
    parent(node) = node.has_parent()?.then(|| node.parent());
    /// A node above this one matches.
    ancestor(node) = ancestors(node)?;
    /// A node below this one matches.
    descendant(node) = nodes(node)?.into_iter().skip(1);
    /// The sibling just before this node matches.
    previous_sibling(node) = siblings(node)?.0.pop();
    /// The sibling just after this node matches.
    next_sibling(node) = siblings(node)?.1.into_iter().take(1);
    /// Any sibling before this node matches.
    earlier_sibling(node) = siblings(node)?.0;
    /// Any sibling after this node matches.
    later_sibling(node) = siblings(node)?.1;
    /// Any other child of the node's parent matches.
    any_sibling(node) = <[_; 2]>::from(siblings(node)?).concat();
}

/// Those before the node, and those after it.
fn siblings(node: &ScheduleNode) -> Result<(Vec<ScheduleNode>, Vec<ScheduleNode>)> {
    if !node.has_parent()? {
        return Ok(Default::default());
    }
    let (all, position) = (children(&node.parent())?, node.position()?);
    Ok((all[..position].to_vec(), all[position + 1..].to_vec()))
}

impl BitAnd for Predicate {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        satisfies(&format!("({self} and {other})"), move |node| Ok(self.holds(node)? && other.holds(node)?))
    }
}

impl BitOr for Predicate {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        satisfies(&format!("({self} or {other})"), move |node| Ok(self.holds(node)? || other.holds(node)?))
    }
}

impl Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        satisfies(&format!("not {self}"), move |node| Ok(!self.holds(node)?))
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.label)
    }
}
