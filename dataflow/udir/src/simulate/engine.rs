//! What all machines share: time, the tokens on their way, and the operators that have no state.

use std::collections::VecDeque;
use std::mem;

use fastrand::Rng;

use super::Settings;
use super::memory::{Memory, decode};
use super::netlist::{Netlist, Target, Unit};
use crate::error::Fault;
use crate::graph::{NodeId, Operator};

/// A machine's way to hold tokens until their operator fires.
pub trait Matcher {
    /// Whether the tokens of one operator must arrive in the order of its firings.
    const KEEPS_ORDER: bool;
    /// It bounds the memory, at a few gigabytes.
    const MOST_TOKENS: usize;

    /// Takes a token, and says whether its operator may now be able to fire.
    fn accept(&mut self, target: Target, token: Token) -> Result<bool, Fault>;
    /// If not, only a token can change that.
    fn may_fire(&self, unit: NodeId) -> bool;
    /// Fires an operator if it can, and says whether it did.
    fn fire(&mut self, engine: &mut Engine, unit: NodeId) -> Result<bool, Fault>;
    /// When nothing can fire, the first operator that has not finished.
    fn unfinished(&self) -> Option<Stuck>;
}

pub struct Stuck {
    pub unit: NodeId,
    /// The position of an input that it lacks. Without one, it waits for room.
    pub lacks: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Token {
    pub value: u64,
    pub tag: u64,
}

/// When an operator's tokens arrive, in cycles from now.
#[derive(Clone, Copy)]
pub struct Delay(usize);

pub struct Engine<'a> {
    netlist: &'a Netlist,
    pub memory: Memory,
    pub now: u64,
    pub firings: Vec<u64>,
    pub result: Option<u64>,
    pub most_tokens: usize,
    /// Those on their way to an input, or waiting there.
    tokens: usize,
    /// For each of the next cycles, the outputs whose tokens arrive.
    arrivals: VecDeque<Vec<(usize, Token)>>,
    /// If order is kept, the cycle in which each operator's last tokens arrive.
    latest: Vec<u64>,
    /// The operators to try in the next cycle.
    awake: Vec<NodeId>,
    is_awake: Vec<bool>,
    random: Rng,
    tags: u64,
    most_cycles: u64,
}

impl<'a> Engine<'a> {
    pub fn new(netlist: &'a Netlist, memory: Memory, settings: &Settings) -> Self {
        Self {
            netlist,
            memory,
            now: 0,
            firings: vec![0; netlist.units.len()],
            result: None,
            most_tokens: 0,
            tokens: 0,
            arrivals: VecDeque::new(),
            latest: Vec::new(),
            awake: Vec::new(),
            is_awake: vec![false; netlist.units.len()],
            random: Rng::with_seed(settings.seed),
            tags: 0,
            most_cycles: settings.most_cycles,
        }
    }

    pub fn run<M: Matcher>(&mut self, mut matcher: M, arguments: &[u64]) -> Result<(), (NodeId, Fault)> {
        let (netlist, mut trying, mut last) = (self.netlist, Vec::new(), (0, 0));
        self.latest = vec![0; if M::KEEPS_ORDER { netlist.units.len() } else { 0 }];
        for unit in netlist.units.iter().filter(|unit| unit.inputs.is_empty()) {
            let value = if let Operator::Argument(number) = unit.operator { arguments[number] } else { 0 };
            self.send(unit.outputs.start, Token { value, tag: 0 }, Delay(0));
        }
        while !self.awake.is_empty() || self.arrivals.iter().any(|it| !it.is_empty()) {
            let mut arrivals = self.arrivals.front_mut().map(mem::take).unwrap_or_default();
            last.1 = if arrivals.is_empty() { last.1 } else { self.now };
            for (output, token) in arrivals.drain(..) {
                for &target in &netlist.targets[output] {
                    if matcher.accept(target, token).map_err(|fault| (target.unit, fault))? {
                        self.wake(target.unit);
                    }
                }
            }
            mem::swap(&mut trying, &mut self.awake);
            for unit in trying.drain(..) {
                self.is_awake[unit] = false;
                if matcher.fire(self, unit).map_err(|fault| (unit, fault))? {
                    (self.firings[unit], last.0) = (self.firings[unit] + 1, unit);
                    if matcher.may_fire(unit) {
                        self.wake(unit);
                    }
                }
            }
            self.most_tokens = self.most_tokens.max(self.tokens);
            if self.tokens > M::MOST_TOKENS {
                return Err((last.0, Fault::Tokens(M::MOST_TOKENS)));
            } else if last.1 > self.most_cycles {
                return Err((last.0, Fault::Cycles(self.most_cycles)));
            }
            self.arrivals.pop_front();
            self.arrivals.push_back(arrivals);
            self.now += 1;
        }
        self.now = last.1;
        self.verdict(matcher.unfinished())
    }

