//! Finds a matrix product in an imperfect nest, gives it its own loops, and reorders, tiles and marks them.

use raise_matchers::access::{self, Accesses};
use raise_matchers::dependences::Dependences;
use raise_matchers::isl::{Schedule, UnionMap};
use raise_matchers::rewrite::Rewriter;
use raise_matchers::tree::{accessing, any_forest, any_tree, band, bands, either, leaf, parent, sequence};
use raise_matchers::{Result, build, transform};

/// `for i, j { C[i][j] = 0; for k { C[i][j] += A[i][k] * B[k][j] } }`
const SCHEDULE: &str = r#"{
    domain: "[n] -> { clear[i, j] : 0 <= i, j < n; add[i, j, k] : 0 <= i, j, k < n }",
    child: {
        schedule: "[{ clear[i, j] -> [i]; add[i, j, k] -> [i] }, { clear[i, j] -> [j]; add[i, j, k] -> [j] }]",
        child: { sequence: [
            { filter: "{ clear[i, j] }" },
            { filter: "{ add[i, j, k] }", child: { schedule: "[{ add[i, j, k] -> [k] }]" } } ] } } }"#;
const READS: &str = "{ add[i, j, k] -> C[i, j]; add[i, j, k] -> A[i, k]; add[i, j, k] -> B[k, j] }";
const WRITES: &str = "{ clear[i, j] -> C[i, j]; add[i, j, k] -> C[i, j] }";

pub fn main() -> Result<()> {
    let schedule = Schedule::parse(SCHEDULE)?;
    let accesses = Accesses::new(&UnionMap::parse(READS)?, &UnionMap::parse(WRITES)?)?;
    let dependences = Dependences::of(&schedule, &accesses)?;

    let distributed = Rewriter::new(&dependences)
        .rule(band(sequence([any_forest()])), |found| transform::distribute(found.root()))
        .where_legal()
        .to_fixed_point(&schedule, 10)?;

    let product = access::Pattern::parse("only write C[i, j], read C[i, j], read A[i, k], read B[k, j]")?;
    let whole_nest = !parent(band(any_tree())) & accessing(&accesses, product.clone());
    let optimised = Rewriter::new(&dependences)
        .rule(band(either([leaf(), bands(leaf())])).when(whole_nest), |found| {
            let roles = product.find_all(&accesses.under(found.root())?)?.remove(0);
            // With j innermost, B and C are walked along their rows.
            let order = ["i", "k", "j"].map(|index| roles.index(index).expect("the pattern has this index"));
            let reordered = transform::interchange(found.root(), &order)?.graft(found.root())?;
            let operands = ["C", "A", "B"].map(|array| roles.array(array).expect("the pattern has this array"));
            Ok(build::mark(&format!("product({})", operands.join(", ")), transform::tile(&reordered, &[64; 3])?))
        })
        .pre_order(&distributed.schedule)?;

    print!("{}", build::subtree(&optimised.schedule.root())?);
    let kernel = optimised.schedule.root().child(0).child(1).child(0);
    assert_eq!(kernel.mark()?, "product(C, A, B)");
    let contiguous = access::Pattern::parse("_[stride(0), stride(1)]")?;
    assert_eq!(contiguous.find_all(&accesses.under(&kernel)?)?.len(), 3);
    Ok(())
}
