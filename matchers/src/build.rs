//! Builders of schedule trees. A builder reads like the tree that it makes, and prints like it.
//!
//! ```
//! use raise_isl::UnionSet;
//! use raise_matchers::build::{Band, band, domain, leaf, mark};
//!
//! let instances = UnionSet::parse("{ S[i] : 0 <= i < 8 }")?;
//! let tree = domain(instances, mark("kernel", band(Band::parse("[{ S[i] -> [i] }]")?, leaf())));
//! assert_eq!(tree.build()?.root().child(0).mark()?, "kernel");
//! # Ok::<(), raise_matchers::Error>(())
//! ```

mod band;

use std::fmt;

use raise_isl::{NodeKind, Schedule, ScheduleNode, Set, UnionMap, UnionSet};

use crate::tree::{ancestors, any, children};
use crate::{Error, Result};

pub use band::Band;

/// A tree that is yet to be built.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tree {
    head: Head,
    pub(crate) children: Vec<Self>,
    /// The node that this whole tree is a copy of.
    origin: Option<ScheduleNode>,
}

#[derive(Clone, Debug)]
enum Head {
    Band(Band),
    Context(Set),
    Domain(UnionSet),
    Expansion(UnionMap),
    Extension(UnionMap),
    Filter(UnionSet),
    Guard(Set),
    Leaf,
    Mark(String),
    Sequence,
    Set,
}

pub fn band(loops: Band, child: Tree) -> Tree {
    Tree::new(Head::Band(loops), [child])
}

/// Tells the loop generator what is `known` of the parameters, or of the values of the bands above.
pub fn context(known: Set, child: Tree) -> Tree {
    Tree::new(Head::Context(known), [child])
}

/// The root of a tree.
pub fn domain(instances: UnionSet, child: Tree) -> Tree {
    Tree::new(Head::Domain(instances), [child])
}

/// Replaces each instance by those that `groups` relates it to.
pub fn expansion(groups: UnionMap, child: Tree) -> Tree {
    Tree::new(Head::Expansion(groups), [child])
}

/// Adds the instances that `added` relates the values of the bands above to.
pub fn extension(added: UnionMap, child: Tree) -> Tree {
    Tree::new(Head::Extension(added), [child])
}

pub fn filter(instances: UnionSet, child: Tree) -> Tree {
    Tree::new(Head::Filter(instances), [child])
}

/// Runs `child` only if the parameters, or the values of the bands above, meet the `condition`.
pub fn guard(condition: Set, child: Tree) -> Tree {
    Tree::new(Head::Guard(condition), [child])
}

pub fn leaf() -> Tree {
    Tree::new(Head::Leaf, [])
}

pub fn mark(name: &str, child: Tree) -> Tree {
    Tree::new(Head::Mark(name.into()), [child])
}

/// Runs the `filters` in order.
pub fn sequence(filters: impl IntoIterator<Item = Tree>) -> Tree {
    Tree::new(Head::Sequence, filters)
}

/// Runs the `filters` in any order.
pub fn set(filters: impl IntoIterator<Item = Tree>) -> Tree {
    Tree::new(Head::Set, filters)
}

/// A copy of `node` and of all below it.
pub fn subtree(node: &ScheduleNode) -> Result<Tree> {
    Ok(Tree { origin: Some(node.clone()), ..like(node, forest(&children(node)?)?)? })
}

/// A [`subtree`] for each of the `nodes`.
pub fn forest<'a>(nodes: impl IntoIterator<Item = &'a ScheduleNode>) -> Result<Vec<Tree>> {
    nodes.into_iter().map(subtree).collect()
}

/// A copy of `node` alone, with other `children`.
pub fn like(node: &ScheduleNode, children: impl IntoIterator<Item = Tree>) -> Result<Tree> {
    let head = match node.kind()? {
        NodeKind::Band => Head::Band(Band::of(node)?),
        NodeKind::Context => Head::Context(node.context()),
        NodeKind::Domain => Head::Domain(node.instances()),
        NodeKind::Expansion => Head::Expansion(node.expansion()),
        NodeKind::Extension => Head::Extension(node.extension()),
        NodeKind::Filter => Head::Filter(node.filter()),
        NodeKind::Guard => Head::Guard(node.guard()),
        NodeKind::Leaf => Head::Leaf,
        NodeKind::Mark => Head::Mark(node.mark()?),
        NodeKind::Sequence => Head::Sequence,
        NodeKind::Set => Head::Set,
    };
    let tree = Tree::new(head, children);
    if has_filters(node)? || tree.children.len() == node.children()? {
        Ok(tree)
    } else {
        Err(Error::unfit(format!("as many children as {node:?} has"), tree.children.len()))
    }
}

/// Whether the node is a sequence or a set, whose children are filters.
pub(crate) fn has_filters(node: &ScheduleNode) -> Result<bool> {
    Ok(matches!(node.kind()?, NodeKind::Sequence | NodeKind::Set))
}

