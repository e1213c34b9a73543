//! Links a network's objects, the runtimes and the user's files into a program or a library.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use raise::{files, process};
use raise_cal::{Diagnostic, Sources};
use raise_dpn::{External, Network, Port};
use raise_scop::Type;

use super::compile::Code;
use super::{Job, glue, show};
use crate::host::Host;
use crate::{Error, assembly};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/dataflow.o"));
/// What natives written for Orcc include, for the program's flags.
const OPTIONS_HEADER: &[u8] = include_bytes!("../../../../runtime/dataflow/include/options.h");

pub struct Linker<'a> {
    pub job: &'a Job,
    pub host: &'a Host,
    pub network: &'a Network,
    pub sources: &'a Sources,
    pub code: Code,
    pub scratch: &'a Path,
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(OsStr::new(extension))
}

pub fn is_built(file: &Path) -> bool {
    ["o", "a", "so"].iter().any(|extension| has_extension(file, extension))
}

/// Whether a linker's messages say that it lacks a symbol. GNU's linkers and LLVM's differ in their words.
fn is_undefined(messages: &str, name: &str) -> bool {
    let lines = messages
        .lines()
        .filter_map(|line| line.split_once("undefined reference to ").or(line.split_once("undefined symbol: ")));
    lines.map(|(_, symbol)| symbol.trim_matches(['`', '\'', ' '])).contains(name)
}

