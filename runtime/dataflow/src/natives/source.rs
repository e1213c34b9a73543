//! Reading the file of `-i`, as many times as `-l` says.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::{Bytes, Caller, Exit, Outcome, prefixed, required};
use crate::error::{Error, Result, counted};
use crate::options::Options;
use crate::stream::Stream;
use crate::text::Text;

#[derive(Default)]
pub struct Source {
    /// With its size, which guards ask for again and again.
    file: Option<(Stream, i64)>,
    /// The bytes of all loops so far.
    read: u64,
}

/// Displays exit when they hear that the last loop is done, and would lose the frames that are still on their way.
/// So only the actor that counts the loops hears it at once, and the others when nothing else can fire.
#[derive(Default)]
pub struct Loops {
    done: AtomicUsize,
    counter: AtomicUsize,
    is_announced: AtomicBool,
}

impl Loops {
    fn count(&self, node: usize) {
        self.counter.store(node, Relaxed);
        self.done.fetch_add(1, Relaxed);
    }

    fn are_done(&self, options: &Options) -> bool {
        options.loops.is_some_and(|loops| self.done.load(Relaxed) >= loops)
    }

    pub fn announce(&self, options: &Options) -> bool {
        self.are_done(options) && !self.is_announced.swap(true, Relaxed)
    }
}

impl Source {
    fn file(&mut self, options: &Options) -> Result<&mut (Stream, i64)> {
        match &mut self.file {
            Some(file) => Ok(file),
            file => {
                let mut stream = Stream::rewindable(required(&options.input, 'i', "to read")?)?;
                let size = stream.size()?;
                Ok(file.insert((stream, size)))
            }
        }
    }
}

/// Fills `bytes`. At the end of the file the caller stops.
pub(super) fn read_all(stream: &mut Stream, bytes: &mut [u8]) -> Outcome<()> {
    match stream.read(bytes)? {
        read if read == bytes.len() => Ok(()),
        0 => Err(Exit::Success),
        read => {
            let (path, read) = (stream.path.display(), counted(read, "byte"));
            Err(Error::Data(format!("{path} ends {read} into a block of {}", bytes.len())).into())
        }
    }
}

/// A source that reads past the end has done a loop, and starts the next. One that goes on after the last is stopped.
fn read_looping(caller: Caller, bytes: &mut [u8]) -> Outcome<()> {
    let (source, options) = (&mut caller.state().source, caller.options());
    let before = source.read;
    source.read += bytes.len() as u64;
    let (stream, size) = source.file(options)?;
    let has_read_all = options.loops.is_some_and(|loops| before >= (loops as u64).saturating_mul(*size as u64));
    if has_read_all && !bytes.is_empty() && caller.natives.loops.are_done(options) {
        return Err(Exit::Success);
    }
    match read_all(stream, bytes) {
        Err(Exit::Success) => {
            caller.natives.loops.count(caller.node);
            if caller.natives.loops.are_done(options) {
                return Err(Exit::Success);
            }
            stream.seek(0)?;
            read_all(stream, bytes)
        }
        outcome => outcome,
    }
}

natives! {
    fn source_init(caller;) {
        Ok(caller.state().source.file(caller.options())?.0.seek(0)?)
    }

    fn source_sizeOfFile(caller;) -> i64 {
        Ok(caller.state().source.file(caller.options())?.1)
    }

    fn source_rewind(caller;) {
        Ok(caller.state().source.file(caller.options())?.0.seek(0)?)
    }

    fn source_close(caller;) {
        caller.state().source.file = None;
        Ok(())
    }

    fn source_readByte(caller;) -> i64 {
        let mut byte = [0];
        read_looping(caller, &mut byte).map(|()| byte[0].into())
    }

    fn source_readNBytes(caller; bytes: Bytes, count: i64) {
        read_looping(caller, bytes.first_mut(count))
    }

    fn source_getNbLoop(caller;) -> i64 {
        Ok(caller.options().loops.map_or(-1, |loops| loops as i64))
    }

    fn source_decrementNbLoops(caller;) {
        caller.natives.loops.count(caller.node);
        Ok(())
    }

    fn source_isMaxLoopsReached(caller;) -> i64 {
        let loops = &caller.natives.loops;
        let may_know = loops.counter.load(Relaxed) == caller.node || loops.is_announced.load(Relaxed);
        Ok((loops.are_done(caller.options()) && (may_know || caller.options().loops == Some(0))).into())
    }

    fn source_exit(_caller; status: i64) {
        // Only the low byte reaches the parent, and a failure must not look like success there.
        Err(if status == 0 { Exit::Success } else { Exit::Status((status as u8).max(1).into()) })
    }

    fn source_open(caller; name: Text) -> i64 {
        let stream = Stream::rewindable(&prefixed(caller.options().directory.as_deref(), name))?;
        Ok(caller.state().files.add(stream))
    }

    fn source_sizeOfFileFd(caller; file: i64) -> i64 {
        Ok(caller.state().files.get(file)?.size()?)
    }

    fn source_rewindFd(caller; file: i64) {
        Ok(caller.state().files.get(file)?.seek(0)?)
    }

    fn source_readNBytesFd(caller; file: i64, bytes: Bytes, count: i64) {
        read_all(caller.state().files.get(file)?, bytes.first_mut(count))
    }

    fn source_closeFd(caller; file: i64) {
        caller.state().files.close(file)?;
        Ok(())
    }
}
