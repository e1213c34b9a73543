//! The types of CAL, and how they combine.

use std::fmt;
use std::rc::Rc;

use raise_scop as scop;

/// What an integer is cut to when it is assigned, passed, returned or sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrapping {
    /// The size that its type declares.
    Declared,
    /// The smallest of 8, 16, 32 and 64 bits that holds that size, as in Orcc's C.
    #[default]
    Container,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int(Integer),
    Float(Precision),
    String,
    /// The type of its elements and its length, unless only its value has one.
    List(Rc<Type>, Option<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    /// From 1 to 64.
    pub bits: u32,
    pub is_signed: bool,
}

/// An operation has the greater precision of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Precision {
    /// That of a literal, which keeps 64 bits until it meets a declared type.
    Literal,
    Single,
    Double,
}

impl Precision {
    pub fn round(self, value: f64) -> f64 {
        if self == Self::Single { f64::from(value as f32) } else { value }
    }
}

impl Integer {
    pub const MAX_BITS: u32 = 64;
    pub const INT: Self = Self::signed(32);
    pub const LONG: Self = Self::signed(64);
    pub const UNSIGNED_LONG: Self = Self::unsigned(64);
    pub const CHAR: Self = Self::unsigned(8);

    pub const fn signed(bits: u32) -> Self {
        Self { bits, is_signed: true }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, is_signed: false }
    }

    /// The type of a literal, which may have too many bits.
    pub fn of(value: i128) -> Self {
        match value {
            ..0 => Self::signed(i128::BITS + 1 - value.leading_ones()),
            _ => Self::unsigned((i128::BITS - value.leading_zeros()).max(1)),
        }
    }

    pub fn low(self) -> i128 {
        if self.is_signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    pub fn high(self) -> i128 {
        (1 << (self.bits - u32::from(self.is_signed))) - 1
    }

    pub fn holds(self, other: Self) -> bool {
        self.low() <= other.low() && other.high() <= self.high()
    }

    pub fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.low()) & ((1 << self.bits) - 1)) + self.low()
    }

    /// The narrowest signed type that holds this one. It may have 65 bits.
    pub fn with_sign(self) -> Self {
        Self::signed(self.bits + u32::from(!self.is_signed))
    }

    /// The least upper bound. It may have 65 bits.
    pub fn join(self, other: Self) -> Self {
        match self.is_signed || other.is_signed {
            true => Self::signed(self.with_sign().bits.max(other.with_sign().bits)),
            false => Self::unsigned(self.bits.max(other.bits)),
        }
    }

    pub fn container(self) -> Self {
        Self { bits: self.bits.next_power_of_two().clamp(8, Self::MAX_BITS), ..self }
    }

    pub fn machine(self) -> scop::Type {
        scop::Type::Int { bits: self.container().bits as u8, signed: self.is_signed }
    }
}

impl Type {
    pub fn list(element: Self, length: Option<usize>) -> Self {
        Self::List(element.into(), length)
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(..))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }

    /// What is inside all the lists.
    pub fn scalar(&self) -> &Self {
        if let Self::List(element, _) = self { element.scalar() } else { self }
    }

    /// The same lists around another scalar.
    pub fn with_scalar(&self, scalar: &Self) -> Self {
        match self {
            Self::List(element, length) => Self::list(element.with_scalar(scalar), *length),
            _ => scalar.clone(),
        }
    }

    /// The lengths from the outermost list in.
    pub fn dimensions(&self) -> impl Iterator<Item = Option<usize>> {
        let types =
            std::iter::successors(Some(self), |ty| if let Self::List(inner, _) = ty { Some(inner) } else { None });
        types.filter_map(|ty| if let Self::List(_, length) = ty { Some(*length) } else { None })
    }

    /// Likewise, if all are known.
    pub fn lengths(&self) -> Option<Vec<usize>> {
        self.dimensions().collect()
    }

    /// How many scalars it holds.
    pub fn count(&self) -> Option<usize> {
        Some(self.lengths()?.into_iter().fold(1, usize::saturating_mul))
    }

    /// This type, with the lengths that it lacks taken from another.
    pub fn completed_by(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::List(own, length), Self::List(element, known)) => {
                Self::list(own.completed_by(element), length.or(*known))
            }
            _ => self.clone(),
        }
    }

    /// The type of a variable that has none declared, and starts with a value of this type.
    pub fn widened(&self) -> Self {
        self.with_scalar(&match self.scalar() {
            Self::Int(own) if Integer::INT.holds(*own) => Self::Int(Integer::INT),
            Self::Int(own) if Integer::LONG.holds(*own) => Self::Int(Integer::LONG),
            Self::Float(Precision::Literal) => Self::Float(Precision::Single),
            other => other.clone(),
        })
    }

    /// The least upper bound. Where no integer type holds both, it is unsigned.
    pub fn join(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            (Self::Int(left), Self::Int(right)) => match left.join(*right) {
                both if both.bits > Integer::MAX_BITS => Self::Int(Integer::UNSIGNED_LONG),
                both => Self::Int(both),
            },
            (Self::Float(left), Self::Float(right)) => Self::Float(*left.max(right)),
            (Self::Int(_), float @ Self::Float(_)) | (float @ Self::Float(_), Self::Int(_)) => float.clone(),
            (Self::List(_, Some(0)), list @ Self::List(..)) | (list @ Self::List(..), Self::List(_, Some(0))) => {
                list.clone()
            }
            (Self::List(left, first), Self::List(right, second)) => {
                Self::list(left.join(right)?, first.zip(*second).map(|(first, second)| first.max(second)))
            }
            _ => return (self == other).then(|| self.clone()),
        })
    }

    /// Whether every value of the other type is one of this type as it stands.
    pub fn holds(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(own), Self::Int(other)) => own.holds(*other),
            (Self::List(own, length), Self::List(element, other)) => {
                own.holds(element) && (length.is_none() || length == other)
            }
            _ => self == other,
        }
    }

    /// Whether a port of this type may write to one of the other.
    pub fn can_flow_to(&self, other: &Self) -> bool {
        self == other || (self.is_number() && other.is_number())
    }

    /// The type of its scalars in the program form.
    pub fn machine(&self) -> scop::Type {
        match self {
            Self::Bool => scop::Type::Bool,
            Self::Int(integer) => integer.machine(),
            Self::Float(Precision::Single) => scop::Type::F32,
            Self::Float(_) => scop::Type::F64,
            Self::String => scop::Type::Pointer,
            Self::List(element, _) => element.machine(),
        }
    }

    /// How its scalars lie in memory, and so in a channel.
    pub fn token(&self) -> scop::Type {
        self.machine().in_memory()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int(Integer { bits, is_signed }) => {
                f.write_str(if *is_signed { "int" } else { "uint" })?;
                if *bits == Integer::INT.bits { Ok(()) } else { write!(f, "(size={bits})") }
            }
            Self::Float(Precision::Double) => f.write_str("double"),
            Self::Float(_) => f.write_str("float"),
            Self::String => f.write_str("String"),
            Self::List(element, Some(length)) => write!(f, "List(type: {element}, size={length})"),
            Self::List(element, None) => write!(f, "List(type: {element})"),
        }
    }
}
