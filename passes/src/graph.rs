//! Dependences as a graph over statements, which are named by their numbers.

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use raise_isl::{Map, UnionMap};
use raise_matchers::Algebra;
use raise_scop::{Access, Cause, Dependences, Scop, Statement};

use crate::Result;

pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub instances: Map,
}

impl Edge {
    /// Whether both ends are always in the same iteration of the outermost `depth` loops.
    pub fn stays_within(&self, depth: usize) -> Result<bool> {
        Ok(self.instances.is_subset(&self.instances.equate_prefix(depth))?)
    }
}

pub struct Graph(pub Vec<Edge>);

impl Graph {
    pub fn new(relation: &UnionMap) -> Result<Self> {
        let number = |name: String| {
            Statement::number_of(&name).ok_or_else(|| Cause::Failed(format!("no statement is named {name}")))
        };
        let mut edges = Vec::new();
        for instances in relation.maps()? {
            if !instances.is_empty()? {
                edges.push(Edge {
                    from: number(instances.domain().name()?)?,
                    to: number(instances.range().name()?)?,
                    instances,
                });
            }
        }
        edges.sort_by_key(|edge| (edge.from, edge.to));
        Ok(Self(edges))
    }

    /// The dependences between some statements, without those that only order the terms of a sum where that is free.
    pub fn among(scop: &Scop, statements: &[Statement], algebra: Algebra) -> Result<Self> {
        Self::new(&Dependences::among(scop, statements, |statement| may_reorder(statement, algebra))?.all())
    }

    /// The sets of statements that depend on each other within one iteration of `depth` loops, or that are `tied`.
    ///
    /// They come in an order that the dependences allow, as close to that of `members` as they allow.
    pub fn components(&self, members: &[usize], tied: &[Vec<usize>], depth: usize) -> Result<Vec<Vec<usize>>> {
        let mut graph = DiGraphMap::<usize, ()>::new();
        members.iter().for_each(|member| _ = graph.add_node(*member));
        for edge in &self.0 {
            if !edge.instances.equate_prefix(depth).is_empty()? {
                // Reversed, since each component comes after those that it leads to.
                graph.add_edge(edge.to, edge.from, ());
            }
        }
        for (a, b) in tied.iter().flat_map(|set| set.iter().circular_tuple_windows()) {
            graph.add_edge(*a, *b, ());
        }
        Ok(tarjan_scc(&graph))
    }
}

/// Whether the iterations of the loop at `depth` around `members` depend on each other.
///
/// This needs no order between instances and stops at the first conflict, so it is far cheaper than a [`Graph`].
pub fn is_carried(scop: &Scop, members: &[Statement], depth: usize) -> Result<bool> {
    for array in members.iter().map(|member| member.target.array).unique() {
        let users = members.iter().filter(|member| member.elements().any(|element| element.array == array));
        let (mut writes, mut all) = (Vec::new(), Vec::new());
        for user in users {
            let is_written = user.target.array == array;
            let is_new = |read: &Access| read.element.array == array && *read.element != user.target;
            let write = is_written.then(|| scop.write(user));
            for (position, access) in write.into_iter().chain(scop.reads(user).into_iter().filter(is_new)).enumerate() {
                let (touched, is_write) = (scop.relation(&access)?, is_written && position == 0);
                let touching = touched.reverse();
                all.push(touching.clone());
                for earlier in if is_write { &all } else { &writes } {
                    let pairs = touched.apply_range(earlier).equate_prefix(depth);
                    if !pairs.is_subset(&pairs.equate_prefix(depth + 1))? {
                        return Ok(true);
                    }
                }
                writes.extend(is_write.then_some(touching));
            }
        }
    }
    Ok(false)
}

/// Whether the terms that a statement folds into its target may come in any order.
pub fn may_reorder(statement: &Statement, algebra: Algebra) -> bool {
    algebra == Algebra::Associative || statement.value.ty.is_integer()
}

pub fn numbers(statements: &[Statement]) -> Vec<usize> {
    statements.iter().map(|statement| statement.number).collect()
}
