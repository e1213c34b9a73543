//! The records that `result` in `case.h` writes, and how close two of them must be.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// Bit for bit, except that C does not say which NaN an operation gives.
    Exact,
    /// Floating point may differ by a small part of the record's greatest finite value.
    Rounded,
}

/// Every type that a record can have is exact as an `f64`.
struct Record {
    tolerance: f64,
    values: Vec<f64>,
}

fn records(mut bytes: &[u8]) -> Option<Vec<Record>> {
    let mut records = Vec::new();
    while let [kind, rest @ ..] = bytes {
        let (count, rest) = rest.split_first_chunk()?;
        let count = usize::from_le_bytes(*count);
        let (tolerance, (values, rest)) = match kind {
            b'd' => (1e-10, take(rest, count, f64::from_le_bytes)?),
            b'f' => (1e-4, take(rest, count, |value| f32::from_le_bytes(value).into())?),
            b'i' => (0.0, take(rest, count, |value| i32::from_le_bytes(value).into())?),
            b'b' => (0.0, take(rest, count, |[value]| value.into())?),
            _ => return None,
        };
        records.push(Record { tolerance, values });
        bytes = rest;
    }
    Some(records)
}

fn take<const SIZE: usize>(bytes: &[u8], count: usize, read: fn([u8; SIZE]) -> f64) -> Option<(Vec<f64>, &[u8])> {
    let (values, rest) = bytes.split_at_checked(count.checked_mul(SIZE)?)?;
    Some((values.as_chunks().0.iter().copied().map(read).collect(), rest))
}

pub fn first_difference(expected: &[u8], actual: &[u8], precision: Precision) -> Option<String> {
    if expected.is_empty() || expected.len() != actual.len() {
        return Some(format!("wrote {} bytes, and the reference {}", actual.len(), expected.len()));
    }
    let (Some(expected), Some(actual)) = (records(expected), records(actual)) else {
        return Some("the output is not a list of records".into());
    };
    expected.iter().zip(&actual).enumerate().find_map(|(number, (expected, actual))| {
        let scale =
            expected.values.iter().filter(|value| value.is_finite()).fold(0.0, |most, value| value.abs().max(most));
        let agree = |wanted: f64, got: f64| {
            wanted.to_bits() == got.to_bits()
                || (wanted.is_nan() && got.is_nan())
                || (precision == Precision::Rounded && (wanted - got).abs() <= expected.tolerance * scale)
        };
        let mut pairs = expected.values.iter().zip(&actual.values).enumerate();
        let (position, (wanted, got)) = pairs.find(|&(_, (&wanted, &got))| !agree(wanted, got))?;
        Some(format!("WRONG: result {number}[{position}] is {got:?}, expected {wanted:?}"))
    })
}
