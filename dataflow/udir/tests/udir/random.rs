//! Seeded random functions against native execution. `FUZZ_COUNT` says how many, and `FUZZ_SEED` the first seed.

use std::env;

use itertools::Itertools;

use super::generator::{DECLARATIONS, VARIABLES, function};
use super::*;

const FUNCTIONS_PER_FILE: usize = 10;

#[test]
fn random_functions_agree_with_native_execution() {
    let setting = |name, usual: u64| env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (first, count) = (setting("FUZZ_SEED", 0), setting("FUZZ_COUNT", 60));
    let (mut on_revel, mut freed) = (0, 0);
    for seeds in &(first..first + count).chunks(FUNCTIONS_PER_FILE) {
        let (seeds, names): (Vec<_>, Vec<_>) = seeds.map(|seed| (seed, format!("f{seed}"))).unzip();
        let texts = seeds.iter().zip(&names).map(|(&seed, name)| function(name, seed)).collect_vec();
        let source = DECLARATIONS.to_owned() + &texts.concat();
        let (unit, expected) = (parse(&source), native::execute(&source, &names, &VARIABLES));
        for (seed, name, text, expected) in itertools::izip!(seeds, &names, texts, expected) {
            let refusing = native::compare(&unit, name, &expected, seed);
            on_revel += u64::from(
                refusing.unwrap_or_else(|error| panic!("{DECLARATIONS}{text}\nseed {seed}: {error}")).is_empty(),
            );
            let [alias, exact] = [Ordering::Alias, Ordering::Exact].map(|it| graph_of(&unit, name, it).unwrap());
            freed += u64::from(alias != exact);
        }
    }
    println!(
        "{count} functions from seed {first} agree; Revel accepts {on_revel}, and exact dependences change {freed}"
    );
    assert!(count < 50 || on_revel > count / 5 && freed > count / 5, "too few test anything: {on_revel}, {freed}");
}
