//! The user's compiler: finding it, and the runs of it that we add to a build.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use raise_frontends::c::Language;

use crate::flags::{Role, Stage};
use crate::handoff::Spliced;
use crate::invocation::Invocation;
use crate::{Error, process};

/// The compilers that wrappers further up are running. If one of them leads back to us, we must not run it again.
const CALLERS: &str = "RAISE_WRAPPING";

/// A C++ driver takes a `.c` file for C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    C,
    Cxx,
}

#[derive(Clone, Debug)]
pub struct Compiler {
    pub program: PathBuf,
    /// Words that come before the user's, as when the compiler is `ccache gcc`.
    pub prefix: Vec<OsString>,
}

/// Whether a wrapper further up is already optimising this command.
pub fn is_nested() -> bool {
    env::var_os(CALLERS).is_some()
}

/// The words of an environment variable, split as a shell would.
pub fn words_of(variable: &'static str) -> Result<Vec<OsString>, Error> {
    let value = env::var_os(variable).unwrap_or_default();
    if Path::new(&value).is_file() {
        return Ok(vec![value]);
    }
    let words = shlex::bytes::split(value.as_bytes()).ok_or(Error::Quoting(variable))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}

impl Compiler {
    /// Takes the compiler off the front of `words` if they start with one, and otherwise asks the environment.
    ///
    /// Flags in the environment's command move to the front of `words`, so that they are understood like any others.
    pub fn choose(mut driver: Driver, words: &mut Vec<OsString>) -> Result<Self, Error> {
        let named: Vec<_> = words.drain(..words.iter().take_while(|word| names_program(word)).count()).collect();
        if named.iter().any(|word| is_cxx(word)) {
            driver = Driver::Cxx;
        }
        if let Some(compiler) = Self::from_words(&named)? {
            return Ok(compiler);
        }
        let (variable, usual) = match driver {
            Driver::C => ("RAISE_CC", ["cc", "gcc", "clang"]),
            Driver::Cxx => ("RAISE_CXX", ["c++", "g++", "clang++"]),
        };
        let mut command = words_of(variable)?;
        let flags = command.split_off(command.iter().take_while(|word| !word.as_bytes().starts_with(b"-")).count());
        if !is_nested() {
            words.splice(..0, flags);
        }
        let usual_one = || usual.iter().find_map(|name| find(name.as_ref()));
        let compiler = Self::from_words(&command)?.or_else(|| Some(Self { program: usual_one()?, prefix: Vec::new() }));
        compiler.ok_or_else(|| missing(usual[0].as_ref()))
    }

    /// Skips any word that means a wrapper, so there may be no compiler left.
    fn from_words(words: &[OsString]) -> Result<Option<Self>, Error> {
        let mut words = words.iter().filter(|word| which::which(word).is_err() || find(word).is_some());
        let Some(name) = words.next() else { return Ok(None) };
        Ok(Some(Self { program: find(name).ok_or_else(|| missing(name))?, prefix: words.cloned().collect() }))
    }

    pub fn driver(&self) -> Driver {
        let name = self.prefix.last().map_or(self.program.as_os_str(), OsString::as_os_str);
        if is_cxx(name) { Driver::Cxx } else { Driver::C }
    }

    /// The compiler, as the user would run it.
    pub fn command(&self) -> Command {
        let mut callers = env::var_os(CALLERS).unwrap_or_default();
        callers.extend([self.program.as_os_str(), "\n".as_ref()]);
        let mut command = Command::new(&self.program);
        command.args(&self.prefix).env(CALLERS, callers);
        command
    }

    /// A run of our own, which must leave no trace.
    pub fn quiet_command(&self) -> Command {
        let mut command = self.command();
        command.arg("-w").env_remove("DEPENDENCIES_OUTPUT").env_remove("SUNPRO_DEPENDENCIES");
        command
    }

    pub fn preprocess(
        &self,
        invocation: &Invocation,
        source: &Path,
        language: Language,
        stdin: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let mut command = self.quiet_command();
        command.args(invocation.flags(&[Role::Preprocess])).args(["-E", language.flag()]).arg(source);
        process::capture(&mut command, stdin)
    }

    /// Compiles as far as `stage`, or to an object if that is linking. Temporary files go beside the output.
    pub fn compile(
        &self,
        invocation: &Invocation,
        code: &Spliced,
        language: Language,
        stage: Stage,
        output: &Path,
    ) -> Result<(), Error> {
        let mut command = self.quiet_command();
        command.args(invocation.flags(&[Role::Debug])).args(&code.flags);
        // The first line marker gives the object the user's file name. clang ignores it on standard input.
        let input = output.with_extension("i");
        fs::write(&input, &code.text).map_err(Error::io("write", &input))?;
        command
            .arg(if stage == Stage::Assembly { "-S" } else { "-c" })
            .arg(language.preprocessed_flag())
            .arg(input)
            .arg("-o")
            .arg(output);
        command.envs(output.parent().map(|folder| ("TMPDIR", folder)));
        process::capture(&mut command, &[]).map(drop)
    }
}

fn missing(name: &OsStr) -> Error {
    let cure = "install it (on Debian, `apt install build-essential`), or name a compiler in RAISE_CC or RAISE_CXX";
    Error::Missing { name: name.display().to_string(), cure }
}

/// The first program of this name that does not lead back here.
fn find(name: &OsStr) -> Option<PathBuf> {
    let callers = env::var_os(CALLERS).unwrap_or_default();
    let is_caller =
        |path: &Path| callers.as_bytes().split(|&byte| byte == b'\n').any(|c| c == path.as_os_str().as_bytes());
    which::which_all(name).ok()?.find(|path| !is_wrapper(path) && !is_caller(path))
}

fn is_wrapper(path: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    let real = fs::canonicalize(path).unwrap_or_default();
    ["raise-cc", "raise-cxx", "raise-c++"].iter().any(|name| real.ends_with(name))
        || identity(path) == identity("/proc/self/exe".as_ref())
}

fn is_cxx(program: &OsStr) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    name.contains("++") || name.contains("cxx") || name.ends_with("CC") || name.starts_with("icp")
}

/// Whether a leading word is a compiler and not an input, even if inputs may be marked executable.
fn names_program(word: &OsStr) -> bool {
    let path = Path::new(word);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let may_be_program = extension.is_none_or(|end| ["sh", "py", "real"].contains(&end) || end.parse::<u32>().is_ok());
    !word.as_bytes().starts_with(b"-") && may_be_program && !name.contains(".so.") && which::which(word).is_ok()
}
