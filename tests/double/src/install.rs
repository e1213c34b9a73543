//! Gives the double the names of NVIDIA's libraries.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs, io};

/// Which of NVIDIA's libraries a machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Libraries {
    Driver,
    DriverAndCublas,
}

/// Makes `folder`, for `LD_LIBRARY_PATH`, with links to the shared library that Cargo put beside the running test.
pub fn install(folder: &Path, libraries: Libraries) -> io::Result<()> {
    let double = env::current_exe()?.with_file_name("libraise_double.so").canonicalize()?;
    let names: &[&str] = match libraries {
        Libraries::Driver => &["libcuda.so", "libcuda.so.1"],
        Libraries::DriverAndCublas => &["libcuda.so", "libcuda.so.1", "libcublas.so", "libcublas.so.12"],
    };
    fs::create_dir_all(folder)?;
    names.iter().try_for_each(|name| match symlink(&double, folder.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        result => result,
    })
}
