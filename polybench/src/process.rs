//! Runs a command to its end or to a time limit, and measures it.

#![allow(unsafe_code)]

use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use crate::report::Failure;

/// How often a wait looks at the clock and for an interruption.
const PATIENCE: Duration = Duration::from_millis(100);

pub struct Finished {
    pub output: String,
    pub messages: String,
    pub elapsed: Duration,
    /// Of the command and all that it waited for.
    pub cpu_seconds: f64,
    /// Of the largest of those processes.
    pub peak_bytes: u64,
}

/// Its output goes through files named after `stem`, because a pipe would stay open in whatever it leaves behind.
pub fn run(
    command: &mut Command,
    stem: &Path,
    limit: Duration,
    is_interrupted: fn() -> bool,
) -> Result<Finished, Failure> {
    if is_interrupted() {
        return Err(Failure::Failed("interrupted".into()));
    }
    let program = command.get_program().display().to_string();
    let cannot_run = |error: io::Error| Failure::Failed(format!("cannot run `{program}`: {error}"));
    let paths = ["out", "err"].map(|extension| stem.with_extension(extension));
    let [output, messages] = paths.each_ref().map(|path| File::create(path).map_err(cannot_run));
    command.stdin(Stdio::null()).stdout(output?).stderr(messages?).process_group(0);
    let started = Instant::now();
    let id = command.spawn().map_err(cannot_run)?.id() as libc::pid_t;

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(wait_for(id)).ok());
    let mut is_late = false;
    let ending = loop {
        match receiver.recv_timeout(PATIENCE) {
            Ok(ending) => break ending,
            Err(RecvTimeoutError::Disconnected) => break Err(io::ErrorKind::BrokenPipe.into()),
            // The first signal lets a compiler remove its files, and end children that have groups of their own.
            Err(RecvTimeoutError::Timeout) if started.elapsed() > limit || is_interrupted() => {
                signal_group(id, if mem::replace(&mut is_late, true) { libc::SIGKILL } else { libc::SIGTERM });
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    };
    let elapsed = started.elapsed();
    let (status, usage) = ending.map_err(cannot_run)?;
    if is_late {
        signal_group(id, libc::SIGKILL);
        return Err(Failure::TimedOut(format!("it took longer than {:.1} s", limit.as_secs_f64())));
    }
    let [output, messages] =
        paths.map(|path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned());
    if !status.success() {
        return Err(Failure::Failed(gist(&messages).map_or_else(|| status.to_string(), str::to_owned)));
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + 1e-6 * time.tv_usec as f64;
    let cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    Ok(Finished { output, messages, elapsed, cpu_seconds, peak_bytes: 1024 * usage.ru_maxrss as u64 })
}

fn wait_for(id: libc::pid_t) -> io::Result<(ExitStatus, libc::rusage)> {
    // SAFETY: the structure holds only integers.
    let (mut status, mut usage) = (0, unsafe { mem::zeroed() });
    // SAFETY: both pointers are valid.
    while unsafe { libc::wait4(id, &mut status, 0, &mut usage) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok((ExitStatus::from_raw(status), usage))
}

fn signal_group(leader: libc::pid_t, signal: libc::c_int) {
    // SAFETY: it touches no memory.
    unsafe { libc::kill(-leader, signal) };
}

/// The one line of a program's messages that says most.
fn gist(messages: &str) -> Option<&str> {
    let lines = || messages.lines().map(str::trim).filter(|line| !line.is_empty());
    lines().find(|line| line.contains("error") || line.contains("undefined")).or_else(|| lines().next())
}
