//! Puts the kernels and the runtime into the user's file, as one top-level `__asm__` statement.
//!
//! So the user's compiler alone makes the output, with its own debug information and property notes, and `-S` needs
//! nothing more. Kernels are local to the object. The runtime's entry points are weak, so a link uses one copy.
//! It is no COMDAT group: a link would discard it even from an object whose symbols `objcopy` has made local.
//! Only an object that calls a BLAS library, or has code for the GPU, has the part of the runtime for that.

use std::collections::{HashMap, HashSet};
use std::mem;

use itertools::Itertools;

const RUNTIME: &str = include_str!(concat!(env!("OUT_DIR"), "/runtime.s"));
const BLAS: &str = include_str!(concat!(env!("OUT_DIR"), "/blas.s"));
const CUDA: &str = include_str!(concat!(env!("OUT_DIR"), "/cuda.s"));
const CUDA_IMAGE: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/x86_64-unknown-linux-gnu/carried/libraise_cuda.so"));

/// The parts of the runtime that only some code needs.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    blas: bool,
    pub cuda: bool,
}

impl Needs {
    /// Those of some assembly or IR.
    pub fn of(code: &str) -> Self {
        Self { blas: code.contains("__raise1_blas"), cuda: code.contains("__raise1_cuda") }
    }

    pub fn and(self, other: Self) -> Self {
        Self { blas: self.blas || other.blas, cuda: self.cuda || other.cuda }
    }
}

/// Who may refer to the global symbols of a piece of assembly.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Object,
    /// The executable or the shared library.
    Link,
}

/// C that defines the kernels in these assembly files from LLVM, and the runtime.
pub fn statement(modules: &[String]) -> String {
    // No name in C has a dot, and no compiler's label ends like these.
    let kernels = modules.iter().zip(1..).flat_map(|(text, n)| adapt(text, Scope::Object, &format!(".kernel{n}")));
    with_runtime(kernels, modules.iter().map(|text| Needs::of(text)).fold(Needs::default(), Needs::and))
}

/// C that defines the runtime alone, for kernels in other objects.
pub fn runtime(needs: Needs) -> String {
    with_runtime([].into_iter(), needs)
}

/// The shared library that drives the GPU, as data after its length.
fn cuda_image() -> String {
    const NAME: &str = "__raise1_cuda_image";
    let escaped = |byte: &u8| if byte.is_ascii_alphabetic() { char::from(*byte).into() } else { format!("\\{byte:o}") };
    let lines = CUDA_IMAGE.chunks(1024).map(|line| format!(".ascii \"{}\"", line.iter().map(escaped).format("")));
    format!(".section .rodata\n.p2align 3\n.globl {NAME}\n{NAME}:\n.quad {}\n{}", CUDA_IMAGE.len(), lines.format("\n"))
}

