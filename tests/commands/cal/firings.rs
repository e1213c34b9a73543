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
    let text = project.succeeds("raise cal build bursts.Top --wrap declared --emit=dpn");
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
           mkdir -p sized && mv Top.cal sized && raise cal build -I sized bursts.Top --wrap declared
           for threads in 1 3; do ./Top -c $threads in out; cmp out expected; done
         done",
    );
}

/// The statements of a filter that takes `x` and leaves its sum in `s`, with the line `z`, and whether it slides.
const FILTERS: [(&str, bool); 7] = [
    ("UP z[0] := x[0]; SUM", true),
    ("z[0] := x[0]; SUM UP", true),
    ("i := 0; while i < 30 do z[i] := z[i + 2]; i := i + 1; end z[30] := x[0]; z[31] := x[1]; s := i; SUM", true),
    ("SUM UP z[0] := (s >> 9) + x[0]; z[5] := z[z[7] & 31];", true),
    ("UP z[0] := z[0] + x[0]; SUM", false),
    ("UP if x[0] > 0 then z[0] := x[0]; end SUM", false),
    ("foreach int k in 1 .. 31 do z[k] := z[k - 1]; end z[0] := x[0]; SUM", false),
];

#[test]
fn a_delay_line_slides_where_each_firing_shifts_and_refills_it() {
    let (project, mut rng) = (Project::new(), Rng::with_seed(6));
    project.write("in", (0..4 * 2 * 9000).map(|_| rng.u8(..)).collect_vec());
    for (body, slides) in FILTERS {
        let body = body.replace("UP", "foreach int k in 1 .. 31 do z[32 - k] := z[31 - k]; end");
        let body = body.replace("SUM", "foreach int k in 0 .. 31 do s := s + H[k] * z[k]; end");
        // A guard keeps the firings single.
        for (name, guard) in [("Fir", ""), ("Single", "guard z[0] * 0 = 0")] {
            let text = format!(
                "actor {name}() int In ==> int Out :
                   int H[32] = [k * k - 50 : for int k in 0 .. 31]; int z[32] := [k : for int k in 0 .. 31];
                   action In:[x] repeat 2 ==> Out:[s] {guard} var int s := 0, int i do {body} end
                 end"
            );
            project.write(format!("{name}.cal"), text);
        }
        let text = project.succeeds("raise cal build Fir.cal --emit=dpn");
        assert_eq!(text.contains("stack = 0"), !slides, "{body}");
        let statistics = project.succeeds(
            "raise cal run Single.cal -- in expected; RAISE_STATS=1 raise cal run Fir.cal -- in out 2>&1; cmp out expected",
        );
        assert!(statistics.contains("): ran ") || !slides || body.contains("s >> 9"), "{body}: {statistics}");
    }
}
