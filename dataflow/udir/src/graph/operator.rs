//! The operators of UDIR and of the machines, with their names and the shapes of their inputs.

use std::fmt;
use std::ops::RangeInclusive;

use raise_scop::{BinaryOp, Comparison, MathFunction, Type, UnaryOp};

use crate::value::Arithmetic;

/// Each comment lists the inputs. Those with a question mark may be absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    Start,
    Argument(usize),
    /// Value.
    Result,
    /// Token.
    Abort,
    /// Pointer, bytes, token? It resizes that object, or makes one if the pointer is null.
    Allocate,
    Arithmetic(Arithmetic),
    /// Address, token?
    Load,
    /// Address, value, token?
    Store(Type),
    /// Decider, value if true, value if false. It takes all three.
    Select,
    /// The same, but only the chosen value arrives.
    Merge,
    /// Value, decider. It passes the value on if the decider is this.
    Steer(bool),
    /// Value, token.
    Order,
    /// Start, step, bound. It gives each value, and whether the next compares so with the bound: a loop's decider.
    Counter(Comparison),
    /// Start, step, decider.
    Stream,
    /// First value, decider?, next value? A call has no decider, and what a loop never changes has no next value.
    Enter,
    /// Value.
    Exit,

    /// Wires that meet, of which one has the token. It is no operator of a machine, and takes no time.
    Join,
    /// First value, decider, next value.
    Carry,
    /// Value, decider.
    Invariant,
    /// So many values. It gives them all together.
    Transfer(usize),
    /// Start, step, decider.
    LoadStream,
    /// Start, step, decider, value.
    StoreStream(Type),
    /// Token.
    GetContext,
    /// Token.
    ExtractTag,
    /// Value, tag.
    ChangeTag,
    /// Value.
    WaveAdvance,
}

const BINARY: [(&str, BinaryOp); 10] = [
    ("add", BinaryOp::Add),
    ("sub", BinaryOp::Sub),
    ("mul", BinaryOp::Mul),
    ("div", BinaryOp::Div),
    ("rem", BinaryOp::Rem),
    ("and", BinaryOp::And),
    ("or", BinaryOp::Or),
    ("xor", BinaryOp::Xor),
    ("shl", BinaryOp::Shl),
    ("shr", BinaryOp::Shr),
];

const COMPARISONS: [(&str, Comparison); 6] = [
    ("eq", Comparison::Eq),
    ("ne", Comparison::Ne),
    ("lt", Comparison::Lt),
    ("le", Comparison::Le),
    ("gt", Comparison::Gt),
    ("ge", Comparison::Ge),
];

