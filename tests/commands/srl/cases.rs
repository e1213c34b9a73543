//! Calls of kernels, and the memory that they run in on every back end.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::Value;

use crate::project::Project;

/// A pointer's argument is the number of a slot of so many bytes, and then perhaps `+` and more bytes.
const SLOT: usize = 8192;
const SLOTS: usize = 10;

/// No size is a multiple of a vector's.
pub const EXAMPLES: [Case; 9] = [
    Case("kernels.c", "saxpy", &["1003 1.5 0 1", "3 -2 0 1", "0 1 0 1", "-5 1 0 1"]),
    Case("kernels.c", "dot", &["1003 0 1", "1 0 0", "0 0 1"]),
    Case("kernels.c", "gemm", &["7 37 5 1.5 0.75 0 1 2", "2 3 0 1 2 0 1 2", "2 0 3 1 2 0 1 2"]),
    Case("kernels.c", "mvt", &["37 0 1 2 3 4", "1 0 1 2 3 4"]),
    Case("kernels.c", "gemver", &["35 1.5 0.25 0 1 2 3 4 5 6 7 8"]),
    Case("kernels.c", "trisolv", &["21 0 1 2", "1 0 1 2"]),
    Case("kernels.c", "jacobi_1d", &["3 101 0 1", "2 2 0 1"]),
    Case("kernels.c", "jacobi_2d", &["2 37 0 1", "2 1 0 1"]),
    Case("kernels.c", "convolution", &["9 41 0 1 2", "2 5 0 1 2"]),
];

/// Hardware lacks the types of the last.
pub const KINDS: [Case; 11] = [
    Case("kinds.c", "widening", &["77 0 1 2"]),
    Case("kinds.c", "bits", &["77 4000000000 0 1"]),
    Case("kinds.c", "guarded", &["77 0 1"]),
    Case("kinds.c", "backwards", &["77 1 0 1", "77 3 0 1"]),
    Case("kinds.c", "largest", &["77 0", "1 0"]),
    Case("kinds.c", "recurrence", &["77 0"]),
    Case("kinds.c", "upper", &["21 0 1", "1 0 1"]),
    Case("kinds.c", "transposed", &["19 37 0 1"]),
    Case("kinds.c", "converted", &["77 0 1 2"]),
    Case("kinds.c", "filtered", &["77 0 1"]),
    Case("kinds.c", "norm", &["77 0 1"]),
];

/// A file of C, a function, and lists of arguments.
pub struct Case(pub &'static str, pub &'static str, pub &'static [&'static str]);

pub struct Call {
    function: &'static str,
    /// The name, the type and the bits of each.
    pub arguments: Vec<(String, String, u64)>,
    result: Option<String>,
    /// The result goes in the last eight bytes.
    pub memory: Vec<u8>,
    /// What each slot holds.
    types: [String; SLOTS],
}

impl Case {
    pub fn command(&self) -> String {
        format!("raise srl {} --function {}", self.0, self.1)
    }

    pub fn calls(&self, project: &Project) -> Vec<Call> {
        let json = project.succeeds(&format!("{} --emit json 2>warnings", self.command()));
        let program: Value = serde_json::from_str(&json).unwrap();
        self.2.iter().map(|arguments| Call::new(self.1, &program, arguments)).collect()
    }
}

fn random_element(ty: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    match ty {
        "f32" => (0.5 + random.f32()).to_le_bytes().into(),
        "f64" => (0.5 + random.f64()).to_le_bytes().into(),
        "i32" => random.i32(-1000..1000).to_le_bytes().into(),
        _ => vec![random.u8(..)],
    }
}

fn c_type(ty: &str) -> String {
    match ty {
        _ if ty.ends_with('*') => "void *".into(),
        "f32" => "float".into(),
        "f64" => "double".into(),
        _ => format!("{}int{}_t", if ty.starts_with('u') { "u" } else { "" }, &ty[1..]),
    }
}

