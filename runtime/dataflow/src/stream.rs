//! Files through C's `stdio`, so that output stays in order with the user's `printf` and any `exit` flushes it.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;

use crate::error::{Error, Result};

type File = *mut c_void;

unsafe extern "C" {
    static stdin: File;
    static stdout: File;
    fn fopen(path: *const c_char, mode: *const c_char) -> File;
    safe fn tmpfile() -> File;
    fn fclose(file: File) -> c_int;
    fn fflush(file: File) -> c_int;
    fn ferror(file: File) -> c_int;
    fn fread(bytes: *mut u8, size: usize, count: usize, file: File) -> usize;
    fn fwrite(bytes: *const u8, size: usize, count: usize, file: File) -> usize;
    fn fseek(file: File, offset: i64, origin: c_int) -> c_int;
    fn ftell(file: File) -> i64;
}

const FROM_START: c_int = 0;
const FROM_END: c_int = 2;

pub struct Stream {
    file: File,
    pub path: PathBuf,
    is_standard: bool,
}

// SAFETY: `stdio` locks a file for each call.
unsafe impl Send for Stream {}

impl Stream {
    pub fn open(path: &Path, mode: &CStr) -> Result<Self> {
        let failure = |cause| Error::File { verb: "open", path: path.into(), cause };
        let name = CString::new(path.as_os_str().as_bytes()).map_err(|cause| failure(cause.into()))?;
        // SAFETY: both are strings.
        let file = unsafe { fopen(name.as_ptr(), mode.as_ptr()) };
        if file.is_null() {
            return Err(failure(io::Error::last_os_error()));
        }
        Ok(Self { file, path: path.into(), is_standard: false })
    }

    pub fn standard_input() -> Self {
        // SAFETY: the C library sets it before the program starts.
        Self { file: unsafe { stdin }, path: "standard input".into(), is_standard: true }
    }

    fn standard_output() -> Self {
        // SAFETY: the C library sets it before the program starts.
        Self { file: unsafe { stdout }, path: "standard output".into(), is_standard: true }
    }

    /// `-` is standard output.
    pub fn create(path: &Path) -> Result<Self> {
        if path.as_os_str() == "-" { Ok(Self::standard_output()) } else { Self::open(path, c"wb") }
    }

    /// Opens a file to be read, measured and read again. A pipe, or `-`, is first copied to a temporary file.
    pub fn rewindable(path: &Path) -> Result<Self> {
        let mut stream = if path.as_os_str() == "-" { Self::standard_input() } else { Self::open(path, c"rb")? };
        if !stream.is_standard && path.is_file() {
            return Ok(stream);
        }
        let file = tmpfile();
        if file.is_null() {
            return Err(stream.failure("make a temporary copy of"));
        }
        let (mut copy, mut buffer) = (Self { file, path: stream.path.clone(), is_standard: false }, vec![0; 1 << 16]);
        while let length @ 1.. = stream.read(&mut buffer)? {
            copy.write(&buffer[..length])?;
        }
        copy.seek(0)?;
        Ok(copy)
    }

    /// Fills `bytes` unless the file ends, and says how many it read.
    pub fn read(&mut self, bytes: &mut [u8]) -> Result<usize> {
        // SAFETY: the file is open, and the buffer is as long as is said.
        let read = unsafe { fread(bytes.as_mut_ptr(), 1, bytes.len(), self.file) };
        // SAFETY: the file is open.
        self.check(read == bytes.len() || unsafe { ferror(self.file) } == 0, "read").map(|()| read)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the file is open, and the buffer is as long as is said.
        self.check(unsafe { fwrite(bytes.as_ptr(), 1, bytes.len(), self.file) } == bytes.len(), "write")
    }

    /// It also fails if an earlier write did.
    pub fn flush(&mut self) -> Result<()> {
        // SAFETY: the file is open.
        self.check(unsafe { fflush(self.file) == 0 && ferror(self.file) == 0 }, "write")
    }

    pub fn position(&self) -> i64 {
        // SAFETY: the file is open.
        unsafe { ftell(self.file) }
    }

    pub fn seek(&mut self, position: i64) -> Result<()> {
        // SAFETY: the file is open.
        self.check(unsafe { fseek(self.file, position, FROM_START) } == 0, "seek in")
    }

    pub fn size(&mut self) -> Result<i64> {
        let position = self.position();
        // SAFETY: the file is open.
        self.check(unsafe { fseek(self.file, 0, FROM_END) } == 0, "seek in")?;
        let size = self.position();
        self.seek(position).map(|()| size)
    }

    fn check(&self, has_succeeded: bool, verb: &'static str) -> Result<()> {
        if has_succeeded { Ok(()) } else { Err(self.failure(verb)) }
    }

    fn failure(&self, verb: &'static str) -> Error {
        let cause = io::Error::last_os_error();
        Error::File { verb, path: self.path.clone(), cause }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if !self.is_standard {
            // SAFETY: the file is open, and nothing uses it again.
            unsafe { fclose(self.file) };
        }
    }
}

/// Writes to standard output in one piece. `flush_standard_output` reports a failure.
pub fn print(bytes: &[u8]) {
    // SAFETY: the file is open, and the buffer is as long as is said.
    unsafe { fwrite(bytes.as_ptr(), 1, bytes.len(), stdout) };
}

pub fn flush_standard_output() -> Result<()> {
    Stream::standard_output().flush()
}

pub fn flush_all() {
    // SAFETY: null stands for every file.
    unsafe { fflush(ptr::null_mut()) };
}
