//! The forms of `cvt`.

use std::cmp::Ordering::{self, Greater, Less};

use super::{Operation, Type, float, operation};

pub fn lookup(modifiers: &[&str], to: Type, from: Type) -> Option<Operation> {
    let magnitude = to.bits - u8::from(to.signed);
    let (least, most) = (if to.signed { -1 << magnitude } else { 0 }, (1i128 << magnitude) - 1);
    match (from.float, to.float, modifiers) {
        (false, false, []) => operation(move |a, _, _| to.extend(from.extend(a))),
        (false, false, ["sat"]) => operation(move |a, _, _| from.number(a).clamp(least, most) as u64),
        (true, false, [rounding] | [rounding, "sat"]) => {
            let round = to_integer(rounding)?;
            let nan = if from.bits == 64 || to.bits == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
            operation(move |a, _, _| match round(from.real(a)) {
                value if value.is_nan() => nan,
                value => (value as i128).clamp(least, most) as u64,
            })
        }
        (_, true, [rest @ .., "sat"]) => {
            let convert = lookup(rest, to, from)?;
            operation(move |a, b, c| match to.real(convert(a, b, c)) {
                value if value > 0.0 => to.nearest(value.min(1.0)),
                _ => 0,
            })
        }
        (false, true, [rounding]) => {
            let direction = Direction::parse(rounding)?;
            operation(move |a, _, _| {
                let exact = from.number(a);
                let nearest = if to.bits == 32 { float::single(exact as f32) } else { (exact as f64).to_bits() };
                direction.correct(to, nearest, || Some((to.real(nearest) as i128).cmp(&exact)))
            })
        }
        (true, true, []) if to.bits >= from.bits => operation(move |a, _, _| to.nearest(from.real(a))),
        (true, true, [rounding]) if to == from => {
            let round = to_integer(rounding)?;
            operation(move |a, _, _| to.nearest(round(from.real(a))))
        }
        (true, true, [rounding]) => {
            let direction = Direction::parse(rounding)?;
            operation(move |a, _, _| {
                let nearest = to.nearest(from.real(a));
                direction.correct(to, nearest, || to.real(nearest).partial_cmp(&from.real(a)))
            })
        }
        _ => None,
    }
}

fn to_integer(rounding: &str) -> Option<fn(f64) -> f64> {
    Some(match rounding {
        "rni" => f64::round_ties_even,
        "rzi" => f64::trunc,
        "rmi" => f64::floor,
        "rpi" => f64::ceil,
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Direction {
    fn parse(rounding: &str) -> Option<Self> {
        Some(match rounding {
            "rn" => Self::Nearest,
            "rz" => Self::Zero,
            "rm" => Self::Down,
            "rp" => Self::Up,
            _ => return None,
        })
    }

    /// Steps from the nearest float to its neighbour, if `error` says that it is on the wrong side of the exact value.
    fn correct(self, kind: Type, nearest: u64, error: impl Fn() -> Option<Ordering>) -> u64 {
        let outwards = if kind.real(nearest).is_sign_negative() { Less } else { Greater };
        let wrong_side = match self {
            Self::Nearest => return nearest,
            Self::Zero => outwards,
            Self::Down => Greater,
            Self::Up => Less,
        };
        match error() {
            Some(side) if side == wrong_side && side == outwards => nearest - 1,
            Some(side) if side == wrong_side => nearest + 1,
            _ => nearest,
        }
    }
}
