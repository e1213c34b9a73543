//! Builds programs in the scratch folder, and runs them.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::builtin::Builtin;
use crate::contender::{Contender, Role};
use crate::process::{self, Finished};
use crate::report::{Compile, Failure};
use crate::results::Results;
use crate::suite::{Case, Origin, Suite};
use crate::{Error, Settings, Tools};

const PEER_BUILD_LIMIT: Duration = Duration::from_secs(60);
const OWN_BUILD_LIMIT: Duration = Duration::from_secs(300);
/// What a time of zero stands for: half a tick of PolyBench's clock.
const UNMEASURABLE_SECONDS: f64 = 0.5e-6;

pub struct Workshop<'a> {
    pub settings: &'a Settings,
    pub tools: &'a Tools,
    /// The objects that built-in kernels link with, and those that the kernels of a suite do. Every contender gets the
    /// same ones.
    builtin_support: Vec<PathBuf>,
    suite_support: Vec<PathBuf>,
    files: AtomicUsize,
}

pub struct Program {
    path: PathBuf,
    pub compile: Compile,
    /// What `raise-cc` said, such as that it fell back to the plain compiler.
    pub warning: Option<String>,
}

pub struct Run {
    /// Of the kernel alone, by the program's own clock.
    pub seconds: f64,
    /// Of the whole program.
    pub elapsed: Duration,
    pub results: Results,
}

impl<'a> Workshop<'a> {
    pub fn new(settings: &'a Settings, tools: &'a Tools, suite: &Suite) -> Result<Self, Error> {
        let mut workshop = Self { settings, tools, builtin_support: vec![], suite_support: vec![], files: 0.into() };
        let harness = OsString::from(tools.scratch.join("harness.c"));
        workshop.builtin_support = vec![workshop.object([harness.clone()])?];
        if let Some(utilities) = &suite.utilities {
            workshop.suite_support = vec![workshop.object([harness, "-DFOR_A_SUITE".into()])?];
            let source = utilities.join("polybench.c");
            if source.is_file() {
                let own = workshop.object([source.into(), "-DPOLYBENCH_TIME".into(), "-I".into(), utilities.into()])?;
                workshop.suite_support.push(own);
            }
        }
        Ok(workshop)
    }

    pub fn build(&self, case: Case, contender: &Contender) -> Result<Program, Failure> {
        let path = self.fresh_path();
        let support = match case.kernel.origin {
            Origin::Builtin(_) => &self.builtin_support,
            Origin::Suite { .. } => &self.suite_support,
        };
        let mut words = case.arguments();
        words.extend(support.iter().map(Into::into).chain(["-o".into(), path.clone().into()]));
        let finished = self.compile(contender, words).map_err(|failure| failure.during("the build"))?;
        let Finished { elapsed, cpu_seconds, peak_bytes, messages, .. } = finished;
        let warning = messages.lines().find(|line| line.starts_with("raise-cc: ")).map(str::to_owned);
        Ok(Program { path, compile: Compile { seconds: elapsed.as_secs_f64(), cpu_seconds, peak_bytes }, warning })
    }

    pub fn run(&self, program: &Program, limit: Duration) -> Result<Run, Failure> {
        let record = program.path.with_extension("record");
        let mut command = Command::new(&program.path);
        for library in ["RAISE", "OMP", "OPENBLAS", "MKL"] {
            command.env(format!("{library}_NUM_THREADS"), self.settings.threads().to_string());
        }
        // These would pin OpenBLAS to code that may not suit the processor.
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE").env("RAISE_BENCH_RECORD", &record);
        let finished = process::run(&mut command, &program.path, limit, self.tools.is_interrupted);
        let recorded = fs::read(&record).unwrap_or_default();
        // Left alone, it would be written to the disk while another program is being timed.
        fs::remove_file(&record).ok();

        let Finished { output, elapsed, .. } = finished.map_err(|failure| failure.during("the run"))?;
        let is_time = |seconds: &f64| seconds.is_finite() && *seconds >= 0.0;
        let seconds = output.lines().rev().find_map(|line| line.trim().parse().ok().filter(is_time));
        let seconds = seconds.ok_or_else(|| Failure::Failed("it printed no time".into()))?;
        let results = Results::parse(&recorded).ok_or_else(|| Failure::Failed("it dumped no results".into()))?;
        Ok(Run { seconds: if seconds == 0.0 { UNMEASURABLE_SECONDS } else { seconds }, elapsed, results })
    }

    /// Says why a peer cannot build even an empty program, if it cannot.
    pub fn try_out(&self, contender: &Contender) -> Result<(), String> {
        let path = self.fresh_path();
        let source = path.with_extension("c");
        fs::write(&source, "int main(void) { return 0; }\n").map_err(|error| error.to_string())?;
        let outcome = self.compile(contender, [source.into(), "-o".into(), path.into()]);
        outcome.map(drop).map_err(|failure| failure.to_string())
    }

    /// Whether the preprocessor gives a kernel of a suite the extents and the element type of a built-in one.
    pub fn has_shape_of(&self, case: Case, builtin: &Builtin) -> bool {
        let words = case.arguments().into_iter().chain(["-E".into(), "-dM".into()]);
        self.compile(&Contender::reference(self.tools), words).is_ok_and(|Finished { output, .. }| {
            let extents = builtin.extents(case.size).map(|(name, value)| format!("#define {name} {value}"));
            extents.chain(["#define DATA_TYPE double".into()]).all(|wanted| output.lines().any(|line| line == wanted))
        })
    }

    fn object(&self, words: impl IntoIterator<Item = OsString>) -> Result<PathBuf, Error> {
        let path = self.fresh_path().with_extension("o");
        let words = words.into_iter().chain(["-fPIC".into(), "-c".into(), "-o".into(), path.clone().into()]);
        let outcome = self.compile(&Contender::plain(self.tools), words);
        outcome.map(|_| path).map_err(|failure| Error::Harness(failure.to_string()))
    }

    fn compile(&self, contender: &Contender, words: impl IntoIterator<Item = OsString>) -> Result<Finished, Failure> {
        let limit = match contender.role {
            Role::Ours { .. } | Role::Reference => OWN_BUILD_LIMIT,
            Role::Peer | Role::ByHand => self.settings.timeout.unwrap_or(PEER_BUILD_LIMIT),
        };
        let mut command = Command::new(&contender.command[0]);
        command.args(&contender.command[1..]).args(&self.settings.flags).args(words).args(&contender.ending).arg("-lm");
        // A compiler that is killed leaves its temporary files behind.
        command.env("TMPDIR", &self.tools.scratch);
        process::run(&mut command, &self.fresh_path(), limit, self.tools.is_interrupted)
    }

    fn fresh_path(&self) -> PathBuf {
        self.tools.scratch.join(format!("file-{}", self.files.fetch_add(1, Ordering::Relaxed)))
    }
}