fn name_in<T: PartialEq>(table: &[(&'static str, T)], wanted: T) -> &'static str {
    table.iter().find(|(_, it)| *it == wanted).map_or("unknown", |&(name, _)| name)
}

fn named_in<T: Copy>(table: &[(&str, T)], wanted: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == wanted).map(|&(_, it)| it)
}

impl Operator {
    pub const ADD: Self = Self::Arithmetic(Arithmetic::Binary(BinaryOp::Add));

    /// One of each kind.
    const KINDS: [Self; 25] = [
        Self::Start,
        Self::Argument(0),
        Self::Result,
        Self::Abort,
        Self::Allocate,
        Self::Load,
        Self::Store(Type::Bool),
        Self::Select,
        Self::Merge,
        Self::Steer(true),
        Self::Order,
        Self::Stream,
        Self::Enter,
        Self::Exit,
        Self::Join,
        Self::Carry,
        Self::Invariant,
        Self::Transfer(0),
        Self::LoadStream,
        Self::StoreStream(Type::Bool),
        Self::GetContext,
        Self::ExtractTag,
        Self::ChangeTag,
        Self::WaveAdvance,
        Self::ADD,
    ];

    pub fn kinds() -> impl Iterator<Item = &'static str> {
        Self::KINDS.into_iter().filter(|it| it.is_counted()).map(Self::kind)
    }

    /// What firings are counted by, and latencies are given for.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Argument(_) => "argument",
            Self::Result => "result",
            Self::Abort => "abort",
            Self::Allocate => "allocate",
            Self::Arithmetic(_) => "arithmetic",
            Self::Load => "load",
            Self::Store(_) => "store",
            Self::Select => "select",
            Self::Merge => "merge",
            Self::Steer(_) => "steer",
            Self::Order => "order",
            Self::Counter(_) | Self::Stream => "stream",
            Self::Enter => "enter",
            Self::Exit => "exit",
            Self::Join => "join",
            Self::Carry => "carry",
            Self::Invariant => "invariant",
            Self::Transfer(_) => "transfer",
            Self::LoadStream => "load-stream",
            Self::StoreStream(_) => "store-stream",
            Self::GetContext => "get-context",
            Self::ExtractTag => "extract-tag",
            Self::ChangeTag => "change-tag",
            Self::WaveAdvance => "wave-advance",
        }
    }

    /// The reverse of showing it.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((name, detail)) = text.split_once('.') else {
            let unary = [("neg", UnaryOp::Negate), ("not", UnaryOp::Not)];
            let arithmetic = named_in(&BINARY, text).map(Arithmetic::Binary);
            let arithmetic = arithmetic.or(named_in(&unary, text).map(Arithmetic::Unary));
            let arithmetic = arithmetic.or(MathFunction::named(text).map(Arithmetic::Math));
            return arithmetic.map(Self::Arithmetic).or(Self::KINDS.into_iter().find(|it| it.to_string() == text));
        };
        Some(match name {
            "argument" => Self::Argument(detail.parse().ok()?),
            "transfer" => Self::Transfer(detail.parse::<u32>().ok()? as usize),
            "steer" => Self::Steer(detail.parse().ok()?),
            "stream" => Self::Counter(named_in(&COMPARISONS, detail)?),
            "store" => Self::Store(Type::named(detail)?),
            "store-stream" => Self::StoreStream(Type::named(detail)?),
            "convert" => Self::Arithmetic(Arithmetic::Convert(Type::named(detail)?)),
            _ => Self::Arithmetic(Arithmetic::Compare(named_in(&COMPARISONS, name)?, Type::named(detail)?)),
        })
    }

    pub fn inputs(self) -> RangeInclusive<usize> {
        match self {
            Self::Start | Self::Argument(_) => 0..=0,
            Self::Result | Self::Abort | Self::Exit => 1..=1,
            Self::GetContext | Self::ExtractTag | Self::WaveAdvance => 1..=1,
            Self::Arithmetic(arithmetic) => arithmetic.arity()..=arithmetic.arity(),
            Self::Load => 1..=2,
            Self::Store(_) | Self::Allocate => 2..=3,
            Self::Steer(_) | Self::Order | Self::Invariant | Self::ChangeTag | Self::Join => 2..=2,
            Self::Select | Self::Merge | Self::Counter(_) | Self::Stream | Self::Carry | Self::LoadStream => 3..=3,
            Self::StoreStream(_) => 4..=4,
            Self::Enter => 1..=3,
            Self::Transfer(lanes) => lanes..=lanes,
        }
    }

    pub fn outputs(self) -> usize {
        match self {
            Self::Counter(_) => 2,
            Self::Transfer(lanes) => lanes,
            _ => 1,
        }
    }

    /// The position of its decider. The inputs from there on come back from the end of a loop.
    pub fn first_back_input(self) -> Option<usize> {
        match self {
            Self::Enter | Self::Carry | Self::Invariant => Some(1),
            Self::Stream | Self::LoadStream | Self::StoreStream(_) => Some(2),
            _ => None,
        }
    }

    /// Whether a machine has to hold it.
    pub fn is_counted(self) -> bool {
        !matches!(self, Self::Start | Self::Argument(_) | Self::Result | Self::Join)
    }

    /// Whether it matters even if nothing takes its tokens.
    pub fn has_effect(self) -> bool {
        self.writes() || matches!(self, Self::Result | Self::Abort)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Store(_) | Self::StoreStream(_) | Self::Allocate)
    }

    /// Whether only an ordered machine has it. All but a transfer keep a state between firings.
    pub fn needs_order(self) -> bool {
        self.first_back_input().is_some() || matches!(self, Self::Counter(_) | Self::Transfer(_))
    }

    pub fn uses_tags(self) -> bool {
        matches!(self, Self::Join | Self::GetContext | Self::ExtractTag | Self::ChangeTag | Self::WaveAdvance)
    }

    pub fn is_of_udir(self) -> bool {
        self <= Self::Exit
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = self.kind();
        match *self {
            Self::Arithmetic(Arithmetic::Unary(op)) => {
                formatter.write_str(if op == UnaryOp::Not { "not" } else { "neg" })
            }
            Self::Arithmetic(Arithmetic::Binary(op)) => formatter.write_str(name_in(&BINARY, op)),
            Self::Arithmetic(Arithmetic::Compare(test, ty)) => {
                write!(formatter, "{}.{ty}", name_in(&COMPARISONS, test))
            }
            Self::Arithmetic(Arithmetic::Convert(from)) => write!(formatter, "convert.{from}"),
            Self::Arithmetic(Arithmetic::Math(function)) => formatter.write_str(function.name()),
            Self::Argument(number) | Self::Transfer(number) => write!(formatter, "{kind}.{number}"),
            Self::Store(ty) | Self::StoreStream(ty) => write!(formatter, "{kind}.{ty}"),
            Self::Steer(when) => write!(formatter, "{kind}.{when}"),
            Self::Counter(test) => write!(formatter, "{kind}.{}", name_in(&COMPARISONS, test)),
            _ => formatter.write_str(kind),
        }
    }
}
