//! The network's own ports: files of raw tokens, streamed.

use std::ffi::{c_int, c_short};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::path::{Path, PathBuf};
use std::slice;

use crate::Port;
use crate::description::Description;
use crate::error::{self, Error, Result, counted};
use crate::network::Network;
use crate::stream::{self, Stream};

pub enum Boundary {
    Input(Input),
    Output(Stream),
    /// The program that a library is linked into moves the tokens.
    Caller,
}

pub struct Input {
    /// Until its end.
    file: Option<File>,
    path: PathBuf,
    token: usize,
    /// The start of a token whose rest has not come yet.
    partial: Vec<u8>,
    /// Whether the last call had room, and nothing to read.
    is_awaited: bool,
    /// It is reported when the tokens before it have been consumed.
    failure: Option<Error>,
}

#[repr(C)]
struct Poll {
    file: c_int,
    events: c_short,
    returned: c_short,
}

unsafe extern "C" {
    fn poll(files: *mut Poll, count: usize, milliseconds: c_int) -> c_int;
}

/// Whether one of the files can be read, or has ended, within that time. A negative time has no end.
fn can_read<'a>(files: impl Iterator<Item = &'a File>, milliseconds: c_int) -> bool {
    const READABLE: c_short = 1;
    let mut files: Vec<_> = files.map(|file| Poll { file: file.as_raw_fd(), events: READABLE, returned: 0 }).collect();
    // SAFETY: the array is as long as is said.
    unsafe { poll(files.as_mut_ptr(), files.len(), milliseconds) > 0 }
}

impl Boundary {
    /// `paths` has a file for each input, and then for each output.
    pub fn open_files(description: &Description, paths: &[PathBuf]) -> Result<Vec<Self>> {
        let (inputs, outputs) = paths.split_at(description.inputs.list.len());
        let inputs = inputs.iter().zip(&description.inputs.list).map(|(path, port)| Input::open(path, port.token));
        let outputs = outputs.iter().map(|path| Stream::create(path).map(Boundary::Output));
        inputs.map(|input| input.map(Boundary::Input)).chain(outputs).collect()
    }

    /// Whether tokens or room may come from outside.
    pub fn is_awaited(&self) -> bool {
        match self {
            Boundary::Input(input) => input.is_awaited && input.file.is_some(),
            Boundary::Output(_) => false,
            Boundary::Caller => true,
        }
    }

    /// Does what an actor's `run` does.
    pub fn run(&mut self, port: &mut Port) -> bool {
        let shown = port.end.addr() - port.cursor.addr();
        let moved = match self {
            Boundary::Caller => return false,
            Boundary::Input(input) if shown == 0 => {
                input.is_awaited = false;
                port.wanted = input.file.is_some().into();
                return false;
            }
            // SAFETY: the port shows room in a ring, which is initialised and which nobody else uses meanwhile.
            Boundary::Input(input) => input.read(unsafe { slice::from_raw_parts_mut(port.cursor, shown) }),
            Boundary::Output(stream) => {
                // SAFETY: the port shows tokens in a ring, which nobody writes meanwhile.
                let written = stream.write(unsafe { slice::from_raw_parts(port.cursor, shown) });
                written.unwrap_or_else(|error| std::process::exit(error::report(error)));
                port.wanted = 1;
                shown
            }
        };
        port.cursor = port.cursor.wrapping_add(moved);
        moved > 0 && matches!(self, Boundary::Input(_))
    }
}

impl Input {
    fn open(path: &Path, token: usize) -> Result<Self> {
        let is_standard = path.as_os_str() == "-";
        let file =
            if is_standard { io::stdin().as_fd().try_clone_to_owned().map(File::from) } else { File::open(path) };
        let file = Some(file.map_err(|cause| Error::File { verb: "open", path: path.into(), cause })?);
        let path = if is_standard { "standard input".into() } else { path.into() };
        Ok(Self { file, path, token, partial: Vec::new(), is_awaited: false, failure: None })
    }

    /// Reads whole tokens without blocking, since the thread has other work. Gives their length in bytes.
    fn read(&mut self, room: &mut [u8]) -> usize {
        let Some(file) = &mut self.file else { return 0 };
        self.is_awaited = true;
        if !can_read([&*file].into_iter(), 0) {
            return 0;
        }
        let kept = self.partial.len();
        room[..kept].copy_from_slice(&self.partial);
        self.failure = match file.read(&mut room[kept..]) {
            Ok(0) => (kept > 0).then(|| {
                let (path, rest) = (self.path.display(), counted(kept, "byte"));
                Error::Data(format!("{path} ends {rest} into a token of {}", self.token))
            }),
            Ok(read) => {
                let whole = (kept + read) / self.token * self.token;
                self.partial = room[whole..kept + read].to_vec();
                return whole;
            }
            Err(cause) if matches!(cause.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => return 0,
            Err(cause) => Some(Error::File { verb: "read", path: self.path.clone(), cause }),
        };
        self.file = None;
        0
    }
}

fn awaited_files(network: &mut Network) -> impl Iterator<Item = &File> {
    network.nodes.iter_mut().filter(|node| node.is_live()).filter_map(|node| match node.boundary() {
        Some(Boundary::Input(input)) if input.is_awaited => input.file.as_ref(),
        _ => None,
    })
}

pub fn is_input_awaited(network: &mut Network) -> bool {
    awaited_files(network).next().is_some()
}

/// Sleeps until there is more to read. Whoever writes it may be waiting for the output so far.
pub fn await_input(network: &mut Network) {
    stream::flush_all();
    can_read(awaited_files(network), -1);
}

/// Writes out what is buffered, and gives the first failure of any file.
pub fn close(network: &mut Network) -> Result<()> {
    network.nodes.iter_mut().try_for_each(|node| match node.boundary() {
        Some(Boundary::Input(input)) => input.failure.take().map_or(Ok(()), Err),
        Some(Boundary::Output(stream)) => stream.flush(),
        _ => Ok(()),
    })
}
