//! Files with many nests, and nests that are huge or deep.

use itertools::Itertools;

use crate::project::{Project, assert_contains};

#[test]
fn the_kernels_of_a_long_file_are_compiled_in_batches() {
    let project = Project::new();
    let nest = |k| format!("for (int i = 0; i < n; i++) a[i] += {k} * exp(b[i]);\n");
    let nests = (1..=40).map(nest).join("");
    project.write(
        "long.c",
        format!(
            "#include <math.h>\ndouble a[9], b[9];\nint main(int n, char **words) {{ {nests} return a[0] != 820; }}"
        ),
    );
    assert_eq!(project.kernels_run("raise-cc --raise-always -O1 -mno-avx long.c -lm"), 40);
}

#[test]
fn a_huge_or_deep_nest_stays_as_written() {
    let project = Project::new();
    let loops = |depth| (0..depth).map(|d| format!("for (int i{d} = 0; i{d} < n; i{d}++)\n")).join("");
    let statements = (0..2000).map(|k| format!("a[i0][i1 + {k}] += a[i1][i0];\n")).join("");
    for nest in [format!("{} {{ {statements} }}", loops(2)), format!("{} a[0][0] *= a[0][1];", loops(60))] {
        project.write("nest.c", format!("void f(int n, double a[][4096]) {{ {nest} }}"));
        assert_contains(&project.succeeds("raise explain nest.c"), "left[too-large]");
    }
}
