//! The command line of `raise`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use raise::flags::{Obstacle, Role};
use raise::handoff;
use raise::invocation::{Argument, Invocation};
use raise::options::Options;

use crate::bench::{self, Bench};
use crate::cal::{self, Cal};
use crate::explain::project;
use crate::srl::Srl;
use crate::udir::{self, Udir};

pub const COMPILER_FLAGS: &str = "Compiler flags such as -I, -D, -U, -include, -std and -march may appear anywhere. They \
                              go to $RAISE_CC, or cc, which preprocesses the file.";

/// Finds the mathematics in ordinary loops, and replaces them with fast kernels.
///
/// To build a program with it, use raise-cc as the C compiler.
#[derive(Parser)]
#[command(version, after_help = COMPILER_FLAGS, args_override_self = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub subcommand: Option<Subcommand>,
    /// The C or C++ file, or - for standard input
    #[arg(value_name = "FILE.c", required = true)]
    pub file: Option<PathBuf>,
    /// What to produce
    #[arg(long, value_name = "FORM", default_value = "mlir")]
    pub emit: Emit,
    /// Where to write it [default: standard output, or FILE.o for an object]
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Show what becomes of each loop nest, and why
    #[command(after_help = COMPILER_FLAGS)]
    Explain {
        /// The C, C++, CAL or XDF file, - for standard input, or a compile_commands.json or its folder for a whole project
        #[arg(value_name = "FILE")]
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Check the compilers, the libraries and the machine
    Doctor,
    /// Time the kernels of PolyBench against other compilers and BLAS
    #[command(name = bench::SUBCOMMAND)]
    Bench(Box<Bench>),
    /// Build and run dataflow networks in CAL
    #[command(name = cal::SUBCOMMAND, subcommand)]
    Cal(Box<Cal>),
    /// Make dataflow graphs of C, and simulate them on dataflow machines
    #[command(name = udir::SUBCOMMAND, subcommand)]
    Udir(Box<Udir>),
    /// Turn loops into streams, and those into vector code, UVE assembly or hardware
    #[command(after_help = COMPILER_FLAGS)]
    Srl(Box<Srl>),
    #[command(name = project::SUBCOMMAND, hide = true)]
    ExplainEntry { file: PathBuf },
    #[command(name = crate::pet::SUBCOMMAND, hide = true)]
    Pet { folder: PathBuf },
    #[command(name = handoff::SUBCOMMAND, hide = true)]
    Splice {
        #[command(flatten)]
        options: Options,
        program: PathBuf,
        prefix: Vec<OsString>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// Every kernel as MLIR, including those that would gain nothing
    Mlir,
    /// The polyhedral model of each nest
    Scop,
    /// The final schedule tree of each nest
    Tree,
    /// The kernels that raise-cc would link, as LLVM IR
    Llvm,
    /// The kernels for the GPU; this implies --target=cuda
    Ptx,
    /// The whole file as an object, as `raise-cc -c` makes it
    Obj,
}

impl Cli {
    /// clap cannot parse flags like `-std=c99`, so those are taken out first. So is everything after `--`,
    /// unless that is the arguments of a function.
    pub fn parse_with_compiler_flags() -> (Self, Vec<OsString>) {
        let words: Vec<_> = env::args_os().skip(1).collect();
        if words.first().is_some_and(|word| word == bench::SUBCOMMAND || word == cal::SUBCOMMAND) {
            return (Self::parse(), Vec::new());
        }
        let is_udir = words.first().is_some_and(|word| word == udir::SUBCOMMAND);
        let (mixed, rest) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
        let (arguments, more_flags) =
            if is_udir { (rest, &[][..]) } else { (&[][..], rest.get(1..).unwrap_or_default()) };
        let is_number = |argument: &Argument| is_udir && argument.word.to_string_lossy().parse::<f64>().is_ok();
        let mixed = Invocation::parse(mixed).arguments;
        let (ours, theirs): (Vec<_>, Vec<_>) =
            mixed.iter().partition(|argument| is_ours(argument) || is_number(argument));
        let ours = ours.into_iter().flat_map(Argument::words).chain(arguments.iter().map(OsString::as_os_str));
        let flags = theirs.into_iter().flat_map(Argument::words).map(OsStr::to_owned);
        (
            Self::parse_from([OsStr::new("raise")].into_iter().chain(ours)),
            flags.chain(more_flags.iter().cloned()).collect(),
        )
    }
}

fn is_ours(argument: &Argument) -> bool {
    let word = argument.word.to_string_lossy();
    match argument.role {
        Role::Input | Role::Output => true,
        Role::Raises(Obstacle::Unknown) => word.starts_with("--") || ["-h", "-V", "-o"].contains(&&*word),
        _ => ["--help", "--version", "--target"].iter().any(|name| word.starts_with(name)),
    }
}
