//! Searches for the least skew that lets a stencil be tiled, and runs the tiles of each diagonal in parallel.

use raise_matchers::access::Accesses;
use raise_matchers::build::{Band, band, domain, leaf, subtree};
use raise_matchers::dependences::Dependences;
use raise_matchers::isl::{UnionMap, UnionSet};
use raise_matchers::rewrite::replace;
use raise_matchers::transform::{skew, split, tile};
use raise_matchers::tree::{parallel, tilable};
use raise_matchers::{Error, Result};

pub fn main() -> Result<()> {
    // for t, i { A[i] = f(A[i - 1], A[i + 2]) }
    let instances = UnionSet::parse("[steps, n] -> { S[t, i] : 0 <= t < steps and 0 < i < n }")?;
    let schedule = domain(instances, band(Band::parse("[{ S[t, i] -> [t] }, { S[t, i] -> [i] }]")?, leaf())).build()?;
    let reads = UnionMap::parse("{ S[t, i] -> A[i - 1]; S[t, i] -> A[i + 2] }")?;
    let dependences = Dependences::of(&schedule, &Accesses::new(&reads, &UnionMap::parse("{ S[t, i] -> A[i] }")?)?)?;

    let (mut nest, mut factor) = (schedule.root().child(0), 0);
    let tiles = loop {
        match replace(&nest, &tile(&nest, &[32, 32])?, &dependences) {
            Err(Error::Refused(why)) => println!("With a skew of {factor}, {why}"),
            other => break other?,
        }
        nest = replace(&nest, &skew(&nest, 1, 0, 1)?, &dependences)?;
        factor += 1;
    };
    assert_eq!(factor, 2);
    assert!(tilable(&dependences).holds(&nest)?);

    let diagonals = replace(&tiles, &skew(&tiles, 0, 1, 1)?, &dependences)?;
    let across = replace(&diagonals, &split(&diagonals, 1)?, &dependences)?.child(0);
    assert!(parallel(&dependences).holds(&across)?);
    let flagged = replace(&across, &band(dependences.annotate(&across)?, subtree(&across.child(0))?), &dependences)?;
    print!("{}", subtree(&flagged.schedule().root())?);
    Ok(())
}
