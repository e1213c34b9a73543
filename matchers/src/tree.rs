//! Patterns over schedule trees. A pattern reads like the tree that it matches, and prints like it.
//!
//! ```
//! use raise_isl::Schedule;
//! use raise_matchers::tree::{any_tree, band, leaf, members};
//!
//! let schedule = Schedule::parse(r#"{ domain: "{ S[i] }", child: { schedule: "[{ S[i] -> [i] }]" } }"#)?;
//! assert!(band(leaf()).matches(&schedule.root().child(0))?);
//! assert!(!band(band(leaf())).matches(&schedule.root().child(0))?);
//!
//! let single = band(any_tree().named("body")).when(members(1));
//! assert_eq!(single.to_string(), "band when members(1)\n  any tree as body\n");
//! assert_eq!(single.find_all(&schedule.root())?[0]["body"].path()?, [0, 0]);
//! # Ok::<(), raise_isl::Error>(())
//! ```

mod predicate;
mod search;

use std::fmt;
use std::rc::Rc;

use raise_isl::{NodeKind, Result, ScheduleNode};

pub use predicate::*;
pub use search::Match;

#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Pattern {
    shape: Shape,
    children: Vec<Self>,
    name: Option<String>,
    predicates: Vec<Predicate>,
    conditions: Vec<Test<Match>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Node(NodeKind),
    AnyTree,
    Each,
    Either,
    Bands,
    Somewhere,
}

/// Declares the pattern for each kind of node that has one child.
macro_rules! parents {
    ($($function:ident: $kind:ident),*) => {$(
        #[doc = concat!("Any ", stringify!($function), " node whose child matches `child`.")]
        pub fn $function(child: Pattern) -> Pattern {
            Pattern::new(Shape::Node(NodeKind::$kind), [child])
        }
    )*};
}

parents! {
    band: Band, context: Context, domain: Domain, expansion: Expansion,
    extension: Extension, filter: Filter, guard: Guard, mark: Mark
}

pub fn leaf() -> Pattern {
    Pattern::new(Shape::Node(NodeKind::Leaf), [])
}

/// A sequence node whose children match these, in this order.
pub fn sequence(children: impl IntoIterator<Item = Pattern>) -> Pattern {
    Pattern::new(Shape::Node(NodeKind::Sequence), children)
}

/// A set node whose children match these, in any order.
pub fn set(children: impl IntoIterator<Item = Pattern>) -> Pattern {
    Pattern::new(Shape::Node(NodeKind::Set), children)
}

/// Any one node, with all that is below it.
pub fn any_tree() -> Pattern {
    Pattern::new(Shape::AnyTree, [])
}

/// Any number of siblings, even none.
pub fn any_forest() -> Pattern {
    each(any_tree())
}

/// Any number of siblings that all match `sibling`, the fewest first. Its name and its tests apply to each of them.
///
/// It stands for one node unless it is a direct child of a node's pattern.
pub fn each(sibling: Pattern) -> Pattern {
    Pattern::new(Shape::Each, [sibling])
}

/// A node that matches any of the `choices`, which are tried in order.
pub fn either(choices: impl IntoIterator<Item = Pattern>) -> Pattern {
    Pattern::new(Shape::Either, choices)
}

/// One or more nested bands above `body`, the most first. Its name and its tests apply to each of them.
pub fn bands(body: Pattern) -> Pattern {
    Pattern::new(Shape::Bands, [body])
}

/// A tree in which any node, even the root, matches `inner`. Unlike [`descendant`], it keeps the captures.
pub fn somewhere(inner: Pattern) -> Pattern {
    Pattern::new(Shape::Somewhere, [inner])
}

impl Pattern {
    fn new(shape: Shape, children: impl IntoIterator<Item = Self>) -> Self {
        let children = children.into_iter().collect();
        Self { shape, children, name: None, predicates: Vec::new(), conditions: Vec::new() }
    }

    /// Captures the node, so that the [`Match`] has it under `name`.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Tests the node, before its children are looked at.
    pub fn when(mut self, predicate: Predicate) -> Self {
        self.predicates.push(predicate);
        self
    }

    /// Tests the captures, once this node and its children have matched. If it fails, the search backtracks.
    ///
    /// The pattern prints the `label` in place of the closure.
    pub fn provided(mut self, label: &str, condition: impl Fn(&Match) -> Result<bool> + 'static) -> Self {
        self.conditions.push(Test { label: label.into(), run: Rc::new(condition) });
        self
    }

    fn is_forest(&self) -> bool {
        self.shape == Shape::Each
    }

    /// The children that get a line of their own.
    fn printed_children(&self) -> &[Self] {
        if self.is_forest() && self.children == [any_tree()] { &[] } else { &self.children }
    }

    fn heading(&self) -> String {
        let shape = match self.shape {
            Shape::Node(kind) => &kind.to_string(),
            Shape::AnyTree => "any tree",
            Shape::Each if self.printed_children().is_empty() => "any forest",
            Shape::Each => "each",
            Shape::Either => "either",
            Shape::Bands => "bands",
            Shape::Somewhere => "somewhere",
        };
        let name = self.name.iter().map(|name| format!(" as {name}"));
        let predicates = self.predicates.iter().map(|predicate| format!(" when {predicate}"));
        let conditions = self.conditions.iter().map(|condition| format!(" provided {}", condition.label));
        [shape.to_owned()].into_iter().chain(name).chain(predicates).chain(conditions).collect()
    }

    /// The pattern on one line, as a predicate prints it.
    fn inline(&self) -> String {
        match self.printed_children() {
            [] => self.heading(),
            children => {
                format!("{} ({})", self.heading(), Vec::from_iter(children.iter().map(Self::inline)).join(", "))
            }
        }
    }

    fn outline(&self, indent: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:indent$}{}", "", self.heading())?;
        self.printed_children().iter().try_for_each(|child| child.outline(indent + 2, f))
    }
}

/// A line for each node, with its children indented below it.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outline(0, f)
    }
}

type Closure<T> = dyn Fn(&T) -> Result<bool>;

/// A closure, and the text that stands for it. Only a clone equals it.
#[derive(Clone)]
struct Test<T> {
    label: String,
    run: Rc<Closure<T>>,
}

impl<T> PartialEq for Test<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.run, &other.run)
    }
}

impl<T> Eq for Test<T> {}

impl<T> fmt::Debug for Test<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

pub(crate) fn children(node: &ScheduleNode) -> Result<Vec<ScheduleNode>> {
    Ok((0..node.children()?).map(|position| node.child(position)).collect())
}

/// The parent first, and the root last.
pub(crate) fn ancestors(node: &ScheduleNode) -> Result<Vec<ScheduleNode>> {
    let (mut all, mut node) = (Vec::new(), node.clone());
    while node.has_parent()? {
        node = node.parent();
        all.push(node.clone());
    }
    Ok(all)
}

/// The node and all below it, in pre-order.
pub(crate) fn nodes(root: &ScheduleNode) -> Result<Vec<ScheduleNode>> {
    let (mut all, mut pending) = (Vec::new(), vec![root.clone()]);
    while let Some(node) = pending.pop() {
        pending.extend(children(&node)?.into_iter().rev());
        all.push(node);
    }
    Ok(all)
}

/// [`Iterator::any`], for a test that can fail.
pub(crate) fn any<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> Result<bool>) -> Result<bool> {
    items.into_iter().map(&mut test).find(|outcome| outcome != &Ok(false)).unwrap_or(Ok(false))
}
