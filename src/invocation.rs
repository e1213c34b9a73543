//! A compiler's command line, understood.

use std::ffi::{OsStr, OsString};
use std::iter;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use raise_frontends::c::Language;

use crate::compiler::Driver;
use crate::flags::{self, Obstacle, Role, Stage};
use crate::{files, response_file};

/// An input, or a flag with its value.
#[derive(Clone, Debug)]
pub struct Argument {
    pub role: Role,
    pub word: OsString,
    /// The value, if it is a word of its own.
    next: Option<OsString>,
}

impl Argument {
    pub fn words(&self) -> impl DoubleEndedIterator<Item = &OsStr> {
        iter::once(self.word.as_os_str()).chain(self.next.as_deref())
    }

    /// The value of a flag of one letter.
    pub fn value(&self) -> &OsStr {
        self.next.as_deref().unwrap_or_else(|| OsStr::from_bytes(self.word.as_bytes().get(2..).unwrap_or_default()))
    }
}

/// Something in the build under which nothing is optimised.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{culprit}` {obstacle}")]
pub struct StepAside {
    pub culprit: String,
    pub obstacle: Obstacle,
}

/// An input that is C or C++.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Among the arguments.
    pub position: usize,
    /// `-` is standard input.
    pub path: &'a Path,
    pub language: Language,
}

#[derive(Clone, Debug)]
pub struct Invocation {
    pub arguments: Vec<Argument>,
}

impl Invocation {
    pub fn parse(words: &[OsString]) -> Self {
        let mut words = response_file::expand(words).into_iter();
        let arguments = iter::from_fn(|| {
            let word = words.next()?;
            let (role, takes_next) = flags::classify(word.as_bytes());
            let next = if takes_next { words.next() } else { None };
            // A flag that lacks its value would swallow a word that we add.
            let role = if takes_next && next.is_none() { Role::Raises(Obstacle::Unknown) } else { role };
            Some(Argument { role, word, next })
        });
        let mut arguments: Vec<_> = arguments.collect();
        read_precompiled_headers(&mut arguments);
        Self { arguments }
    }

    pub fn stage(&self) -> Stage {
        let stops = self.arguments.iter().filter_map(|argument| match argument.role {
            Role::Stop(stage) => Some(stage),
            _ => None,
        });
        stops.min().unwrap_or(Stage::Linked)
    }

    /// The first flag that rules out optimisation, and that no later flag undoes.
    pub fn obstacle(&self) -> Option<StepAside> {
        self.arguments.iter().enumerate().find_map(|(position, argument)| {
            let Role::Raises(obstacle) = argument.role else { return None };
            let stands = self.arguments[position..].iter().all(|later| later.role != Role::Clears(obstacle));
            stands.then(|| StepAside { culprit: argument.word.display().to_string(), obstacle })
        })
    }

