//! Running other programs, and passing signals on to them.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::time::Duration;

use libc::c_int;
use wait_timeout::ChildExt;

use crate::Error;

static DEFERRING: AtomicBool = AtomicBool::new(false);
/// The signal that asked this process to stop, or zero.
static INTERRUPTION: AtomicI32 = AtomicI32::new(0);
/// The process that runs the user's own command, or zero. It gets the signal, and cleans up in its own way.
static FOREGROUND: AtomicI32 = AtomicI32::new(0);
/// The process group that works for us, or zero. It is killed.
static HELPERS: AtomicI32 = AtomicI32::new(0);

/// From now on, a request to stop ends the children instead. Their failure unwinds this process, which removes its
/// temporary files and then calls [`die_if_interrupted`].
pub fn defer_signals() {
    extern "C" fn note(signal: c_int) {
        INTERRUPTION.store(signal, SeqCst);
        pass_on_interruption();
    }
    // A second time, it would also remove the handler with which `wait_at_most` hears of a child's end.
    if DEFERRING.swap(true, SeqCst) {
        return;
    }
    // SAFETY: the handler uses only atomics and `kill`.
    unsafe {
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
            if libc::signal(signal, note as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
        // If our parent ignored this signal, we could not learn how our children ended.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
}

pub fn interrupted() -> bool {
    INTERRUPTION.load(SeqCst) != 0
}

pub fn die_if_interrupted() {
    if interrupted() {
        die_of(INTERRUPTION.load(SeqCst));
    }
}

/// Ends this process the way that a child ended.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        die_of(signal);
    }
    status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}

fn die_of(signal: c_int) {
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

fn pass_on_interruption() {
    if interrupted() {
        kill(FOREGROUND.load(SeqCst), INTERRUPTION.load(SeqCst));
        kill(-HELPERS.load(SeqCst), libc::SIGKILL);
    }
}

fn kill(target: libc::pid_t, signal: c_int) {
    if target != 0 {
        // SAFETY: it touches no memory.
        unsafe { libc::kill(target, signal) };
    }
}

/// A running child, to which signals are passed on.
pub struct Running {
    child: Child,
    program: String,
    slot: &'static AtomicI32,
}

impl Running {
    /// Starts the user's own command, on our standard streams unless it says otherwise.
    pub fn in_foreground(command: &mut Command) -> Result<Self, Error> {
        Self::start(command, &FOREGROUND)
    }

    fn start(command: &mut Command, slot: &'static AtomicI32) -> Result<Self, Error> {
        let child = command.spawn().map_err(Error::io("run", command.get_program()))?;
        slot.store(child.id() as libc::pid_t, SeqCst);
        pass_on_interruption();
        let program = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
        Ok(Self { child, program, slot })
    }

    pub fn wait(&mut self) -> Result<ExitStatus, Error> {
        self.child.wait().map_err(Error::io("wait for", &self.program))
    }

    fn wait_at_most(&mut self, seconds: u64) -> Result<ExitStatus, Error> {
        let status = self.child.wait_timeout(Duration::from_secs(seconds));
        status.map_err(Error::io("wait for", &self.program))?.ok_or_else(|| {
            kill(-self.slot.load(SeqCst), libc::SIGKILL);
            self.child.wait().ok();
            Error::TimedOut { program: self.program.clone(), seconds }
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.slot.store(0, SeqCst);
    }
}

/// Runs a command on `input`, and returns what it printed. Its messages are kept only if it fails.
pub fn capture(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Error> {
    capture_with(command, input, Running::wait)
}

/// Like [`capture`], within limits that also bind whatever the command starts.
pub fn capture_within(command: &mut Command, input: &[u8], seconds: u64, bytes: u64) -> Result<Vec<u8>, Error> {
    let lower = |resource, value: u64| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls get a valid structure.
        unsafe {
            libc::getrlimit(resource, &mut limit);
            limit.rlim_cur = limit.rlim_cur.min(value);
            libc::setrlimit(resource, &limit);
        }
    };
    // SAFETY: the closure makes only system calls.
    unsafe {
        command.pre_exec(move || {
            lower(libc::RLIMIT_DATA, bytes);
            lower(libc::RLIMIT_CORE, 0);
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    capture_with(command, input, |running| running.wait_at_most(seconds))
}

/// Runs a command without input or output, and for at most so long. Its messages are kept only if it fails.
pub fn run_quietly(command: &mut Command, seconds: Option<u64>) -> Result<(), Error> {
    command.stdin(Stdio::null()).stdout(Stdio::null());
    run_helper(command, |running| match seconds {
        Some(seconds) => running.wait_at_most(seconds),
        None => running.wait(),
    })
}

fn capture_with(
    command: &mut Command,
    input: &[u8],
    wait: impl FnOnce(&mut Running) -> Result<ExitStatus, Error>,
) -> Result<Vec<u8>, Error> {
    let output = Buffer::of(&[])?;
    run_helper(command.stdin(Buffer::of(input)?.share()?).stdout(output.share()?), wait)?;
    output.contents()
}

fn run_helper(
    command: &mut Command,
    wait: impl FnOnce(&mut Running) -> Result<ExitStatus, Error>,
) -> Result<(), Error> {
    let messages = Buffer::of(&[])?;
    command.stderr(messages.share()?);
    // Without a handler, the child must stay in the group that the terminal signals, or that our parent kills.
    if DEFERRING.load(SeqCst) {
        command.process_group(0);
    }
    let mut running = Running::start(command, &HELPERS)?;
    let status = wait(&mut running)?;
    if !status.success() {
        let said = String::from_utf8_lossy(&messages.contents()?).into_owned();
        return Err(Error::Failed { program: running.program.clone(), status, said });
    }
    Ok(())
}

/// A file in memory. Unlike a pipe it never blocks, and unlike a temporary file it cannot be left behind.
pub struct Buffer(File);

impl Buffer {
    pub fn of(contents: &[u8]) -> Result<Self, Error> {
        Self::attempt(|| {
            // SAFETY: the name ends in NUL.
            let mut file = match unsafe { libc::memfd_create(c"raise".as_ptr(), libc::MFD_CLOEXEC) } {
                -1 => return Err(io::Error::last_os_error()),
                // SAFETY: nothing else owns a new descriptor.
                descriptor => unsafe { File::from_raw_fd(descriptor) },
            };
            file.write_all(contents)?;
            file.rewind()?;
            Ok(Self(file))
        })
    }

    /// A handle for a child's standard stream.
    pub fn share(&self) -> Result<File, Error> {
        Self::attempt(|| self.0.try_clone())
    }

    pub fn contents(mut self) -> Result<Vec<u8>, Error> {
        let mut contents = Vec::new();
        Self::attempt(|| self.0.rewind().and_then(|()| self.0.read_to_end(&mut contents)))?;
        Ok(contents)
    }

    fn attempt<T>(work: impl FnOnce() -> io::Result<T>) -> Result<T, Error> {
        work().map_err(Error::io("use", "memfd:raise"))
    }
}
