use itertools::Itertools;

use super::Checker;
use super::tree::Definitions;
use crate::library::Library;
use crate::syntax::ast::Declaration;
use crate::types::Wrapping;
use crate::{lower, schedule};

pub struct Compiled {
    pub definitions: Definitions,
    pub actor: Option<raise_dpn::Actor>,
    /// Each has its message, after the text that it marks.
    pub diagnostics: Vec<String>,
}

/// Checks and lowers the actor that a file ends with.
pub fn compile(text: &str, wrapping: Wrapping) -> Compiled {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("A.cal");
    std::fs::write(&path, text).unwrap();
    let ((library, module), mut checker) = (Library::around(&path, &[]), Checker::new(wrapping));
    let actor = module.and_then(|module| library.enter(module)).and_then(|scope| {
        let Some(Declaration::Actor(source)) = scope.declarations().last() else { panic!("{text} has no actor") };
        let (checked, order) = (checker.actor(source, scope, &[])?, schedule::order(source, scope)?);
        lower::actor(&checker.definitions, source, scope, &checked, order, &checked.inputs)
    });
    let (sources, diagnostics) = library.finish();
    let show = |diagnostic: &crate::Diagnostic| {
        let at = sources.locate(diagnostic.span.unwrap());
        format!("{}: {}", &at.text[at.range], diagnostic.message)
    };
    Compiled {
        definitions: checker.definitions,
        actor: actor.ok(),
        diagnostics: diagnostics.iter().map(show).collect(),
    }
}

fn orcc(members: &str) -> String {
    format!("package p; actor A() int I ==> int O : {members} end")
}

fn tycho(members: &str) -> String {
    format!("namespace n: actor A() int I ==> int O : {members} end end")
}

#[track_caller]
fn refused(text: &str, expected: &[&str]) {
    let compiled = compile(text, Wrapping::Declared);
    assert_eq!(compiled.diagnostics, expected);
    assert!(compiled.actor.is_none());
}

/// The types and the values of the variables whose names start with `x`.
#[track_caller]
fn values(text: &str, wrapping: Wrapping) -> Vec<String> {
    let Compiled { definitions, actor, diagnostics } = compile(text, wrapping);
    assert!(actor.is_some(), "{diagnostics:?}");
    let shown = definitions.variables.iter().filter(|variable| variable.name.starts_with('x'));
    shown.map(|variable| format!("{} = {}", variable.ty, variable.initial().unwrap())).collect()
}

#[test]
fn an_operation_has_the_bits_that_its_result_needs() {
    let operands = "int(size=16) s = -3; uint(size=8) u = 200; uint(size=64) big = 1;";
    for (expr, expected) in [
        ("s + s", "int(size=17) = -6"),
        ("s + u", "int(size=17) = 197"),
        ("u - u", "int(size=9) = 0"),
        ("s * u", "int(size=24) = -600"),
        ("u / s", "int(size=9) = -66"),
        ("s mod u", "int(size=9) = -3"),
        ("s & u", "uint(size=8) = 200"),
        ("s << 5", "int(size=23) = -96"),
        ("s >> 1", "int(size=16) = -2"),
        ("-u", "int(size=9) = -200"),
        ("~u", "int(size=9) = -201"),
        ("s * 0.5", "float = -1.5"),
        ("if s < 0 then u else s end", "int(size=16) = 200"),
        ("[s, u]", "List(type: int(size=16), size=2) = [-3, 200]"),
    ] {
        assert_eq!(values(&tycho(&format!("{operands} x = {expr};")), Wrapping::Declared), [expected], "{expr}");
    }
}

#[test]
fn a_stored_integer_wraps_at_its_size_or_at_its_container() {
    let text = orcc("function f(int(size=4) a) --> uint(size=6) : a * 31 end int x = f(9);");
    assert_eq!(values(&text, Wrapping::Declared), ["int = 39"]);
    assert_eq!(values(&text, Wrapping::Container), ["int = 23"]);
}