impl Call {
    fn new(function: &'static str, program: &Value, arguments: &str) -> Self {
        let (mut types, text) = (<[String; SLOTS]>::default(), |it: &Value| it.as_str().unwrap().to_owned());
        let argument = |(input, word): (&Value, &str)| {
            let ty = text(&input["type"]);
            let bits = match ty.as_str() {
                _ if let Some(element) = ty.strip_suffix('*') => {
                    let (slot, more) = word.split_once('+').unwrap_or((word, "0"));
                    let slot: usize = slot.parse().unwrap();
                    types[slot] = element.into();
                    (slot * SLOT + more.parse::<usize>().unwrap()) as u64
                }
                "f32" => word.parse::<f32>().unwrap().to_bits().into(),
                "f64" => word.parse::<f64>().unwrap().to_bits(),
                _ => word.parse::<i64>().unwrap() as u64,
            };
            (text(&input["name"]), ty, bits)
        };
        let arguments =
            program["inputs"].as_array().unwrap().iter().zip_eq(arguments.split(' ')).map(argument).collect();
        let (mut random, result) = (fastrand::Rng::with_seed(1), program["outputs"].get(0).map(|it| text(&it["type"])));
        let mut memory = Vec::new();
        for ty in &types[..SLOTS - 1] {
            memory.extend(std::iter::repeat_with(|| random_element(ty, &mut random)).flatten().take(SLOT));
        }
        memory.resize(SLOTS * SLOT, 0);
        types[SLOTS - 1] = result.clone().unwrap_or_default();
        Self { function, arguments, result, memory, types }
    }

    /// Writes `memory`, and `driver.c`, which copies it from its input to its output with the call in between.
    pub fn prepare(&self, project: &Project) {
        let value = |(_, ty, bits): &(String, String, u64)| match ty.ends_with('*') {
            true => format!("memory + {bits}"),
            false => format!("(union {{ uint64_t bits; {} value; }}){{{bits}u}}.value", c_type(ty)),
        };
        let (name, result) = (self.function, self.result.as_deref().map(c_type));
        let mut text = format!(
            "#include <stdint.h>\n#include <stdio.h>\n_Alignas(8) unsigned char memory[{}];\n{} {name}({});\n",
            self.memory.len(),
            result.as_deref().unwrap_or("void"),
            self.arguments.iter().map(|it| c_type(&it.1)).join(", ")
        );
        let target = result.map(|ty| format!("*({ty} *)(memory + sizeof memory - 8) = ")).unwrap_or_default();
        writeln!(text, "int main(void) {{\n  if (!fread(memory, sizeof memory, 1, stdin)) return 1;").unwrap();
        writeln!(text, "  {target}{name}({});", self.arguments.iter().map(value).join(", ")).unwrap();
        project.write("driver.c", text + "  return !fwrite(memory, sizeof memory, 1, stdout);\n}\n");
        project.write("memory", &self.memory);
    }

    /// The memory that a file of C leaves under the plain compiler.
    pub fn expected(&self, project: &Project, file: &str) -> Vec<u8> {
        self.prepare(project);
        project.succeeds(&format!("gcc -ffp-contract=off driver.c {file} -lm -o plain; ./plain <memory >expected"));
        project.read("expected")
    }

    /// Floats may differ by a fraction.
    #[track_caller]
    pub fn assert_close(&self, found: &[u8], expected: &[u8], fraction: f64) {
        for (slot, (ty, (found, expected))) in
            self.types.iter().zip(found.chunks(SLOT).zip_eq(expected.chunks(SLOT))).enumerate()
        {
            let number = |bytes: &[u8]| match ty.as_str() {
                "f32" => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
                "f64" => f64::from_le_bytes(bytes.try_into().unwrap()),
                _ => f64::NAN,
            };
            let size = if ty == "f64" { 8 } else { 4 };
            for (at, (found, expected)) in found.chunks(size).zip_eq(expected.chunks(size)).enumerate() {
                let (a, b) = (number(found), number(expected));
                assert!(
                    found == expected || (a - b).abs() < fraction * b.abs(),
                    "{}{:?}: word {at} of slot {slot} is {found:?} ({a}), not {expected:?} ({b})",
                    self.function,
                    self.arguments
                );
            }
        }
    }
}
