//! The two programs that an exploration builds, one plain and one that records its firings, and their runs.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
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

pub struct Programs<'a> {
    pub job: &'a Job,
    pub arguments: &'a [OsString],
    pub model: &'a Model,
    pub folder: &'a Path,
}

impl Programs<'_> {
    pub fn build(&self, network: &Network, sources: &Sources) -> Result<(), Error> {
        self.job.link(network, sources, |linker| linker.program(glue::PROFILE, Some(&self.folder.join(PLAIN))))
    }

    /// Runs on one thread, and puts the trace at `path` once it is whole.
    pub fn record(
        &self,
        mut network: Network,
        sources: &Sources,
        given: &Mapping,
        path: &Path,
        bar: &ProgressBar,
    ) -> Result<Trace, Error> {
        for actor in &mut network.actors {
            actor.gpu_version = None;
            actor.instrument();
        }
        self.job.link(&network, sources, |linker| linker.program(glue::PROFILE, Some(&self.folder.join(TRACED))))?;
        bar.enable_steady_tick(Duration::from_millis(100));
        bar.set_message("recording the trace");
        let mut builder = tempfile::Builder::new();
        let file = builder
            .prefix(".raise-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(path));
        let mut file = file.map_err(raise::Error::io("write", path))?;
        file.write_all(trace::header(self.model).as_bytes()).map_err(raise::Error::io("write", path))?;
        let subject = Subject { mapping: given.placed(self.model, |_| Place::Core(0)), kind: Kind::Plain };
        self.time(self.command(TRACED, &subject)?.env(glue::RECORDS_VARIABLE, file.path()))?;
        let trace = stored::read_trace(file.path(), self.model)?;
        file.persist(path).map_err(|it| raise::Error::io("write", path)(it.error))?;
        Ok(trace)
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
    fn time(&self, command: &mut Command) -> explore::Result<f64> {
        let start = Instant::now();
        match process::capture(command, &[]) {
            _ if process::interrupted() => Err(explore::Error::Interrupted),
            Ok(_) => Ok(start.elapsed().as_nanos() as f64),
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
            return Ok(Run { time: self.time(&mut command)?, ..Run::default() });
        }
        fs::write(&times, "")?;
        let time = self.time(command.env(glue::TIMES_VARIABLE, &times))?;
        let run = Run::timed(time, &fs::read_to_string(times)?, self.model.nodes.len());
        run.ok_or_else(|| explore::Error::Run("the program ended without reporting its times".into()))
    }
}
