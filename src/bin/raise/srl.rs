//! `raise srl`: streams from C, and their three forms, vector code, UVE assembly and hardware.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstream::AutoStream;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use raise::files;
use raise::invocation::Invocation;
use raise::options::Fp;
use raise_frontends::c::{self, Language, Unit};
use raise_passes::FloatMode;
use raise_scop::Span;
use raise_scop::program::{Function, StmtKind, walk};
use raise_srl::{self as srl, Encoding, Extracted, Kernel, Program, Vectors};

use crate::{Error, clang};

/// A loop that is left scalar must stay so.
const RISCV: [&str; 5] =
    ["--target=riscv64-linux-gnu", "-march=rv64gcv", "-mabi=lp64d", "-fno-vectorize", "-fno-slp-vectorize"];

#[derive(Args)]
pub struct Srl {
    /// C, or SRL as text, JSON or MLIR, as its extension says
    #[arg(value_name = "FILE.{c,srl,json,mlir}", required_unless_present = "dialect")]
    file: Option<PathBuf>,
    /// What to produce
    #[arg(long, value_name = "FORM", default_value = "srl")]
    emit: Emit,
    /// Where to write it [default: standard output, or FILE.o for an object]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The C function [default: the only one with a loop, other than main]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// The processor of an object
    #[arg(long, value_name = "CPU", default_value = "host")]
    target: Target,
    /// Whether an object may reorder floating-point sums
    #[arg(long, value_name = "MODE", default_value = "relaxed")]
    fp: Fp,
    /// Write the instructions of UVE as words, which any RISC-V assembler takes
    #[arg(long)]
    raw: bool,
    /// Test what is assumed of C, such as that its arrays do not overlap. An object always does
    #[arg(long)]
    guard: bool,
    /// Print the definition of the srl dialect, for `mlir-opt-22 --irdl-file`
    #[arg(long, exclusive = true)]
    dialect: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// The text form
    Srl,
    Json,
    /// The srl dialect
    Mlir,
    /// MLIR's vector dialect, from which an object is made
    Vector,
    /// An object with a function of the kernel's name
    Obj,
    /// RISC-V assembly with the Unlimited Vector Extension
    Uve,
    /// SystemVerilog, with a testbench
    Sv,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    /// This machine, or the x86-64 that -march names
    #[value(alias = "cpu")]
    Host,
    /// RISC-V with the V extension
    #[value(alias = "riscv64-linux-gnu", alias = "riscv")]
    Riscv64,
}

/// What the spans of a program's errors lie in.
enum Origin {
    C(Box<Unit>),
    Text(String),
    Json,
}

impl Srl {
    pub fn run(self, flags: Vec<OsString>) -> Result<(), Error> {
        let Some(file) = self.file.as_deref() else { return Ok(files::print(srl::DIALECT.as_bytes())?) };
        if self.output.as_ref().is_some_and(|output| files::are_same(output, file)) {
            return Err(Error::OutputIsInput(file.into()));
        }
        let invocation = Invocation::parse(&flags);
        let (origin, program) = self.read(file, flags)?;
        let failed = |error: srl::Error, program: Option<&Program>| {
            origin.show(Level::ERROR, &error, file, program);
            Error::InvalidProgram { name: file.display().to_string(), errors: 1 }
        };
        let mut program = program.map_err(|it| failed(it, None))?;
        let kernel = program.check().map_err(|it| failed(it, Some(&program)))?;
        let is_strict = self.fp == Fp::Strict
            || invocation.asks_for_strict_floats()
            || matches!(&origin, Origin::C(it) if it.asks_for_strict_floats());
        let vectors = Vectors { are_scalable: self.target == Target::Riscv64, may_reorder: !is_strict };
        let text = match self.emit {
            Emit::Srl => Ok(program.to_string()),
            Emit::Json => Ok(program.json()),
            Emit::Mlir => Ok(program.mlir()),
            Emit::Vector => Ok(kernel.native(vectors)),
            Emit::Obj => return self.object(file, &kernel, vectors, invocation.last(&["-march="])),
            Emit::Uve => kernel.uve(if self.raw { Encoding::Words } else { Encoding::Mnemonics }),
            Emit::Sv => kernel.hardware(),
        };
        crate::write_output(self.output.as_deref(), text.map_err(|it| failed(it, Some(&program)))?.as_bytes())
    }

