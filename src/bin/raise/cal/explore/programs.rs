//! The two programs that an exploration builds, one plain and one that records its firings, and their runs.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use raise::process;
use raise_cal::Sources;
use raise_dpn::Network;
use raise_explore::model::Model;
use raise_explore::runner::{Kind, Run, Subject};
use raise_explore::{self as explore, Mapping, Place, Runner, Trace, trace};

use super::stored;
use crate::Error;
use crate::cal::{Job, glue};

const PLAIN: &str = "plain";
const TRACED: &str = "traced";
/// A mapping can make a program spin for ever. A run gets so many seconds, and so many times as long as the first.
const GRACE: u64 = 5;
const MOST_SLOWING: f64 = 50.0;
/// One on the GPU gets so many times that, since it also loads the driver.
const GPU_GRACE: u64 = 12;

pub struct Programs<'a> {
    job: &'a Job,
    arguments: &'a [OsString],
    model: &'a Model,
    folder: &'a Path,
    /// In seconds, once a run has ended.
    limit: Option<u64>,
}

impl<'a> Programs<'a> {
    pub fn new(job: &'a Job, arguments: &'a [OsString], model: &'a Model, folder: &'a Path) -> Self {
        Self { job, arguments, model, folder, limit: None }
    }

    pub fn build(&self, network: &Network, sources: &Sources) -> Result<(), Error> {
        self.job.link(network, sources, |linker| linker.program(glue::PROFILE, Some(&self.folder.join(PLAIN))))
    }

    /// Runs on one thread, and gives the trace with its file.
    pub fn record(
        &mut self,
        mut network: Network,
        sources: &Sources,
        given: &Mapping,
        bar: &ProgressBar,
    ) -> Result<(Trace, PathBuf), Error> {
        for actor in &mut network.actors {
            actor.gpu_version = None;
            actor.instrument();
        }
        self.job.link(&network, sources, |linker| linker.program(glue::PROFILE, Some(&self.folder.join(TRACED))))?;
        bar.enable_steady_tick(Duration::from_millis(100));
        bar.set_message("recording the trace");
        let path = self.folder.join("trace");
        fs::write(&path, trace::header(self.model)).map_err(raise::Error::io("write", &path))?;
        let subject = Subject { mapping: given.placed(self.model, |_| Place::Core(0)), kind: Kind::Plain };
        self.time(self.command(TRACED, &subject)?.env(glue::RECORDS_VARIABLE, &path), &subject)?;
        let sealed = File::options().read(true).write(true).open(&path).and_then(trace::seal);
        sealed.map_err(raise::Error::io("write", &path))?;
        match stored::read_trace(&path, self.model) {
            Err(Error::Stored { source: explore::Error::Truncated { .. } | explore::Error::Damaged(_), .. }) => {
                Err(explore::Error::Run("the program ended before its network did, so there is no trace".into()).into())
            }
            trace => Ok((trace?, path)),
        }
    }

    fn command(&self, program: &str, Subject { mapping, kind }: &Subject) -> explore::Result<Command> {
        let mut command = Command::new(self.folder.join(program));
        for variable in ["RAISE_NUM_THREADS", "RAISE_STATS", glue::TIMES_VARIABLE, glue::RECORDS_VARIABLE] {
            command.env_remove(variable);
        }
        if let Kind::Automatic(threads) = kind {
            command.arg("-c").arg(threads.to_string());
        } else {
            for (name, text) in [("run.xcf", mapping.xcf(self.model)), ("run.bxdf", mapping.bxdf(self.model))] {
                fs::write(self.folder.join(name), text)?;
                command.arg("-m").arg(self.folder.join(name));
            }
        }
        command.args(self.arguments);
        Ok(command)
    }

    /// In nanoseconds.
    fn time(&mut self, command: &mut Command, subject: &Subject) -> explore::Result<f64> {
        let (start, factor) = (Instant::now(), if subject.mapping.uses_gpu() { GPU_GRACE } else { 1 });
        match process::run_quietly(command, self.limit.map(|it| it * factor)) {
            _ if process::interrupted() => Err(explore::Error::Interrupted),
            Ok(()) => {
                let time = start.elapsed();
                self.limit.get_or_insert(GRACE + time.mul_f64(MOST_SLOWING).as_secs());
                Ok(time.as_nanos() as f64)
            }
            Err(raise::Error::Failed { status, said, .. }) => {
                Err(explore::Error::Run(format!("the program failed ({status})\n{said}").trim_end().into()))
            }
            Err(other) => Err(explore::Error::Run(other.to_string())),
        }
    }
}

impl Runner for Programs<'_> {
    fn run(&mut self, subject: &Subject) -> explore::Result<Run> {
        let (mut command, times) = (self.command(PLAIN, subject)?, self.folder.join("times"));
        if subject.kind != Kind::Timed {
            return Ok(Run { time: self.time(&mut command, subject)?, ..Run::default() });
        }
        fs::write(&times, "")?;
        let time = self.time(command.env(glue::TIMES_VARIABLE, &times), subject)?;
        let run = Run::timed(time, &fs::read_to_string(times)?, self.model.nodes.len());
        run.ok_or_else(|| explore::Error::Run("the program ended without reporting its times".into()))
    }
}
