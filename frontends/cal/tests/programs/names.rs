use std::fs;

use itertools::Itertools;
use raise_cal::{Severity, Wrapping};

use crate::{Outcome, PASS, compile, compile_with, nl};

#[test]
fn units_are_imported_whole_or_by_member() {
    let actor = "package p; import q.U.*; import q.V.B; actor A(int v = A + B + q.V.C) ==> : end";
    let files = [
        ("p/A.cal", actor),
        ("q/U.cal", "package q; unit U : int A = 1; end"),
        ("q/V.cal", "package q; unit V : int B = 20; int C = 300; end"),
    ];
    assert_eq!(compile(&files, "p.A").instances(), ["A(321)"]);
}

#[test]
fn a_namespace_spans_files_wherever_they_lie() {
    let files = [
        ("x/one.cal", "namespace n: import var m.k; import all m; actor Top(int v = own + k + l) ==> : end end"),
        ("y/two.nl", "namespace n: int own = 1; end"),
        ("three.cal", "namespace m: int k = 20; int l = 300; private int hidden = 0; end"),
        ("four.cal", "namespace o: import all m; actor Top(int v = hidden) ==> : end end"),
        ("broken.cal", "namespace unused: actor ("),
    ];
    assert_eq!(compile(&files, "n.Top").instances(), ["Top(321)"]);
    compile(&files, "o.Top").refused(&["hidden: cannot find the variable `hidden`"]);
}

#[test]
fn missing_names_get_suggestions() {
    let files = [
        ("a.cal", "namespace n: import entity m.Fliter; actor Top() ==> : end end"),
        ("b.cal", "namespace m: actor Filter() ==> : end end"),
    ];
    compile(&files, "n.Top").refused(&["m.Fliter: cannot find `m.Fliter` to import (did you mean `Filter`?)"]);
    compile(&files, "Filter").refused(&[": cannot find the actor or network `Filter` (did you mean `m.Filter`?)"]);
}

#[test]
fn a_file_as_the_top_means_its_outermost_entity() {
    let text = format!("{PASS} network Whole() ==> : entities a = Pass(); structure a.Out --> a.In; end");
    assert_eq!(compile(&[("x.cal", &text)], "x.cal").network().name, "Whole");
    let outcome = compile(&[("x.cal", "actor A() ==> : end actor B() ==> : end")], "x.cal");
    assert_eq!(outcome.0.diagnostics[0].help.as_deref(), Some("name one of them: `A`, `B`"));
}

#[test]
fn the_top_takes_arguments() {
    let files = [("A.cal", "actor A(int n, String s, float f = 0.5) ==> : end")];
    assert_eq!(
        compile_with(&files, "A", &[("n", "1"), ("s", "a b"), ("n", "-2 * 3")]).instances(),
        [r#"A(-6, "a b", 0.5)"#]
    );
    compile_with(&files, "A", &[("n", "1")]).refused(&["s: the parameter `s` needs a value"]);
    compile_with(&files, "A", &[("n", "1 +* 2"), ("m", "1")])
        .refused(&[": `A` has no parameter `m`", "*: expected an expression, found `*`"]);
}

#[test]
fn system_actors_stand_in_for_their_declarations() {
    let outcome = nl(r#"external actor art_Source_byte(String fileName, int loops) ==> uint(size=8) Out;
        external actor art_Sink_txt(String fileName) int In ==> ;
        network Top() ==> : entities a = art_Source_byte(fileName = "a", loops = 2); b = art_Sink_txt(fileName = "b");
        structure a.Out --> b.In; end"#);
    assert_eq!(outcome.instances(), [r#"a("a", 2)"#, r#"b("b")"#]);
    nl("external actor Top() int In ==> ;").refused(&["Top: the actor `Top` has no body in CAL"]);
}

#[test]
fn the_actors_of_a_file_compile_without_a_network() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.cal");
    fs::write(&file, format!("{PASS} actor Sized(int n) ==> : int a[n]; end")).unwrap();
    let names = |arguments: &[(String, String)]| {
        let compiled = raise_cal::actors(&file, &[], arguments, Wrapping::Declared);
        let names = compiled.result.iter().flatten().map(|actor| &actor.name).join(" ");
        let compiled =
            raise_cal::Compiled { sources: compiled.sources, diagnostics: compiled.diagnostics, result: None };
        (names, Outcome(compiled).messages(Severity::Warning))
    };
    assert_eq!(names(&[]), ("Pass".into(), vec!["n: the parameter `n` needs a value".into()]));
    assert_eq!(names(&[("n".into(), "4".into())]), ("Pass Sized".into(), Vec::new()));
}
