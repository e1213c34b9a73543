//! Ordered dataflow: each input is a queue. If queues have a depth, an operator waits for room at all that it feeds.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use super::engine::{Engine, Matcher, Stuck, Token};
use super::netlist::{Netlist, Target, Unit};
use crate::error::Fault;
use crate::graph::{NodeId, Operator};
use crate::value::{compare, wrap};

pub struct Queues<'a> {
    netlist: &'a Netlist,
    /// For each input, the tokens that wait, and the last value taken.
    queues: Vec<VecDeque<u64>>,
    held: Vec<u64>,
    /// For each operator, whether it is within a loop.
    is_running: Vec<bool>,
    /// For each operator that takes all its inputs in every firing, how many of those are empty.
    empty: Vec<Option<u8>>,
    credits: Option<Credits>,
}

struct Credits {
    /// For each input, how many more tokens may be sent to it, and the operator that sends them.
    room: Vec<usize>,
    senders: Vec<NodeId>,
}

impl<'a> Queues<'a> {
    pub fn new(netlist: &'a Netlist, depth: Option<usize>) -> Self {
        let inputs = netlist.constants.len();
        let credits = depth.map(|depth| {
            let mut credits = Credits { room: vec![depth; inputs], senders: vec![0; inputs] };
            for (sender, unit) in netlist.units.iter().enumerate() {
                // It keeps one iteration's decider until it has the next one's value.
                if let Operator::StoreStream(_) = unit.operator {
                    credits.room[unit.inputs.start + 2] += 1;
                }
                for target in netlist.targets[unit.outputs.clone()].iter().flatten() {
                    // An argument is there from the start, and one that feeds itself makes room as it fires.
                    credits.room[target.input] += usize::from(target.unit == sender);
                    credits.room[target.input] -= usize::from(unit.inputs.is_empty() && depth > 0);
                    credits.senders[target.input] = sender;
                }
            }
            credits
        });
        let (queues, is_running) = (vec![VecDeque::new(); inputs], vec![false; netlist.units.len()]);
        let empty = |Unit { operator, inputs, .. }: &Unit| {
            let tokens = netlist.constants[inputs.clone()].iter().filter(|it| it.is_none());
            (!operator.needs_order() && *operator != Operator::Merge).then(|| tokens.count() as u8)
        };
        let empty = netlist.units.iter().map(empty).collect();
        Self { netlist, empty, queues, held: vec![0; inputs + 3], is_running, credits }
    }

    #[inline]
    fn peek(&self, input: usize) -> Option<u64> {
        self.queues[input].front().copied().or(self.netlist.constants[input])
    }

    /// The inputs that the next firing of an operator takes. Until its decider has come, that is the only one known.
    #[inline]
    fn wanted(&self, id: NodeId) -> [Range<usize>; 2] {
        let Unit { operator, inputs: Range { start, end }, .. } = self.netlist.units[id];
        let is_true = |decider| self.peek(decider).map(|it| it != 0);
        match (operator, operator.first_back_input().map(|position| start + position)) {
            (Operator::Merge, _) => {
                [start..start + 1, is_true(start).map_or(0..0, |it| end - 1 - usize::from(it)..end - usize::from(it))]
            }
            (Operator::Counter(_), _) if self.is_running[id] => [0..0, 0..0],
            (_, Some(decider)) if self.is_running[id] => {
                [decider..decider + 1, if is_true(decider) == Some(true) { decider + 1..end } else { 0..0 }]
            }
            (Operator::StoreStream(_), Some(decider)) => [start..decider, decider + 1..end],
            (_, decider) => [start..decider.unwrap_or(end), 0..0],
        }
    }

    #[inline]
    fn lacking(&self, mut inputs: Range<usize>) -> Option<usize> {
        inputs.find(|&input| self.queues[input].is_empty() && self.netlist.constants[input].is_none())
    }

    fn targets(&self, id: NodeId) -> impl Iterator<Item = &'a Target> + use<'a> {
        self.netlist.targets[self.netlist.units[id].outputs.clone()].iter().flatten()
    }

    /// Moves the first token of each input, or its constant, to where it is held. Says how many that has emptied.
    #[inline(always)]
    fn take(&mut self, engine: &mut Engine, inputs: Range<usize>) -> u8 {
        let mut emptied = 0_u8;
        for input in inputs {
            let Some(value) = self.queues[input].pop_front() else {
                self.held[input] = self.netlist.constants[input].unwrap_or(0);
                continue;
            };
            self.held[input] = value;
            emptied = emptied.saturating_add(self.queues[input].is_empty().into());
            engine.consume(1);
            if let Some(credits) = &mut self.credits {
                credits.room[input] += 1;
                engine.wake(credits.senders[input]);
            }
        }
        emptied
    }

