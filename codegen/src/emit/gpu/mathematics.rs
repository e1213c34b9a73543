//! `math.h` on the GPU. NVIDIA's libdevice comes only with the toolkit, so what no instruction does is written out here.
//!
//! Those functions work in `double`, on arguments for which the C library would not set `errno`.

use std::f64::consts::{LOG2_E, SQRT_2};
use std::ops::{Add, Div, Mul, Sub};

use melior::ir::{Type, ValueLike};
use raise_passes::gpu::would_set_errno;
use raise_scop::{self as scop, Comparison, Element, Expr, MathFunction};

use crate::builder::{Builder, Value, results};
use crate::emit::operators;
use crate::emit::scope::Scope;

/// The logarithm of two, in a part whose multiples by an exponent are exact, and the rest.
const LN_2: [f64; 2] = [f64::from_bits(0x3fe6_2e42_fee0_0000), f64::from_bits(0x3dea_39ef_3579_3c76)];
const FRACTION_BITS: i64 = 52;
const BIAS: i64 = 1023;

impl<'c> Scope<'_, 'c> {
    pub(in crate::emit) fn call_on_device(
        &mut self,
        call: &Expr,
        function: MathFunction,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let (b, offload) = (self.b, self.function.emitter.plan.offload.as_ref());
        if let Some((test, alarm)) = would_set_errno(call).zip(offload.and_then(|offload| offload.alarm)) {
            let (test, one) = (self.value(&test), self.function.constant(1, b.integer_type(32)));
            b.if_then(test, |inside| self.at(inside).store(one, &Element { array: alarm, subscripts: Vec::new() }));
        }
        let written_out = match function.name() {
            "exp" => exp,
            "log" => log,
            "tanh" => tanh,
            "fmin" => return intrinsic(b, "minnum", arguments),
            "fmax" => return intrinsic(b, "maxnum", arguments),
            name => return intrinsic(b, name, arguments),
        };
        let x = Real(b, b.cast("arith.extf", arguments[0], Type::float64(b.context)));
        b.cast("arith.truncf", written_out(x).1, arguments[0].r#type())
    }
}

/// MLIR would turn its own operations for these into calls of libdevice.
fn intrinsic<'c>(b: Builder<'c>, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
    let call = b.op("llvm.call_intrinsic").attribute("intrin", b.string(&format!("llvm.{name}")));
    let call = call.segments(&[arguments, &[]]).attribute("op_bundle_sizes", b.i32_array(&[]));
    results(call.results(&[arguments[0].r#type()]).build())[0]
}

/// A `double`, whose operations are rounded just as they are written.
#[derive(Clone, Copy)]
struct Real<'c>(Builder<'c>, Value<'c>);

macro_rules! operators {
    ($($operator:ident $method:ident $name:literal),*) => {$(
        impl $operator for Real<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.binary($name, self.1, other.1))
            }
        }
    )*};
}

operators!(Add add "arith.addf", Sub sub "arith.subf", Mul mul "arith.mulf", Div div "arith.divf");

impl<'c> Real<'c> {
    fn constant(self, value: f64) -> Self {
        Self(self.0, self.0.float(self.1.r#type(), value))
    }

    fn call(self, name: &str, others: &[Self]) -> Self {
        Self(self.0, intrinsic(self.0, name, &[self].iter().chain(others).map(|it| it.1).collect::<Vec<_>>()))
    }

    /// `self * factor + term`.
    fn fma(self, factor: Self, term: Self) -> Self {
        self.call("fma", &[factor, term])
    }

    /// The coefficients start with that of the highest power.
    fn polynomial(self, coefficients: impl Iterator<Item = f64>) -> Self {
        coefficients.map(|it| self.constant(it)).reduce(|sum, next| sum.fma(self, next)).unwrap_or(self)
    }

    /// `then` if this compares so with the bound, which a NaN never does.
    fn choose(self, comparison: Comparison, bound: f64, then: Self, otherwise: Self) -> Self {
        let test = operators::compare(self.0, comparison, scop::Type::F64, [self.1, self.constant(bound).1]);
        Self(self.0, self.0.select(test.value(self.0.integer_type(1)), then.1, otherwise.1))
    }

    /// The number with its bits, after some operations on integers.
    fn with_bits(self, steps: &[(&str, i64)]) -> Self {
        let (b, word) = (self.0, self.0.integer_type(64));
        let step = |bits, &(name, operand): &(&str, i64)| b.binary(name, bits, b.integer(word, operand));
        Self(
            b,
            b.cast("arith.bitcast", steps.iter().fold(b.cast("arith.bitcast", self.1, word), step), self.1.r#type()),
        )
    }
}

/// `2^k` and `e^r - 1`, where `x = k ln 2 + r` and `r` is as small as can be.
fn exp_parts(x: Real) -> (Real, Real) {
    // Adding this leaves the nearest integer in the lowest bits.
    let shift = x.constant(1.5 * 2f64.powi(FRACTION_BITS as i32));
    let rounded = x.fma(x.constant(LOG2_E), shift);
    let rest = LN_2.iter().fold(x, |rest, part| (rounded - shift).fma(x.constant(-part), rest));
    let series = rest.polynomial((2..=14).rev().map(|n| 1.0 / (1..=n).map(f64::from).product::<f64>()));
    (rounded.with_bits(&[("arith.addi", BIAS), ("arith.shli", FRACTION_BITS)]), (rest * rest).fma(series, rest))
}

fn exp(x: Real) -> Real {
    let (power, excess) = exp_parts(x);
    x.choose(Comparison::Eq, f64::NEG_INFINITY, x.constant(0.0), power.fma(excess, power))
}

fn tanh(x: Real) -> Real {
    // From here on, the result rounds to one.
    const FLAT: f64 = 20.0;
    let size = x.call("fabs", &[]);
    let size = size.choose(Comparison::Gt, FLAT, x.constant(FLAT), size);
    let (power, excess) = exp_parts(size + size);
    let grown = power.fma(excess, power - x.constant(1.0));
    (grown / (grown + x.constant(2.0))).call("copysign", &[x])
}

/// With `x = 2^k (1 + f)` and `s = f / (2 + f)`, the logarithm of `1 + f` is `2 atanh s`.
fn log(x: Real) -> Real {
    let [one, two, large] = [1.0, 2.0, 2f64.powi(FRACTION_BITS as i32)];
    let fraction = x.with_bits(&[("arith.andi", (1 << FRACTION_BITS) - 1), ("arith.ori", one.to_bits() as i64)]);
    let exponent = x.with_bits(&[("arith.shrui", FRACTION_BITS), ("arith.ori", large.to_bits() as i64)]);
    let [one, two, exponent] = [x.constant(one), x.constant(two), exponent - x.constant(large + BIAS as f64)];
    let k = fraction.choose(Comparison::Gt, SQRT_2, exponent + one, exponent);
    let f = fraction.choose(Comparison::Gt, SQRT_2, fraction * x.constant(0.5), fraction) - one;
    let (s, half_square) = (f / (two + f), f * f * x.constant(0.5));
    let tail = s * s * (s * s).polynomial((1..=11).rev().map(|n| 2.0 / f64::from(2 * n + 1)));
    let small = s.fma(half_square + tail, k * x.constant(LN_2[1]));
    x.choose(Comparison::Lt, f64::INFINITY, k.fma(x.constant(LN_2[0]), f - (half_square - small)), x)
}
