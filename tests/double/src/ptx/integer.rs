//! Operations on integers, bits and predicates.

use super::{Operation, Type, operation};

/// `words` is an opcode without its type.
pub fn lookup(words: &[&str], kind: Type) -> Option<Operation> {
    let bits = u32::from(kind.bits);
    let unsigned = Type { signed: false, ..kind };
    let wide = move |a, b| kind.number(a).wrapping_mul(kind.number(b));
    match words {
        ["add"] => operation(|a, b, _| a.wrapping_add(b)),
        ["sub"] => operation(|a, b, _| a.wrapping_sub(b)),
        ["mul", "lo"] => operation(|a, b, _| a.wrapping_mul(b)),
        ["mad", "lo"] => operation(|a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        // An operand that is left out is zero.
        ["mul" | "mad", "wide"] => {
            operation(move |a, b, c| kind.extend(a).wrapping_mul(kind.extend(b)).wrapping_add(c))
        }
        ["mul" | "mad", "hi"] => operation(move |a, b, c| ((wide(a, b) >> bits) as u64).wrapping_add(c)),
        // Division by zero does not trap, and its result is unspecified.
        ["div"] => operation(move |a, b, _| kind.number(a).checked_div(kind.number(b)).unwrap_or(-1) as u64),
        ["rem"] => operation(move |a, b, _| kind.number(a).checked_rem(kind.number(b)).unwrap_or(-1) as u64),
        ["neg"] => operation(|a, _, _| a.wrapping_neg()),
        ["abs"] => operation(move |a, _, _| kind.number(a).unsigned_abs() as u64),
        ["sad"] => operation(move |a, b, c| (kind.number(a).abs_diff(kind.number(b)) as u64).wrapping_add(c)),
        ["min"] => operation(move |a, b, _| kind.number(a).min(kind.number(b)) as u64),
        ["max"] => operation(move |a, b, _| kind.number(a).max(kind.number(b)) as u64),
        ["min", "relu"] => operation(move |a, b, _| kind.number(a).min(kind.number(b)).max(0) as u64),
        ["max", "relu"] => operation(move |a, b, _| kind.number(a).max(kind.number(b)).max(0) as u64),
        ["and"] => operation(|a, b, _| a & b),
        ["or"] => operation(|a, b, _| a | b),
        ["xor"] => operation(|a, b, _| a ^ b),
        ["not"] => operation(|a, _, _| !a),
        ["shl"] => operation(|a, b, _| a.unbounded_shl(b as u32)),
        ["shr"] => operation(move |a, b, _| kind.number(a).unbounded_shr(b as u32) as u64),
        ["shf", direction @ ("l" | "r"), mode @ ("wrap" | "clamp")] => {
            let (left, wrap) = (*direction == "l", *mode == "wrap");
            operation(move |low, high, by| {
                let by = if wrap { by as u32 & 31 } else { (by as u32).min(32) };
                if left { pair(low, high) << by >> 32 } else { pair(low, high) >> by }
            })
        }
        ["popc"] => operation(move |a, _, _| unsigned.extend(a).count_ones().into()),
        ["clz"] => operation(move |a, _, _| (unsigned.extend(a).leading_zeros() + bits - 64).into()),
        ["brev"] => operation(move |a, _, _| a.reverse_bits() >> (64 - bits)),
        ["bfe"] => operation(move |a, start, length| {
            field(kind, kind.number(a).unbounded_shr(start as u32 & 0xff) as u64, length as u8)
        }),
        ["szext", "clamp"] => operation(move |a, length, _| field(kind, a, (length as u32).min(32) as u8)),
        ["szext", "wrap"] => operation(move |a, length, _| field(kind, a, length as u8 & 31)),
        ["prmt"] => operation(permute),
        ["setp", relation] => match *relation {
            "eq" => operation(move |a, b, _| (unsigned.extend(a ^ b) == 0).into()),
            "ne" => operation(move |a, b, _| (unsigned.extend(a ^ b) != 0).into()),
            "lt" | "lo" => operation(move |a, b, _| (kind.number(a) < kind.number(b)).into()),
            "le" | "ls" => operation(move |a, b, _| (kind.number(a) <= kind.number(b)).into()),
            "gt" | "hi" => operation(move |a, b, _| (kind.number(a) > kind.number(b)).into()),
            "ge" | "hs" => operation(move |a, b, _| (kind.number(a) >= kind.number(b)).into()),
            _ => None,
        },
        _ => None,
    }
}

/// The sum or difference of two operands and a carry, and the carry that it gives.
pub fn with_carry(subtracts: bool, kind: Type) -> (Option<Operation>, Option<Operation>) {
    let unsigned = Type { signed: false, ..kind };
    let sign = if subtracts { -1 } else { 1 };
    let exact = move |a, b, carry: u64| unsigned.number(a) + sign * (unsigned.number(b) + i128::from(carry & 1));
    (operation(move |a, b, c| exact(a, b, c) as u64), operation(move |a, b, c| (exact(a, b, c) >> kind.bits) as u64))
}

/// `bfi`, with the start and the length in the two low bytes of `place`.
pub fn insert(value: u64, into: u64, place: u64) -> u64 {
    let (start, length) = (place as u32 & 0xff, place as u32 >> 8 & 0xff);
    let mask = (!u64::MAX.unbounded_shl(length)).unbounded_shl(start);
    into & !mask | value.unbounded_shl(start) & mask
}

fn field(kind: Type, value: u64, length: u8) -> u64 {
    if length == 0 { 0 } else { Type { bits: length.min(64), ..kind }.extend(value) }
}

fn pair(low: u64, high: u64) -> u64 {
    high << 32 | low & 0xffff_ffff
}

fn permute(low: u64, high: u64, selectors: u64) -> u64 {
    let bytes = pair(low, high).to_le_bytes();
    let select = |index| {
        let selector = selectors as usize >> (4 * index);
        let byte = bytes[selector & 7];
        if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes(std::array::from_fn(select)).into()
}
