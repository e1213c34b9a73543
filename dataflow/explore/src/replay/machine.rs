//! The threads of a replay. Each makes rounds over its ready nodes, and a call's tokens are seen when it ends.

use std::mem;

use raise_policy::{PATIENCE, Ready, TICKS_PER_MICROSECOND, windows};

use super::channels::End;
use super::{Estimator, Growth, Observer, Outcome, Stop, Turn};
use crate::mapping::{Mapping, Place};
use crate::trace::Cursor;
use crate::weights::{Term, Terms};
use crate::{Error, Result};

const TICKS_PER_NANOSECOND: f64 = TICKS_PER_MICROSECOND as f64 / 1e3;
/// A replay asks whether to stop after so many calls.
const CALLS_PER_LOOK: u32 = 1 << 12;

pub(super) struct Machine<'a, O> {
    pub estimator: &'a Estimator<'a>,
    pub mapping: &'a Mapping,
    observer: &'a mut O,
    pub nodes: Vec<Node>,
    pub ends: Vec<End>,
    /// For each end, the position that its peers see, its own, and how far the current call may take it.
    pub published: Vec<u64>,
    positions: Vec<u64>,
    limits: Vec<u64>,
    threads: Vec<Thread>,
    /// When each thread next does something. That is never, if it is idle.
    events: Vec<f64>,
    busy: usize,
    /// The time of the last event, and its thread.
    now: (f64, usize),
}

pub(super) struct Node {
    thread: usize,
    cursor: Cursor,
    windows: usize,
    /// The end that stopped its last call, and the tokens that it wants there.
    pub wanted: Option<(usize, u64)>,
}

struct Thread {
    ready: Ready,
    /// The nodes that other threads have made ready.
    inbox: Ready,
    /// Where its round goes on.
    next: usize,
    /// The call that it is in, and whether the node will be ready after it.
    call: Option<(Turn, bool)>,
    idle_since: f64,
}

impl<'a, O: Observer> Machine<'a, O> {
    pub fn new(estimator: &'a Estimator<'a>, mapping: &'a Mapping, observer: &'a mut O) -> Self {
        let (model, wiring) = (estimator.model(), &estimator.wiring);
        let owners = if model.is_paced() { vec![0; model.nodes.len()] } else { mapping.threads(&wiring.order) };
        let count = owners.iter().max().map_or(1, |last| last + 1);
        let none = || Ready::none(owners.len());
        let mut threads: Vec<_> =
            (0..count).map(|_| Thread { ready: none(), inbox: none(), next: 0, call: None, idle_since: 0.0 }).collect();
        let node = |(number, &thread): (usize, &usize)| {
            threads[thread].ready.insert(wiring.ranks[number]);
            let is_narrow = (count > 1 && mapping.places[number] != Place::Gpu) || model.nodes[number].is_paced;
            Node { thread, cursor: Cursor::default(), windows: if is_narrow { 1 } else { windows::MOST }, wanted: None }
        };
        let nodes = owners.iter().enumerate().map(node).collect();
        let ends = wiring.connect(model, estimator.weights(), mapping, &owners);
        let [published, positions, limits] = [(); 3].map(|()| vec![0; ends.len()]);
        let (events, busy, now) = (vec![0.0; count], count, (0.0, 0));
        Self { estimator, mapping, observer, nodes, ends, published, positions, limits, threads, events, busy, now }
    }

    pub fn run(mut self, growth: Growth, stop: Stop) -> Result<Outcome> {
        let mut calls = 0_u32;
        while self.busy > 0 || self.pace() || self.unblock(growth)? {
            let earliest = |a: usize, b: usize| if self.events[b] < self.events[a] { b } else { a };
            let thread = (1..self.events.len()).fold(0, earliest);
            self.now = (self.events[thread], thread);
            self.finish_call(thread);
            match self.next_node(thread) {
                Some(node) => self.start_call(node),
                None => {
                    (self.threads[thread].idle_since, self.events[thread]) = (self.now.0, f64::INFINITY);
                    self.busy -= 1;
                }
            }
            calls = calls.wrapping_add(1);
            if calls.is_multiple_of(CALLS_PER_LOOK) && stop() {
                return Err(Error::Interrupted);
            }
        }
        let (mut overhead, wiring) = (Terms::default(), &self.estimator.wiring);
        let uses =
            [(Term::Start, 1), (Term::Hire, self.threads.len() - 1), (Term::StartGpu, self.mapping.uses_gpu().into())];
        uses.into_iter().for_each(|(term, times)| overhead[term as usize] = self.price(term) * times as f64);
        let capacities = self.estimator.model().links.iter().map(|it| self.ends[wiring.end(it.to)].capacity).collect();
        Ok(Outcome { time: self.now.0 + overhead.iter().sum::<f64>(), thread: self.now.1, overhead, capacities })
    }

