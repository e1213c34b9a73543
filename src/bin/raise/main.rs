//! The `raise` command.

mod analysis;
mod assembly;
mod bench;
mod blas;
mod cal;
mod clang;
mod cli;
mod doctor;
mod explain;
mod filter;
mod host;
mod pet;
mod srl;
mod udir;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, panic, thread};

use raise::compiler::{Compiler, Driver};
use raise::flags::Stage;
use raise::invocation::{Invocation, StepAside};
use raise::options::{Options, Target};
use raise::{complain, files, handoff, process};
use raise_frontends::c::Language;

use analysis::Analysis;
use cli::{Cli, Emit, Subcommand};
use host::Host;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Tool(#[from] raise::Error),
    #[error(transparent)]
    Frontend(#[from] raise_frontends::c::Error),
    #[error(transparent)]
    Codegen(#[from] raise_codegen::Error),
    #[error(transparent)]
    Bench(#[from] raise_polybench::Error),
    #[error(transparent)]
    Explore(#[from] raise_explore::Error),
    #[error("`{}`: {source}", path.display())]
    Stored { path: PathBuf, source: raise_explore::Error },
    #[error("this machine has {processors} of the {cores} cores, so only `--evaluate static` can time such mappings")]
    TooFewProcessors { cores: usize, processors: usize },
    #[error("the program's `{0}` would override the mappings that are tried: use --config or --cores")]
    MapsItself(String),
    #[error(transparent)]
    Udir(#[from] raise_udir::Error),
    #[error("`{}`: {source}", path.display())]
    StoredGraph { path: PathBuf, source: raise_udir::Error },
    #[error("{source}, on {machine}")]
    Simulation { machine: &'static str, source: raise_udir::Error },
    #[error("`{}` is a graph, whose function and ordering were chosen when it was made", .0.display())]
    AlreadyAGraph(PathBuf),
    #[error("`{}` is C++, and only C becomes a dataflow graph", .0.display())]
    NotC(PathBuf),
    #[error("`{}` is none of .c, .srl, .json and .mlir", .0.display())]
    NotStreams(PathBuf),
    #[error("choose a function with --function: the file has {0}")]
    WhichFunction(String),
    #[error("the chart cannot be drawn: {0}")]
    Chart(String),
    #[error("{0}")]
    Pet(String),
    #[error("nothing is optimised, because {0}")]
    StepAside(#[from] StepAside),
    /// Holds the compiler's messages, which say where.
    #[error("`{}` does not compile", path.display())]
    InvalidSource { path: PathBuf, messages: String },
    /// Its errors have been shown.
    #[error("`{name}` has {errors} error{}", if *errors == 1 { "" } else { "s" })]
    InvalidProgram { name: String, errors: usize },
    /// Holds the linker's messages.
    #[error("the network does not link")]
    Unlinked(String),
    #[error("`{}` is not a compilation database: {source}", path.display())]
    InvalidDatabase { path: PathBuf, source: serde_json::Error },
    #[error("the output would replace the input, `{}`", .0.display())]
    OutputIsInput(PathBuf),
    #[error("the library's header would replace `{}`, which raise did not write", .0.display())]
    ForeignHeader(PathBuf),
    #[error("`{}` cannot be linked; sources are found through -I, and mappings given with --config", .0.display())]
    NotLinkable(PathBuf),
    #[error(transparent)]
    Fault(raise_scop::Remark),
    #[error("some files could not be analysed")]
    Incomplete,
    #[error("something that raise needs does not work")]
    Unhealthy,
    #[error("raise-cc gave no right results for {0}")]
    Unconfirmed(String),
}

fn main() -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        let cause = panic.payload_as_str().unwrap_or_default();
        complain(format_args!("raise: error: internal error{place}; please report it: {cause}"));
    }));
    let (cli, flags) = Cli::parse_with_compiler_flags();
    let worker = thread::Builder::new().stack_size(handoff::STACK_BYTES).spawn(move || run(cli, flags));
    let outcome = worker.map(thread::JoinHandle::join);
    process::die_if_interrupted();
    match outcome {
        Ok(Ok(Ok(status))) => return status,
        Ok(Ok(Err(error))) => {
            if let Error::InvalidSource { messages, .. } | Error::Unlinked(messages) = &error {
                complain(messages.trim_end());
            }
            complain(format_args!("raise: error: {error}"));
        }
        Ok(Err(_already_reported)) => {}
        Err(error) => complain(format_args!("raise: error: cannot start a thread: {error}")),
    }
    ExitCode::FAILURE
}

fn run(cli: Cli, flags: Vec<OsString>) -> Result<ExitCode, Error> {
    let done = match cli.subcommand {
        None => emit(&cli.file.unwrap_or_default(), cli.emit, cli.output.as_deref(), cli.options, flags),
        Some(Subcommand::Explain { file, json, options }) => explain(&file, options, flags, json),
        Some(Subcommand::ExplainEntry { file }) => explain::project::print_entry(&file, flags),
        Some(Subcommand::Pet { folder }) => pet::serve(&folder),
        Some(Subcommand::Doctor) => doctor::run(),
        Some(Subcommand::Bench(bench)) => bench.run(),
        Some(Subcommand::Cal(cal)) => return cal.run(),
        Some(Subcommand::Srl(srl)) => srl.run(flags),
        Some(Subcommand::Udir(udir)) => udir.run(flags),
        Some(Subcommand::Splice { options, program, prefix }) => {
            splice(Compiler { program, prefix }, Invocation::parse(&flags), options)
        }
    };
    done.map(|()| ExitCode::SUCCESS)
}

fn explain(file: &Path, options: Options, flags: Vec<OsString>, json: bool) -> Result<(), Error> {
    if explain::is_cal(file) {
        return explain::print_actors(file, &options, &flags, json);
    } else if let Some(database) = explain::project::find(file) {
        return explain::project::print(&database, &options, &flags, json);
    }
    let analysed = probe(file, flags).and_then(|host| Analysis::of_file(host, file, options));
    explain::print(file, analysed.inspect(warn), json)
}

fn probe(file: &Path, mut flags: Vec<OsString>) -> Result<Host, Error> {
    let language = Invocation::parse(&flags).language(file);
    let compiler = Compiler::choose(if language == Language::C { Driver::C } else { Driver::Cxx }, &mut flags)?;
    Host::probe(compiler, Invocation::parse(&flags), language)
}

fn emit(
    file: &Path,
    form: Emit,
    output: Option<&Path>,
    mut options: Options,
    flags: Vec<OsString>,
) -> Result<(), Error> {
    if output.is_some_and(|output| files::are_same(output, file)) {
        return Err(Error::OutputIsInput(file.into()));
    }
    if form == Emit::Ptx {
        options.target = Target::Cuda;
    }
    let analysis = Analysis::of_file(probe(file, flags)?, file, options)?;
    warn(&analysis);
    let contents = match form {
        Emit::Mlir => analysis.mlir()?.into_bytes(),
        Emit::Scop => analysis.listing(|planned| planned.scop.to_string()).into_bytes(),
        Emit::Tree => {
            analysis.listing(|planned| planned.tree.outline().unwrap_or_else(|error| error.to_string())).into_bytes()
        }
        Emit::Llvm => analysis.llvm_ir()?.into_bytes(),
        Emit::Ptx => analysis.ptx()?.into_bytes(),
        Emit::Obj => object(&analysis)?,
    };
    let named_after_source = || Path::new(file.file_name().unwrap_or_default()).with_extension("o");
    write_output(
        output.map(Path::to_owned).or_else(|| (form == Emit::Obj).then(named_after_source)).as_deref(),
        &contents,
    )
}

/// To a file, or without one or for `-` to standard output.
fn write_output(path: Option<&Path>, contents: &[u8]) -> Result<(), Error> {
    match path {
        Some(path) if path != Path::new("-") => Ok(files::write(path, contents)?),
        _ => Ok(files::print(contents)?),
    }
}

fn warn(analysis: &Analysis) {
    if let Some(warning) = analysis.warning() {
        complain(format_args!("raise: warning: {warning}"));
    }
}

fn object(analysis: &Analysis) -> Result<Vec<u8>, Error> {
    let code = analysis.splice()?;
    let scratch = files::scratch()?;
    let object = scratch.path().join("object.o");
    analysis.host.compiler.compile(&analysis.host.invocation, &code, analysis.host.language, Stage::Object, &object)?;
    Ok(fs::read(&object).map_err(raise::Error::io("read", &object))?)
}

/// The wrapper's side of this is in [`handoff`].
fn splice(compiler: Compiler, invocation: Invocation, options: Options) -> Result<(), Error> {
    let language = invocation.language("-".as_ref());
    match Host::probe(compiler, invocation, language).and_then(|host| Analysis::new(host, read_stdin()?, options)) {
        Ok(ref analysis) if let Some(fault) = analysis.fault().filter(|_| handoff::fallback_is_fatal()) => {
            Err(Error::Fault(fault.clone()))
        }
        Ok(analysis) if analysis.changes_the_code() => Ok(files::print(&analysis.splice()?.encode())?),
        Ok(_) | Err(Error::StepAside(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

fn read_stdin() -> Result<Vec<u8>, raise::Error> {
    let mut text = Vec::new();
    io::stdin().read_to_end(&mut text).map_err(raise::Error::io("read", "/dev/stdin"))?;
    Ok(text)
}