#[test]
fn only_orcc_lets_a_constant_outgrow_its_type() {
    let members = "int(size=5) n = 16; int x := n;";
    assert_eq!(values(&orcc(members), Wrapping::Declared), ["int = 16"]);
    assert_eq!(values(&tycho(members), Wrapping::Declared), ["int = -16"]);
}

#[test]
fn tables_are_computed_by_functions_and_comprehensions() {
    let text = tycho(
        "List(type: int, size = #squares - 1) x1 = [fib(squares[i]) : for i in 0 .. 2];
         squares = [i * i : for i in 1 .. 4];
         function fib(int n) --> int : if n < 2 then n else fib(n - 1) + fib(n - 2) end end
         x2 = [10 * i + j : for i in 1 .. 3, for j in 1 .. i, i + j != 4] + [0];
         List(type: uint(size=8), size = 4) x3 = [-1, 2];",
    );
    let lists = values(&text, Wrapping::Declared).into_iter().filter_map(|it| Some(it.split_once(" = ")?.1.to_owned()));
    assert_eq!(lists.collect_vec(), ["[1, 3, 34]", "[11, 21, 32, 33, 0]", "[255, 2, 0, 0]"]);
}

#[test]
fn each_error_is_reported_once_and_what_follows_from_it_is_not() {
    refused(
        &orcc(
            "int a := false; bool b := 1 + true; int c = 1;
             action I:[t] ==> O:[a + missing] guard t do c := 2; a[0] := b; a := 1.5; end",
        ),
        &[
            "false: expected `int`, but this is `bool`",
            "1 + true: `+` does not apply to `uint(size=1)` and `bool`",
            "t: expected `bool`, but this is `int`",
            "c: `c` is a constant, and cannot be assigned",
            "a: a subscript needs a list, but this is `int`",
            "1.5: expected `int`, but this is `float`",
            "missing: cannot find the variable `missing`",
        ],
    );
}

#[test]
fn lists_calls_and_patterns_must_fit() {
    refused(
        &orcc(
            "function f(int l[2]) --> int : l[0] end
             action I:[a] repeat 3, I:[b] ==> O:[a] repeat 4 do println(f(a)); println(f()); end",
        ),
        &[
            "I: the action names the input `I` twice",
            "a: expected `List(type: int, size=2)`, but this is `List(type: int, size=3)`",
            "f(): `f` takes 1 argument, but gets 0",
            "a: `repeat` needs a list of at least 4 tokens, but this is `List(type: int, size=3)`",
        ],
    );
}

#[test]
fn sizes_must_be_known_and_possible() {
    refused(
        &orcc("int(size=-4) a; int b[#c]; int c[#b]; int d = e; int e = d; action I:[n] ==> var int l[n] end"),
        &[
            "-4: the size of an integer must be at least 1, but is -4",
            "b: the type of `b` depends on itself",
            "d: the value of `d` depends on itself",
            "n: the size of a list must be known at compile time",
        ],
    );
    refused(&orcc("int y = z * 3; int z;"), &["z: a constant cannot depend on a variable that has no initial value"]);
    refused(
        &tycho("action I:[n] ==> O:[l[0]] var l = [i : for i in 0 .. n] end"),
        &["[i : for i in 0 .. n]: the length of this list must be known at compile time"],
    );
}

#[test]
fn a_repeat_count_that_would_change_gets_a_warning() {
    let text = orcc("int n := 2; int m := 2; action I:[a] repeat n ==> O:[a] repeat m do n := 1; end");
    let expected = ["n: a repeat count is fixed, so this takes the initial value of `n`"];
    assert_eq!(compile(&text, Wrapping::Declared).diagnostics, expected);
}

#[test]
fn a_table_that_takes_too_long_is_left_to_the_program() {
    let text = orcc("int t[100000000] = [i : for int i in 1 .. 100000000]; action I:[i] ==> O:[t[i]] end");
    let actor = compile(&text, Wrapping::Declared).actor.unwrap();
    assert!(actor.setup.is_some() && actor.memory.values().all(|memory| memory.contents.is_empty()));
}
