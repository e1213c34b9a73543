//! `raise udir`: dataflow graphs of C functions, and their runs on dataflow machines.

mod chart;
mod figures;
mod report;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};
use itertools::Itertools;
use raise::files;
use raise_frontends::c::{self, Language, Unit};
use raise_udir::{self as udir, Graph, Latency, Machine, Ordering, Place, Settings, Source};

use self::report::Run;
use crate::Error;
use crate::cli::COMPILER_FLAGS;
use crate::host::Host;

pub const SUBCOMMAND: &str = "udir";

#[derive(clap::Subcommand)]
pub enum Udir {
    /// Print the dataflow graph of a function
    #[command(after_help = COMPILER_FLAGS)]
    Emit {
        #[command(flatten)]
        subject: Subject,
        /// What to print
        #[arg(long, alias = "emit", value_name = "FORM", default_value = "text")]
        format: Format,
        /// The same as --format json
        #[arg(long, conflicts_with = "format")]
        json: bool,
        /// The same as --format dot
        #[arg(long, conflicts_with_all = ["format", "json"])]
        dot: bool,
        /// Where to write it [default: standard output]
        #[arg(short, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Simulate a function on one machine, or compare all
    #[command(after_help = COMPILER_FLAGS, allow_negative_numbers = true)]
    Run {
        #[command(flatten)]
        subject: Subject,
        /// The function's. Each is a number, or for a pointer a list such as [1,2] or [0;100]
        arguments: Vec<String>,
        #[command(flatten)]
        timing: Timing,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Also print the global variables and the lists after the run
        #[arg(long)]
        memory: bool,
        /// Draw the cycles and the operators
        #[arg(long, value_name = "FILE")]
        svg: Option<PathBuf>,
    },
    /// Reproduce the figures of the UDIR paper
    Figures {
        #[command(flatten)]
        timing: Timing,
        /// A folder in which to draw them
        #[arg(short, value_name = "DIR")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Subject {
    /// The C file, a graph that `emit` wrote, or - for standard input
    #[arg(value_name = "FILE.c")]
    file: PathBuf,
    /// The machine to lower to
    #[arg(long, value_parser = machine())]
    machine: Option<Machine>,
    /// The function [default: main, or the file's only one]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Which accesses to memory keep their order [default: exact]
    #[arg(long, alias = "ordering", value_name = "LEVEL")]
    order: Option<Ordering>,
}

#[derive(Args)]
pub struct Timing {
    /// The cycles that a kind of operator takes, as in load=3, memory=1..20 or all=1..4
    #[arg(long, value_name = "KIND=CYCLES")]
    latency: Vec<Latency>,
    /// The seed of the variable latencies
    #[arg(long, value_name = "NUMBER", default_value_t = Settings::default().seed)]
    seed: u64,
    /// The banks of the memory
    #[arg(long, value_name = "COUNT", default_value_t = Settings::default().banks as u16, value_parser = value_parser!(u16).range(1..))]
    banks: u16,
    /// The tokens that an input holds, on the ordered machines [default: any number]
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// When to give up
    #[arg(long, value_name = "COUNT", default_value_t = Settings::default().most_cycles)]
    max_cycles: u64,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// The form that reads back
    Text,
    Json,
    /// A drawing for Graphviz
    Dot,
}

fn machine() -> impl TypedValueParser<Value = Machine> {
    PossibleValuesParser::new(Machine::ALL.iter().map(|it| it.name))
        .map(|name| Machine::named(&name).expect("it is listed"))
}

impl Udir {
    pub fn run(self, flags: Vec<OsString>) -> Result<(), Error> {
        match self {
            Self::Emit { subject, format, json, dot, output } => {
                let graph = subject.graph(flags, output.as_deref())?;
                let graph = subject.machine.map_or(Ok(graph.clone()), |machine| machine.lower(&graph))?;
                let text =
                    match [(json, Format::Json), (dot, Format::Dot)].iter().find(|it| it.0).map_or(format, |it| it.1) {
                        Format::Text => graph.to_string(),
                        Format::Json => format!("{:#}\n", graph.json()),
                        Format::Dot => graph.dot(),
                    };
                crate::write_output(output.as_deref(), text.as_bytes())
            }
            Self::Run { subject, arguments, timing, json, memory, svg } => {
                let (graph, settings) = (subject.graph(flags, svg.as_deref())?, timing.settings());
                let runs = match subject.machine.or(graph.machine()) {
                    Some(machine) => vec![Run::on(machine, &graph, &arguments, &settings)?],
                    None => Run::on_all(&graph, &arguments, &settings)?,
                };
                if let Some(path) = svg {
                    files::write(&path, chart::of_machines(&[(graph.function(), &runs)])?.as_bytes())?;
                }
                Ok(files::print(
                    if json { report::json(&runs, memory) } else { report::table(&runs, memory) }.as_bytes(),
                )?)
            }
            Self::Figures { timing, output } => figures::reproduce(flags, &timing.settings(), output.as_deref()),
        }
    }
}

impl Timing {
    fn settings(self) -> Settings {
        let (banks, depth) = (self.banks.into(), self.depth.map(|it| it as usize));
        Settings { latencies: self.latency, seed: self.seed, banks, depth, most_cycles: self.max_cycles }
    }
}

impl Subject {
    fn graph(&self, flags: Vec<OsString>, output: Option<&Path>) -> Result<Graph, Error> {
        let (file, dash) = (self.file.as_path(), Path::new("-"));
        if output.is_some_and(|output| files::are_same(output, file)) {
            return Err(Error::OutputIsInput(file.into()));
        }
        let text =
            if file == dash { crate::read_stdin()? } else { fs::read(file).map_err(raise::Error::io("read", file))? };
        if Graph::is_text(&text) || file.extension().is_some_and(|it| it == "udir") {
            let graph = String::from_utf8_lossy(&text).parse::<Graph>();
            let graph = graph.map_err(|source| Error::StoredGraph { path: file.into(), source })?;
            let is_other = self.function.as_ref().is_some_and(|name| name != graph.function());
            return if is_other || self.order.is_some() { Err(Error::AlreadyAGraph(file.into())) } else { Ok(graph) };
        }
        // A pipe has nothing left for the compiler to read.
        let (path, stdin) = if file == dash || files::is_special(file) { (dash, &text[..]) } else { (file, &[][..]) };
        let unit = parse(&crate::probe(file, flags)?, path, stdin)?;
        let only = unit.own_functions().exactly_one().unwrap_or("main");
        translate(&unit, self.function.as_deref().unwrap_or(only), self.order.unwrap_or(Ordering::Exact))
    }
}

fn parse(host: &Host, path: &Path, stdin: &[u8]) -> Result<Unit, Error> {
    if host.language != Language::C {
        return Err(Error::NotC(path.into()));
    }
    Ok(c::parse_whole(host.preprocess_valid(path, stdin)?, &host.dialect(true))?)
}

fn translate(unit: &Unit, function: &str, ordering: Ordering) -> Result<Graph, Error> {
    let locate = &|span| {
        let location = unit.locate(span);
        Place { file: location.file.display().to_string(), line: location.line }
    };
    Ok(udir::translate(&Source { program: unit.program(), layout: unit.layout(), locate }, function, ordering)?)
}
