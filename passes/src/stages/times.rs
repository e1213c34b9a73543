//! Finds for each statement an index along which no dependence goes backwards, given that of one statement.
//!
//! Blocks must be rectangles of the arrays, so only subscripts and counters will do. isl's scheduler would as soon
//! give their sums.

use std::cell::RefCell;
use std::collections::HashMap;

use itertools::Itertools;
use raise_isl::Map;
use raise_scop::{Expr, Scop, Statement};

use super::{inputs, moving, summed};
use crate::Result;
use crate::graph::{Edge, Graph};
use crate::number::Number;

/// Each multiplies the search.
const MAX_MEMBERS: usize = 12;

pub struct Search<'a> {
    scop: &'a Scop,
    members: &'a [Statement],
    /// With the positions of their ends.
    edges: Vec<([usize; 2], Map)>,
    depth: usize,
    /// The least step along each.
    steps: RefCell<HashMap<Crossing, Option<i128>>>,
}

/// The position of an edge, and the indices at its ends.
type Crossing = (usize, [Expr; 2]);

/// An index, and a constant that is added to it.
type Time = (Expr, i64);

impl<'a> Search<'a> {
    pub fn new(scop: &'a Scop, members: &'a [Statement], graph: &Graph, depth: usize) -> Self {
        let position = |number| members.iter().position(|member| member.number == number);
        let edge =
            |edge: &Edge| Some(([position(edge.from)?, position(edge.to)?], edge.instances.equate_prefix(depth)));
        let edges = graph.0.iter().filter_map(edge).filter(|(_, pairs)| pairs.is_empty() != Ok(true)).collect();
        Self { scop, members, edges, depth, steps: RefCell::default() }
    }

    /// The index of each member if that of `seed` is `index`, and whether they go down.
    pub fn along(&self, seed: &Statement, index: &Expr) -> Result<Option<(Vec<Expr>, bool)>> {
        for sign in [1, -1].into_iter().filter(|_| self.members.len() <= MAX_MEMBERS) {
            let signed = |index: &Expr| (Number(index.clone()) * sign).0;
            let choices = |member: &Statement| match member.number == seed.number {
                true => vec![(signed(index), 0)],
                false => [0, 1, -1]
                    .into_iter()
                    .flat_map(|by| self.indices(member).into_iter().map(move |it| (it, by)))
                    .map(|(it, by)| (signed(&it), by))
                    .collect(),
            };
            let mut chosen = Vec::new();
            if self.extend(&self.members.iter().map(choices).collect_vec(), &mut chosen)? {
                let times = chosen.into_iter().map(|(index, shift)| signed(&(Number(index) + shift).0));
                return Ok(Some((times.collect(), sign < 0)));
            }
        }
        Ok(None)
    }

    /// The likeliest come first.
    fn indices(&self, member: &Statement) -> Vec<Expr> {
        let is_summed = |subscript: &&Expr| subscript.variables().any(|it| Some(it) == summed(member, self.depth));
        let steps =
            inputs(member, self.depth).into_iter().flat_map(|input| &input.subscripts).filter(is_summed).cloned();
        let kept =
            moving(&member.target, member, self.depth).into_iter().map(|at| member.target.subscripts[at].clone());
        steps.chain(kept).chain(member.counters().skip(self.depth).map(|it| Number::from(it).0)).unique().collect()
    }

    /// Chooses for the remaining members, and says whether that was possible.
    fn extend(&self, choices: &[Vec<Time>], chosen: &mut Vec<Time>) -> Result<bool> {
        let Some(own) = choices.get(chosen.len()) else { return Ok(true) };
        for time in own {
            chosen.push(time.clone());
            if self.allows_last(chosen)? && self.extend(choices, chosen)? {
                return Ok(true);
            }
            chosen.pop();
        }
        Ok(false)
    }

    fn allows_last(&self, chosen: &[Time]) -> Result<bool> {
        for (position, ([from, to], _)) in self.edges.iter().enumerate() {
            if from.max(to) + 1 == chosen.len() {
                let [(source, early), (sink, late)] = [&chosen[*from], &chosen[*to]];
                let least = self.least_step(position, [source.clone(), sink.clone()])?;
                if least.is_none_or(|least| least + i128::from(late - early) < 0) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn least_step(&self, edge: usize, indices: [Expr; 2]) -> Result<Option<i128>> {
        if let Some(known) = self.steps.borrow().get(&(edge, indices.clone())) {
            return Ok(*known);
        }
        let (ends, pairs) = &self.edges[edge];
        let [source, sink] = [0, 1].map(|end| self.scop.times(&self.members[ends[end]], &indices[end..=end]));
        let least = source?
            .reverse()
            .apply_range(pairs)
            .apply_range(&sink?)
            .deltas()
            .project_out_all_params()
            .lower_bound(0)?;
        self.steps.borrow_mut().insert((edge, indices), least);
        Ok(least)
    }
}
