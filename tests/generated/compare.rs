//! Builds nests with gcc and with `raise-cc`, runs both, and compares.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use itertools::Itertools;
use serde_json::Value;
use tempfile::TempDir;

use crate::case::Case;
use crate::gpu::DOUBLE;

const HEADER: &str = include_str!("harness.h");
const HARNESS: &str = include_str!("harness.c");

/// How one file is built and run.
#[derive(Clone, Copy)]
pub struct Setting {
    pub gpu: bool,
    pub relaxed: bool,
    /// Whether every nest gets a kernel at every size.
    pub always: bool,
    pub flags: &'static [&'static str],
    pub threads: usize,
}

impl Setting {
    fn options(self, prefix: &str) -> Vec<String> {
        let options = [
            Some(if self.relaxed { "fp=relaxed" } else { "fp=strict" }),
            self.always.then_some("always"),
            self.gpu.then_some("target=cuda"),
        ];
        let options = options.into_iter().flatten().map(|option| format!("{prefix}{option}"));
        ["-O1", "-w"].iter().chain(self.flags).map(|flag| flag.to_string()).chain(options).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    /// The call at this position gave another result, or did not return.
    Differs(usize),
    DoesNotBuild,
    AnalysisFails,
}

#[derive(Clone)]
pub struct Fault {
    pub symptom: Symptom,
    pub details: String,
}

/// What a nest did that agreed with gcc.
pub struct Agreement {
    pub calls: usize,
    pub ran_a_kernel: bool,
    pub declined: bool,
    /// The tactics of the kernels that ran, and the codes of the remarks.
    pub notes: Vec<String>,
    /// Where the kernels that were called start.
    kernel_lines: Vec<usize>,
}

pub type Verdict = Result<Agreement, Fault>;

/// A folder with the compiled harness.
pub struct Bench(TempDir);

fn callers(cases: &[Case]) -> String {
    let mut arms = cases.iter().enumerate().map(|(position, case)| {
        format!("    if (nest == {position}) {{\n{}    }}\n", case.calls.iter().map(|(_, call)| call).join(""))
    });
    format!("void run(int nest)\n{{\n{}}}\n", arms.join(""))
}

/// One file that shows a fault, with the commands that do.
pub fn standalone(case: &Case, setting: Setting, fault: &Fault) -> String {
    let (options, threads) = (setting.options("--raise-").join(" "), setting.threads);
    let commands = [
        "gcc -O1 -w -ffp-contract=off FILE.c -lm && ./a.out".into(),
        format!("RAISE_FALLBACK=error raise-cc {options} FILE.c -lm && RAISE_NUM_THREADS={threads} ./a.out"),
    ];
    let comment = fault.details.lines().map(String::from).chain(commands).map(|line| format!("// {line}\n")).join("");
    let callers = callers(std::slice::from_ref(case));
    [&comment, HEADER, &case.declarations, &case.definitions, &callers, HARNESS].join("\n")
}

fn output(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
}

fn said(output: &Output) -> String {
    format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr).lines().take(12).join("\n"))
}

fn gcc(folder: &Path, arguments: &[&str]) {
    let output = output(Command::new("gcc").current_dir(folder).args(["-w", "-pipe"]).args(arguments));
    assert!(output.status.success(), "gcc rejects generated code: {}", said(&output));
}

impl Bench {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("harness.c"), [HEADER, HARNESS].concat()).unwrap();
        gcc(folder.path(), &["-O2", "-c", "harness.c"]);
        Self(folder)
    }

    /// The verdict on each case.
    pub fn compare(&self, cases: &[Case], setting: Setting) -> Vec<Verdict> {
        let folder = TempDir::new_in(self.0.path()).unwrap();
        let folder = folder.path();
        let shared = HEADER.to_owned() + &cases.iter().map(|case| &case.declarations).join("");
        let nests =
            shared.clone() + &cases.iter().map(|case| format!("// {}\n{}", case.name, case.definitions)).join("");
        fs::write(folder.join("nests.c"), &nests).unwrap();
        fs::write(folder.join("calls.c"), shared.clone() + &callers(cases)).unwrap();

        let mut raise_cc = Command::new(env!("CARGO_BIN_EXE_raise-cc"));
        raise_cc.current_dir(folder).env("RAISE_CC", "gcc").env("RAISE_FALLBACK", "error").env_remove("RAISE_FLAGS");
        raise_cc.args(setting.options("--raise-")).arg("--raise-time-limit=600");
        let built = output(raise_cc.args(["-c", "nests.c", "-o", "raised.o"]));
        if !built.status.success() {
            if let [_] = cases {
                gcc(folder, &["-fsyntax-only", "nests.c"]);
                return vec![Err(Fault { symptom: Symptom::DoesNotBuild, details: said(&built) })];
            }
            let halves = cases.chunks(cases.len().div_ceil(2));
            let verdicts = halves.flat_map(|half| self.compare(half, setting)).collect_vec();
            assert!(verdicts.iter().any(Result::is_err), "only the nests together do not build: {}", said(&built));
            return verdicts;
        }
        gcc(folder, &["-c", "calls.c"]);
        gcc(folder, &[&["-O1", "-ffp-contract=off", "-c", "nests.c", "-o", "plain.o"], setting.flags].concat());
        for name in ["plain", "raised"] {
            gcc(folder, &[&format!("{name}.o"), "calls.o", "../harness.o", "-lm", "-o", name]);
        }
        let mut verdicts = cases.iter().enumerate().map(|(at, case)| run(folder, at, case, setting)).collect_vec();
        // Analysis is a large part of the time, so it is repeated only where some loop may have been left.
        let in_doubt = cases.iter().zip(&mut verdicts).filter(|(case, verdict)| {
            let first_line = nests.lines().position(|line| line.strip_prefix("// ") == Some(&case.name)).unwrap() + 2;
            verdict.as_ref().is_ok_and(|nest| has_loop_outside(&case.definitions, first_line, &nest.kernel_lines))
        });
        explain(folder, &shared, in_doubt.collect(), setting);
        verdicts
    }
}