    /// Fires an operator that only ordered machines have, and says whether it gave tokens.
    fn iterate(&mut self, engine: &mut Engine, id: NodeId) -> Result<bool, Fault> {
        let Unit { operator, ty, ref inputs, ref outputs, .. } = self.netlist.units[id];
        let (held, is_running) = (&mut self.held[inputs.clone()], &mut self.is_running[id]);
        let send = |engine: &mut Engine, values: &[u64]| {
            let delay = engine.delay(id, 0);
            outputs
                .clone()
                .zip(values)
                .for_each(|(output, &value)| engine.send(output, Token { value, tag: 0 }, delay));
        };
        match (operator, operator.first_back_input()) {
            (Operator::Counter(comparison), _) => {
                let next = wrap(ty, held[0].wrapping_add(held[1]));
                *is_running = compare(comparison, ty, next, held[2]);
                send(engine, &[mem::replace(&mut held[0], next), (*is_running).into()]);
            }
            (_, None) => send(engine, held),
            (_, Some(decider)) if *is_running && held[decider] == 0 => {
                *is_running = false;
                return Ok(false);
            }
            _ => {
                held[0] = match operator {
                    _ if !mem::replace(is_running, true) => held[0],
                    Operator::Carry => held[2],
                    Operator::Invariant => held[0],
                    Operator::Stream => wrap(ty, held[0].wrapping_add(held[1])),
                    _ => held[0].wrapping_add(held[1]),
                };
                engine.execute(id, [held[0], held[held.len() - 1], 0], 0)?;
            }
        }
        Ok(true)
    }
}

impl Matcher for Queues<'_> {
    const KEEPS_ORDER: bool = true;
    const MOST_TOKENS: usize = 1 << 27;

    #[inline]
    fn accept(&mut self, target: Target, token: Token) -> Result<bool, Fault> {
        let queue = &mut self.queues[target.input];
        let was_empty = queue.is_empty();
        queue.push_back(token.value);
        if let Some(empty) = &mut self.empty[target.unit] {
            *empty -= u8::from(was_empty);
        }
        Ok(was_empty && self.may_fire(target.unit))
    }

    #[inline]
    fn may_fire(&self, unit: NodeId) -> bool {
        self.empty[unit].is_none_or(|empty| empty == 0)
    }

    #[inline]
    fn fire(&mut self, engine: &mut Engine, id: NodeId) -> Result<bool, Fault> {
        let Unit { operator, inputs, .. } = &self.netlist.units[id];
        let is_full = |credits: &Credits| inputs.is_empty() || self.targets(id).any(|it| credits.room[it.input] == 0);
        if self.credits.as_ref().is_some_and(is_full) {
            return Ok(false);
        }
        match self.empty[id] {
            Some(0) => self.empty[id] = Some(self.take(engine, inputs.clone())),
            Some(_) => return Ok(false),
            None => {
                let [first, second] = self.wanted(id);
                if self.lacking(first.clone()).or_else(|| self.lacking(second.clone())).is_some() {
                    return Ok(false);
                }
                self.take(engine, first);
                self.take(engine, second);
            }
        }
        let has_sent = if self.empty[id].is_none() && operator.needs_order() {
            self.iterate(engine, id)?
        } else {
            engine.execute(id, *self.held[inputs.start..].first_chunk().expect("there is room after the last"), 0)?
        };
        let targets = self.targets(id);
        if let Some(credits) = self.credits.as_mut().filter(|_| has_sent) {
            targets.for_each(|target| credits.room[target.input] -= 1);
        }
        Ok(true)
    }

    fn unfinished(&self) -> Option<Stuck> {
        let stuck = |(unit, Unit { inputs, .. }): (NodeId, &Unit)| {
            let has_tokens = self.queues[inputs.clone()].iter().any(|queue| !queue.is_empty());
            let lacks = self.wanted(unit).into_iter().find_map(|it| self.lacking(it)).map(|input| input - inputs.start);
            (has_tokens || self.is_running[unit]).then_some((!has_tokens, Stuck { unit, lacks }))
        };
        let all = self.netlist.units.iter().enumerate().filter_map(stuck);
        all.min_by_key(|(is_empty, stuck)| (stuck.lacks.is_some(), *is_empty)).map(|(_, stuck)| stuck)
    }
}
