//! How the wrapper has `raise` optimise a file, in a process that may crash or hang without harm.

use std::process::Command;

use clap::Args;
use itertools::Itertools;
use raise_frontends::c::{Language, candidate_nests};

use crate::compiler::Compiler;
use crate::invocation::Invocation;
use crate::options::Options;
use crate::{Error, files, process};

/// The hidden subcommand of `raise`. It reads preprocessed C, and prints [`Spliced::encode`] or nothing.
pub const SUBCOMMAND: &str = "splice";

/// The stack of the analysis, which recurses over the user's syntax. Linux counts it as data.
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Args, Clone, Copy, Debug)]
pub struct Budget {
    /// The longest that optimising one file may take, for every 20 loop nests in it
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    time_limit: u32,
    /// The most memory that optimising one file may take
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    memory_limit: u32,
}

impl Budget {
    fn seconds(self, nests: usize) -> u64 {
        u64::from(self.time_limit) * nests.div_ceil(20).max(1) as u64
    }

    fn bytes(self) -> u64 {
        (u64::from(self.memory_limit) << 20) + STACK_BYTES as u64
    }
}

/// A whole optimised file, for the user's compiler.
#[derive(Debug)]
pub struct Spliced {
    /// To add to the user's flags. None has a space in it.
    pub flags: Vec<String>,
    /// One line for the user.
    pub warning: Option<String>,
    /// Preprocessed C, which calls the kernels and holds their assembly.
    pub text: Vec<u8>,
}

impl Spliced {
    pub fn encode(&self) -> Vec<u8> {
        let warning = self.warning.as_deref().unwrap_or_default().replace('\n', " ");
        [self.flags.join(" ").as_bytes(), warning.as_bytes(), &self.text].join(&b'\n')
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let [flags, warning, text] = bytes.splitn(3, |&byte| byte == b'\n').collect_array()?;
        let flags = String::from_utf8_lossy(flags).split_whitespace().map(str::to_owned).collect();
        let warning = (!warning.is_empty()).then(|| String::from_utf8_lossy(warning).into_owned());
        Some(Self { flags, warning, text: text.to_vec() })
    }
}

/// Returns nothing if the file is best left as it is.
pub fn optimise(
    preprocessed: &[u8],
    language: Language,
    compiler: &Compiler,
    invocation: &Invocation,
    options: &Options,
    budget: Budget,
) -> Result<Option<Spliced>, Error> {
    let mut command = Command::new(files::sibling("raise")?);
    command.arg(SUBCOMMAND).args(options.words()).arg(&compiler.program).args(&compiler.prefix);
    command.args(["--", language.flag()]).args(invocation.flags(&[]));
    let (seconds, bytes) = (budget.seconds(candidate_nests(preprocessed)), budget.bytes());
    Ok(Spliced::decode(&process::capture_within(&mut command, preprocessed, seconds, bytes)?))
}

/// Whether a fault that would leave code as written must fail the command instead, as tests want.
pub fn fallback_is_fatal() -> bool {
    std::env::var_os("RAISE_FALLBACK").is_some_and(|value| value == "error")
}
