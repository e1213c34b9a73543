//! Operations on floats. Only those that round correctly, to the nearest, are known.

use std::cmp::Ordering;

use super::{Operation, Type, operation};

/// In single precision, a GPU keeps neither the sign nor the payload of a NaN.
pub fn single(value: f32) -> u64 {
    if value.is_nan() { 0x7fff_ffff } else { value.to_bits().into() }
}

/// `words` is an opcode without its type.
pub fn lookup(words: &[&str], kind: Type) -> Option<Operation> {
    macro_rules! arithmetic {
        (|$($operand:pat_param),*| $result:expr) => {
            match kind.bits {
                32 => operation(|a, b, c| {
                    let [$($operand),*, ..] = [a, b, c].map(|bits| f32::from_bits(bits as u32));
                    single($result)
                }),
                _ => operation(|a, b, c| {
                    let [$($operand),*, ..] = [a, b, c].map(f64::from_bits);
                    f64::to_bits($result)
                }),
            }
        };
    }
    let sign = 1 << (kind.bits - 1);
    match words {
        ["add"] | ["add", "rn"] => arithmetic!(|a, b| a + b),
        ["sub"] | ["sub", "rn"] => arithmetic!(|a, b| a - b),
        ["mul"] | ["mul", "rn"] => arithmetic!(|a, b| a * b),
        ["fma" | "mad", "rn"] => arithmetic!(|a, b, c| a.mul_add(b, c)),
        ["div", "rn"] => arithmetic!(|a, b| a / b),
        ["rcp", "rn"] => arithmetic!(|a| 1.0 / a),
        ["sqrt", "rn"] => arithmetic!(|a| a.sqrt()),
        ["neg"] => operation(move |a, _, _| a ^ sign),
        ["abs"] => operation(move |a, _, _| a & !sign),
        ["copysign"] => operation(move |a, b, _| a & sign | b & !sign),
        [name @ ("min" | "max"), mode @ ..] if matches!(mode, [] | ["NaN"]) => {
            let (wanted, propagates) =
                (if *name == "min" { Ordering::Less } else { Ordering::Greater }, mode == ["NaN"]);
            operation(move |a, b, _| match (kind.real(a), kind.real(b)) {
                (x, y) if x.is_nan() || y.is_nan() => kind.nearest(if propagates { x + y } else { x.min(y) }),
                (x, y) if x.total_cmp(&y) == wanted => a,
                _ => b,
            })
        }
        ["testp", "finite"] => operation(move |a, _, _| kind.real(a).is_finite().into()),
        ["testp", "infinite"] => operation(move |a, _, _| kind.real(a).is_infinite().into()),
        ["testp", "number"] => operation(move |a, _, _| (!kind.real(a).is_nan()).into()),
        ["testp", "notanumber"] => operation(move |a, _, _| kind.real(a).is_nan().into()),
        ["setp", relation] => compare(relation, kind),
        _ => None,
    }
}

fn compare(relation: &str, kind: Type) -> Option<Operation> {
    let unordered = relation.ends_with('u') || relation == "nan";
    let [less, equal, greater] = match relation.trim_end_matches('u') {
        "eq" => [0, 1, 0],
        "ne" => [1, 0, 1],
        "lt" => [1, 0, 0],
        "le" => [1, 1, 0],
        "gt" => [0, 0, 1],
        "ge" => [0, 1, 1],
        "num" => [1, 1, 1],
        "nan" => [0, 0, 0],
        _ => return None,
    };
    operation(move |a, b, _| match kind.real(a).partial_cmp(&kind.real(b)) {
        Some(Ordering::Less) => less,
        Some(Ordering::Equal) => equal,
        Some(Ordering::Greater) => greater,
        None => unordered.into(),
    })
}
