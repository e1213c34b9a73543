//! Turns each statement of a kernel into a few instructions on numbered registers.

use std::collections::HashMap;

use super::parse::literal;
use super::{
    Access, Instruction, Kernel, Operation, Register, SHARED, SHARED_SPACING, SPECIAL_REGISTERS, Space, Type, convert,
    float, integer, operation,
};

#[derive(Clone, Copy)]
pub enum Symbol {
    Register(Register),
    Address(u64),
    /// It takes room only in the kernels that use it.
    Shared {
        bytes: usize,
    },
}

const ZERO: Register = SPECIAL_REGISTERS.len() as Register;
const CARRY: Register = ZERO + 1;
const UNDEFINED: u64 = 0xdead_beef_dead_beef;

type Operand<'a> = Vec<&'a str>;

#[derive(Default)]
pub struct Decoder<'a> {
    pub kernel: Kernel,
    pub symbols: HashMap<&'a str, Symbol>,
    /// The lists of labels that `brx` chooses from.
    pub tables: HashMap<&'a str, Vec<&'a str>>,
    pub line: usize,
    constants: HashMap<u64, Register>,
    labels: HashMap<&'a str, Register>,
    /// The factors of the products in this basic block that the assembler is free to fuse with a sum.
    products: HashMap<Register, [Register; 2]>,
}

impl<'a> Decoder<'a> {
    pub fn new(name: &str, mut symbols: HashMap<&'a str, Symbol>) -> Self {
        symbols.extend(SPECIAL_REGISTERS.into_iter().zip((0..).map(Symbol::Register)));
        let registers = vec![0; CARRY as usize + 1];
        let kernel = Kernel { name: name.into(), most_threads: 1024, registers, ..Kernel::default() };
        let mut decoder = Self { kernel, symbols, ..Self::default() };
        decoder.declare("_");
        decoder
    }

    pub fn finish(mut self) -> Kernel {
        self.emit(Instruction::Exit);
        for (label, &register) in &self.labels {
            require!(self.kernel.registers[register as usize] != UNDEFINED, "the PTX lacks the label `{label}`");
        }
        self.kernel
    }

    pub fn declare(&mut self, name: &'a str) {
        let register = self.fresh(UNDEFINED);
        self.symbols.insert(name, Symbol::Register(register));
    }

    pub fn label(&mut self, name: &'a str) {
        let target = self.target(name);
        self.place(target);
    }

    pub fn statement(&mut self, guard: Option<(bool, &'a str)>, opcode: &str, operands: &[Operand<'a>]) {
        let words: Vec<_> = opcode.split('.').collect();
        let inexact = words.iter().any(|word| matches!(*word, "approx" | "full" | "ftz"));
        require!(!inexact, "`{opcode}` on line {} of the PTX is not exact", self.line);
        let known = self.guarded(guard, &words, operands).is_some();
        require!(known, "`{opcode}` on line {} of the PTX is unknown, or one of its operands is", self.line);
    }

    fn fresh(&mut self, value: u64) -> Register {
        self.kernel.registers.push(value);
        (self.kernel.registers.len() - 1) as Register
    }

    fn constant(&mut self, value: u64) -> Register {
        let register = self.constants.get(&value).copied().unwrap_or_else(|| self.fresh(value));
        self.constants.insert(value, register);
        register
    }

    fn target(&mut self, label: &'a str) -> Register {
        let register = self.labels.get(label).copied().unwrap_or_else(|| self.fresh(UNDEFINED));
        self.labels.insert(label, register);
        register
    }

    fn place(&mut self, target: Register) {
        self.kernel.registers[target as usize] = self.kernel.code.len() as u64;
        self.products.clear();
    }

    fn register(&mut self, word: &'a str) -> Option<Register> {
        match self.symbols.get(word).copied() {
            Some(Symbol::Register(register)) => return Some(register),
            Some(Symbol::Address(address)) => return Some(self.constant(address)),
            Some(Symbol::Shared { bytes }) => {
                self.symbols.insert(word, Symbol::Address(SHARED + self.kernel.shared.len() as u64 * SHARED_SPACING));
                self.kernel.shared.push(bytes);
            }
            // One of a family such as `%rd<9>`.
            None if self.symbols.contains_key(word.trim_end_matches(|c: char| c.is_ascii_digit())) => {
                self.declare(word)
            }
            None => return Some(self.constant(literal(word)?)),
        }
        self.register(word)
    }

