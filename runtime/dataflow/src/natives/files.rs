//! Files that a program opens by name, and knows by small numbers.

use super::source::read_all;
use super::{Bytes, prefixed};
use crate::error::{Error, Result};
use crate::stream::Stream;
use crate::text::Text;

/// Numbers start at 1, since programs take 0 for no file.
#[derive(Default)]
pub struct Files(Vec<Option<Stream>>);

impl Files {
    pub fn add(&mut self, stream: Stream) -> i64 {
        self.0.push(Some(stream));
        self.0.len() as i64
    }

    pub fn get(&mut self, number: i64) -> Result<&mut Stream> {
        let stream = self.0.get_mut((number as usize).wrapping_sub(1)).and_then(Option::as_mut);
        stream.ok_or_else(|| Error::Data(format!("the program used file number {number}, which is not open")))
    }

    /// Says whether the file was open.
    pub fn close(&mut self, number: i64) -> Result<bool> {
        let stream = self.0.get_mut((number as usize).wrapping_sub(1)).and_then(Option::take);
        stream.map_or(Ok(false), |mut stream| stream.flush().map(|()| true))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.0.iter_mut().flatten().try_for_each(Stream::flush)
    }
}

natives! {
    /// For reading and writing, or else only for reading. A file that does not exist is made.
    fn openFile(caller; name: Text) -> i64 {
        let path = prefixed(None, name);
        let mode = if path.exists() { c"r+b" } else { c"w+b" };
        let stream = Stream::open(&path, mode).or_else(|error| Stream::open(&path, c"rb").map_err(|_| error))?;
        Ok(caller.state().files.add(stream))
    }

    fn closeFile(caller; file: i64) -> i64 {
        caller.state().files.close(file)?;
        Ok(0)
    }

    fn sizeOfFile(caller; file: i64) -> i64 {
        Ok(caller.state().files.get(file)?.size()?)
    }

    fn filePointer(caller; file: i64) -> i64 {
        Ok(caller.state().files.get(file)?.position())
    }

    fn seek(caller; file: i64, position: i64) {
        Ok(caller.state().files.get(file)?.seek(position)?)
    }

    fn readByte(caller; file: i64) -> i64 {
        let mut byte = [0];
        read_all(caller.state().files.get(file)?, &mut byte).map(|()| byte[0].into())
    }

    fn readBytes(caller; file: i64, bytes: Bytes, count: i64) {
        read_all(caller.state().files.get(file)?, bytes.first_mut(count))
    }

    fn writeByte(caller; file: i64, byte: i64) {
        Ok(caller.state().files.get(file)?.write(&[byte as u8])?)
    }

    fn writeBytes(caller; file: i64, bytes: Bytes, count: i64) {
        Ok(caller.state().files.get(file)?.write(bytes.first(count))?)
    }
}
