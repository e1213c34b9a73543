//! An interpreter for the PTX that LLVM writes for scalar kernels.
//!
//! Every value is in a register of 64 bits, constants included. The bits above a value's width mean nothing, so an
//! operation that would see them extends its operands first.

mod convert;
mod decode;
mod execute;
mod float;
mod integer;
mod parse;
mod shadow;

use std::ops::Range;
use std::sync::Arc;

pub use execute::run;
pub use parse::parse;
pub use shadow::Shadow;

pub const MOST_SHARED_BYTES: usize = 48 << 10;

// Each space has addresses of its own, which serve as its generic addresses too.
const PARAMETERS: u64 = 1 << 28;
const LOCAL: u64 = 2 << 28;
const SHARED: u64 = 3 << 28;
/// The distance between shared variables, which keeps an overrun of one from landing in the next.
const SHARED_SPACING: u64 = 1 << 22;

/// The first registers of a thread.
const SPECIAL_REGISTERS: [&str; 12] = [
    "%tid.x",
    "%tid.y",
    "%tid.z",
    "%ctaid.x",
    "%ctaid.y",
    "%ctaid.z",
    "%ntid.x",
    "%ntid.y",
    "%ntid.z",
    "%nctaid.x",
    "%nctaid.y",
    "%nctaid.z",
];

#[derive(Default)]
pub struct Kernel {
    pub name: String,
    /// Where each one is in a launch's arguments.
    pub parameters: Vec<Range<usize>>,
    /// The size of each shared variable.
    pub shared: Vec<usize>,
    pub most_threads: u64,
    pub required_block: Option<[u32; 3]>,
    local_bytes: usize,
    /// What a thread's registers start with.
    registers: Vec<u64>,
    code: Vec<Instruction>,
    /// The line of PTX of each instruction.
    lines: Vec<usize>,
}

pub struct Launch {
    pub kernel: Arc<Kernel>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub arguments: Vec<u8>,
}

impl Launch {
    pub fn blocks(&self) -> u64 {
        self.grid.map(u64::from).iter().product()
    }

    pub fn threads(&self) -> u64 {
        self.block.map(u64::from).iter().product()
    }
}

type Register = u32;
type Operation = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

fn operation(function: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static) -> Option<Operation> {
    Some(Box::new(function))
}

enum Instruction {
    Compute {
        operation: Operation,
        to: Register,
        from: [Register; 3],
    },
    Load(Access),
    Store(Access),
    /// Goes to the instruction whose index is in `target`, if the predicate has the value `when`.
    Branch {
        predicate: Register,
        when: bool,
        target: Register,
    },
    Barrier,
    Trap,
    Exit,
}

struct Access {
    value: Register,
    base: Register,
    offset: i64,
    kind: Type,
    /// That of the whole vector, for its first element.
    alignment: u8,
    space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Space {
    Generic,
    Global,
    /// Global memory that the launch must not write.
    ReadOnly,
    Shared,
    Local,
    Parameter,
}

#[derive(Clone, Copy, PartialEq)]
struct Type {
    bits: u8,
    signed: bool,
    float: bool,
}

impl Type {
    fn parse(name: &str) -> Option<Self> {
        let (class, bits) = if name == "pred" { ("b", "1") } else { name.split_at_checked(1)? };
        let known = matches!((class, bits), ("b" | "s" | "u", "1" | "8" | "16" | "32" | "64") | ("f", "32" | "64"));
        known.then_some(Self { bits: bits.parse().ok()?, signed: class == "s", float: class == "f" })
    }

    fn bytes(self) -> usize {
        usize::from(self.bits / 8)
    }

    #[inline]
    fn extend(self, value: u64) -> u64 {
        let spare = 64u32.wrapping_sub(self.bits.into());
        let high = value.wrapping_shl(spare);
        if self.signed { (high as i64).wrapping_shr(spare) as u64 } else { high.wrapping_shr(spare) }
    }

    /// The number that an integer of this type stands for.
    #[inline]
    fn number(self, value: u64) -> i128 {
        if self.signed { (self.extend(value) as i64).into() } else { self.extend(value).into() }
    }

    /// The number that a float of this type stands for.
    #[inline]
    fn real(self, value: u64) -> f64 {
        if self.bits == 32 { f32::from_bits(value as u32).into() } else { f64::from_bits(value) }
    }

    /// The nearest float of this type.
    fn nearest(self, value: f64) -> u64 {
        if self.bits == 32 { float::single(value as f32) } else { value.to_bits() }
    }
}