    fn registers(&mut self, words: &[&'a str]) -> Option<Vec<Register>> {
        words.iter().map(|word| self.register(word)).collect()
    }

    fn emit(&mut self, instruction: Instruction) {
        if let Instruction::Compute { to, .. } | Instruction::Load(Access { value: to, .. }) = &instruction {
            self.products.remove(to);
        }
        self.kernel.code.push(instruction);
        self.kernel.lines.push(self.line);
    }

    fn compute(&mut self, operation: Option<Operation>, to: Register, operands: &[Register]) -> Option<()> {
        let mut from = [ZERO; 3];
        from.get_mut(..operands.len())?.copy_from_slice(operands);
        self.emit(Instruction::Compute { operation: operation?, to, from });
        Some(())
    }

    fn temporary(&mut self, operation: Option<Operation>, operands: &[Register]) -> Option<Register> {
        let to = self.fresh(UNDEFINED);
        self.compute(operation, to, operands).map(|()| to)
    }

    fn guarded(&mut self, guard: Option<(bool, &'a str)>, words: &[&str], operands: &[Operand<'a>]) -> Option<()> {
        let (when, predicate) = match guard {
            Some((when, name)) => (when, self.register(name)?),
            None => (false, ZERO),
        };
        if let ["bra"] | ["bra", "uni"] = words {
            let target = self.target(operands[0].first()?);
            self.emit(Instruction::Branch { predicate, when, target });
        } else if guard.is_some() {
            let target = self.fresh(UNDEFINED);
            self.emit(Instruction::Branch { predicate, when: !when, target });
            self.unguarded(words, operands)?;
            self.place(target);
        } else {
            self.unguarded(words, operands)?;
        }
        Some(())
    }

    fn unguarded(&mut self, words: &[&str], operands: &[Operand<'a>]) -> Option<()> {
        match (words, operands) {
            (["ret" | "exit"], _) => self.emit(Instruction::Exit),
            (["trap"], _) => self.emit(Instruction::Trap),
            (["bar" | "barrier", "sync"] | ["barrier", "sync", "aligned"], [_]) => self.emit(Instruction::Barrier),
            (["brx", "idx"], [index, table]) => self.switch(index.first()?, table.first()?)?,
            (["ld", modifiers @ .., kind], [values, address]) => {
                self.access(Instruction::Load, modifiers, Type::parse(kind)?, values, address)?;
            }
            (["st", modifiers @ .., kind], [address, values]) => {
                self.access(Instruction::Store, modifiers, Type::parse(kind)?, values, address)?;
            }
            (["mov", kind] | ["cvta", .., kind], [to, from]) => {
                let (to, from) = (self.registers(to)?, self.registers(from)?);
                self.transfer(Type::parse(kind)?, &to, &from)?;
            }
            ([words @ .., kind], _) => {
                let registers = self.registers(&operands.concat())?;
                let (&to, from) = registers.split_first()?;
                match kind.strip_suffix("x2") {
                    Some(lane) => self.compute(in_pairs(words, Type::parse(lane)?), to, from)?,
                    None => self.arithmetic(words, Type::parse(kind)?, to, from)?,
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn switch(&mut self, index: &'a str, table: &str) -> Option<()> {
        let index = self.register(index)?;
        for (case, label) in (0..).zip(self.tables.get(table)?.clone()) {
            let predicate = self.temporary(operation(move |index, _, _| (index as u32 == case).into()), &[index])?;
            let target = self.target(label);
            self.emit(Instruction::Branch { predicate, when: true, target });
        }
        self.emit(Instruction::Trap);
        Some(())
    }

    fn access(
        &mut self,
        instruction: fn(Access) -> Instruction,
        modifiers: &[&str],
        kind: Type,
        values: &[&'a str],
        address: &[&'a str],
    ) -> Option<()> {
        let mut space = Space::Generic;
        for modifier in modifiers {
            space = match *modifier {
                "global" => Space::Global,
                "nc" | "const" => Space::ReadOnly,
                "shared" => Space::Shared,
                "local" => Space::Local,
                "param" => Space::Parameter,
                "v2" | "v4" | "v8" | "volatile" => space,
                _ => return None,
            };
        }
        let (mut base, start) = match address {
            [base] => (self.register(base)?, 0),
            [base, "+", offset] => (self.register(base)?, literal(offset)? as i64),
            _ => return None,
        };
        let values = self.registers(values)?;
        if values.len() > 1 && values.contains(&base) {
            base = self.temporary(copy(), &[base])?;
        }
        for (index, &value) in values.iter().enumerate() {
            let alignment = (kind.bytes() * if index == 0 { values.len() } else { 1 }) as u8;
            let offset = start + (index * kind.bytes()) as i64;
            self.emit(instruction(Access { value, base, offset, kind, alignment, space }));
        }
        Some(())
    }

    /// A move, which may pack or unpack.
    fn transfer(&mut self, kind: Type, to: &[Register], from: &[Register]) -> Option<()> {
        let width = usize::from(kind.bits).checked_div(to.len().max(from.len()))?;
        match (to, from) {
            (&[to], [_]) => self.compute(copy(), to, from),
            (&[to], [rest @ .., highest]) => {
                self.compute(copy(), to, &[*highest])?;
                let append = move |high: u64, low: u64, _| high << width | low & ((1 << width) - 1);
                rest.iter().rev().try_for_each(|&part| self.compute(operation(append), to, &[to, part]))
            }
            (_, [_]) => to.iter().enumerate().try_for_each(|(index, &part)| {
                self.compute(operation(move |whole, _, _| whole >> (index * width)), part, from)
            }),
            _ => None,
        }
    }

    fn arithmetic(&mut self, words: &[&str], kind: Type, to: Register, from: &[Register]) -> Option<()> {
        match (words, from) {
            (["selp"], _) => self.compute(operation(|a, b, choice| if choice & 1 == 1 { a } else { b }), to, from),
            (["cvt", modifiers @ .., result], _) => {
                self.compute(convert::lookup(modifiers, Type::parse(result)?, kind), to, from)
            }
            (["bfi"], &[value, into, start, length]) => {
                let place =
                    self.temporary(operation(|start, length, _| start & 0xff | length << 8), &[start, length])?;
                self.compute(operation(integer::insert), to, &[value, into, place])
            }
            ([name @ ("add" | "sub" | "addc" | "subc"), "cc"] | [name @ ("addc" | "subc")], &[a, b]) => {
                let (result, carry) = integer::with_carry(name.starts_with("sub"), kind);
                let from = [a, b, if name.ends_with('c') { CARRY } else { ZERO }];
                let result = self.temporary(result, &from)?;
                if words.ends_with(&["cc"]) {
                    self.compute(carry, CARRY, &from)?;
                }
                self.compute(copy(), to, &[result])
            }
            (["mul"], &[a, b]) if kind.float => {
                let factors = [self.temporary(copy(), &[a])?, self.temporary(copy(), &[b])?];
                self.compute(lookup(words, kind), to, from)?;
                self.products.insert(to, factors);
                Some(())
            }
            ([name @ ("add" | "sub")], &[a, b]) if kind.float => {
                // A sum without a rounding mode is fused wherever the assembler may do so.
                let negated = if *name == "sub" { 1 << (kind.bits - 1) } else { 0 };
                let fma = float::lookup(&["fma", "rn"], kind)?;
                match (self.products.get(&a), self.products.get(&b)) {
                    (Some(&[x, y]), _) => {
                        self.compute(operation(move |x, y, z| fma(x, y, z ^ negated)), to, &[x, y, b])
                    }
                    (_, Some(&[x, y])) => {
                        self.compute(operation(move |x, y, z| fma(x ^ negated, y, z)), to, &[x, y, a])
                    }
                    _ => self.compute(lookup(words, kind), to, from),
                }
            }
            _ => self.compute(lookup(words, kind), to, from),
        }
    }
}

fn copy() -> Option<Operation> {
    operation(|value, _, _| value)
}

fn lookup(words: &[&str], kind: Type) -> Option<Operation> {
    if kind.float { float::lookup(words, kind) } else { integer::lookup(words, kind) }
}

/// An operation on both halves of its operands.
fn in_pairs(words: &[&str], lane: Type) -> Option<Operation> {
    let (each, bits) = (lookup(words, lane)?, lane.bits);
    operation(move |a, b, c| each(a >> bits, b >> bits, c >> bits) << bits | each(a, b, c) & ((1 << bits) - 1))
}
