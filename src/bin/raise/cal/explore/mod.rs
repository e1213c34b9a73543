//! `raise cal explore`: finds the mapping of a network that runs fastest.

mod programs;
mod stored;
mod summary;

use std::ffi::OsString;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;
use std::time::Duration;

use clap::{Args, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use raise::options::Target;
use raise::{files, process};
use raise_cal::Sources;
use raise_dpn::Network;
use raise_explore::model::{Externals, Identity, Model};
use raise_explore::{
    self as explore, Calibration, Checksum, Estimator, Evaluation, Exploration, Mapping, Moves, Plan, Runner, Stage,
};

use self::programs::Programs;
pub use self::stored::print_trace;
use super::{Job, Wrap};
use crate::Error;

const MOST_CORES: i64 = 1024;

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    job: Job,
    /// The folder for the mapping, the buffer sizes, the report, the trace and the weights
    #[arg(short, value_name = "DIR")]
    output: PathBuf,
    /// How many cores to map to [default: this machine's]
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u16).range(1..=MOST_CORES))]
    cores: Option<u16>,
    /// The most seconds for searching and for measuring the best mappings
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    time: Duration,
    /// The seed of every random choice
    #[arg(long, value_name = "NUMBER", default_value_t = 1)]
    seed: u64,
    /// How the search changes a mapping
    #[arg(long, value_name = "KIND", default_value = "joint")]
    moves: Moves,
    /// How the search times a mapping
    #[arg(long, value_name = "WAY", default_value = "static")]
    evaluate: Evaluation,
    /// Also predict and measure so many random mappings, and report the error
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    random: u16,
    /// Take the weights from this folder, instead of measuring them
    #[arg(long, value_name = "DIR")]
    weights: Option<PathBuf>,
    /// Take this trace, instead of recording one
    #[arg(long, value_name = "FILE", requires = "weights")]
    trace: Option<PathBuf>,
    /// Build and run nothing, and only predict
    #[arg(long, requires = "trace", conflicts_with_all = ["random", "evaluate"])]
    no_run: bool,
    /// The program's own. It is run many times
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().filter(|&it| it <= 1e9).and_then(|it| Duration::try_from_secs_f64(it).ok());
    duration.ok_or_else(|| "expected a number of seconds".into())
}

impl Explore {
    pub fn run(mut self) -> Result<(), Error> {
        self.job.march.get_or_insert_with(|| "native".into());
        let plan = self.plan()?;
        self.check_files()?;
        let (sources, mut network) = self.job.read()?;
        let model = self.model(&network, &sources)?;
        let (given, is_placed) =
            (Mapping::given(&network, &model), network.instances.iter().any(|it| it.partition.is_some()));
        // Each run is told its mapping, or finds its own.
        network.instances.iter_mut().for_each(|instance| (instance.partition, instance.on_gpu) = (None, None));
        let stored =
            self.trace.clone().map(|path| stored::read_trace(&path, &model).map(|it| (it, path))).transpose()?;
        let read_weights = |model| self.weights.as_deref().map(|it| stored::read_weights(it, model)).transpose();
        let weights = read_weights(stored.as_ref().map_or(&model, |(trace, _)| &trace.model))?;
        fs::create_dir_all(&self.output).map_err(raise::Error::io("create", &self.output))?;

        let (scratch, bar) = (files::scratch()?, spinner());
        let mut programs = Programs::new(&self.job, &self.arguments, &model, scratch.path());
        if !self.no_run {
            programs.build(&network, &sources)?;
        }
        let (trace, trace_path) = stored.map_or_else(|| programs.record(network, &sources, &given, &bar), Ok)?;
        if trace.firings == 0 {
            return Err(explore::Error::Run("no action fired, so there is nothing to explore".into()).into());
        }
        bar.enable_steady_tick(Duration::from_millis(100));
        bar.set_message("measuring the weights");
        let (cores, tries_gpu) = (plan.cores.min(plan.processors), self.job.options.target == Target::Cuda);
        let stop = &process::interrupted;
        let calibration = Calibration { trace: &trace, given: &given, cores, tries_gpu, seed: plan.seed, stop };
        let weights = weights.map_or_else(|| calibration.run(&mut programs), Ok)?;
        let lacks_gpu = tries_gpu && weights.gpu.iter().all(Option::is_none);
        let mut usable = weights.clone();
        if !tries_gpu {
            usable.gpu.fill(None);
        }

        let report = &mut |stage| {
            bar.set_message(match stage {
                Stage::Searching(best) => format!("searching: {:.3} ms so far", best * 1e3),
                Stage::Measuring => "measuring the best mappings".into(),
                Stage::Sampling => "measuring random mappings".into(),
                Stage::Surveying => "finding the critical path and the smallest buffers".into(),
            });
        };
        let runner = (!self.no_run).then_some(&mut programs as &mut dyn Runner);
        let exploration = Exploration { plan, given: &given, is_placed, runner, is_interrupted: stop, report };
        let mut advice = exploration.run(Estimator::new(&trace, usable))?;
        advice.findings.remarks.extend(lacks_gpu.then(|| "No actor ran on a GPU, so only cores were tried.".into()));
        bar.finish_and_clear();

        // Nothing is written before this, so that the folder never mixes two explorations.
        stored::copy_trace(&self.output, &trace_path)?;
        if !self.weights.as_deref().is_some_and(|source| stored::has_weights_of(&self.output, source)) {
            stored::write_weights(&self.output, &weights, &trace.model)?;
        }
        stored::write_advice(&self.output, &advice, &trace.model)?;
        Ok(files::print(summary::text(&advice.findings, &self.output).as_bytes())?)
    }

