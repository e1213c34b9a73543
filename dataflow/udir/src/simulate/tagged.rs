//! Tagged dataflow: tokens wait in a store until those with the same tag have come, and may overtake each other.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasherDefault, Hasher};

use super::engine::{Engine, Matcher, Stuck, Token};
use super::netlist::{Netlist, Target};
use crate::error::Fault;
use crate::graph::{NodeId, Operator};

pub struct Store<'a> {
    netlist: &'a Netlist,
    /// For each operator, what it has before any token comes.
    blanks: Vec<Operands>,
    /// For each operator, by tag.
    waiting: Vec<HashMap<u64, Operands, BuildHasherDefault<Neighbourly>>>,
    /// For each operator, the complete sets with their tags.
    ready: Vec<VecDeque<(Operands, u64)>>,
}

#[derive(Clone, Copy)]
struct Operands {
    values: [u64; 3],
    /// A bit for each input.
    missing: u8,
    tokens: u8,
}

/// Tags come nearly in order, so keeping neighbours together saves most misses of the cache.
#[derive(Default)]
struct Neighbourly(u64);

impl Hasher for Neighbourly {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(self.0 ^ u64::from(byte)));
    }

    /// The table places by the low bits, and tells entries apart by the high ones.
    fn write_u64(&mut self, tag: u64) {
        let scatter = |bits: u64| bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = (scatter(tag >> 6) >> 32).wrapping_add(tag & 63) | scatter(tag) & !0 << 56;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

impl Operands {
    /// The bits of the inputs that an operator still needs. A merge needs only the one that its decider chooses.
    #[inline]
    fn lacking(&self, operator: &Operator) -> u8 {
        match (operator, self.missing & 1, self.values[0]) {
            (Operator::Merge, 0, 0) => self.missing & 0b100,
            (Operator::Merge, 0, _) => self.missing & 0b010,
            _ => self.missing,
        }
    }
}

impl<'a> Store<'a> {
    pub fn new(netlist: &'a Netlist) -> Self {
        let blank = |constants: &[Option<u64>]| Operands {
            values: [0, 1, 2].map(|position| constants.get(position).copied().flatten().unwrap_or(0)),
            missing: constants.iter().rev().fold(0, |bits, constant| bits << 1 | u8::from(constant.is_none())),
            tokens: 0,
        };
        let blanks = netlist.units.iter().map(|unit| blank(&netlist.constants[unit.inputs.clone()])).collect();
        Self {
            netlist,
            blanks,
            waiting: vec![HashMap::default(); netlist.units.len()],
            ready: vec![VecDeque::new(); netlist.units.len()],
        }
    }
}

impl Matcher for Store<'_> {
    const KEEPS_ORDER: bool = false;
    const MOST_TOKENS: usize = 1 << 25;

    #[inline]
    fn accept(&mut self, Target { unit, input }: Target, Token { value, tag }: Token) -> Result<bool, Fault> {
        let (operator, position) = (&self.netlist.units[unit].operator, input - self.netlist.units[unit].inputs.start);
        let add = |mut operands: Operands| {
            operands.values[position] = value;
            Operands { missing: operands.missing & !(1 << position), tokens: operands.tokens + 1, ..operands }
        };
        let alone = add(self.blanks[unit]);
        let complete = match alone.missing {
            0 => alone,
            _ => match self.waiting[unit].entry(tag) {
                Entry::Vacant(_) if alone.lacking(operator) == 0 => alone,
                Entry::Vacant(entry) => {
                    entry.insert(alone);
                    return Ok(false);
                }
                Entry::Occupied(entry) if entry.get().missing & 1 << position == 0 => return Err(Fault::Collision),
                Entry::Occupied(mut entry) => {
                    entry.insert(add(*entry.get()));
                    if entry.get().lacking(operator) != 0 {
                        return Ok(false);
                    }
                    entry.remove()
                }
            },
        };
        // A merge has no use for a token at its other input.
        if matches!(operator, Operator::Merge) && complete.tokens == 3 {
            return Err(Fault::LeftOver);
        }
        self.ready[unit].push_back((complete, tag));
        Ok(true)
    }

    #[inline]
    fn may_fire(&self, unit: NodeId) -> bool {
        !self.ready[unit].is_empty()
    }

    #[inline]
    fn fire(&mut self, engine: &mut Engine, unit: NodeId) -> Result<bool, Fault> {
        let Some((Operands { values, tokens, .. }, tag)) = self.ready[unit].pop_front() else { return Ok(false) };
        engine.consume(tokens.into());
        engine.execute(unit, values, tag).map(|_| true)
    }

    fn unfinished(&self) -> Option<Stuck> {
        let unit = self.waiting.iter().position(|waiting| !waiting.is_empty())?;
        let (_, operands) = self.waiting[unit].iter().min_by_key(|&(tag, _)| tag)?;
        let lacks = operands.lacking(&self.netlist.units[unit].operator).trailing_zeros() as usize;
        Some(Stuck { unit, lacks: Some(lacks) })
    }
}
