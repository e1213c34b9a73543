//! What a token holds, and arithmetic on it, as x86-64 does it.
//!
//! Every value is 64 bits. An integer is extended as its type says, and a pointer is an object and an offset into it.

use std::fmt;

use raise_scop::{BinaryOp, Comparison, MathFunction, Type, UnaryOp};

const OFFSET_BITS: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constant {
    pub ty: Type,
    pub bits: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arithmetic {
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// With the type of its operands.
    Compare(Comparison, Type),
    Convert(Type),
    Math(MathFunction),
}

pub fn address_of(object: usize) -> u64 {
    (object as u64 + 1) << OFFSET_BITS
}

/// The object that a pointer is nearest to, which may not exist, and its offset.
#[inline]
pub fn split_address(address: u64) -> (usize, i64) {
    let object = (address.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS) as usize;
    (object.wrapping_sub(1), address.wrapping_sub((object as u64) << OFFSET_BITS) as i64)
}

/// Drops the bits that a type does not have, and extends the rest.
#[inline]
pub fn wrap(ty: Type, bits: u64) -> u64 {
    match ty {
        Type::Bool => bits & 1,
        Type::Int { bits: width, signed: true } => ((bits << (64 - width)) as i64 >> (64 - width)) as u64,
        Type::Int { bits: width, signed: false } => bits & (u64::MAX >> (64 - width)),
        _ => bits,
    }
}

fn float(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

fn rounded(ty: Type, value: f64) -> u64 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

impl Constant {
    pub(crate) fn int(ty: Type, value: i128) -> Self {
        Self { ty, bits: wrap(ty, value as u64) }
    }

    pub(crate) fn float(ty: Type, value: f64) -> Self {
        Self { ty, bits: rounded(ty, value) }
    }

    pub(crate) fn as_int(self) -> i128 {
        if self.ty.is_signed() { (self.bits as i64).into() } else { self.bits.into() }
    }

    /// A number in the range of the type. In hexadecimal, it gives the bits.
    pub(crate) fn parse(ty: Type, text: &str) -> Option<Self> {
        let bits = match (ty, text.strip_prefix("0x")) {
            (_, Some(digits)) => {
                let bits = u64::from_str_radix(digits, 16).ok()?;
                Some(wrap(ty, bits)).filter(|_| bits.checked_shr(8 * ty.size()).unwrap_or(0) == 0)?
            }
            (Type::F32, _) => text.parse::<f32>().ok()?.to_bits().into(),
            (Type::F64, _) => text.parse::<f64>().ok()?.to_bits(),
            _ => text.parse().ok().filter(|&it| Self::int(ty, it).as_int() == it)? as u64,
        };
        Some(Self { ty, bits })
    }

    /// A number, or a string for a pointer or for what JSON has no number for.
    pub fn json(self) -> serde_json::Value {
        match self.ty {
            Type::F32 | Type::F64 if float(self.ty, self.bits).is_finite() => float(self.ty, self.bits).into(),
            Type::F32 | Type::F64 | Type::Pointer => self.to_string().into(),
            ty if ty.is_signed() => (self.bits as i64).into(),
            _ => self.bits.into(),
        }
    }

    pub fn is_nan(self) -> bool {
        self.ty.is_float() && float(self.ty, self.bits).is_nan()
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.ty {
            Type::F32 => write!(formatter, "{:?}", f32::from_bits(self.bits as u32)),
            Type::F64 => write!(formatter, "{:?}", f64::from_bits(self.bits)),
            Type::Pointer => write!(formatter, "{:#x}", self.bits),
            _ => write!(formatter, "{}", self.as_int()),
        }
    }
}

impl Arithmetic {
    pub fn arity(self) -> usize {
        match self {
            Self::Unary(_) | Self::Convert(_) => 1,
            Self::Binary(_) | Self::Compare(..) => 2,
            Self::Math(function) => function.arity(),
        }
    }

    /// Nothing, for a division by zero or a function that the simulator lacks.
    #[inline]
    pub fn apply(self, ty: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
        Some(match self {
            Self::Unary(UnaryOp::Negate) if ty.is_float() => a ^ 1 << (8 * ty.size() - 1),
            Self::Unary(UnaryOp::Negate) => wrap(ty, a.wrapping_neg()),
            Self::Unary(UnaryOp::Not) => wrap(ty, !a),
            Self::Binary(op) if ty.is_float() => rounded(ty, on_floats(op, float(ty, a), float(ty, b))?),
            Self::Binary(op) => wrap(ty, on_integers(op, ty, a, b)?),
            Self::Compare(comparison, ty) => compare(comparison, ty, a, b).into(),
            Self::Convert(from) => convert(from, ty, a),
            Self::Math(function) if ty == Type::F32 => {
                on_f32(function, [a, b, c].map(|it| f32::from_bits(it as u32)))?.to_bits().into()
            }
            Self::Math(function) => on_f64(function, [a, b, c].map(f64::from_bits))?.to_bits(),
        })
    }
}

/// `f64` is wide enough for these four that rounding twice gives the result of `f32`.
fn on_floats(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a * b),
        BinaryOp::Div => Some(a / b),
        _ => None,
    }
}

