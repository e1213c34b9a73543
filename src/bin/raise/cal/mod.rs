//! `raise cal`: builds and runs dataflow networks.

mod compile;
mod exits;
mod explore;
mod glue;
mod link;
pub mod offload;
pub mod optimise;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anstream::AutoStream;
use clap::{Args, ValueEnum};
use raise::compiler::{Compiler, Driver};
use raise::files;
use raise::invocation::Invocation;
use raise::options::Options;
use raise::process::{self, Running};
use raise_cal::{Compiled, Diagnostic, Request, Severity, Sources, Wrapping};
use raise_dpn::Network;
use raise_frontends::c::Language;

use crate::Error;
use crate::host::Host;
use optimise::Optimiser;

pub const SUBCOMMAND: &str = "cal";
const OWN_EXTENSIONS: [&str; 5] = ["cal", "nl", "xdf", "xcf", "bxdf"];
/// More would bury the first, which matters most.
const MOST_DIAGNOSTICS: usize = 50;

#[derive(clap::Subcommand)]
pub enum Cal {
    /// Compile a network to a program or a library
    Build {
        #[command(flatten)]
        job: Job,
        /// What to produce [default: lib if OUT ends in .so, .a or .o, and otherwise exe]
        #[arg(long, value_name = "FORM")]
        emit: Option<Emit>,
        /// Where to write it [default: the network's name, or standard output for text]
        #[arg(short, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Compile a network for this machine, and run it
    Run {
        #[command(flatten)]
        job: Job,
        /// Keep the program there
        #[arg(short, value_name = "OUT")]
        output: Option<PathBuf>,
        /// The program's own
        #[arg(last = true, value_name = "ARGUMENTS")]
        arguments: Vec<OsString>,
    },
    /// Find the mapping and the buffer sizes with which a network runs fastest
    Explore(explore::Explore),
    /// Print the firings of a trace that `explore` recorded, with their dependences, as lines of JSON
    Trace { file: PathBuf },
    /// Print the definition of the dpn dialect, for `mlir-opt-22 --irdl-file`
    Dialect,
}

#[derive(Args)]
pub struct Job {
    /// A network or an actor, as package.Name, or its file
    #[arg(value_name = "NETWORK")]
    top: String,
    /// C files, objects and libraries that define its external functions
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A folder of packages and namespaces
    #[arg(short = 'I', value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// A value for one of its parameters
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = parameter)]
    parameters: Vec<(String, String)>,
    /// An XCF file that maps actors to threads and the GPU, or a BXDF file of buffer sizes
    #[arg(long = "config", value_name = "FILE")]
    configs: Vec<PathBuf>,
    /// To which size integers wrap when they are stored
    #[arg(long, value_name = "SIZE", default_value = "container")]
    wrap: Wrap,
    /// The processor to compile for, as -march names it [default: native to run, and any x86-64 to build]
    #[arg(long, value_name = "CPU")]
    march: Option<String>,
    /// A library to link
    #[arg(short = 'l', value_name = "LIBRARY")]
    libraries: Vec<String>,
    /// A folder of libraries
    #[arg(short = 'L', value_name = "DIR")]
    library_folders: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// A program
    Exe,
    /// A library, with a C header beside it
    Lib,
    /// The network and its kernels in the dpn dialect
    Dpn,
    /// The same, lowered to MLIR's own dialects
    Mlir,
    /// The same as LLVM IR
    Llvm,
    /// The kernels for the GPU, with --target=cuda
    Ptx,
    /// A drawing for Graphviz
    Dot,
}

#[derive(Clone, Copy, ValueEnum)]
enum Wrap {
    /// The one in their type, as in hardware
    Declared,
    /// The next of 8, 16, 32 and 64 bits, as in the C that Orcc and Tycho generate
    Container,
}

pub fn parameter(text: &str) -> Result<(String, String), String> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or_else(|| "expected NAME=VALUE".into())
}

