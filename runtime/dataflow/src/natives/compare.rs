//! Comparing bytes with the file of `-o`.

use super::{Bytes, Caller, Outcome, required};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::stream::Stream;

#[derive(Default)]
pub struct Reference {
    file: Option<Stream>,
    expected: Vec<u8>,
}

/// Where some bytes first differ from the reference.
pub struct Difference {
    pub index: usize,
    /// Nothing, if the reference has ended.
    pub expected: Option<u8>,
}

impl Reference {
    pub fn file(&mut self, options: &Options) -> Result<&mut Stream> {
        match &mut self.file {
            Some(file) => Ok(file),
            file => Ok(file.insert(Stream::rewindable(required(&options.reference, 'o', "to compare with")?)?)),
        }
    }

    /// Reads as many bytes as `actual` has.
    pub fn compare(&mut self, options: &Options, actual: &[u8]) -> Result<Option<Difference>> {
        let mut expected = std::mem::take(&mut self.expected);
        expected.resize(actual.len(), 0);
        let read = self.file(options)?.read(&mut expected)?;
        expected.truncate(read);
        self.expected = expected;
        if self.expected == actual {
            return Ok(None);
        }
        let index = self.expected.iter().zip(actual).take_while(|(expected, actual)| expected == actual).count();
        Ok(Some(Difference { index, expected: self.expected.get(index).copied() }))
    }
}

impl Difference {
    /// `place` names the byte that differs.
    pub fn error(&self, place: String, actual: &[u8], file: &Stream) -> Error {
        let (actual, path) = (actual[self.index], file.path.display());
        Error::Data(match self.expected {
            Some(expected) => format!("{place} is {actual}, but {path} has {expected}"),
            None => format!("{path} ends before {place}"),
        })
    }
}

/// If `may_skip`, blocks of the reference that differ are passed over.
fn expect(caller: Caller, actual: &[u8], may_skip: bool) -> Outcome<()> {
    let reference = &mut caller.state().reference;
    while let Some(difference) = reference.compare(caller.options(), actual)? {
        if !may_skip || difference.expected.is_none() {
            let read = reference.expected.len() as i64;
            let file = reference.file(caller.options())?;
            let place = format!("byte {} of the output", file.position() - read + difference.index as i64);
            return Err(difference.error(place, actual, file).into());
        }
    }
    Ok(())
}

natives! {
    fn compare_init(caller;) {
        caller.state().reference.file(caller.options())?;
        Ok(())
    }

    fn compare_close(caller;) {
        caller.state().reference.file = None;
        Ok(())
    }

    fn compare_byte(caller; byte: i64) {
        expect(caller, &[byte as u8], false)
    }

    fn compare_readByte(caller; byte: i64) {
        expect(caller, &[byte as u8], false)
    }

    fn compare_NBytes(caller; bytes: Bytes, count: i64) {
        expect(caller, bytes.first(count), false)
    }

    fn compare_NBytesNext(caller; bytes: Bytes, count: i64) {
        expect(caller, bytes.first(count), true)
    }
}