#[inline]
fn on_integers(op: BinaryOp, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (is_signed, shift) = (ty.is_signed(), b & if ty.size() == 8 { 63 } else { 31 });
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div if is_signed && b != 0 => (a as i64).wrapping_div(b as i64) as u64,
        BinaryOp::Rem if is_signed && b != 0 => (a as i64).wrapping_rem(b as i64) as u64,
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << shift,
        BinaryOp::Shr if is_signed => (a as i64 >> shift) as u64,
        BinaryOp::Shr => a >> shift,
        BinaryOp::FloorDiv | BinaryOp::FloorMod | BinaryOp::Min | BinaryOp::Max => return None,
    })
}

#[inline]
pub fn compare(comparison: Comparison, ty: Type, a: u64, b: u64) -> bool {
    let order = match ty {
        Type::F32 | Type::F64 => float(ty, a).partial_cmp(&float(ty, b)),
        Type::Int { signed: true, .. } => Some((a as i64).cmp(&(b as i64))),
        _ => Some(a.cmp(&b)),
    };
    order.map_or(comparison == Comparison::Ne, |order| match comparison {
        Comparison::Eq => order.is_eq(),
        Comparison::Ne => order.is_ne(),
        Comparison::Lt => order.is_lt(),
        Comparison::Le => order.is_le(),
        Comparison::Gt => order.is_gt(),
        Comparison::Ge => order.is_ge(),
    })
}

#[inline]
fn convert(from: Type, to: Type, bits: u64) -> u64 {
    let whole = Constant { ty: from, bits }.as_int();
    match (from.is_float(), to) {
        (_, Type::Bool) => compare(Comparison::Ne, from, bits, 0).into(),
        (true, Type::F32 | Type::F64) => rounded(to, float(from, bits)),
        (true, _) => wrap(to, float(from, bits) as i128 as u64),
        (false, Type::F32) => (whole as f32).to_bits().into(),
        (false, Type::F64) => (whole as f64).to_bits(),
        (false, _) => wrap(to, bits),
    }
}

/// Rust's versions of these call the C library's, so that they round as a native run does.
macro_rules! mathematics {
    ($name:ident, $float:ty) => {
        fn $name(function: MathFunction, [a, b, c]: [$float; 3]) -> Option<$float> {
            Some(match function.name() {
                "acos" => a.acos(),
                "asin" => a.asin(),
                "atan" => a.atan(),
                "atan2" => a.atan2(b),
                "ceil" => a.ceil(),
                "copysign" => a.copysign(b),
                "cos" => a.cos(),
                "cosh" => a.cosh(),
                "exp" => a.exp(),
                "exp2" => a.exp2(),
                "expm1" => a.exp_m1(),
                "fabs" => a.abs(),
                "floor" => a.floor(),
                "fma" => a.mul_add(b, c),
                "fmax" => a.max(b),
                "fmin" => a.min(b),
                "fmod" => a % b,
                "hypot" => a.hypot(b),
                "log" => a.ln(),
                "log10" => a.log10(),
                "log1p" => a.ln_1p(),
                "log2" => a.log2(),
                "nearbyint" | "rint" => a.round_ties_even(),
                "pow" => a.powf(b),
                "round" => a.round(),
                "sin" => a.sin(),
                "sinh" => a.sinh(),
                "sqrt" => a.sqrt(),
                "tan" => a.tan(),
                "tanh" => a.tanh(),
                "trunc" => a.trunc(),
                _ => return None,
            })
        }
    };
}

mathematics!(on_f32, f32);
mathematics!(on_f64, f64);
