//! The forms, and bad input. `tests/commands/srl` at the root runs what the back ends make.

use itertools::Itertools;

use crate::{Encoding, Error, Program, Result, Vectors};

const TRIANGLE: &str = include_str!("../../../examples/srl/triangle.srl");
const SAXPY: &str = include_str!("../../../examples/srl/saxpy.srl");
const OPERATORS: &str = include_str!("../stored/1.srl");
const HEAD: &str = "input n: i32, p: f32*, q: f32*;\nd = Dim(length: n);\n\
                    x = InputStream<f32>(base: p, dims: [d]);\ny = OutputStream<f32>(base: q, dims: [d]);\n";

fn checked(program: Result<Program>) -> Result<Program> {
    program.and_then(|mut program| program.check().map(|_| program))
}

fn parsed(text: &str) -> Result<Program> {
    checked(Program::from_text(text, "kernel"))
}

#[track_caller]
fn assert_forms_agree(program: &Program) {
    for again in [
        Program::from_text(&program.to_string(), "other"),
        Program::from_json(&program.json()),
        Program::from_mlir(&program.mlir()),
    ] {
        let again = checked(again).unwrap_or_else(|error| panic!("{error}\n{program}\n{}", program.mlir()));
        assert_eq!(
            [again.to_string(), again.json(), again.mlir()],
            [program.to_string(), program.json(), program.mlir()]
        );
    }
}

#[track_caller]
fn assert_error(text: &str, Error { span, message }: Error, place: &str, part: &str) {
    assert!(
        message.contains(part) && text[span.start..span.end].starts_with(place),
        "{message} at {:?}",
        &text[span.start..span.end]
    );
}

#[test]
fn each_form_converts_to_the_others_without_loss() {
    [TRIANGLE, SAXPY, OPERATORS].into_iter().for_each(|text| assert_forms_agree(&parsed(text).unwrap()));
}

#[test]
fn programs_of_the_first_version_open() {
    let text = parsed(OPERATORS).unwrap().json();
    assert_eq!(checked(Program::from_json(include_str!("../stored/1.json"))).unwrap().json(), text);
    assert_eq!(checked(Program::from_mlir(include_str!("../stored/1.mlir"))).unwrap().json(), text);
}

#[test]
fn a_bom_and_other_line_ends_are_accepted() {
    let program = parsed(TRIANGLE).unwrap();
    for end in ["\r\n", "\r"] {
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', end));
        for again in [
            Program::from_text(&saved(TRIANGLE), "other"),
            Program::from_json(&saved(&program.json())),
            Program::from_mlir(&saved(&program.mlir())),
        ] {
            assert_eq!(checked(again).unwrap().json(), program.json());
        }
    }
}

#[test]
fn errors_are_located() {
    for (body, place, part) in [
        ("let a = 1 +;", ";", "expected an expression"),
        ("whilePresent(d) { y = x;", "", "the end of the file"),
        ("e = Dim(step: 2);", "(step", "needs a `length`"),
        ("e = Dim(length: 2, length: 3);", "length", "one each of"),
        ("whilePresent(d) { y = x * n; }", "n", "expected a value of type f32, but this is i32"),
        ("let a: u8 = 256;", "256", "no number of type u8"),
        ("z = InputStream<i32>(base: p, dims: [d]);", "z =", "points at f32"),
        (
            "z = InputStream<f32>(base: p, dims: [d, d, d, d, d, d, d, d, d]);",
            "z =",
            "from 1 to 8 dimensions, but `z` has 9",
        ),
        ("whilePresent(d) { let a = 1.0 + y; }", "y", "output stream, and cannot be read"),
        ("whilePresent(d) { x = 1; }", "x =", "input stream, and cannot be written"),
        ("whilePresent(d) { y = x * x; }", "x", "used twice"),
        ("e = Dim(length: n + 1); whilePresent(e) { y = 0; }", "y = 0", "the lengths disagree"),
        ("whilePresent(x.dim[1]) {}", "whilePresent", "the next is `dim[0]`"),
        ("var v = 2; e = Dim(length: v);", "v", "may change"),
        ("n = 1;", "n =", "cannot be assigned"),
        ("let d = 1;", "let d", "declared twice"),
    ] {
        let text = format!("{HEAD}{body}");
        assert_error(&text, parsed(&text).unwrap_err(), place, part);
    }
    assert_error("srl 2;", parsed("srl 2;").unwrap_err(), "2", "version 1");
}

