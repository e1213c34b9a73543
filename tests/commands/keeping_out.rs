//! The filters, and `#pragma raise off`.

use crate::project::{HOSTS, Project, assert_contains};

/// `both.c` defines `first` and `second`, with these lines before each.
fn with_two_products(before_first: &str, before_second: &str) -> Project {
    let project = Project::new();
    let product = |name| format!("#undef NAME\n#define NAME {name}\n#include \"product.c\"\n");
    project.write("both.c", format!("{before_first}\n{}{before_second}\n{}", product("first"), product("second")));
    project.succeeds("gcc -DPRODUCTS=first,second,second -c main.c");
    project
}

#[test]
fn filters_choose_functions() {
    let project = with_two_products("", "");
    for (command, calls) in [
        ("raise-cc --raise-only='f*'", 1),
        ("raise-cc --raise-skip=other,fir?t", 2),
        ("RAISE_FLAGS=--skip=first raise-cc --raise-only='*' --raise-skip=second", 0),
    ] {
        assert_eq!(project.kernels_run(&format!("{command} -O2 -mno-avx both.c main.o")), calls, "{command}");
    }
    let text = project.succeeds("raise explain both.c --skip first");
    assert_contains(&text, "`--skip` matches `first`");
    assert_contains(&text, "1 of 2 loop nests optimised");
    assert_contains(&project.succeeds("raise explain both.c --only=first"), "`--only` does not match `second`");
    assert_contains(&project.fails("raise-cc --raise-only=[ -c both.c"), "invalid range pattern");
}

#[test]
fn our_pragma_draws_no_warning() {
    let project = with_two_products("#pragma raise off", "  #  pragma raise on");
    for host in HOSTS {
        for (level, calls) in [("-O2", 2), ("-O0", 0)] {
            let build = format!("raise-cc {host} {level} -mno-avx -Wall -Wextra -Werror both.c main.o");
            assert_eq!(project.kernels_run(&build), calls, "{build}");
        }
    }
}

#[test]
fn other_unknown_pragmas_still_draw_one() {
    let project = with_two_products("#pragma raise off", "#pragma misspelt");
    for host in HOSTS {
        assert_contains(&project.fails(&format!("raise-cc {host} -Wall -Werror -c both.c")), "misspelt");
    }
}
