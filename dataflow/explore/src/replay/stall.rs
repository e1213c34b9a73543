//! What a replay does when nothing can fire: it ends, grows a channel, or has met a deadlock.

use itertools::Itertools;
use raise_policy::sizes::GROWTH_LIMIT;

use super::channels::fit_ring;
use super::machine::Machine;
use super::{Growth, Observer};
use crate::{Error, Result};

/// An edge of the wait-for graph, in which each node waits for one other at most.
#[derive(Clone, Copy)]
struct Wait {
    node: usize,
    on: usize,
    /// If it waits for room, the input at which the channel ends, and the room that it lacks.
    full: Option<(usize, u64)>,
}

impl<O: Observer> Machine<'_, O> {
    /// Says whether the replay goes on. Firings that lead to no effect may be left, such as those of an endless source.
    pub fn unblock(&mut self, growth: Growth) -> Result<bool> {
        let blamed = self.blamed();
        if blamed.is_empty() {
            return Ok(false);
        }
        let full = || blamed.iter().filter_map(|wait| Some((wait.node, wait.full?)));
        let can_grow = |&(_, (reader, _)): &(usize, (usize, u64))| {
            let end = &self.ends[reader];
            let is_unsized = end.link.is_some_and(|link| self.mapping.sizes[link].is_none());
            growth != Growth::Unsized || (is_unsized && end.capacity * end.token_bytes <= GROWTH_LIMIT as u64 / 2)
        };
        let cost = |&(_, (reader, lack)): &(usize, (usize, u64))| {
            self.ends[reader].token_bytes * if growth == Growth::Least { lack } else { self.ends[reader].capacity }
        };
        let Some((node, (reader, lack))) = full().filter(can_grow).min_by_key(cost) else {
            let links = full().filter_map(|(_, (reader, _))| self.ends[reader].link);
            return Err(Error::Deadlock(links.map(|link| self.estimator.model().link_name(link)).join(", ")));
        };
        self.ends[reader].capacity += if growth == Growth::Least { lack } else { self.ends[reader].capacity };
        let writer = self.ends[reader].peers[0];
        fit_ring(&mut self.ends, writer);
        self.signal(node);
        Ok(true)
    }

    fn wait_of(&self, node: usize) -> Option<Wait> {
        let (at, tokens) = self.nodes[node].wanted?;
        if self.ends[at].is_input {
            return Some(Wait { node, on: self.ends[*self.ends[at].peers.first()?].node, full: None });
        }
        self.ends[at].peers.iter().find_map(|&reader| {
            let needed = self.published[at] - self.published[reader] + tokens;
            let lack = needed.checked_sub(self.ends[reader].capacity).filter(|&lack| lack > 0)?;
            Some(Wait { node, on: self.ends[reader].node, full: Some((reader, lack)) })
        })
    }

    /// The waits of a cycle, or the last of those that lead from a node that matters to one that has finished.
    fn blamed(&self) -> Vec<Wait> {
        let matters = |&node: &usize| {
            let ends = &self.ends[self.estimator.wiring.ends[node].clone()];
            !self.estimator.model().nodes[node].is_silent || ends.iter().all(|end| end.is_input || end.peers.is_empty())
        };
        let (needed, others): (Vec<_>, Vec<_>) = (0..self.nodes.len()).partition(matters);
        let mut is_seen = vec![false; self.nodes.len()];
        for (position, &start) in needed.iter().chain(&others).enumerate() {
            let (mut chain, mut node) = (Vec::<Wait>::new(), start);
            while let Some(wait) = self.wait_of(node).filter(|_| !std::mem::replace(&mut is_seen[node], true)) {
                chain.push(wait);
                node = wait.on;
            }
            let last = chain.len().checked_sub(1).filter(|_| position < needed.len());
            if let Some(first) = chain.iter().position(|wait| wait.node == node).or(last) {
                return chain.split_off(first);
            }
        }
        Vec::new()
    }
}
