//! `raise explain compile_commands.json`.

use serde_json::{Value, json};

use crate::project::{Project, assert_contains};

fn with_database(entries: &Value) -> Project {
    let project = Project::new();
    project.write("broken.c", "int f(void) { return missing; }\n");
    project.write("start.s", "ret\n");
    project.succeeds(r#"mkdir build; cp product.c "it's a.c"; echo -O0 >build/flags.rsp"#);
    project.write("build/compile_commands.json", format!("\u{feff}{entries:#}").replace('\n', "\r\n"));
    project
}

#[test]
fn every_form_of_entry_is_read_as_the_wrapper_would() {
    let project = with_database(&json!([
        {"directory": ".", "file": "../it's a.c", "command": r#"gcc -DNAME=\quoted -MD -c "../it's a.c" -o a.o"#},
        {"directory": "..", "file": "product.c", "arguments": ["ccache", "raise-cc", "--raise-fp=strict", "product.c"]},
        {"directory": "..", "file": "product.c", "command": "raise-cc ccache clang-22 --raise-skip=m* -c product.c"},
        {"directory": ".", "file": "../product.c", "command": "cc @flags.rsp -c ../product.c"},
        {"directory": "..", "file": "start.s", "command": "cc -c start.s"},
    ]));
    let report: Value = serde_json::from_str(&project.succeeds("raise explain build --json")).unwrap();
    let nest = &report["files"][0]["nests"][0];
    assert_eq!((&nest["function"], &nest["location"]["file"]), (&json!("quoted"), &json!("it's a.c")));
    assert_eq!(report["files"][1]["fp"], "strict");
    assert_eq!(
        report["summary"],
        json!({
            "files": 5, "analysed": 3, "failed": 0, "nests": 3, "optimised": 2,
            "tactics": {"gemm": 2},
            "causes": {"filter": 1},
            "steps_aside": {"`-O0` asks for unoptimised code": 1, "the command does not compile it as C or C++": 1},
        })
    );
    assert_eq!(project.succeeds("find . -name '*.[od]' -o -name a.out"), "");

    let text = project.succeeds("raise explain build/compile_commands.json -O2 --only=multiply");
    assert_contains(&text, "product.c: 1 of 1 optimised\n    product.c:7 in multiply: gemm\n");
    assert_contains(&text, "Left as written, by cause:\n      2  filter\n");
    assert_contains(&project.succeeds("RAISE_FLAGS='--skip=*' raise explain build"), "Loop nests: 0 of 3 optimised");
}

#[test]
fn a_failure_does_not_stop_the_rest() {
    let project = with_database(&json!([
        {"directory": "..", "file": "broken.c", "command": "cc -c broken.c"},
        {"directory": "..", "file": "generated.c", "command": "cc -c generated.c"},
        {"directory": "absent", "file": "product.c", "command": "cc -c product.c"},
        {"directory": "..", "file": "product.c", "command": "absent-gcc -c product.c"},
        {"directory": "..", "file": "product.c", "command": "cc -c 'product.c"},
        {"directory": "..", "file": "product.c", "command": "cc -c product.c"},
    ]));
    let output = project.run("raise explain build");
    assert_eq!(output.status.code(), Some(1));
    let text = String::from_utf8_lossy(&output.stdout);
    for part in ["broken.c:1:22", "generated.c`", "its folder", "`absent-gcc`", "quotes", "5 failed", "1  gemm"] {
        assert_contains(&text, part);
    }
}

#[test]
fn other_json_is_refused() {
    let project = with_database(&json!([{"file": "product.c"}]));
    assert_contains(&project.fails("raise explain build"), "is not a compilation database: missing field `directory`");
}
