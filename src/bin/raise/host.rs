//! What the user's compiler does with the user's flags, as its predefined macros tell.

use std::collections::HashMap;
use std::path::Path;

use raise::compiler::Compiler;
use raise::flags::{Obstacle, Role};
use raise::invocation::{Invocation, StepAside};
use raise::options::Options;
use raise::process;
use raise_codegen::{Isa, Target};
use raise_frontends::c::{Dialect, Language};

use crate::{Error, clang};

/// Macros and the values that they must have. These catch what a compiler does by default, or a script around it adds.
const REQUIRED: &[(&str, Option<&str>, Obstacle)] = &[
    ("__x86_64__", Some("1"), Obstacle::Target),
    ("__LP64__", Some("1"), Obstacle::Target),
    ("__linux__", Some("1"), Obstacle::Target),
    ("__ANDROID__", None, Obstacle::Target),
    ("__STDC_HOSTED__", Some("1"), Obstacle::Freestanding),
    ("__SSE2_MATH__", Some("1"), Obstacle::Arithmetic),
    ("__SANITIZE_ADDRESS__", None, Obstacle::Sanitizer),
    ("__SANITIZE_THREAD__", None, Obstacle::Sanitizer),
    ("__INTEL_COMPILER", None, Obstacle::Unknown),
    ("__NVCOMPILER", None, Obstacle::Unknown),
];

/// A compiler and flags under which we can optimise.
pub struct Host {
    pub compiler: Compiler,
    pub invocation: Invocation,
    pub language: Language,
    macros: HashMap<String, String>,
}

impl Host {
    pub fn probe(compiler: Compiler, invocation: Invocation, language: Language) -> Result<Self, Error> {
        if let Some(obstacle) = invocation.obstacle() {
            return Err(obstacle.into());
        }
        let mut command = compiler.quiet_command();
        let listing =
            process::capture(command.args(invocation.flags(&[])).args(["-dM", "-E", language.flag(), "-"]), &[])?;
        let listing = String::from_utf8_lossy(&listing);
        let definitions = listing.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        let macros: HashMap<_, _> = definitions.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        match REQUIRED.iter().find(|(name, value, _)| macros.get(*name).map(String::as_str) != *value) {
            Some(&(.., obstacle)) => {
                let target = invocation.last(&["--target=", "-target"]).map(str::to_owned);
                let culprit = target.unwrap_or_else(|| compiler.program.display().to_string());
                Err(StepAside { culprit, obstacle }.into())
            }
            None => Ok(Self { compiler, invocation, language, macros }),
        }
    }

    /// Fails with the compiler's own messages if the file is not valid C.
    pub fn preprocess_valid(&self, path: &Path, stdin: &[u8]) -> Result<Vec<u8>, Error> {
        let mut check = self.compiler.quiet_command();
        check.args(self.invocation.flags(&[Role::Preprocess])).args(["-fsyntax-only", self.language.flag()]).arg(path);
        match process::capture(&mut check, stdin) {
            Err(raise::Error::Failed { said, .. }) => Err(Error::InvalidSource { path: path.into(), messages: said }),
            checked => {
                Ok(checked.and_then(|_| self.compiler.preprocess(&self.invocation, path, self.language, stdin))?)
            }
        }
    }

    /// Fails if the preprocessed text may mean something other than its source.
    ///
    /// clang expands macros in these pragmas when it compiles, but not when it only preprocesses.
    pub fn check_pragmas(&self, preprocessed: &[u8]) -> Result<(), StepAside> {
        let may_hold_macro = |pragma: &&str| {
            let mut names = pragma.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
            matches!(names.next(), Some("pack" | "weak" | "redefine_extname"))
                && names.any(|name| !["push", "pop"].contains(&name) && name.parse::<u8>().is_err())
        };
        let text = String::from_utf8_lossy(preprocessed);
        match text.lines().filter_map(|line| line.trim_start().strip_prefix("#pragma ")).find(may_hold_macro) {
            Some(pragma) if self.is_clang() => {
                Err(StepAside { culprit: format!("#pragma {pragma}"), obstacle: Obstacle::UnexpandedMacro })
            }
            _ => Ok(()),
        }
    }

    pub fn mathematics_sets_errno(&self) -> bool {
        !self.defines("__NO_MATH_ERRNO__")
    }

    pub fn is_clang(&self) -> bool {
        self.defines("__clang__")
    }

    pub fn dialect(&self, relaxed_floats: bool) -> Dialect {
        let given = self.invocation.flags(&[]).filter_map(|flag| flag.to_str());
        let implied = [
            self.defines("__CHAR_UNSIGNED__").then_some("-funsigned-char"),
            (self.defines("__PIC__") && !self.defines("__PIE__")).then_some("-fPIC"),
        ];
        let default = [self.is_clang().then_some("-fno-semantic-interposition"), self.unusual_standard()];
        Dialect {
            language: self.language,
            arguments: default
                .into_iter()
                .flatten()
                .chain(given)
                .chain(implied.into_iter().flatten())
                .map(str::to_owned)
                .collect(),
            relaxed_floats,
        }
    }

    /// The compiler's standard, if it is one of those that some compilers default to and libclang does not.
    fn unusual_standard(&self) -> Option<&'static str> {
        match self.macros.get("__cplusplus").or(self.macros.get("__STDC_VERSION__"))?.as_str() {
            "201402L" => Some("-std=gnu++14"),
            "202002L" => Some("-std=gnu++20"),
            "202311L" => Some("-std=gnu23"),
            _ => None,
        }
    }

    pub fn target(&self, options: &Options) -> Target {
        let cpu = self.invocation.last(&["-march="]).and_then(clang::processor);
        Target { versions: self.versions(), cpu, always_packs: options.always }
    }

    /// The one instruction set that the flags promise, or else all that they do not forbid.
    pub fn versions(&self) -> Vec<Isa> {
        let chosen = self.invocation.last(&["-march=", "-mavx"]).is_some();
        let avx2 = chosen && ["__AVX2__", "__FMA__"].iter().all(|name| self.defines(name));
        let forbids = |flags: &[&str]| self.invocation.flags(&[]).any(|flag| flags.iter().any(|name| flag == *name));
        if avx2 && ["F", "BW", "CD", "DQ", "VL"].iter().all(|part| self.defines(&format!("__AVX512{part}__"))) {
            vec![Isa::Avx512]
        } else if avx2 {
            vec![Isa::Avx2]
        } else if forbids(&["-mno-avx", "-mno-avx2", "-mno-fma"]) {
            vec![Isa::Baseline]
        } else if forbids(&["-mno-avx512f"]) {
            vec![Isa::Baseline, Isa::Avx2]
        } else {
            vec![Isa::Baseline, Isa::Avx2, Isa::Avx512]
        }
    }

    fn defines(&self, name: &str) -> bool {
        self.macros.contains_key(name)
    }
}