impl Cal {
    pub fn run(self) -> Result<ExitCode, Error> {
        match self {
            Self::Build { job, emit, output } => job.build(emit, output.as_deref())?,
            Self::Run { mut job, output, arguments } => {
                job.march.get_or_insert_with(|| "native".into());
                let scratch = files::scratch()?;
                let program = output.unwrap_or_else(|| scratch.path().join("network"));
                job.build(Some(Emit::Exe), Some(&program))?;
                let status =
                    Running::in_foreground(Command::new(Path::new(".").join(program)).args(arguments))?.wait()?;
                drop(scratch);
                return Ok(process::exit_like(status));
            }
            Self::Explore(explore) => explore.run()?,
            Self::Trace { file } => explore::print_trace(&file)?,
            Self::Dialect => files::print(raise_codegen::dpn::DIALECT.as_bytes())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Job {
    fn build(&self, form: Option<Emit>, output: Option<&Path>) -> Result<(), Error> {
        self.check_files(output)?;
        let form = form.unwrap_or(if output.is_some_and(link::is_built) { Emit::Lib } else { Emit::Exe });
        let (sources, network) = self.read()?;
        let text = match form {
            Emit::Dot => network.dot(),
            Emit::Dpn | Emit::Mlir | Emit::Llvm | Emit::Ptx => {
                compile::text(&network, &sources, form, &Optimiser::new(&self.options)?, &self.host()?)?
            }
            Emit::Exe => return self.link(&network, &sources, |linker| linker.program("", output)),
            Emit::Lib => return self.link(&network, &sources, |linker| linker.library(output)),
        };
        crate::write_output(output, text.as_bytes())
    }

    /// Compiles a network, and has `finish` link it.
    fn link(
        &self,
        network: &Network,
        sources: &Sources,
        finish: impl FnOnce(&link::Linker) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (host, scratch) = (self.host()?, files::scratch()?);
        let code = compile::objects(network, sources, &Optimiser::new(&self.options)?, &host, scratch.path())?;
        finish(&link::Linker { job: self, host: &host, network, sources, code, scratch: scratch.path() })
    }

    fn may_exit(&self) -> bool {
        self.files.iter().any(|file| fs::read(file).is_ok_and(|it| exits::may_exit(&it, !link::is_built(file))))
    }

    fn check_files(&self, output: Option<&Path>) -> Result<(), Error> {
        let is_own = |path: &Path| OWN_EXTENSIONS.iter().any(|extension| link::has_extension(path, extension));
        for file in &self.files {
            fs::metadata(file).map_err(raise::Error::io("read", file))?;
            if is_own(file) {
                return Err(Error::NotLinkable(file.clone()));
            }
        }
        let is_input = |path: &&Path| {
            let is_source = (is_own(path) || link::has_extension(path, "c")) && path.exists();
            is_source || self.files.iter().chain(&self.configs).any(|file| files::are_same(file, path))
        };
        output.filter(is_input).map_or(Ok(()), |output| Err(Error::OutputIsInput(output.into())))
    }

    fn read(&self) -> Result<(Sources, Network), Error> {
        let wrapping = match self.wrap {
            Wrap::Declared => Wrapping::Declared,
            Wrap::Container => Wrapping::Container,
        };
        let request = Request {
            roots: &self.roots,
            top: &self.top,
            arguments: &self.parameters,
            configs: &self.configs,
            wrapping,
        };
        let (sources, mut network) = accept(raise_cal::network(&request), &self.top)?;
        network.actors.iter_mut().for_each(|actor| Optimiser::prepare(&self.options, actor));
        Ok((sources, network))
    }

    /// The C compiler, which says what the processor has, and links.
    fn host(&self) -> Result<Host, Error> {
        let mut flags = self.march.iter().map(|cpu| format!("-march={cpu}").into()).collect();
        let compiler = Compiler::choose(Driver::C, &mut flags)?;
        Host::probe(compiler, Invocation::parse(&flags), Language::C)
    }
}

/// Shows what the front end has to say about `subject`, and fails if any of it is an error.
pub fn accept<T>(compiled: Compiled<T>, subject: &str) -> Result<(Sources, T), Error> {
    let Compiled { sources, mut diagnostics, result } = compiled;
    let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
    let errors = diagnostics.iter().filter(|it| is_error(it)).count();
    diagnostics.sort_by_key(|it| !is_error(it));
    show(&diagnostics, &sources);
    result.map(|result| (sources, result)).ok_or_else(|| Error::InvalidProgram { name: subject.into(), errors })
}

fn show(diagnostics: &[Diagnostic], sources: &Sources) {
    let mut stream = AutoStream::auto(io::stderr());
    for diagnostic in diagnostics.iter().take(MOST_DIAGNOSTICS) {
        writeln!(stream, "{}\n", diagnostic.render(sources)).ok();
    }
    if diagnostics.len() > MOST_DIAGNOSTICS {
        writeln!(stream, "{} more messages are not shown\n", diagnostics.len() - MOST_DIAGNOSTICS).ok();
    }
}