    fn check_files(&self) -> Result<(), Error> {
        self.job.check_files(None)?;
        let mut outputs = stored::ADVICE.iter().map(|name| self.output.join(name));
        let taken = outputs.find(|output| self.job.configs.iter().any(|config| files::are_same(config, output)));
        taken.map_or(Ok(()), |output| Err(Error::OutputIsInput(output)))
    }

    fn plan(&self) -> Result<Plan, Error> {
        let processors = available_parallelism().map_or(1, NonZero::get);
        let cores = self.cores.map_or(processors, usize::from);
        if cores > processors && self.evaluate != Evaluation::Static {
            return Err(Error::TooFewProcessors { cores, processors });
        }
        let mut flags = self.arguments.iter().take_while(|&it| it != "--").map(|it| it.to_string_lossy());
        if let Some(flag) = flags.find(|it| it.starts_with("-m") || it.starts_with("-c")) {
            return Err(Error::MapsItself(flag.into()));
        }
        let Self { time: budget, seed, moves, evaluate: evaluation, .. } = *self;
        Ok(Plan { cores, processors, budget, seed, moves, evaluation, samples: self.random.into() })
    }

    fn model(&self, network: &Network, sources: &Sources) -> Result<Model, Error> {
        let Job { files, configs, parameters, wrap, .. } = &self.job;
        // The texts that come with the compiler are no files, and must not tie a trace to one release.
        let is_source = |path: &Path| path.is_file() && !configs.iter().any(|config| files::are_same(config, path));
        let texts = sources.files().filter(|(path, _)| is_source(path));
        let mut sums: Vec<_> = texts.map(|(path, text)| (Checksum::of(text.as_bytes()).to_string(), path)).collect();
        for file in files {
            sums.push((Checksum::of(&fs::read(file).map_err(raise::Error::io("read", file))?).to_string(), file));
        }
        sums.sort();
        let mut identity = Identity::default();
        for (sum, path) in sums {
            *identity.files.entry(path.file_name().unwrap_or_default().display().to_string()).or_default() += &sum;
        }
        let parameters = parameters.iter().map(|(name, value)| (format!("the parameter `{name}`"), value.clone()));
        let wrap = matches!(wrap, Wrap::Declared).then(|| ("--wrap".into(), "declared".into()));
        identity.settings = parameters.chain(wrap).collect();
        let are_foreign = !files.is_empty() || !self.job.libraries.is_empty();
        Ok(Model::of(network, identity, Externals { are_foreign, may_exit: self.job.may_exit() }))
    }
}

/// It shows only on a terminal.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {msg}").expect("the template is valid");
    ProgressBar::new_spinner().with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