    /// The inputs that are certainly C or C++, and that can be read twice.
    pub fn sources(&self, driver: Driver) -> Vec<Source<'_>> {
        let (mut sources, mut language, mut follows_language) = (Vec::new(), OsStr::new("none"), false);
        for (position, argument) in self.arguments.iter().enumerate() {
            if argument.role == Role::Language {
                (language, follows_language) = (argument.value(), true);
            } else if argument.role == Role::Input {
                let path = Path::new(&argument.word);
                let named_as_c = path.extension().is_some_and(|extension| extension == "c");
                if driver == Driver::Cxx && language == "c" && named_as_c && !follows_language {
                    // This is C to clang++, and C++ to g++.
                    return Vec::new();
                }
                if let Some(language) = language_of(path, language, driver).filter(|_| !files::is_special(path)) {
                    sources.push(Source { position, path, language });
                }
                follows_language = false;
            }
        }
        sources
    }

    /// The language of a file that follows these flags, if it is C++, and otherwise C.
    pub fn language(&self, path: &Path) -> Language {
        let chosen = self.arguments.iter().rfind(|argument| argument.role == Role::Language);
        language_of(path, chosen.map_or("none".as_ref(), Argument::value), Driver::C).unwrap_or_default()
    }

    /// Where the result of compiling the input at `position` goes.
    pub fn output(&self, position: usize) -> PathBuf {
        if let Some(output) = self.arguments.iter().rfind(|argument| argument.role == Role::Output) {
            return output.value().into();
        }
        let mut name = Path::new(&self.arguments[position].word).file_stem().unwrap_or_default().to_owned();
        match self.stage() {
            Stage::Assembly => name.push(".s"),
            Stage::Object => name.push(".o"),
            Stage::NoCode | Stage::Linked => name = "a.out".into(),
        }
        name.into()
    }

    /// The flags that every run of the compiler gets, and those with one of the `extra` roles.
    pub fn flags<'a>(&'a self, extra: &'a [Role]) -> impl DoubleEndedIterator<Item = &'a OsStr> {
        let wanted =
            move |role| matches!(role, Role::General | Role::Raises(_) | Role::Clears(_)) || extra.contains(&role);
        self.arguments.iter().filter(move |argument| wanted(argument.role)).flat_map(Argument::words)
    }

    /// The last general flag that starts with one of `prefixes`.
    pub fn last(&self, prefixes: &[&str]) -> Option<&str> {
        self.flags(&[]).filter_map(OsStr::to_str).rfind(|flag| prefixes.iter().any(|prefix| flag.starts_with(prefix)))
    }

    pub fn asks_for_strict_floats(&self) -> bool {
        self.last(&["-ffp-contract="]) == Some("-ffp-contract=off")
            || self.last(&["-frounding-math", "-fno-rounding-math"]) == Some("-frounding-math")
            || self.last(&["-ffp-model="]) == Some("-ffp-model=strict")
    }

    /// The words that link the same program, with an object for the source at each of some positions.
    pub fn relink(&self, objects: &[(usize, PathBuf)]) -> Vec<OsString> {
        let (mut words, mut language) = (Vec::<&OsStr>::new(), None);
        for (position, argument) in self.arguments.iter().enumerate() {
            match (objects.iter().find(|(replaced, _)| *replaced == position), argument.role, language) {
                (Some((_, object)), _, None) => words.push(object.as_ref()),
                (Some((_, object)), _, Some(language)) => {
                    words.extend(["-xnone".as_ref(), object.as_os_str(), "-x".as_ref(), language]);
                }
                (None, Role::Output | Role::Report, _) => {}
                (None, role, _) => {
                    language = if role == Role::Language { Some(argument.value()) } else { language };
                    words.extend(argument.words());
                }
            }
        }
        words.into_iter().map(OsStr::to_owned).collect()
    }
}

/// Understands how build systems give clang a precompiled header: with its source, which our own runs read instead.
fn read_precompiled_headers(arguments: &mut [Argument]) {
    let passed = |pair: &[Argument], flag: &str| match pair {
        [first, second, ..] if first.words().eq(["-Xclang", flag]) && second.word == "-Xclang" => second.next.clone(),
        _ => None,
    };
    for at in 0..arguments.len() {
        let Some(mut header) = passed(&arguments[at..], "-include") else { continue };
        arguments[at..at + 2].iter_mut().for_each(|argument| argument.role = Role::Preprocess);
        header.push(".pch");
        if at >= 2 && passed(&arguments[at - 2..], "-include-pch") == Some(header) {
            arguments[at - 2..at].iter_mut().for_each(|argument| argument.role = Role::Report);
        }
    }
}

/// How a driver reads an input after `-x chosen`.
fn language_of(path: &Path, chosen: &OsStr, driver: Driver) -> Option<Language> {
    match (chosen.as_bytes(), path.extension().unwrap_or_default().as_bytes(), driver) {
        (b"c", ..) | (b"none", b"c", Driver::C) => Some(Language::C),
        (b"c++", ..) | (b"none", b"c" | b"cc" | b"cp" | b"cpp" | b"cxx" | b"c++" | b"C" | b"CPP", _) => {
            Some(Language::Cxx)
        }
        _ => None,
    }
}
