//! Tagged dataflow: tokens wait in a store until those with the same tag have come, and may overtake each other.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::engine::{Engine, Matcher, Stuck, Token};
use super::netlist::{Netlist, Target};
use crate::error::Fault;
use crate::graph::{NodeId, Operator};

pub struct Store<'a> {
    netlist: &'a Netlist,
    /// For each operator, what it has before any token comes.
    blanks: Vec<Operands>,
    waiting: FxHashMap<(NodeId, u64), Operands>,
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

impl Operands {
    /// The bits of the inputs that an operator still needs. A merge needs only the one that its decider chooses.
    #[inline]
    fn lacking(&self, operator: Operator) -> u8 {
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
        Self { netlist, blanks, waiting: FxHashMap::default(), ready: vec![VecDeque::new(); netlist.units.len()] }
    }
}

impl Matcher for Store<'_> {
    const KEEPS_ORDER: bool = false;

    #[inline]
    fn accept(&mut self, Target { unit, input }: Target, Token { value, tag }: Token) -> Result<bool, Fault> {
        let (operator, position) = (self.netlist.units[unit].operator, input - self.netlist.units[unit].inputs.start);
        let add = |mut operands: Operands| {
            operands.values[position] = value;
            Operands { missing: operands.missing & !(1 << position), tokens: operands.tokens + 1, ..operands }
        };
        let alone = add(self.blanks[unit]);
        let complete = match alone.missing {
            0 => alone,
            _ => match self.waiting.entry((unit, tag)) {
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
        if operator == Operator::Merge && complete.tokens == 3 {
            return Err(Fault::LeftOver);
        }
        self.ready[unit].push_back((complete, tag));
        Ok(true)
    }

    #[inline]
    fn fire(&mut self, engine: &mut Engine, unit: NodeId) -> Result<bool, Fault> {
        let Some((Operands { values, tokens, .. }, tag)) = self.ready[unit].pop_front() else { return Ok(false) };
        engine.consume(tokens.into());
        engine.execute(unit, values, tag).map(|_| true)
    }

    fn unfinished(&self) -> Option<Stuck> {
        let (&(unit, _), operands) = self.waiting.iter().min_by_key(|&(key, _)| key)?;
        let lacks = operands.lacking(self.netlist.units[unit].operator).trailing_zeros() as usize;
        Some(Stuck { unit, lacks: Some(lacks) })
    }
}
