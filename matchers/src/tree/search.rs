//! The backtracking search for the ways in which a pattern matches.

use std::ops::Index;

use raise_isl::{NodeKind, Result, ScheduleNode};

use super::{Pattern, Shape, any, children, nodes};

/// One way in which a pattern matches. `found["name"]` is a capture.
#[derive(Clone, Debug)]
pub struct Match {
    root: ScheduleNode,
    captures: Vec<(String, ScheduleNode)>,
}

impl Match {
    /// The node that the whole pattern matched.
    pub fn root(&self) -> &ScheduleNode {
        &self.root
    }

    /// The first node captured under `name`.
    pub fn get(&self, name: &str) -> Option<&ScheduleNode> {
        self.all(name).first().copied()
    }

    /// Every node captured under `name`, in pre-order: a forest, say, or a nest of bands.
    pub fn all(&self, name: &str) -> Vec<&ScheduleNode> {
        self.captures.iter().filter(|(key, _)| key == name).map(|(_, node)| node).collect()
    }
}

impl Index<&str> for Match {
    type Output = ScheduleNode;

    /// # Panics
    /// If nothing was captured under `name`.
    fn index(&self, name: &str) -> &ScheduleNode {
        self.get(name).unwrap_or_else(|| panic!("the pattern captured nothing as `{name}`"))
    }
}

/// The rest of the search. It returns `true` to end the search, and `false` to ask for the next way.
type Rest<'a> = &'a mut dyn FnMut(&Match) -> Result<bool>;

impl Pattern {
    pub fn matches(&self, node: &ScheduleNode) -> Result<bool> {
        Ok(self.first_at(node)?.is_some())
    }

    /// The first way in which `node` matches.
    pub fn first_at(&self, node: &ScheduleNode) -> Result<Option<Match>> {
        let mut first = None;
        self.search(node, &mut |found| {
            first = Some(found.clone());
            Ok(true)
        })?;
        Ok(first)
    }

    /// Every way in which `node` matches.
    pub fn all_at(&self, node: &ScheduleNode) -> Result<Vec<Match>> {
        let mut all = Vec::new();
        self.search(node, &mut |found| {
            all.push(found.clone());
            Ok(false)
        })?;
        Ok(all)
    }

    /// Every way in which `root` or a node below it matches, in pre-order.
    pub fn find_all(&self, root: &ScheduleNode) -> Result<Vec<Match>> {
        Ok(nodes(root)?.iter().map(|node| self.all_at(node)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub(crate) fn search(&self, node: &ScheduleNode, rest: Rest) -> Result<bool> {
        self.one(node, &Match { root: node.clone(), captures: Vec::new() }, rest)
    }

    fn one(&self, node: &ScheduleNode, found: &Match, rest: Rest) -> Result<bool> {
        let kind = node.kind()?;
        let fits = match self.shape {
            Shape::Node(wanted) => kind == wanted,
            Shape::Bands => kind == NodeKind::Band,
            _ => true,
        };
        if !fits || any(&self.predicates, |predicate| Ok(!predicate.holds(node)?))? {
            return Ok(false);
        }
        let mut found = found.clone();
        found.captures.extend(self.name.clone().map(|name| (name, node.clone())));
        let rest: Rest = &mut |found| Ok(!any(&self.conditions, |test| Ok(!(test.run)(found)?))? && rest(found)?);
        match self.shape {
            Shape::AnyTree => rest(&found),
            Shape::Node(NodeKind::Set) => in_any_order(&Vec::from_iter(&self.children), &children(node)?, &found, rest),
            Shape::Node(_) => in_order(&self.children, &children(node)?, &found, rest),
            Shape::Each | Shape::Either => any(&self.children, |choice| choice.one(node, &found, rest)),
            Shape::Bands => any([self, &self.children[0]], |next| next.one(&node.child(0), &found, rest)),
            Shape::Somewhere => any(nodes(node)?, |inner| self.children[0].one(&inner, &found, rest)),
        }
    }
}

fn in_order(patterns: &[Pattern], nodes: &[ScheduleNode], found: &Match, rest: Rest) -> Result<bool> {
    let Some((pattern, later)) = patterns.split_first() else { return Ok(nodes.is_empty() && rest(found)?) };
    if pattern.is_forest() && in_order(later, nodes, found, rest)? {
        return Ok(true);
    }
    let Some((node, siblings)) = nodes.split_first() else { return Ok(false) };
    let left = if pattern.is_forest() { patterns } else { later };
    pattern.one(node, found, &mut |found| in_order(left, siblings, found, rest))
}

fn in_any_order(patterns: &[&Pattern], nodes: &[ScheduleNode], found: &Match, rest: Rest) -> Result<bool> {
    if patterns.iter().filter(|pattern| !pattern.is_forest()).count() > nodes.len() {
        return Ok(false);
    }
    let Some((node, siblings)) = nodes.split_first() else { return rest(found) };
    any(0..patterns.len(), |choice| {
        let mut left = patterns.to_vec();
        if !patterns[choice].is_forest() {
            left.remove(choice);
        }
        patterns[choice].one(node, found, &mut |found| in_any_order(&left, siblings, found, rest))
    })
}
