//! The arrays that a program computed, as `harness/harness.c` records them, and how far two sets are apart.

use std::iter::zip;

/// The relative errors that rounding can explain in a well-conditioned computation.
const DOUBLE_TOLERANCE: f64 = 1e-10;
const FLOAT_TOLERANCE: f64 = 1e-4;

const NEXT_ARRAY: u64 = 0;
const INTEGERS: u64 = 1;
const FLOATS_OR_DOUBLES: u64 = 2;
const DOUBLES: u64 = 3;
const PEAK_BYTES: u64 = 4;

#[derive(Default)]
pub struct Results {
    arrays: Vec<Array>,
    pub peak_bytes: u64,
}

struct Array {
    kind: u64,
    values: Vec<f64>,
}

/// The worst element of a comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Distance {
    /// In multiples of what rounding explains for the element's type.
    pub tolerances: f64,
    /// Relative to the element's magnitude plus the mean magnitude in its array, since sums may cancel.
    pub relative: f64,
}

impl Results {
    /// Returns nothing for a record that is cut short or has no results.
    pub fn parse(record: &[u8]) -> Option<Self> {
        let (mut words, mut results, mut starts_array) = (record.as_chunks::<8>().0, Self::default(), true);
        while let [kind, count, rest @ ..] = words {
            let (kind, block) = (u64::from_ne_bytes(*kind), rest.get(..usize::from_ne_bytes(*count))?);
            words = &rest[block.len()..];
            let mut values = block.iter().copied().map(f64::from_ne_bytes);
            match (kind, results.arrays.last_mut()) {
                (NEXT_ARRAY, _) => {}
                (PEAK_BYTES, _) => results.peak_bytes = values.next()? as u64,
                (_, Some(last)) if !starts_array && last.kind == kind => last.values.extend(values),
                (INTEGERS | FLOATS_OR_DOUBLES | DOUBLES, _) => {
                    results.arrays.push(Array { kind, values: values.collect() });
                }
                _ => return None,
            }
            starts_array = kind == NEXT_ARRAY;
        }
        (!results.arrays.is_empty()).then_some(results)
    }

    /// Whether every bit is the same, except in a NaN.
    pub fn are_identical(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        self.pairs(other).is_some_and(|mut pairs| pairs.all(|(a, b)| zip(&a.values, &b.values).all(is_same)))
    }

    /// Returns nothing if the arrays differ in number or length.
    pub fn distance_to(&self, other: &Self) -> Option<Distance> {
        let distances = self.pairs(other)?.map(|(reference, other)| reference.distance_to(other));
        Some(distances.fold(Distance::default(), |worst, next| if next > worst { next } else { worst }))
    }

    pub fn has_floating_point(&self) -> bool {
        self.arrays.iter().any(|array| array.kind != INTEGERS)
    }

    fn pairs<'a>(&'a self, other: &'a Self) -> Option<impl Iterator<Item = (&'a Array, &'a Array)>> {
        let lengths = |results: &'a Self| results.arrays.iter().map(|array| array.values.len());
        lengths(self).eq(lengths(other)).then(|| zip(&self.arrays, &other.arrays))
    }
}

impl Array {
    fn distance_to(&self, other: &Self) -> Distance {
        let finite = self.values.iter().filter(|value| value.is_finite());
        let mean = finite.map(|value| value.abs() / self.values.len() as f64).sum::<f64>();
        let error = |(&expected, &found): (&f64, &f64)| match (expected.is_finite(), found.is_finite()) {
            _ if expected == found => 0.0,
            (true, true) => (expected - found).abs() / (expected.abs() + mean),
            // Relaxed arithmetic may turn an infinity into a NaN.
            (false, false) if expected.is_nan() || found.is_nan() => 0.0,
            _ => f64::INFINITY,
        };
        match zip(&self.values, &other.values).map(error).fold(0.0, f64::max) {
            0.0 => Distance::default(),
            relative => Distance { tolerances: relative / self.tolerance(), relative },
        }
    }

    fn tolerance(&self) -> f64 {
        let is_float = |&value: &f64| f64::from(value as f32) == value || value.is_nan();
        match self.kind {
            INTEGERS => 0.0,
            FLOATS_OR_DOUBLES if self.values.iter().all(is_float) => FLOAT_TOLERANCE,
            _ => DOUBLE_TOLERANCE,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(blocks: &[(u64, &[f64])]) -> Vec<u8> {
        let words = blocks.iter().flat_map(|(kind, values)| {
            [*kind, values.len() as u64].into_iter().chain(values.iter().map(|value| value.to_bits()))
        });
        words.flat_map(u64::to_ne_bytes).collect()
    }

    fn agree(kind: u64, expected: &[f64], found: &[f64]) -> bool {
        let [expected, found] = [expected, found].map(|values| Results::parse(&record(&[(kind, values)])).unwrap());
        expected.distance_to(&found).is_some_and(|distance| distance.tolerances <= 1.0)
    }

    #[test]
    fn each_type_has_its_own_tolerance() {
        assert!(agree(DOUBLES, &[1.0, 0.0], &[1.0 + 1e-13, 1e-13]));
        assert!(!agree(DOUBLES, &[1.0, 0.0], &[1.0, 1e-8]));
        assert!(agree(FLOATS_OR_DOUBLES, &[1.0], &[1.0 + 1e-6]));
        assert!(!agree(FLOATS_OR_DOUBLES, &[0.1], &[0.1 + 1e-7]));
        assert!(agree(INTEGERS, &[1e15], &[1e15]));
        assert!(!agree(INTEGERS, &[1e15], &[1e15 + 1.0]));
    }

    #[test]
    fn values_that_are_not_finite_hide_nothing() {
        assert!(agree(DOUBLES, &[f64::NAN, f64::INFINITY], &[f64::NAN, f64::NAN]));
        assert!(!agree(DOUBLES, &[1.0], &[f64::NAN]));
        assert!(!agree(DOUBLES, &[f64::INFINITY], &[f64::NEG_INFINITY]));
        assert!(!agree(DOUBLES, &[f64::INFINITY, 1.0], &[f64::INFINITY, 2.0]));
    }

    #[test]
    fn missing_results_are_noticed() {
        assert!(!agree(DOUBLES, &[1.0, 2.0], &[1.0]));
        assert!(Results::parse(&record(&[(PEAK_BYTES, &[4096.0])])).is_none());
        assert!(Results::parse(&record(&[(DOUBLES, &[1.0, 2.0])])[..24]).is_none());
    }
}