    fn price(&self, term: Term) -> f64 {
        self.estimator.weights().platform.price(term)
    }

    fn next_node(&mut self, thread: usize) -> Option<usize> {
        let Thread { ready, inbox, next, .. } = &mut self.threads[thread];
        loop {
            let rank = ready.take_from(*next).or_else(|| {
                ready.0.iter_mut().zip(&mut inbox.0).for_each(|(ready, word)| *ready |= mem::take(word));
                ready.take_from(0)
            });
            *next = rank.map_or(usize::MAX, |rank| rank + 1);
            let node = self.estimator.wiring.order[rank?];
            if !self.estimator.model().nodes[node].is_paced {
                return Some(node);
            }
        }
    }

    /// Calls a paced source that can fire, and says whether there was one. The one that is furthest behind goes first.
    fn pace(&mut self) -> bool {
        let can_fire = |&node: &usize| {
            let is_unfinished = self.nodes[node].cursor.firings < self.estimator.trace.histories[node].firings();
            let has_room = self.nodes[node].wanted.is_none_or(|(end, tokens)| self.available(end) >= tokens);
            self.estimator.model().nodes[node].is_paced && is_unfinished && has_room
        };
        let chosen = (0..self.nodes.len()).filter(can_fire).min_by_key(|&node| self.nodes[node].cursor.firings);
        chosen
            .inspect(|&node| {
                self.busy += 1;
                self.start_call(node);
            })
            .is_some()
    }

    /// The tokens that an input has, or the room that an output has.
    #[inline]
    fn available(&self, number: usize) -> u64 {
        let (end, position) = (&self.ends[number], self.positions[number]);
        if end.is_input {
            return end.peers.first().map_or(0, |&writer| self.published[writer] - position);
        }
        let room = |&reader: &usize| self.ends[reader].capacity - (position - self.published[reader]);
        end.peers.iter().map(room).fold(u64::MAX, u64::min)
    }

    fn start_call(&mut self, number: usize) {
        let (estimator, range) = (self.estimator, self.estimator.wiring.ends[number].clone());
        let mut is_cut = false;
        for at in range.clone() {
            let (end, there) = (&self.ends[at], self.available(at));
            let mut shown = there.min(end.stride).min(end.window * self.nodes[number].windows as u64);
            if shown > end.overhang + 1 {
                shown = shown.min((end.ring + end.overhang - self.positions[at] % end.ring).max(end.window));
            }
            (self.limits[at], is_cut) = (self.positions[at] + shown, is_cut || shown < there);
        }
        let (weights, (cpu_work, gpu_work)) = (estimator.weights(), &estimator.work[number]);
        let on_gpu =
            weights.gpu[number].as_ref().zip(gpu_work.as_ref()).filter(|_| self.mapping.places[number] == Place::Gpu);
        let (costs, work) = on_gpu.unwrap_or((&weights.cpu[number], cpu_work));
        let (node, history) = (&mut self.nodes[number], &estimator.trace.histories[number]);
        let (before, subject) = (node.cursor, (&estimator.model().nodes[number], history, work));
        let wanted = node.cursor.advance(subject, &mut self.positions[range.clone()], &self.limits[range.clone()]);
        node.wanted = wanted.map(|(port, tokens)| (range.start + port, tokens));
        let (thread, firings) = (node.thread, node.cursor.firings - before.firings);
        // A call that fires nothing launches nothing.
        let call = if firings > 0 { costs.call } else { weights.cpu[number].call };
        let work = call + (node.cursor.work - before.work).max(0.0);

        let (terms, has_moved) = self.terms(number, work, on_gpu.is_some());
        let (duration, is_ready) = (terms.iter().sum::<f64>(), is_cut && has_moved);
        if self.threads.len() > 1 && on_gpu.is_none() {
            let held =
                self.ends[range].iter().filter(|end| !end.peers.is_empty()).map(|end| (end.ring / end.window) as usize);
            let (windows, ticks) = (&mut self.nodes[number].windows, (duration * TICKS_PER_NANOSECOND) as u64);
            *windows = windows::adapted(*windows, ticks, is_ready, held);
        }
        let (start, end) = (self.now.0, self.now.0 + duration);
        self.threads[thread].call = Some((Turn { thread, node: number, start, end, terms, firings }, is_ready));
        self.events[thread] = end;
    }

