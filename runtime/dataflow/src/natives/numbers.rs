//! Mathematics, random numbers and clocks.

use std::sync::LazyLock;
use std::time::Instant;

use super::Caller;

/// SplitMix64. It starts from the same seed every time, so that runs can be compared.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}

/// From 0 up to but without `bound`.
fn below(caller: Caller, bound: i64) -> i64 {
    ((u128::from(caller.state().random.next()) * bound.max(0) as u128) >> 64) as i64
}

static FIRST_READING: LazyLock<Instant> = LazyLock::new(Instant::now);

natives! {
    fn sqrt(x: f32) -> f32 { x.sqrt() }
    fn sin(x: f32) -> f32 { x.sin() }
    fn cos(x: f32) -> f32 { x.cos() }
    fn exp(x: f32) -> f32 { x.exp() }
    fn log(x: f32) -> f32 { x.ln() }
    fn fabs(x: f32) -> f32 { x.abs() }
    fn floor(x: f32) -> i64 { x.floor() as i64 }
    fn round(x: f32) -> i64 { x.round() as i64 }
    fn reinterpret_float(bits: i64) -> f32 { f32::from_bits(bits as u32) }
    fn reinterpret_uint(x: f32) -> i64 { x.to_bits().into() }

    fn randInt(caller; bound: i64) -> i64 {
        Ok(below(caller, bound))
    }

    fn random(caller; low: f32, high: f32) -> f32 {
        const STEPS: i64 = 1 << f32::MANTISSA_DIGITS;
        Ok(low + (high - low) * (below(caller, STEPS) as f32 / STEPS as f32))
    }

    fn timeMSec() -> i64 { FIRST_READING.elapsed().as_millis() as i64 }
    fn timeSec() -> i64 { FIRST_READING.elapsed().as_secs() as i64 }
}
