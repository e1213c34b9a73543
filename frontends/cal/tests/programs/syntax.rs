use itertools::Itertools;

use crate::{PASS, compile, compile_with, nl};

#[test]
fn every_line_end_and_stray_bytes_are_read() {
    for end in ["\n", "\r\n", "\r"] {
        let lines: [&[u8]; 4] =
            [b"\xef\xbb\xbfpackage p;", b"// caf\xe9", b"actor A() ==> :", b"/* \xe9 */ int x := y; end"];
        let outcome = compile_with(&[("p/A.cal", lines.join(end.as_bytes()))], "p.A", &[]);
        outcome.refused(&["y: cannot find the variable `y`"]);
        let at = outcome.0.sources.locate(outcome.0.diagnostics[0].span.unwrap());
        assert_eq!((at.line, at.column), (4, 18));
    }
}

#[test]
fn the_parser_goes_on_after_errors() {
    let text = "package p; actor A() int I ==> int O :
        int x := * 2;
        function f(int a) --> int : a + end
        action I:[t] ==> O:[t] do x := (1; if then x := 2; end x = 3; end
        priority a > ; end
    end";
    compile(&[("p/A.cal", text)], "p.A").refused(&[
        "*: expected an expression, found `*`",
        "end: expected an expression, found the keyword `end`",
        ";: expected `)`, found `;`",
        "then: expected an expression, found the keyword `then`",
        "=: expected `:=`, found `=`",
        ";: expected a name, found `;`",
    ]);
}

#[test]
fn keywords_of_one_dialect_are_names_in_the_other() {
    let text = "package p; actor A() ==> : int type := 1; int map := type; int endif := map; end";
    compile(&[("p/A.cal", text)], "p.A").network();
    nl("actor Top() ==> : int x; action ==> do if x = 0 then x := 1; endif endaction endactor").network();
}

#[test]
fn operators_bind_as_in_c() {
    let actor = "package p; actor A(int v) ==> : end";
    for (text, value) in
        [("1 + 2 * 3", 7), ("1 << 2 + 1", 8), ("6 | 1 & 2 ^ 8", 14), ("10 - 3 - 2", 5), ("0x10 + 010", 24)]
    {
        assert_eq!(compile_with(&[("p/A.cal", actor)], "p.A", &[("v", text)]).instances(), [format!("A({value})")]);
    }
}

#[test]
fn deep_nests_are_refused() {
    let nest = |open: &str, middle: &str, close: &str| format!("{}{middle}{}", open.repeat(5000), close.repeat(5000));
    let members = [
        format!("int x := {};", nest("(", "1", ")")),
        format!("int x := {};", nest("- ", "1", "")),
        format!("{} x;", nest("List(type: ", "int", ", size=1)")),
        format!("action ==> do {} end", nest("if true then ", "", "end ")),
        format!("schedule regexp {} end", nest("(", "a", ")")),
    ];
    for member in members {
        let outcome = nl(&format!("actor Top() ==> : {member} end"));
        assert_eq!(
            outcome.0.diagnostics.iter().map(|it| &it.message).collect_vec(),
            ["this is nested more than 200 deep"]
        );
    }
    nl(&format!("actor Top() ==> : int x := {}; end", nest("1 + ", "1", "")))
        .refused(&["+: this expression is more than 2000 operators deep"]);
    compile(&[("N.xdf", &nest("<XDF>", "", "</XDF>"))], "N").refused(&["<: this is nested more than 200 deep"]);
}

#[test]
fn nests_within_the_limits_compile() {
    let (sum, open, close) = (["x"; 1900].join(" + "), "if x > 0 then ".repeat(190), "end ".repeat(190));
    nl(&format!("actor Top() int In ==> : int y; action In:[x] ==> do {open} y := {sum}; {close} end end")).network();
}

#[test]
fn entities_of_xml_are_refused() {
    let text = r#"<!DOCTYPE XDF [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><XDF name="&b;"/>"#;
    compile(&[("N.xdf", text)], "N")
        .refused(&["<: a document type that declares entities or anything else is refused"]);
}

#[test]
fn errors_in_xdf_have_places() {
    let text = r#"<XDF><Port kind="Inptu" name="I"/>
        <Instance id="a">
        </Instance>
        <Decl kind="Variable" name="v"><Expr kind="Literal" literal-kind="Integer" value="x"/></Decl></XDF>"#;
    compile(&[("N.xdf", text), ("Pass.cal", PASS)], "N").refused(&[
        "Inptu: unknown kind of port `Inptu` (did you mean `Input`?)",
        r#"<Instance id="a">: this `Instance` has no `Class` element"#,
        "x: `x` is no literal of the kind `Integer`",
    ]);
    let outcome = compile(&[("N.xdf", "<XDF>\n  <Port></XDF>")], "N");
    assert!(outcome.0.diagnostics[0].message.starts_with("malformed XML"));
    assert_eq!(outcome.0.sources.locate(outcome.0.diagnostics[0].span.unwrap()).line, 2);
}

#[test]
fn what_is_not_compiled_is_an_error_only_where_it_is_reached() {
    nl("actor Other() ==> : Set(type: int) s; end actor Top() ==> : end").network();
    nl("actor Top() ==> : Set(type: int) s; (int, int) t; end")
        .refused(&["Set(type: int): sets are not supported", "(int, int): tuples are not supported"]);
}
