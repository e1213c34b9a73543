//! Writing the file of `-w`, or files whose names start with it.

use super::{Bytes, Exit, prefixed, required};
use crate::error::Result;
use crate::options::Options;
use crate::stream::Stream;
use crate::text::Text;

#[derive(Default)]
pub struct Writer {
    file: Option<Stream>,
    /// Whether the program has a writer, so that `-w` is not for the display.
    pub is_used: bool,
    /// How many files `writer_open` has opened that have yet to be closed.
    open: usize,
    /// A flag by which one actor tells the writers to close.
    should_stop: bool,
}

impl Writer {
    fn file(&mut self, options: &Options) -> Result<&mut Stream> {
        self.is_used = true;
        match &mut self.file {
            Some(file) => Ok(file),
            file => Ok(file.insert(Stream::create(required(&options.written, 'w', "to write")?)?)),
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), Stream::flush)
    }
}

natives! {
    fn Writer_init(caller;) {
        caller.state().writer.file(caller.options())?;
        Ok(())
    }

    fn Writer_write(caller; byte: i64) {
        Ok(caller.state().writer.file(caller.options())?.write(&[byte as u8])?)
    }

    /// Orcc's ends the program too.
    fn Writer_close(caller;) {
        caller.state().writer.flush()?;
        Err(Exit::Success)
    }

    fn writer_open(caller; name: Text) -> i64 {
        let stream = Stream::create(&prefixed(caller.options().written.as_deref(), name))?;
        let mut state = caller.state();
        state.writer.is_used = true;
        state.writer.should_stop = false;
        state.writer.open += 1;
        Ok(state.files.add(stream))
    }

    fn writer_writeNTokens(caller; file: i64, bytes: Bytes, count: i64) {
        Ok(caller.state().files.get(file)?.write(bytes.first(count))?)
    }

    /// The last of the writers to close ends the program.
    fn writer_closeAndQuit(caller; file: i64) {
        let mut state = caller.state();
        let was_open = state.files.close(file)?;
        state.writer.open = state.writer.open.saturating_sub(was_open.into());
        if was_open && state.writer.open == 0 { Err(Exit::Success) } else { Ok(()) }
    }

    fn writer_getStop(caller;) -> i64 {
        Ok(caller.state().writer.should_stop.into())
    }

    fn writer_setStop(caller; should_stop: i64) {
        caller.state().writer.should_stop = should_stop != 0;
        Ok(())
    }
}