    /// Prices the call that a node has just made, and says whether it moved any token.
    #[inline]
    fn terms(&self, node: usize, work: f64, is_on_gpu: bool) -> (Terms, bool) {
        let (mut terms, mut has_moved) = (Terms::default(), false);
        let mut add = |term: Term, amount: f64| terms[term as usize] += amount * self.price(term);
        add(Term::Work, work);
        if self.threads.len() > 1 && !is_on_gpu {
            add(Term::Threaded, work);
            add(Term::Crowded, if self.busy > 1 { work } else { 0.0 });
        }
        for at in self.estimator.wiring.ends[node].clone().filter(|&at| self.positions[at] > self.published[at]) {
            let (end, from, to) = (&self.ends[at], self.published[at], self.positions[at]);
            has_moved = true;
            if let Some(cost) = end.crossing {
                add(Term::Transfer, 1.0);
                add(if end.is_input { Term::Read } else { Term::Write }, cost * (to - from) as f64);
            }
            if end.doublings > 0.0 && !end.is_input && !is_on_gpu {
                add(Term::Spill, ((to - from) * end.token_bytes) as f64 * end.doublings);
                add(Term::Fault, (to.min(end.ring).saturating_sub(from.max(end.usual)) * end.token_bytes) as f64);
            }
        }
        (terms, has_moved)
    }

    fn finish_call(&mut self, thread: usize) {
        let Some((turn, is_ready)) = self.threads[thread].call.take() else { return };
        self.observer.turn(&turn);
        let wiring = &self.estimator.wiring;
        if is_ready {
            self.threads[thread].ready.insert(wiring.ranks[turn.node]);
        }
        for at in wiring.ends[turn.node].clone() {
            self.ends[at].is_waiting = self.nodes[turn.node].wanted.is_some_and(|(end, _)| end == at);
        }
        for at in wiring.ends[turn.node].clone() {
            if mem::replace(&mut self.published[at], self.positions[at]) == self.positions[at] {
                continue;
            }
            for position in 0..self.ends[at].peers.len() {
                let peer = self.ends[at].peers[position];
                let (reader, writer) = if self.ends[at].is_input { (at, peer) } else { (peer, at) };
                if let Some(link) = self.ends[reader].link {
                    self.observer.fill(link, self.now.0, self.published[writer] - self.published[reader]);
                }
                let node = self.ends[peer].node;
                if self.nodes[node].thread != thread {
                    self.signal(node);
                } else if self.ends[peer].is_waiting {
                    self.threads[thread].ready.insert(wiring.ranks[node]);
                }
            }
        }
    }

    /// Makes a node ready from outside its thread.
    pub fn signal(&mut self, node: usize) {
        let (thread, (now, by)) = (self.nodes[node].thread, self.now);
        self.threads[thread].inbox.insert(self.estimator.wiring.ranks[node]);
        if self.events[thread] == f64::INFINITY {
            let sleeps = (now - self.threads[thread].idle_since) * TICKS_PER_NANOSECOND > PATIENCE as f64;
            let mut terms = Terms::default();
            terms[Term::Wake as usize] = self.price(Term::Wake);
            terms[Term::Sleep as usize] = if sleeps { self.price(Term::Sleep) } else { 0.0 };
            self.observer.wake(thread, by, &terms);
            (self.events[thread], self.busy) = (now + terms.iter().sum::<f64>(), self.busy + 1);
        }
    }
}