    fn read(&self, file: &Path, flags: Vec<OsString>) -> Result<(Origin, srl::Result<Program>), Error> {
        let bytes = fs::read(file).map_err(raise::Error::io("read", file))?;
        let (text, name) =
            (String::from_utf8_lossy(&bytes).into_owned(), file.file_stem().unwrap_or_default().to_string_lossy());
        let program = match file.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "c" => return self.extract(file, flags),
            "json" => return Ok((Origin::Json, Program::from_json(&text))),
            "srl" => Program::from_text(&text, &name.replace(|it: char| !it.is_alphanumeric(), "_")),
            "mlir" => Program::from_mlir(&text),
            _ => return Err(Error::NotStreams(file.into())),
        };
        Ok((Origin::Text(text), program))
    }

    fn extract(&self, file: &Path, mut flags: Vec<OsString>) -> Result<(Origin, srl::Result<Program>), Error> {
        // The front end is the host's, whose types are RISC-V's but for this one.
        if self.target == Target::Riscv64 || self.emit == Emit::Uve {
            flags.insert(0, "-funsigned-char".into());
        }
        let host = crate::probe(file, flags)?;
        if host.language != Language::C {
            return Err(Error::NotStreams(file.into()));
        }
        let unit = c::parse(host.preprocess_valid(file, &[])?, &host.dialect(false))?;
        let mut program = unit.program().clone();
        program.normalise();
        let extracted = srl::extract(
            &program,
            unit.layout(),
            self.choose(&program.functions)?,
            self.guard || self.emit == Emit::Obj,
        );
        let origin = Origin::C(unit.into());
        let program = extracted.map(|Extracted { program, warnings }| {
            warnings.iter().for_each(|it| origin.show(Level::WARNING, it, file, None));
            program
        });
        Ok((origin, program))
    }

    fn choose<'a>(&self, functions: &'a [Function]) -> Result<&'a Function, Error> {
        let has_loop = |it: &Function| walk(&it.body).any(|stmt| matches!(stmt.kind, StmtKind::Loop(_)));
        let is_chosen = |it: &&Function| {
            self.function
                .as_ref()
                .map_or(functions.len() == 1 || it.name != "main" && has_loop(it), |name| it.name == *name)
        };
        let names = || functions.iter().map(|it| format!("`{}`", it.name)).pad_using(1, |_| "none".into()).join(", ");
        functions.iter().filter(is_chosen).exactly_one().map_err(|_| Error::WhichFunction(names()))
    }

    fn object(&self, file: &Path, kernel: &Kernel, vectors: Vectors, march: Option<&str>) -> Result<(), Error> {
        let (ir, scratch) = (raise_codegen::portable_llvm_ir(&kernel.native(vectors))?, files::scratch()?);
        let target = if vectors.are_scalable { RISCV.to_vec() } else { vec![march.unwrap_or("-march=native")] };
        let flags = target.into_iter().chain(["-O3", "-Wno-override-module"]).map(String::from).collect_vec();
        let (object, named_after_source) =
            (scratch.path().join("kernel.o"), Path::new(file.file_name().unwrap_or_default()).with_extension("o"));
        clang::object(&ir, FloatMode::Strict, &flags, &object)?;
        let bytes = fs::read(&object).map_err(raise::Error::io("read", &object))?;
        crate::write_output(Some(self.output.as_deref().unwrap_or(&named_after_source)), &bytes)
    }
}

impl Origin {
    fn show(&self, level: Level, srl::Error { span, message }: &srl::Error, file: &Path, program: Option<&Program>) {
        let (path, placed) = (file.to_string_lossy(), |place: String| format!("{place}: {message}"));
        let title = match self {
            Self::C(unit) => Some(unit.locate(*span)).map(|at| placed(format!("{}:{}", at.file.display(), at.line))),
            Self::Json => {
                Some(placed([path.to_string()].into_iter().chain(program.and_then(|it| it.path_of(*span))).join(": ")))
            }
            Self::Text(_) => (*span == Span::default()).then(|| placed(path.to_string())),
        };
        let mut group = Group::with_title(level.primary_title(title.as_ref().unwrap_or(message)));
        if let (Self::Text(text), None) = (self, &title) {
            group = group.element(
                Snippet::source(text).path(path).annotation(AnnotationKind::Primary.span(span.start..span.end)),
            );
        }
        writeln!(AutoStream::auto(io::stderr()), "{}", Renderer::styled().render(&[group])).ok();
    }
}
