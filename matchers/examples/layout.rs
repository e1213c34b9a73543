//! Transposes each array that the innermost loop only ever walks by columns.

use raise_matchers::Result;
use raise_matchers::access::{Accesses, Pattern, Replacement};
use raise_matchers::isl::{Schedule, UnionMap};

/// `for j, i { y[i][j] = x[i][j] * w[j][i] + z[i][j] * z[j][i] }`
const SCHEDULE: &str = r#"{
    domain: "[n] -> { S[i, j] : 0 <= i, j < n }",
    child: { schedule: "[{ S[i, j] -> [j] }, { S[i, j] -> [i] }]" } }"#;
const READS: &str = "{ S[i, j] -> x[i, j]; S[i, j] -> w[j, i]; S[i, j] -> z[i, j]; S[i, j] -> z[j, i] }";

pub fn main() -> Result<()> {
    let all = Accesses::new(&UnionMap::parse(READS)?, &UnionMap::parse("{ S[i, j] -> y[i, j] }")?)?;
    let mut accesses = all.under(&Schedule::parse(SCHEDULE)?.root())?;
    let arrays_with = |pattern: &str| -> Result<Vec<String>> {
        Ok(Pattern::parse(pattern)?.find_all(&accesses)?.iter().map(|found| found.accesses()[0].array()).collect())
    };
    let (by_columns, by_rows) = (arrays_with("_[stride(1), stride(0)]")?, arrays_with("_[stride(0), stride(1)]")?);

    for array in by_columns.iter().filter(|array| !by_rows.contains(array)) {
        let transpose = Replacement::parse(&format!(r#""{array}"[$r, $c] -> "{array}_t"[$c, $r]"#))?;
        accesses = accesses.change_layout(&transpose.layout(&accesses)?)?;
    }

    accesses.iter().for_each(|access| println!("{access}"));
    assert_eq!(Vec::from_iter(accesses.iter().map(|access| access.array())), ["w", "x_t", "z", "z", "y_t"]);
    assert_eq!(Pattern::parse("_[stride(0), stride(1)]")?.find_all(&accesses)?.len(), 4);
    Ok(())
}