fn with_runtime(kernels: impl Iterator<Item = String>, needs: Needs) -> String {
    let blas = needs.blas.then(|| adapt(BLAS, Scope::Link, ".blas"));
    let cuda = needs.cuda.then(|| adapt(&format!("{CUDA}{}", cuda_image()), Scope::Link, ".cuda"));
    let lines =
        kernels.chain(adapt(RUNTIME, Scope::Link, ".runtime")).chain([blas, cuda].into_iter().flatten().flatten());
    let escape = |line: String| line.replace('\\', r"\\").replace('"', r#"\""#).replace('?', r"\?");
    let literals = lines.format_with("\n", |line, put| put(&format_args!(r#""{}\n""#, escape(line))));
    format!("\n__asm__(\n\".pushsection .text\\n\"\n{literals}\n\".popsection\");\n")
}

/// The functions of the C library that the runtime calls, or that LLVM may put in place of a kernel's loop.
pub fn library_imports() -> impl Iterator<Item = &'static str> {
    imports(RUNTIME).chain(["memcpy", "memmove", "memset"]).unique()
}

/// Those that its part for BLAS libraries calls.
pub fn blas_imports() -> impl Iterator<Item = &'static str> {
    imports(BLAS).unique()
}

/// Those that its part for the GPU calls.
pub fn cuda_imports() -> impl Iterator<Item = &'static str> {
    imports(CUDA).unique()
}

fn imports(assembly: &str) -> impl Iterator<Item = &str> {
    let references = assembly.split_ascii_whitespace().filter_map(|word| word.trim_start_matches('*').split_once('@'));
    references
        .filter(|(_, relocation)| relocation.starts_with("GOTPCREL") || *relocation == "PLT")
        .map(|(name, _)| name)
}

/// Makes a whole assembly file fit to be part of another. Its private names get the suffix.
fn adapt(assembly: &str, scope: Scope, suffix: &str) -> Vec<String> {
    let assembly = unquote_names(assembly);
    let lines = || assembly.lines().map(str::trim).filter(|line| !line.is_empty()).map(split_line);
    let named_by = |directives: &'static [&str]| {
        lines().filter(|(head, _)| directives.contains(head)).filter_map(|(_, operands)| operands.split(',').next())
    };
    let global: HashSet<_> = named_by(&[".globl"]).collect();
    let labels = lines().filter_map(|(head, rest)| head.strip_suffix(':').or(rest.starts_with('=').then_some(head)));
    let private: HashSet<_> =
        labels.chain(named_by(&[".comm", ".set", ".weak"])).filter(|name| !global.contains(name)).collect();

    let (mut adapted, mut weak, mut at_entry) = (Vec::new(), HashSet::new(), false);
    for (head, operands) in lines() {
        let renamed = || rename(operands, &private, suffix);
        at_entry |= head == ".type" && operands.ends_with("@function");
        match (head, scope) {
            (".file" | ".ident" | ".att_syntax" | ".hidden", _) | (".globl", Scope::Object) => {}
            (".section", _) if operands.contains(".note.GNU-stack") => {}
            (".weak", _) if !weak.insert(operands) => {}
            // `.weak` would weaken the user's own references to the name as well.
            (".weak", _) => adapted.push(format!(".weakref {}, {operands}", renamed())),
            (".globl", Scope::Link) => adapted.extend([format!(".weak {operands}"), format!(".hidden {operands}")]),
            (".section", Scope::Link) => adapted.push(runtime_section(operands)),
            (".text" | ".data" | ".bss", Scope::Link) => adapted.push(runtime_section(head)),
            (".section" | ".ascii" | ".asciz", _) => adapted.push(format!("{head} {operands}")),
            _ if head.ends_with(':') || operands.starts_with('=') => {
                adapted.push(format!("{}{}", rename(head, &private, suffix), renamed()));
            }
            _ if head.starts_with('.') => adapted.push(format!("{head} {}", renamed())),
            // The user's object may claim to be fit for indirect-branch tracking. Elsewhere these do nothing.
            _ => {
                if mem::take(&mut at_entry) {
                    adapted.push("\tendbr64".into());
                }
                let untracked = if head == "jmpq" && operands.starts_with("*%") { "notrack " } else { "" };
                adapted.push(format!("\t{untracked}{head} {}", renamed()));
            }
        }
    }
    adapted
}

/// Replaces each name that LLVM had to quote with a plain one, which every assembler reads alike.
fn unquote_names(assembly: &str) -> String {
    let (mut plain, mut numbers) = (String::new(), HashMap::new());
    for line in assembly.lines() {
        let takes_strings = [".ascii", ".asciz", ".section", ".file", ".ident"].contains(&split_line(line.trim()).0);
        let mut rest = line;
        while !takes_strings && let Some((before, quoted)) = rest.split_once('"') {
            let mut escaped = false;
            let closes = |c: char| {
                let literal = escaped;
                escaped = c == '\\' && !literal;
                c == '"' && !literal
            };
            let (name, after) = quoted.split_once(closes).unwrap_or((quoted, ""));
            let next = numbers.len();
            plain.push_str(&format!("{before}.Lquoted{}", numbers.entry(name).or_insert(next)));
            rest = after;
        }
        plain.extend([rest, "\n"]);
    }
    plain
}

fn split_line(line: &str) -> (&str, &str) {
    line.split_once([' ', '\t']).unwrap_or((line, ""))
}

/// Adds `suffix` to each of the `names` in `text`, but not to a register or a relocation that is spelled the same.
fn rename(text: &str, names: &HashSet<&str>, suffix: &str) -> String {
    let continues_name = |c: char| c.is_alphanumeric() || "_.$".contains(c);
    let mut renamed = String::new();
    for (_, piece) in &text.chars().chunk_by(|&c| continues_name(c)) {
        let piece: String = piece.collect();
        let is_name = !renamed.ends_with(['%', '@', '{']) && names.contains(piece.trim_start_matches('$'));
        renamed.extend([piece.as_str(), if is_name { suffix } else { "" }]);
    }
    renamed
}

/// The runtime's section that is of the same kind as this one.
fn runtime_section(operands: &str) -> String {
    let operands = operands.trim_start_matches('"');
    let (name, flags, kind) = match operands {
        _ if operands.starts_with(".fini_array") => {
            (operands.split(',').next().unwrap_or(operands), "aw", "fini_array")
        }
        _ if operands.starts_with(".text") => (".text.raise1", "ax", "progbits"),
        _ if operands.starts_with(".rodata") => (".rodata.raise1", "a", "progbits"),
        _ if operands.starts_with(".bss") => (".bss.raise1", "aw", "nobits"),
        _ if operands.starts_with(".data.rel.ro") => (".data.rel.ro.raise1", "aw", "progbits"),
        _ => (".data.raise1", "aw", "progbits"),
    };
    format!(r#".section {name},"{flags}",@{kind}"#)
}