/// Whether any loop of a text that starts at `first_line` neither starts at one of these lines nor is in one that does.
fn has_loop_outside(text: &str, first_line: usize, kernel_lines: &[usize]) -> bool {
    let mut kernel_indent = usize::MAX;
    text.lines().zip(first_line..).any(|(line, number)| {
        let indent = line.len() - line.trim_start().len();
        if indent <= kernel_indent {
            kernel_indent = if kernel_lines.contains(&number) { indent } else { usize::MAX };
        }
        kernel_indent == usize::MAX && ["for ", "while ", "do "].iter().any(|word| line[indent..].starts_with(word))
    })
}

/// Adds the remarks on each case to its verdict.
fn explain(folder: &Path, shared: &str, mut cases: Vec<(&Case, &mut Verdict)>, setting: Setting) {
    if cases.is_empty() {
        return;
    }
    fs::write(folder.join("left.c"), shared.to_owned() + &cases.iter().map(|(case, _)| &case.definitions).join(""))
        .unwrap();
    let mut raise = Command::new(env!("CARGO_BIN_EXE_raise"));
    raise.current_dir(folder).env("RAISE_CC", "gcc").args(["explain", "--json", "left.c"]);
    let explained = output(raise.args(setting.options("--")));
    assert!(explained.status.success(), "raise explain fails: {}", said(&explained));
    let report: Value = serde_json::from_slice(&explained.stdout).unwrap();
    for nest in report["nests"].as_array().unwrap() {
        let owner = nest["function"].as_str().unwrap().split('_').next();
        let Some((_, verdict)) = cases.iter_mut().find(|(case, _)| owner == Some(&case.name)) else { continue };
        match (nest["remark"]["code"].as_str(), verdict.as_mut()) {
            (Some("failed"), _) => {
                **verdict =
                    Err(Fault { symptom: Symptom::AnalysisFails, details: nest["remark"]["message"].to_string() })
            }
            (Some(code), Ok(agreement)) => agreement.notes.push(format!("left: {code}")),
            _ => {}
        }
    }
}

fn run(folder: &Path, position: usize, case: &Case, setting: Setting) -> Verdict {
    let run = |name: &str, gpu: &str| {
        let mut program = Command::new(folder.join(name));
        program.arg(position.to_string()).env("RAISE_STATS", "1").env("RAISE_NUM_THREADS", setting.threads.to_string());
        output(program.env("LD_LIBRARY_PATH", &*DOUBLE).env("RAISE_GPU", gpu))
    };
    let (plain, mut statistics) = (run("plain", "never"), String::new());
    assert!(plain.status.success(), "a generated nest fails under gcc: {}\n{}", said(&plain), case.definitions);
    for gpu in ["never"].into_iter().chain(setting.gpu.then_some("always")) {
        let raised = run("raised", gpu);
        if plain.stdout != raised.stdout || !raised.status.success() {
            let lines = plain.stdout.split(|byte| *byte == b'\n').zip(raised.stdout.split(|byte| *byte == b'\n'));
            let call = lines.take_while(|(plain, raised)| plain == raised).count().min(case.calls.len() - 1);
            let details = format!("The output differs with RAISE_GPU={gpu}; {}", said(&raised));
            return Err(Fault { symptom: Symptom::Differs(call), details });
        }
        let said = String::from_utf8_lossy(&raised.stderr);
        statistics.extend(said.split_inclusive('\n').filter(|line| !line.contains("RAISE_GPU")));
    }
    let kernels = statistics.lines().filter_map(|line| Some(line.split_once("): ran ")?.0.split_once('(')?.1));
    let notes = kernels.flat_map(|names| names.split(", ")).map(|name| format!("ran: {name}")).collect_vec();
    let declined = statistics.contains("): declined ");
    let kernel_lines = statistics.split("nests.c:").filter_map(|rest| rest.split_once(' ')?.0.parse().ok()).collect();
    Ok(Agreement { calls: case.calls.len(), ran_a_kernel: !notes.is_empty(), declined, notes, kernel_lines })
}
