//! Finds the kernels to run: the built-in ones, or those of a folder in PolyBench's layout.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::builtin::{Builtin, CHAIN, POLYBENCH};
use crate::experiment::Experiment;
use crate::settings::Size;
use crate::{Error, Settings};

const HARNESS: [(&str, &str); 3] = [
    ("harness.c", include_str!("../harness/harness.c")),
    ("harness.h", include_str!("../harness/harness.h")),
    ("blas.h", include_str!("../harness/blas.h")),
];

/// These make an unedited kernel time itself, and dump its results through the harness. A fortified `fprintf` would
/// have another name.
const SUITE_FLAGS: [&str; 4] =
    ["-DPOLYBENCH_TIME", "-DPOLYBENCH_DUMP_ARRAYS", "-U_FORTIFY_SOURCE", "-Dfprintf=raise_bench_fprintf"];

pub struct Suite {
    pub kernels: Vec<Kernel>,
    /// The folder with `polybench.h` and `polybench.c`, unless the kernels are built in.
    pub utilities: Option<PathBuf>,
}

pub struct Kernel {
    pub name: String,
    pub source: PathBuf,
    pub origin: Origin,
}

pub enum Origin {
    Builtin(&'static Builtin),
    Suite {
        utilities: PathBuf,
        /// The built-in kernel of the same name.
        namesake: Option<Box<Kernel>>,
    },
}

/// One kernel at one size.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub kernel: &'a Kernel,
    pub size: Size,
}

impl Case<'_> {
    /// What a compiler needs to be told, the source file included.
    pub fn arguments(self) -> Vec<OsString> {
        let mut words: Vec<OsString> = match &self.kernel.origin {
            Origin::Builtin(builtin) => builtin.flags(self.size).map_into().collect(),
            Origin::Suite { utilities, .. } => {
                let folders = [utilities.as_path()].into_iter().chain(self.kernel.source.parent());
                let includes = folders.flat_map(|folder| ["-I".into(), folder.into()]);
                let size = format!("-D{}_DATASET", self.size).into();
                includes.chain([size]).chain(SUITE_FLAGS.map(Into::into)).collect()
            }
        };
        words.push(self.kernel.source.clone().into());
        words
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kernel.name, self.size)
    }
}

/// Writes the harness and the built-in kernels to `scratch`, and returns the kernels that were asked for.
pub fn load(settings: &Settings, scratch: &Path) -> Result<Suite, Error> {
    let write = |name: &str, text: &str| {
        let path = scratch.join(name);
        fs::write(&path, text).map_err(Error::io("write", &path)).map(|()| path)
    };
    for (name, text) in HARNESS {
        write(name, text)?;
    }
    let wanted = match settings.experiment {
        Some(experiment) if settings.kernels.is_empty() => Experiment::kernels(experiment),
        _ => settings.kernels.iter().map(String::as_str).unique().collect(),
    };
    let builtins = POLYBENCH.iter().chain(wanted.contains(&CHAIN.name).then_some(&CHAIN)).map(|builtin| {
        let source = write(&format!("{}.c", builtin.name), builtin.source)?;
        Ok(Kernel { name: builtin.name.into(), source, origin: Origin::Builtin(builtin) })
    });
    let builtins = builtins.collect::<Result<_, Error>>()?;
    let mut suite = match &settings.suite {
        Some(folder) => search(folder, builtins)?,
        None => Suite { kernels: builtins, utilities: None },
    };
    let names = || suite.kernels.iter().map(|kernel| kernel.name.as_str());
    if let Some(name) = wanted.iter().find(|name| !names().contains(*name)) {
        return Err(Error::unknown("kernel", name, names()));
    }
    suite.kernels.retain(|kernel| wanted.is_empty() || wanted.contains(&kernel.name.as_str()));
    Ok(suite)
}

/// Goes by the files and not by `utilities/benchmark_list`, which would lack the kernels that a user has added.
fn search(given: &Path, mut builtins: Vec<Kernel>) -> Result<Suite, Error> {
    let no_suite = |lack| Error::NoSuite { folder: given.into(), lack };
    let folder = fs::canonicalize(given).map_err(Error::io("read", given))?;
    let utilities = folder.ancestors().map(|it| it.join("utilities")).find(|it| it.join("polybench.h").is_file());
    let utilities = utilities.ok_or_else(|| no_suite("it has no utilities/polybench.h"))?;

    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(&folder).follow_links(true).sort_by_file_name().into_iter();
    let files = walk.filter_entry(|entry| is_visible(entry) && entry.path() != utilities).flatten();
    let sources = files.map(DirEntry::into_path).filter(|path| is_kernel(path)).collect_vec();
    if sources.is_empty() {
        return Err(no_suite("it has no kernel, such as gemm/gemm.c"));
    }
    let stems = sources.iter().counts_by(|source| source.file_stem());
    let kernels = sources.iter().map(|source| {
        let path = source.strip_prefix(&folder).unwrap_or(source).with_extension("");
        let name = source.file_stem().filter(|&stem| stems[&Some(stem)] == 1).unwrap_or(path.as_os_str());
        let name = name.display().to_string();
        let namesake = builtins.iter().position(|it| it.name == name).map(|at| builtins.remove(at).into());
        Kernel { name, source: source.clone(), origin: Origin::Suite { utilities: utilities.clone(), namesake } }
    });
    Ok(Suite { kernels: kernels.collect(), utilities: Some(utilities) })
}

/// A C file that has the name of its folder, or that starts PolyBench's timer.
fn is_kernel(path: &Path) -> bool {
    let is_timed = |text: Vec<u8>| String::from_utf8_lossy(&text).contains("polybench_start_instruments");
    let has_name_of_folder = path.file_stem() == path.parent().and_then(Path::file_name);
    let is_c = path.extension().is_some_and(|extension| extension == "c") && path.is_file();
    is_c && (has_name_of_folder || fs::read(path).is_ok_and(is_timed))
}
