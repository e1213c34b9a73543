//! Instructions as text, and those of UVE also as words.

use std::fmt::{self, Write};

use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// For an assembler that knows UVE.
    Mnemonics,
    /// For any other.
    Words,
}

/// One of RISC-V's own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Register(pub u8);

pub const ZERO: Register = Register(0);
pub const TEMPORARIES: [Register; 7] =
    [Register(5), Register(6), Register(7), Register(28), Register(29), Register(30), Register(31)];
/// `s1` to `s11`.
pub const SAVED: [Register; 11] = {
    let (mut all, mut position) = ([Register(9); 11], 1);
    while position < all.len() {
        all[position] = Register(17 + position as u8);
        position += 1;
    }
    all
};

#[derive(Clone, Copy)]
pub enum Operand {
    X(Register),
    U(u8),
    P(u8),
}

/// The bits of each instruction, but for its width or its kind of number, and the positions of its operands.
const FORMS: [(&str, u32, &[u32]); 30] = [
    ("ss.ld", 0x0600_400b, &[7, 15, 20, 27]),
    ("ss.st", 0x0600_000b, &[7, 15, 20, 27]),
    ("ss.sta.ld", 0x0400_400b, &[7, 15, 20, 27]),
    ("ss.sta.st", 0x0400_000b, &[7, 15, 20, 27]),
    ("ss.app", 0x0000_000b, &[7, 15, 20, 27]),
    ("ss.end", 0x0200_000b, &[7, 15, 20, 27]),
    ("ss.app.mod.siz.inc", 0x0000_400b, &[7, 15, 27]),
    ("ss.app.mod.siz.dec", 0x0040_400b, &[7, 15, 27]),
    ("ss.cfg.vec", 0x0000_100b, &[7]),
    ("so.a.add", 0x0000_002b, &[7, 15, 20, 25]),
    ("so.a.sub", 0x0000_402b, &[7, 15, 20, 25]),
    ("so.a.mul", 0x1000_002b, &[7, 15, 20, 25]),
    ("so.a.div", 0x1000_402b, &[7, 15, 20, 25]),
    ("so.a.adde.acc", 0x2010_002b, &[7, 15, 25]),
    ("so.a.abs", 0x3000_002b, &[7, 15, 25]),
    ("so.a.and", 0xc000_102b, &[7, 15, 20, 25]),
    ("so.a.xor", 0xc000_502b, &[7, 15, 20, 25]),
    ("so.a.sll", 0xd000_002b, &[7, 15, 20, 25]),
    ("so.a.srl", 0xd000_202b, &[7, 15, 20, 25]),
    ("so.v.mv", 0xa800_002b, &[7, 15, 20]),
    ("so.v.mvvs", 0xa900_002b, &[7, 15]),
    ("so.v.mvsv", 0xa980_002b, &[7, 15]),
    ("so.v.dp", 0xac00_002b, &[7, 15, 20]),
    ("so.p.not", 0x8000_182b, &[7, 15, 25]),
    ("so.p.mv", 0x8000_202b, &[7, 15, 25]),
    ("so.p.egt", 0x8000_482b, &[7, 15, 20, 25]),
    ("so.p.eq", 0x9000_082b, &[7, 15, 20, 25]),
    ("so.p.lt", 0x9000_482b, &[7, 15, 20, 25]),
    ("so.b.nc", 0xe030_602b, &[15]),
    ("so.b.ndc.1", 0xe020_002b, &[15]),
];
const SUFFIXES: [(&str, u32); 7] = [("b", 0), ("h", 1), ("w", 2), ("d", 3), ("us", 0), ("fp", 1), ("sg", 2)];
/// How many instructions a branch of UVE can go back.
pub const LONGEST_LOOP: usize = 1024;

pub struct Assembly {
    text: String,
    encoding: Encoding,
    /// The instructions of UVE since the last label.
    pub since_label: usize,
}

impl fmt::Display for Register {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            0 => write!(text, "zero"),
            5..=7 => write!(text, "t{}", self.0 - 5),
            9 => write!(text, "s1"),
            10..18 => write!(text, "a{}", self.0 - 10),
            18..28 => write!(text, "s{}", self.0 - 16),
            _ => write!(text, "t{}", self.0 - 25),
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::X(register) => register.fmt(text),
            Self::U(number) => write!(text, "u{number}"),
            Self::P(number) => write!(text, "p{number}"),
        }
    }
}

impl Assembly {
    pub fn new(encoding: Encoding) -> Self {
        Self { text: String::new(), encoding, since_label: 0 }
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    pub fn scalar(&mut self, instruction: String) {
        writeln!(self.text, "\t{instruction}").ok();
    }

    pub fn label(&mut self, label: &str) {
        writeln!(self.text, "{label}:").ok();
        self.since_label = 0;
    }

    /// `suffix` gives the width or the kind of number, or is empty.
    pub fn uve(&mut self, name: &str, suffix: &str, operands: &[Operand]) {
        let dot = if suffix.is_empty() { "" } else { "." };
        let more = SUFFIXES.iter().find(|it| it.0 == suffix).map_or(0, |it| it.1 << 12);
        self.write(name, more, operands, &format!("{name}{dot}{suffix} {}", operands.iter().format(", ")));
    }

    /// To the last label, since which there have been only instructions of UVE.
    pub fn branch_back(&mut self, name: &str, stream: u8, label: &str) {
        let offset = (4 * self.since_label as u32).wrapping_neg();
        let bits = |from: u32, count: u32, to: u32| (offset >> from & ((1 << count) - 1)) << to;
        let more = bits(1, 4, 8) | bits(5, 6, 22) | bits(11, 1, 7) | bits(12, 1, 28);
        self.write(name, more, &[Operand::U(stream)], &format!("{name} u{stream}, {label}"));
    }

    fn write(&mut self, name: &str, more: u32, operands: &[Operand], text: &str) {
        let &(_, bits, positions) = FORMS.iter().find(|it| it.0 == name).expect("each instruction is listed");
        let field = |(&(Operand::X(Register(number)) | Operand::U(number) | Operand::P(number)), position): (
            &Operand,
            &u32,
        )| u32::from(number) << position;
        let word = operands.iter().zip_eq(positions).map(field).fold(bits | more, |word, field| word | field);
        self.scalar(if self.encoding == Encoding::Words {
            format!(".word {word:#010x} # {text}")
        } else {
            text.into()
        });
        self.since_label += 1;
    }
}
