//! Dependences as a graph over statements, which are named by their numbers.

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use raise_isl::{Map, UnionMap};
use raise_scop::{Cause, Dependences, Scop, Statement};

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

    /// Every dependence of a SCoP.
    pub fn of(scop: &Scop) -> Result<Self> {
        Self::new(&Dependences::of(scop)?.all())
    }

    fn among(&self, members: &[usize]) -> impl Iterator<Item = &Edge> {
        self.0.iter().filter(move |edge| members.contains(&edge.from) && members.contains(&edge.to))
    }

    /// The sets of statements that depend on each other within one iteration of `depth` loops, or that are `tied`.
    ///
    /// They come in an order that the dependences allow, as close to that of `members` as they allow.
    pub fn components(&self, members: &[usize], tied: &[Vec<usize>], depth: usize) -> Result<Vec<Vec<usize>>> {
        let mut graph = DiGraphMap::<usize, ()>::new();
        members.iter().for_each(|member| _ = graph.add_node(*member));
        for edge in self.among(members) {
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

    /// Whether the iterations of the loop at `depth` around `members` depend on each other.
    pub fn is_carried(&self, members: &[usize], depth: usize) -> Result<bool> {
        for edge in self.among(members) {
            if !edge.instances.equate_prefix(depth).is_subset(&edge.instances.equate_prefix(depth + 1))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

pub fn numbers(statements: &[Statement]) -> Vec<usize> {
    statements.iter().map(|statement| statement.number).collect()
}
