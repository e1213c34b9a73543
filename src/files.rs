//! Temporary folders, and output that appears whole or not at all.

use std::env;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, Path};

use tempfile::{Builder, TempDir};

use crate::{Error, process};

/// A folder that is removed when it is dropped, even after a signal.
pub fn scratch() -> Result<TempDir, Error> {
    process::defer_signals();
    let create = |parent: &Path| Builder::new().prefix("raise-").tempdir_in(path::absolute(parent)?);
    // Compilers put up with a bad $TMPDIR, so a build may have one.
    create(&env::temp_dir()).or_else(|_| create(Path::new("/tmp"))).map_err(Error::io("write in", env::temp_dir()))
}

/// Whether `path` is something like a device or a pipe, which can be neither replaced nor read twice.
pub fn is_special(path: &Path) -> bool {
    // These may lead to an ordinary file, which the caller knows by its descriptor and not by its name.
    let names_descriptor = ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    names_descriptor.iter().any(|name| path.starts_with(name)) || fs::metadata(path).is_ok_and(|file| !file.is_file())
}

/// Gives `path` these contents in one step. A file that is already there passes on its permissions.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    write_from(path, contents)
}

/// Like [`write`], for contents that need not fit in memory.
pub fn write_from(path: &Path, mut contents: impl Read) -> Result<(), Error> {
    let written = match is_special(path) {
        true => File::create(path).and_then(|mut file| io::copy(&mut contents, &mut file)).map(drop),
        false => replace(path, &mut contents),
    };
    written.map_err(Error::io("write", path))
}

fn replace(path: &Path, contents: &mut impl Read) -> io::Result<()> {
    process::defer_signals();
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::metadata(folder)?;
    let mut file = Builder::new().prefix(".raise-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    io::copy(contents, file.as_file_mut())?;
    file.into_temp_path().persist(&path)?;
    Ok(())
}

/// Writes to standard output. A reader that has left is no error.
pub fn print(contents: &[u8]) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(contents).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("write", "/dev/stdout")(error)),
        _ => Ok(()),
    }
}

/// One of our own programs, which are installed side by side.
pub fn sibling(name: &str) -> Result<path::PathBuf, Error> {
    let beside = env::current_exe().map(|this| this.with_file_name(name));
    let cure = "install `raise` and `raise-cc` in one folder";
    beside.ok().filter(|path| path.is_file()).ok_or_else(|| Error::Missing { name: name.into(), cure })
}

/// Whether two paths name one regular file.
pub fn are_same(first: &Path, second: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| (file.dev(), file.ino()));
    identity(first).is_some_and(|first| Some(first) == identity(second))
}