impl Linker<'_> {
    /// `extra` is more glue in C.
    pub fn program(&self, extra: &str, output: Option<&Path>) -> Result<(), Error> {
        let strings =
            self.network.inputs.iter().chain(&self.network.outputs).filter(|port| port.token == Type::Pointer);
        let refusal = |port: &Port| {
            let error =
                Diagnostic::error(port.span, format!("no file can hold the strings of the port `{}`", port.name));
            error.help("connect it to an actor, or build a library")
        };
        if let errors @ [_, ..] = &strings.map(refusal).collect_vec()[..] {
            show(errors, self.sources);
            return Err(Error::InvalidProgram { name: self.network.name.clone(), errors: errors.len() });
        }
        let (mut objects, program) =
            (self.objects(&(glue::program(self.network) + extra))?, self.scratch.join("program"));
        match self.link(&objects, &["-Wl,--gc-sections"], &program) {
            Err(raise::Error::Failed { said, .. }) => {
                objects.push(self.stand_ins(said)?);
                self.link(&objects, &["-Wl,--gc-sections"], &program).map_err(Error::of_linker)?;
            }
            linked => linked?,
        }
        install(&program, output.unwrap_or(self.short_name().as_ref()))
    }

    /// Only its own functions stay global, so that several networks link into one program.
    pub fn library(&self, output: Option<&Path>) -> Result<(), Error> {
        let output = output.map_or_else(|| format!("lib{}.a", self.short_name()).into(), Path::to_owned);
        let stem = output.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(&stem);
        let header = output.with_file_name(format!("{stem}.h"));
        if fs::read(&header).is_ok_and(|text| !text.starts_with(glue::BANNER.as_bytes())) {
            return Err(Error::ForeignHeader(header));
        }
        let (objects, whole) = (self.objects(&glue::library(self.network))?, self.scratch.join("network.o"));
        let mut command = self.host.compiler.command();
        command.args(["-r", "-nostdlib", "-Wl,--force-group-allocation"]).args(objects).arg("-o").arg(&whole);
        process::capture(&mut command, &[]).map_err(Error::of_linker)?;
        let kept = glue::entries(self.network).into_iter().map(|entry| format!("--keep-global-symbol={}", entry.name));
        process::capture(Command::new("objcopy").args(kept).arg(&whole), &[])?;

        let library = self.scratch.join("library");
        if has_extension(&output, "so") {
            self.link(&[whole], &["-shared", "-Wl,--gc-sections"], &library).map_err(Error::of_linker)?;
        } else if has_extension(&output, "o") {
            fs::rename(whole, &library).map_err(raise::Error::io("write", &library))?;
        } else {
            process::capture(Command::new("ar").arg("rcsD").arg(&library).arg(whole), &[])?;
        }
        install(&library, &output)?;
        Ok(files::write(&header, glue::header(self.network).as_bytes())?)
    }

    fn short_name(&self) -> &str {
        self.network.name.rsplit('.').next().unwrap_or_default()
    }

    /// The network's, the runtimes' and the user's, with some `glue` in C. Shared libraries are not among them.
    fn objects(&self, glue: &str) -> Result<Vec<PathBuf>, Error> {
        let runtime = self.write("dataflow.o", RUNTIME)?;
        self.write("options.h", OPTIONS_HEADER)?;
        let pacing = if self.job.may_exit() { glue::EXPECT_EXIT } else { "" };
        let gpu = if self.code.needs.cuda { glue::OFFER_GPU } else { "" };
        let glue = self.compile_text("glue", &format!("{glue}{pacing}{gpu}{}", assembly::runtime(self.code.needs)))?;
        let mut objects = [&self.code.objects[..], &[runtime, glue]].concat();
        for (number, file) in self.job.files.iter().enumerate().filter(|(_, file)| !has_extension(file, "so")) {
            objects.push(if !is_built(file) { self.compile(file, &format!("user{number}"))? } else { file.clone() });
        }
        Ok(objects)
    }

    fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf, Error> {
        let path = self.scratch.join(name);
        fs::write(&path, contents).map_err(raise::Error::io("write", &path))?;
        Ok(path)
    }

    fn compile_text(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        self.compile(&self.write(&format!("{name}.c"), text.as_bytes())?, name)
    }

    fn compile(&self, source: &Path, name: &str) -> Result<PathBuf, Error> {
        let (object, mut command) = (self.scratch.join(name).with_extension("o"), self.host.compiler.command());
        command.args(["-O2", "-fPIC", "-c"]).args(self.host.invocation.flags(&[]));
        command.args(self.job.roots.iter().flat_map(|root| [OsStr::new("-iquote"), root.as_os_str()]));
        command.arg("-idirafter").arg(self.scratch);
        match process::capture(command.arg(Path::new(".").join(source)).arg("-o").arg(&object), &[]) {
            Err(raise::Error::Failed { said, .. }) => Err(Error::InvalidSource { path: source.into(), messages: said }),
            compiled => Ok(compiled.map(|_| object)?),
        }
    }

    fn link(&self, objects: &[PathBuf], flags: &[&str], output: &Path) -> Result<(), raise::Error> {
        let (Job { files, libraries, library_folders, .. }, mut command) = (self.job, self.host.compiler.command());
        command
            .env("LC_ALL", "C")
            .args(flags)
            .args(objects)
            .args(files.iter().filter(|file| has_extension(file, "so")));
        command.args(library_folders.iter().flat_map(|folder| [OsStr::new("-L"), folder.as_os_str()]));
        command.args(libraries.iter().map(|name| format!("-l{name}")));
        // References to the mathematics library are weak, and so would not keep it.
        command.args(["-Wl,--push-state,--no-as-needed", "-lm", "-Wl,--pop-state", "-pthread", "-o"]).arg(output);
        process::capture(&mut command, &[]).map(drop)
    }

    /// Reports the externals that a linker missed. Programs often name natives that they never reach, so those only
    /// warn, and get an object that stands in for them.
    fn stand_ins(&self, messages: String) -> Result<PathBuf, Error> {
        let externals = self.network.actors.iter().flat_map(|actor| &actor.externals).unique_by(|it| &it.name);
        let missing = externals.filter(|external| is_undefined(&messages, &external.name)).collect_vec();
        let diagnostic = |External { name, span, is_native }: &External| {
            let diagnostic = match is_native {
                true => Diagnostic::warning(
                    *span,
                    format!("nothing defines the native `{name}`, so the program stops if it calls it"),
                ),
                false => Diagnostic::error(*span, format!("nothing defines the external `{name}`")),
            };
            diagnostic.help("name the C file, the object or the library that does, after the network")
        };
        show(&missing.iter().copied().map(diagnostic).collect_vec(), self.sources);
        match missing.iter().filter(|external| !external.is_native).count() {
            _ if missing.is_empty() => Err(Error::Unlinked(messages)),
            0 => self.compile_text("missing", &glue::stand_ins(missing.iter().map(|external| external.name.as_str()))),
            errors => Err(Error::InvalidProgram { name: self.network.name.clone(), errors }),
        }
    }
}

impl Error {
    fn of_linker(error: raise::Error) -> Self {
        if let raise::Error::Failed { said, .. } = error { Self::Unlinked(said) } else { error.into() }
    }
}

/// Copies a file in one step, and makes it executable if it is.
fn install(built: &Path, output: &Path) -> Result<(), Error> {
    files::write(output, &fs::read(built).map_err(raise::Error::io("read", built))?)?;
    let permissions = fs::metadata(built).map_err(raise::Error::io("read", built))?.permissions();
    if permissions.mode() & 0o100 != 0 && !files::is_special(output) {
        fs::set_permissions(output, permissions).map_err(raise::Error::io("write", output))?;
    }
    Ok(())
}