#[test]
fn malformed_json_names_the_field() {
    let json = parsed(SAXPY).unwrap().json();
    for (good, bad, part) in [
        ("\"i32\"", "\"i33\"", "inputs[0].type"),
        ("\"base\": \"y\"", "\"base\": 1", "body[2].input_stream.base"),
        ("\"length\"", "\"size\"", "body[0].dim.size"),
        ("\"srl\": 1", "\"srl\": 2", "version 2"),
    ] {
        let message = Program::from_json(&json.replacen(good, bad, 1)).unwrap_err().message;
        assert!(message.contains(part), "{message}");
    }
    let mut program = Program::from_json(&json.replace("\"target\": \"results\"", "\"target\": \"a\"")).unwrap();
    let span = program.check().err().unwrap().span;
    assert_eq!(program.path_of(span).unwrap(), "body[4].while_present.body[0]");
}

#[test]
fn running_out_of_registers_is_located() {
    let uve = |text: &str| Program::from_text(text, "kernel").unwrap().check().unwrap().uve(Encoding::Mnemonics);
    let streams = |count| {
        let declared = (0..count).map(|it| format!("s{it} = InputStream<f32>(base: p, dims: [d]);\n")).join("");
        format!("{HEAD}{declared}whilePresent(d) {{ y = {}; }}", (0..count).map(|it| format!("s{it}")).join(" + "))
    };
    assert!(uve(&streams(30)).unwrap().contains("u31"));
    assert_error(&streams(33), uve(&streams(33)).unwrap_err(), "s32 =", "32 stream registers");
    let truths = |count| {
        let tests = (0..count).map(|it| format!("let t{it} = a < f32(n);\n")).join("");
        format!("{HEAD}whilePresent(d) {{ let a = x;\n{tests}y = t{} ? a : 0; }}", count - 1)
    };
    assert!(uve(&truths(14)).unwrap().contains("p15"));
    assert_error(&truths(15), uve(&truths(15)).unwrap_err(), "let t14", "16 predicate registers");
}

#[test]
fn deep_and_exploding_programs_are_refused() {
    let many = |text: &str| text.repeat(100_000);
    let with_stack = std::thread::Builder::new().stack_size(8 << 20);
    let refuse = move || {
        for body in [
            format!("let a = {}", many("(")),
            format!("let a = 1{};", many("+1")),
            format!("let a = {}", many("-")),
            many("whilePresent(d) {"),
        ] {
            assert!(parsed(&format!("{HEAD}{body}")).unwrap_err().message.contains("200"));
        }
        assert!(Program::from_json(&many("[")).unwrap_err().message.contains("200"));
        let doubling = format!("{HEAD}let a = {}n{};", "abs(".repeat(60), ")".repeat(60));
        assert!(parsed(&doubling).unwrap_err().message.contains("too large"));
    };
    with_stack.spawn(refuse).unwrap().join().unwrap();
}

#[test]
fn mutated_programs_are_refused_or_go_through_every_back_end() {
    type Reader = fn(&str) -> Result<Program>;
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for source in [TRIANGLE, SAXPY, OPERATORS] {
        let program = parsed(source).unwrap();
        let forms: [(String, Reader); 3] =
            [(source.into(), parsed), (program.json(), Program::from_json), (program.mlir(), Program::from_mlir)];
        for (text, read) in forms {
            let runs = text
                .chars()
                .chunk_by(|it| (it.is_alphanumeric(), (!it.is_alphanumeric() && !it.is_whitespace()).then_some(*it)));
            let words = runs.into_iter().map(|it| it.1.collect::<String>()).collect_vec();
            for _ in 0..3000 {
                let mut mutated = words.iter().map(String::as_str).collect_vec();
                for _ in 0..random.usize(1..3) {
                    let choices = ["", "é", "\"", "99999999999999999999", &words[random.usize(..words.len())]];
                    mutated[random.usize(..words.len())] = choices[random.usize(..12).min(4)];
                }
                let mutated = mutated.concat();
                let Ok(mut program) = checked(read(&mutated)) else { continue };
                assert_forms_agree(&program);
                let kernel = program.check().unwrap();
                assert!(kernel.native(Vectors { are_scalable: false, may_reorder: true }).contains("return"));
                accepted += usize::from(kernel.uve(Encoding::Words).is_ok() & kernel.hardware().is_ok());
            }
        }
    }
    assert!(accepted > 300, "{accepted}");
}
