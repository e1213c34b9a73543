//! A C file and the expectations inside it.
//!
//! Prose goes in `/* */`. A `//` comment is a list of these, with `;` between them, on the line where a nest starts:
//!
//! | Expectation | Meaning |
//! |---|---|
//! | `raised: gemm, gemv` | The nest is a kernel in which exactly these tactics matched. `axpy`, `copy` and `scal` count only if no other did. |
//! | `loops` | The nest is a kernel in which none did. |
//! | `left: call` | The nest stays as written, for the cause with this code. |
//! | `noted: text` | `explain` has a note on this line, which need not start a nest, with this text in it or in its help. |
//! | `ran`, `ran: 4` | The kernel ran (four times). |
//! | `declined`, `declined: overlap` | The kernel declined (a claim with this text). Otherwise it must never decline. |
//! | `not called` | The program kept to the original loops, and did not ask the kernel. |
//! | `gpu: dgemm, tiles` | With `--target=cuda`, a region ran on the GPU, and it has exactly these routines and kinds of kernel. |
//! | `gpu declined: finite` | It declined too, with this text in the claim. Otherwise it must never decline. |
//!
//! `// options: --always`, on any line, gives options of `raise` for the whole file, and `// flags: -fopenmp` gives
//! flags for every compiler. `// kernels: relaxed` says that the kernels exist only in that mode. In C89, write `/* // ran */`.
//!
//! `// calls: dgemm, sger 2` has the case built for each BLAS library too, of which those routines must run (the second
//! twice). Every trap is built in those ways.
//!
//! A case with `--target=cuda` also runs on the double of a GPU: once from its PTX, and once from its MLIR, lowered
//! for the CPU. In the strict mode only its results are checked there.

use std::{collections::BTreeSet, fs, path::PathBuf};

pub struct Case {
    pub path: PathBuf,
    pub options: Vec<String>,
    pub flags: Vec<String>,
    pub routines: Vec<String>,
    pub nests: Vec<Nest>,
    pub has_strict_calls: bool,
}

#[derive(Default)]
pub struct Nest {
    pub line: usize,
    pub verdict: Option<Verdict>,
    pub note: Option<String>,
    /// Empty if the case does not say.
    pub calls: Vec<Calls>,
    pub on_gpu: Option<BTreeSet<String>>,
    pub gpu_calls: Vec<Calls>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Kernel { tactics: BTreeSet<String> },
    Left { cause: String },
}

#[derive(Debug)]
pub enum Calls {
    Ran { times: Option<u64> },
    Declined { claim: String },
    None,
}

impl Case {
    pub fn read(path: PathBuf) -> Result<Self, String> {
        let text = fs::read_to_string(&path).map_err(|error| error.to_string())?;
        let (mut options, mut flags, mut routines, mut nests) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut has_strict_calls = true;
        for (source, line) in text.lines().zip(1..) {
            let Some((_, comment)) = source.split_once("// ") else { continue };
            let comment = comment.trim_end_matches(" */");
            match comment.split_once(": ") {
                Some(("options", words)) => options.extend(words.split(' ').map(String::from)),
                Some(("flags", words)) => flags.extend(words.split(' ').map(String::from)),
                Some(("calls", names)) => routines.extend(names.split(", ").map(String::from)),
                Some(("kernels", "relaxed")) => has_strict_calls = false,
                _ => nests.push(Nest::parse(line, comment).ok_or(format!("line {line}: cannot read `{comment}`"))?),
            }
        }
        if nests.is_empty() {
            Err("the case expects nothing of any nest".into())
        } else {
            Ok(Self { path, options, flags, routines, nests, has_strict_calls })
        }
    }

    pub fn is_trap(&self) -> bool {
        self.path.parent().is_some_and(|group| group.ends_with("traps"))
    }

    pub fn is_for_gpu(&self) -> bool {
        self.options.iter().any(|option| option == "--target=cuda")
    }

    pub fn is_cxx(&self) -> bool {
        self.file_name().ends_with(".cpp")
    }

    pub fn file_name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }
}

impl Nest {
    fn parse(line: usize, comment: &str) -> Option<Self> {
        let mut nest = Self { line, ..Self::default() };
        for expectation in comment.split("; ") {
            match expectation.split_once(": ").unwrap_or((expectation, "")) {
                ("raised", tactics) => {
                    nest.verdict = Some(Verdict::Kernel { tactics: tactics.split(", ").map(String::from).collect() });
                }
                ("loops", "") => nest.verdict = Some(Verdict::Kernel { tactics: BTreeSet::new() }),
                ("left", cause) => nest.verdict = Some(Verdict::Left { cause: cause.into() }),
                ("noted", text) => nest.note = Some(text.into()),
                ("ran", "") => nest.calls.push(Calls::Ran { times: None }),
                ("ran", times) => nest.calls.push(Calls::Ran { times: Some(times.parse().ok()?) }),
                ("declined", claim) => nest.calls.push(Calls::Declined { claim: claim.into() }),
                ("not called", "") => nest.calls.push(Calls::None),
                ("gpu", parts) => {
                    nest.on_gpu = Some(parts.split(", ").map(String::from).collect());
                    nest.gpu_calls.push(Calls::Ran { times: None });
                }
                ("gpu declined", claim) => nest.gpu_calls.push(Calls::Declined { claim: claim.into() }),
                _ => return None,
            }
        }
        Some(nest)
    }
}
