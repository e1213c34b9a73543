//! One command that compiles C: the real run, and then the faster output.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, panic};

use raise_frontends::c::{candidate_nests, may_expand_to_nests};

use super::{Settings, includes};
use crate::compiler::Compiler;
use crate::flags::{Role, Stage};
use crate::invocation::{Invocation, Source};
use crate::process::{self, Buffer, Running};
use crate::{Error, complain, files, handoff};

pub struct Build<'a> {
    pub compiler: &'a Compiler,
    pub invocation: &'a Invocation,
    pub settings: &'a Settings,
}

/// A source that may have nests, or that could not be examined.
struct Candidate<'a> {
    source: Source<'a>,
    preprocessed: Result<Vec<u8>, Error>,
}

/// A source that stays as the real run compiled it.
struct Fallback<'a> {
    source: Source<'a>,
    error: Error,
}

impl Build<'_> {
    pub fn run(&self, mut command: Command, sources: &[Source]) -> Result<ExitCode, Error> {
        let mut stdin = Vec::new();
        if self.invocation.arguments.iter().any(|argument| argument.role == Role::Input && argument.word == "-") {
            io::stdin().read_to_end(&mut stdin).map_err(Error::io("read", "/dev/stdin"))?;
            command.stdin(Buffer::of(&stdin)?.share()?);
        }
        let held_back = self.prints().then(|| Buffer::of(&[])).transpose()?;
        if let Some(buffer) = &held_back {
            command.stdout(buffer.share()?);
        }

        process::defer_signals();
        let mut real = Running::in_foreground(&mut command)?;
        let candidates: Vec<_> = sources.iter().filter_map(|source| self.examine(*source, &stdin)).collect();
        let status = real.wait()?;
        drop(real);

        let mut printed = held_back.map(Buffer::contents).transpose()?.unwrap_or_default();
        let fallbacks = if status.success() { self.improve(candidates, &stdin, &mut printed) } else { Vec::new() };
        process::die_if_interrupted();
        if !self.tolerate(&fallbacks) {
            return Ok(ExitCode::FAILURE);
        }
        files::print(&printed)?;
        Ok(process::exit_like(status))
    }

    /// Whether the output goes to standard output.
    fn prints(&self) -> bool {
        self.invocation.output(0) == Path::new("-")
    }

    fn examine<'a>(&self, source: Source<'a>, stdin: &[u8]) -> Option<Candidate<'a>> {
        let is_plain = |text: Vec<u8>| panic::catch_unwind(|| !may_expand_to_nests(&text)).unwrap_or(false);
        if !self.settings.options.takes_any_loop()
            && includes::gather(self.invocation, source.path).is_some_and(is_plain)
        {
            return None;
        }
        let examined =
            self.compiler.preprocess(self.invocation, source.path, source.language, stdin).and_then(|text| {
                let promising = panic::catch_unwind(|| candidate_nests(&text) > 0);
                Ok((promising.map_err(|_| Error::Panicked)? || self.settings.options.takes_any_loop()).then_some(text))
            });
        Some(Candidate { source, preprocessed: examined.transpose()? })
    }

    fn improve<'a>(&self, candidates: Vec<Candidate<'a>>, stdin: &[u8], printed: &mut Vec<u8>) -> Vec<Fallback<'a>> {
        let Some(first) = candidates.first().map(|candidate| candidate.source) else { return Vec::new() };
        let scratch = match files::scratch() {
            Ok(scratch) => scratch,
            Err(error) => return vec![Fallback { source: first, error }],
        };
        let (mut compiled, mut fallbacks) = (Vec::new(), Vec::new());
        for Candidate { source, preprocessed } in candidates {
            match preprocessed.and_then(|text| self.compile(source, &text, scratch.path())) {
                Ok(file) => compiled.extend(file.map(|file| (source, file))),
                Err(error) => fallbacks.push(Fallback { source, error }),
            }
        }
        if self.invocation.stage() != Stage::Linked {
            for (source, file) in compiled.into_iter().filter(|(source, _)| !self.is_overwritten(*source)) {
                fallbacks.extend(self.deliver(source, &file, printed).err().map(|error| Fallback { source, error }));
            }
        } else if let Some(&(source, _)) = compiled.first() {
            let linked = self.link(compiled, stdin, scratch.path());
            let delivered = linked.and_then(|file| self.deliver(source, &file, printed));
            fallbacks.extend(delivered.err().map(|error| Fallback { source, error }));
        }
        fallbacks
    }

    /// The optimised object or assembly, if the source gets any kernel.
    fn compile(&self, source: Source, preprocessed: &[u8], scratch: &Path) -> Result<Option<PathBuf>, Error> {
        let Settings { options, budget } = self.settings;
        let Some(code) =
            handoff::optimise(preprocessed, source.language, self.compiler, self.invocation, options, *budget)?
        else {
            return Ok(None);
        };
        if let Some(warning) = &code.warning {
            complain(format_args!("raise-cc: warning: {}: {warning}", source.path.display()));
        }
        let output = scratch.join(format!("{}.o", source.position));
        self.compiler.compile(self.invocation, &code, source.language, self.invocation.stage(), &output)?;
        Ok(Some(output))
    }

    fn link(&self, objects: Vec<(Source, PathBuf)>, stdin: &[u8], scratch: &Path) -> Result<PathBuf, Error> {
        // Linkers may record the output's name, though not its folder.
        let folder = scratch.join("linked");
        fs::create_dir(&folder).map_err(Error::io("create", &folder))?;
        let output = folder.join(self.invocation.output(0).file_name().unwrap_or_default());
        let objects: Vec<_> = objects.into_iter().map(|(source, object)| (source.position, object)).collect();
        let mut command = self.compiler.quiet_command();
        command.arg("-o").arg(&output).args(self.invocation.relink(&objects)).env("TMPDIR", scratch);
        process::capture(&mut command, stdin)?;
        Ok(output)
    }

    fn deliver(&self, source: Source, file: &Path, printed: &mut Vec<u8>) -> Result<(), Error> {
        let contents = fs::read(file).map_err(Error::io("read", file))?;
        // Whether `-o -` names a file depends on the compiler and the stage.
        if !printed.is_empty() {
            *printed = contents;
            return Ok(());
        }
        files::write(&self.invocation.output(source.position), &contents)
    }

    /// Whether a later input, from another folder, has the same output.
    fn is_overwritten(&self, source: Source) -> bool {
        let mut later = self.invocation.arguments.iter().enumerate().skip(source.position + 1);
        let output = self.invocation.output(source.position);
        later.any(|(position, argument)| {
            let path = Path::new(&argument.word);
            let is_compiled = path.extension().is_some_and(|end| !["o", "a", "so"].iter().any(|linked| end == *linked));
            argument.role == Role::Input && is_compiled && self.invocation.output(position) == output
        })
    }

    /// Reports the fallbacks, and says whether the command still succeeds.
    fn tolerate(&self, fallbacks: &[Fallback]) -> bool {
        let fatal = crate::handoff::fallback_is_fatal();
        for Fallback { source, error } in fallbacks {
            let path = source.path.display();
            if !fatal {
                complain(format_args!("raise-cc: warning: {path} is compiled as written: {error}"));
                continue;
            }
            complain(format_args!("raise-cc: error: {path} could not be optimised: {error}"));
            if let Error::Failed { said, .. } = error
                && said.lines().count() > 1
            {
                complain(said.trim_end());
            }
            fs::remove_file(self.invocation.output(source.position)).ok();
        }
        fallbacks.is_empty() || !fatal
    }
}
