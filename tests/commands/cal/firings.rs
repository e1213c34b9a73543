//! Grouped firings do what single ones do.

use fastrand::Rng;
use itertools::Itertools;

use crate::project::Project;

/// What `bursts.cal` computes.
fn reference(tokens: &[i16]) -> Vec<i16> {
    let (mut smoothed, mut line) = (Vec::new(), [0_i16; 2]);
    for block in tokens.chunks(25) {
        for (position, &now) in block[1..].iter().enumerate() {
            let other = [0, line[0], line[1].wrapping_neg()][(block[0] as usize & 3).min(2)];
            smoothed.extend((position % 8 >= 2).then_some(now.wrapping_add(other)));
            line = [now, line[0]];
        }
        smoothed.push(line[0]);
    }
    let (mut total, mut count, mut results) = (0_i32, 0, Vec::new());
    for group in smoothed.chunks_exact(10) {
        total = group.iter().fold(total, |total, &now| total.wrapping_mul(3).wrapping_add(now.into()));
        for now in [total as i16, (total >> 4) as i16] {
            results.push(now);
            count += 1 + i16::from(now > 0);
            results.extend((count >= 20).then(|| std::mem::take(&mut count)));
        }
    }
    results
}

#[test]
fn bursts_stand_for_the_firings_that_counters_decide() {
    let (project, mut rng) = (Project::new(), Rng::with_seed(5));
    let text = project.succeeds("raise cal build bursts.Top --emit=dpn");
    let bursts = text.lines().filter_map(|line| line.split_once("{burst, sym_name = \"")?.1.split(' ').next());
    assert_eq!(bursts.sorted().collect_vec(), ["edge", "take"]);

    let tokens = (0..25 * 4000).map(|_| rng.i16(..)).collect_vec();
    let bytes = |tokens: &[i16]| tokens.iter().flat_map(|token| token.to_le_bytes()).collect_vec();
    project.write("in", bytes(&tokens));
    project.write("expected", bytes(&reference(&tokens)));
    // No burst fits in the smaller buffers, and the larger ones cut some.
    project.succeeds(
        "for size in 3 37 4096; do
           sed \"s/\\.In;/.In {bufferSize = $size;};/g\" bursts.cal >Top.cal
           mkdir -p sized && mv Top.cal sized && raise cal build -I sized bursts.Top
           for threads in 1 3; do ./Top -c $threads in out; cmp out expected; done
         done",
    );
}
