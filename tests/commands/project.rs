//! A temporary folder in which shell commands run, with our programs first on the path.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, iter};

use tempfile::TempDir;

pub const HOSTS: [&str; 2] = ["gcc", "clang-22"];

pub struct Project(TempDir);

impl Project {
    /// Starts with the files in `programs`, and an empty `tmp` for temporary files.
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::create_dir(project.0.path().join("tmp")).unwrap();
        for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands/programs")).unwrap() {
            let entry = entry.unwrap();
            project.write(entry.file_name(), fs::read(entry.path()).unwrap());
        }
        project
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Writes an executable script. A child writes it, since one that another thread's fork holds open cannot run.
    pub fn script(&self, name: &str, body: &str) {
        self.write("script", format!("#!/bin/sh\n{body}\n"));
        self.succeeds(&format!("install -D script {name}"));
    }

    /// Runs a script that stops at its first failure. The wrapper's fallbacks are failures too.
    pub fn run(&self, script: &str) -> Output {
        let ours = Path::new(env!("CARGO_BIN_EXE_raise")).parent().unwrap().to_owned();
        let path = env::join_paths(iter::once(ours).chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.0.path()).stdin(Stdio::null()).env_clear().env("PATH", path);
        shell.env("TMPDIR", self.0.path().join("tmp")).env("RAISE_FALLBACK", "error").output().unwrap()
    }

    /// The standard output of a script that must succeed in silence.
    #[track_caller]
    pub fn succeeds(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.run(script);
        let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
        assert!(status.success() && stderr.is_empty(), "{script}\n{status}\n{stdout}{stderr}");
        stdout.into_owned()
    }

    /// The standard error of a script that must fail.
    #[track_caller]
    pub fn fails(&self, script: &str) -> String {
        let output = self.run(script);
        assert!(!output.status.success(), "{script} succeeded");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    /// Builds `a.out` with a script, runs it, and counts the calls that kernels completed.
    #[track_caller]
    pub fn kernels_run(&self, build: &str) -> usize {
        self.succeeds(&format!("rm -f a.out; {build}"));
        let statistics = self.succeeds("RAISE_STATS=1 RAISE_NUM_THREADS=2 ./a.out 2>&1");
        let calls = statistics.lines().filter_map(|line| line.split_once(": ran ")?.1.split(' ').next());
        calls.map(|calls| calls.parse::<usize>().unwrap()).sum()
    }

    #[track_caller]
    pub fn assert_no_temporaries(&self) {
        assert_eq!(self.succeeds("find . -path './tmp/*' -o -name '.raise-*'"), "");
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
