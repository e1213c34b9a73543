//! The externals that CAL programs written for Orcc, Tycho and StreamBlocks expect to find.
//!
//! Integers and truth values travel as 64 bits. The file `natives` beside `Cargo.toml` lists those that are linked
//! under their plain names. The rest share a name with a function of libc, so generated code calls them by the full one.

/// Exports each function as `__raise1_native_NAME`. One whose parameters start with `caller;` gets the [`Caller`], and
/// its body gives an [`Outcome`].
macro_rules! natives {
    ($($(#[$note:meta])* fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {
        $(natives!(@one $(#[$note])* $name($($parameters)*) $(-> $result)? $body);)*
    };
    (@one $(#[$note:meta])* $name:ident($caller:ident; $($parameter:ident: $type:ty),*) $(-> $result:ty)? $body:block) => {
        natives!(@one $(#[$note])* $name($($parameter: $type),*) $(-> $result)? { super::serve(|$caller| $body) });
    };
    (@one $(#[$note:meta])* $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? $body:block) => {
        $(#[$note])*
        #[allow(non_snake_case)]
        #[unsafe(export_name = concat!("__raise1_native_", stringify!($name)))]
        extern "C" fn $name($($parameter: $type),*) $(-> $result)? $body
    };
}

mod compare;
mod console;
mod files;
mod numbers;
mod source;
mod video;
mod writer;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::call;
use crate::error::{self, Error, Result};
use crate::options::Options;
use crate::text::Text;

/// What the natives of one network share.
#[derive(Default)]
pub struct Natives {
    options: Options,
    loops: source::Loops,
    /// Whether an actor has exited since the scheduler last looked.
    has_exit: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    source: source::Source,
    writer: writer::Writer,
    reference: compare::Reference,
    video: video::Video,
    files: files::Files,
    random: numbers::Random,
}

impl Natives {
    pub fn new(options: Options) -> Self {
        options.publish();
        Self { options, ..Self::default() }
    }

    pub fn note_exit(&self) {
        self.has_exit.store(true, Relaxed);
    }

    pub fn has_exit(&self) -> bool {
        self.has_exit.load(Relaxed)
    }

    pub fn take_exit(&self) -> bool {
        self.has_exit.swap(false, Relaxed)
    }

    /// Lets every actor know that the source has read its file often enough, and says whether that is news.
    pub fn announce_end_of_input(&self) -> bool {
        self.loops.announce(&self.options)
    }

    /// Prints the summaries, and writes out what is buffered.
    pub fn finish(&self) -> Result<()> {
        let mut state = self.state();
        state.video.summarise();
        state.video.flush().and(state.writer.flush()).and(state.files.flush())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The actor that has called a native.
#[derive(Clone, Copy)]
struct Caller<'a> {
    natives: &'a Natives,
    node: usize,
}

impl<'a> Caller<'a> {
    fn options(self) -> &'a Options {
        &self.natives.options
    }

    fn state(self) -> MutexGuard<'a, State> {
        self.natives.state()
    }
}

/// Why a native does not return.
enum Exit {
    /// The actor stops, and the program ends when the others have run dry.
    Success,
    Status(i32),
    Failure(Error),
}

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        Exit::Failure(error)
    }
}

type Outcome<T> = std::result::Result<T, Exit>;

fn serve<T>(body: impl FnOnce(Caller) -> Outcome<T> + Copy) -> T {
    /// For the user's C, when it calls a native from a thread of its own.
    static DETACHED: LazyLock<Natives> = LazyLock::new(Natives::default);
    let outcome = call::with_caller(|caller| {
        let (natives, node) = caller.unwrap_or_else(|| (&DETACHED, 0));
        body(Caller { natives, node })
    });
    match outcome {
        Ok(result) => result,
        // SAFETY: `body` has returned, and neither this frame nor the native's holds anything to drop.
        Err(Exit::Success) => unsafe { call::stop_actor() },
        Err(Exit::Status(status)) => std::process::exit(status),
        Err(Exit::Failure(error)) => std::process::exit(error::report(error)),
    }
}

/// A list of bytes from generated code, which is all that can make one. As in C, the caller vouches for its length.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Bytes(*mut u8);

impl Bytes {
    fn first<'a>(self, count: i64) -> &'a [u8] {
        // SAFETY: the program passes a count that its list holds, and the slice does not outlive the native.
        unsafe { slice::from_raw_parts(self.0, count.max(0) as usize) }
    }

    fn first_mut<'a>(self, count: i64) -> &'a mut [u8] {
        // SAFETY: as in `first`, and a native fills only one list.
        unsafe { slice::from_raw_parts_mut(self.0, count.max(0) as usize) }
    }
}

fn required<'a>(path: &'a Option<PathBuf>, flag: char, purpose: &str) -> Result<&'a Path> {
    path.as_deref().ok_or_else(|| Error::Usage(format!("this program needs -{flag} FILE, {purpose}")))
}

/// A file's name after a prefix, which is a directory or the start of a name.
fn prefixed(prefix: Option<&Path>, name: Text) -> PathBuf {
    let name = OsStr::from_bytes(name.bytes());
    let mut path = prefix.map(|prefix| prefix.as_os_str().to_owned()).unwrap_or_default();
    if prefix.is_some_and(Path::is_dir) {
        path.push("/");
    }
    path.push(name);
    path.into()
}