fn is_branch(node: &ScheduleNode) -> Result<bool> {
    Ok(node.has_parent()? && has_filters(&node.parent())?)
}

impl Tree {
    fn new(head: Head, children: impl IntoIterator<Item = Self>) -> Self {
        Self { head, children: children.into_iter().collect(), origin: None }
    }

    /// Builds a whole schedule, from a tree that starts with a [`domain`].
    pub fn build(&self) -> Result<Schedule> {
        let Head::Domain(instances) = &self.head else { return Err(Error::unfit("a domain at the root", &self.head)) };
        Ok(self.children[0].grow(&Schedule::from_domain(instances).root().child(0))?.schedule())
    }

    /// Puts this tree in the place of `node` and all below it, with no check of what it then computes. Returns that
    /// place in the new schedule. [`replace`](crate::rewrite::replace) makes the check.
    ///
    /// The root must be a domain, and a child of a sequence or a set must be a filter. If this tree does not start with
    /// one, the old one stays above it.
    pub fn graft(&self, node: &ScheduleNode) -> Result<ScheduleNode> {
        let tree = self.clone().fitted_to(node)?;
        if !node.has_parent()? {
            Ok(tree.build()?.root())
        } else if is_branch(node)? {
            // isl cannot cut off one filter, so the parent is built again.
            let (mut parent, position) = (subtree(&node.parent())?, node.position()?);
            parent.children[position] = tree;
            Ok(parent.grow(&node.parent().cut())?.child(position))
        } else {
            tree.grow(&node.cut())
        }
    }

    /// This tree, below a copy of `node` if its place needs a node of that kind.
    pub(crate) fn fitted_to(self, node: &ScheduleNode) -> Result<Self> {
        let fits = match self.head {
            Head::Domain(_) => true,
            Head::Filter(_) => node.has_parent()?,
            _ => node.has_parent()? && !is_branch(node)?,
        };
        if fits { Ok(self) } else { like(node, [self]) }
    }

    /// Whether this is a copy of a subtree from strictly below `node`.
    pub(crate) fn comes_from_below(&self, node: &ScheduleNode) -> Result<bool> {
        Ok(any(&self.origin, |origin| any(ancestors(origin)?, |above| above.is_equal(node)))?)
    }

    /// Builds from the top down, since isl inserts nothing above a node that refers to the bands around it.
    fn grow(&self, leaf: &ScheduleNode) -> Result<ScheduleNode> {
        let mut node = match &self.head {
            Head::Band(loops) => loops.insert_at(leaf),
            Head::Context(known) => leaf.insert_context(known),
            Head::Domain(_) => return Err(Error::unfit("a domain only at the root", "one further down")),
            Head::Expansion(groups) => leaf.insert_expansion(groups),
            Head::Extension(added) => leaf.insert_extension(added),
            Head::Filter(instances) => leaf.insert_filter(instances),
            Head::Guard(condition) => leaf.insert_guard(condition),
            Head::Leaf => leaf.clone(),
            Head::Mark(name) => leaf.insert_mark(name),
            Head::Sequence => leaf.insert_sequence(&self.filters()?),
            Head::Set => leaf.insert_set(&self.filters()?),
        };
        let made_filters = has_filters(&node)?;
        for (position, child) in self.children.iter().enumerate() {
            let place = node.child(position);
            let grown =
                if made_filters { child.children[0].grow(&place.child(0))?.parent() } else { child.grow(&place)? };
            node = grown.parent();
        }
        Ok(node)
    }

    fn filters(&self) -> Result<Vec<UnionSet>> {
        let unfit = |found: &dyn ToString| Error::unfit(format!("filters below a {}", self.head), found.to_string());
        if self.children.is_empty() {
            return Err(unfit(&"nothing"));
        }
        let instances = |child: &Self| match &child.head {
            Head::Filter(instances) => Ok(instances.clone()),
            other => Err(unfit(other)),
        };
        self.children.iter().map(instances).collect()
    }

    fn outline(&self, indent: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:indent$}{}", "", self.head)?;
        self.children.iter().try_for_each(|child| child.outline(indent + 2, f))
    }
}

/// A line for each node, with its children indented below it.
impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outline(0, f)
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Band(loops) => write!(f, "band {loops}"),
            Self::Context(known) => write!(f, "context {known}"),
            Self::Domain(instances) => write!(f, "domain {instances}"),
            Self::Expansion(groups) => write!(f, "expansion {groups}"),
            Self::Extension(added) => write!(f, "extension {added}"),
            Self::Filter(instances) => write!(f, "filter {instances}"),
            Self::Guard(condition) => write!(f, "guard {condition}"),
            Self::Leaf => write!(f, "leaf"),
            Self::Mark(name) => write!(f, "mark {name}"),
            Self::Sequence => write!(f, "sequence"),
            Self::Set => write!(f, "set"),
        }
    }
}