    fn verdict(&self, stuck: Option<Stuck>) -> Result<(), (NodeId, Fault)> {
        let result = self.netlist.units.iter().position(|unit| unit.operator == Operator::Result);
        let unreached = result.filter(|_| self.result.is_none()).map(|unit| Stuck { unit, lacks: Some(0) });
        let is_unreached = unreached.is_some();
        stuck.or(unreached).map_or(Ok(()), |Stuck { unit, lacks }| {
            Err(match lacks {
                None => (unit, Fault::Deadlock("room in a buffer".into())),
                Some(position) if is_unreached => (unit, Fault::Deadlock(format!("input {}", position + 1))),
                Some(_) => (unit, Fault::LeftOver),
            })
        })
    }

    #[inline]
    pub fn wake(&mut self, unit: NodeId) {
        if !mem::replace(&mut self.is_awake[unit], true) {
            self.awake.push(unit);
        }
    }

    #[inline]
    pub fn consume(&mut self, tokens: usize) {
        self.tokens -= tokens;
    }

    /// That of one firing, which has waited so long for memory.
    #[inline(always)]
    pub fn delay(&mut self, unit: NodeId, waited: u64) -> Delay {
        let (least, most) = self.netlist.units[unit].latency.clone().into_inner();
        let mut arrival =
            self.now + waited + u64::from(if least == most { least } else { self.random.u32(least..=most) });
        if let Some(latest) = self.latest.get_mut(unit) {
            arrival = arrival.max(*latest + 1);
            *latest = arrival;
        }
        Delay((arrival - self.now) as usize)
    }

    #[inline(always)]
    pub fn send(&mut self, output: usize, token: Token, Delay(cycles): Delay) {
        if self.arrivals.len() <= cycles {
            self.arrivals.resize_with(cycles + 1, Vec::new);
        }
        self.tokens += self.netlist.targets[output].len();
        self.arrivals[cycles].push((output, token));
    }

    /// Fires an operator on its inputs, or on the value that its state gives, and says whether it gave a token.
    #[inline(always)]
    pub fn execute(&mut self, id: NodeId, [first, second, third]: [u64; 3], tag: u64) -> Result<bool, Fault> {
        let Unit { ref operator, ty, ref outputs, .. } = self.netlist.units[id];
        let (mut token, mut waited) = (Token { value: first, tag }, 0);
        match *operator {
            Operator::Arithmetic(it) => token.value = it.apply(ty, [first, second, third]).ok_or(Fault::Division)?,
            Operator::Load | Operator::LoadStream => {
                let (bytes, wait) = self.memory.access(first, ty, self.now)?;
                (token.value, waited) = (decode(ty, bytes), wait);
            }
            Operator::Store(ty) | Operator::StoreStream(ty) => {
                let (bytes, wait) = self.memory.access(first, ty, self.now)?;
                bytes.copy_from_slice(&second.to_le_bytes()[..bytes.len()]);
                waited = wait;
            }
            Operator::Select | Operator::Merge => token.value = if first != 0 { second } else { third },
            Operator::Steer(when) if when != (second != 0) => return Ok(false),
            Operator::GetContext => {
                self.tags += 1;
                token.value = self.tags;
            }
            Operator::ExtractTag => token.value = tag,
            Operator::ChangeTag => token.tag = second,
            Operator::WaveAdvance => token.tag = tag.wrapping_add(1),
            Operator::Allocate => token.value = self.memory.allocate(first, second)?,
            Operator::Abort => return Err(Fault::Abort),
            Operator::Result => return self.result.replace(first).map_or(Ok(false), |_| Err(Fault::LeftOver)),
            _ => {}
        }
        let delay = self.delay(id, waited);
        self.send(outputs.start, token, delay);
        Ok(true)
    }
}
