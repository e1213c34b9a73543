//! Mappings that a program takes when it starts.

use super::{project, xcf};
use crate::project::{Project, assert_contains};

#[test]
fn a_mapping_at_the_start_replaces_the_one_built_in() {
    let project = project();
    project.write("built.xcf", xcf(&[("id='0'", "rows columns"), ("id='1'", "clip")]));
    project.write("three.xcf", xcf(&[("id='a'", "clip"), ("id='b'", "rows"), ("id='c'", "columns")]));
    project.succeeds("raise cal build -I cal video.Idct --config built.xcf; seq 10000 42000 | head -c 128000 >in");
    let statistics = project.succeeds("./Idct in expected; ./Idct -v 1 -m three.xcf in out 2>&1; cmp out expected");
    for (name, thread) in [("clip", 0), ("rows", 1), ("columns", 2)] {
        let line = statistics.lines().find(|line| line.starts_with(&format!("raise: {name}: "))).unwrap();
        assert!(line.ends_with(&format!("thread {thread}")), "{statistics}");
    }

    let warnings = project.succeeds("./Idct -m cal/video/Idct.gpu.xcf in out 2>&1; cmp out expected");
    let warning = "Idct.gpu.xcf:6: `rows` cannot go to the GPU: the network was built without --target=cuda";
    assert_contains(&warnings, warning);

    project.write("wrong.xcf", xcf(&[("id='0'", "rows colums"), ("id='1'", "rows")]));
    project.write("cut.xcf", "<Configuration>\n<Partitioning>\n</Configuration>");
    assert_eq!(
        project.fails("./Idct -m wrong.xcf in expected"),
        "error: wrong.xcf:4: the network has no instance `colums` (did you mean `columns`?)\n\
         error: wrong.xcf:7: `rows` is mapped twice, first at wrong.xcf:3\n\
         error: wrong.xcf:1: no partition has `columns`, `clip`\n"
    );
    assert_contains(&project.fails("./Idct -m three.xcf -m cut.xcf in expected"), "cut.xcf:3: malformed XML");
    assert_contains(&project.fails("./Idct -m absent.xcf in expected"), "cannot read absent.xcf");
    project.succeeds("cmp out expected");
}

#[test]
fn sizes_at_the_start_reach_the_channels() {
    let project = Project::new();
    project.write(
        "late.cal",
        "actor Late() int A, int B ==> int Out :
           wait: action A:[a] repeat 10 ==> end
           pass: action B:[b] ==> Out:[b] end
           schedule fsm start: start (wait) --> rest; rest (pass) --> rest; end
         end
         network Top() int In ==> int Out : entities late = Late();
         structure In --> late.A; In --> late.B; late.Out --> Out; end",
    );
    project.write("small.bxdf", "<bxdf default-size='4'/>");
    project.write("large.bxdf", "<bxdf><connection source-port='In' target='late' target-port='B' size='10'/></bxdf>");
    project.succeeds("raise cal build Top; seq 100 109 >in");
    assert_contains(&project.fails("./Top -m small.bxdf in out"), "holds 4 of 4 (its size was given)");
    project.succeeds("./Top -m large.bxdf -m small.bxdf in out; cmp in out");
}
