//! What the environment asks of the double.

use std::env;
use std::fs::File;
use std::path::PathBuf;
use std::str::FromStr;

pub struct Settings {
    pub devices: i32,
    pub memory: usize,
    /// As in `sm_80`.
    pub capability: i32,
    pub kernels: Option<PathBuf>,
    pub log: Option<File>,
    /// What is to fail, and how many of its calls are left until then.
    failures: Vec<(String, i64)>,
}

impl Settings {
    pub fn from_environment() -> Self {
        let failure = |word: &str| {
            let (name, count) = word.split_once(':').unwrap_or((word, "1"));
            (name.trim_end_matches("_v2").to_owned(), number(count))
        };
        let open = |path: String| {
            File::options().append(true).create(true).open(&path).unwrap_or_else(|error| broken!("{path}: {error}"))
        };
        let devices = variable("DOUBLE_DEVICES").map_or(1, |text| number(&text));
        require!(matches!(devices, 0 | 1), "DOUBLE_DEVICES is neither 0 nor 1");
        Self {
            devices,
            memory: variable("DOUBLE_MEMORY").map_or(4 << 30, |text| number(&text)),
            capability: variable("DOUBLE_CAPABILITY").map_or(80, |text| number(&text.replace('.', ""))),
            kernels: variable("DOUBLE_KERNELS").map(PathBuf::from),
            log: variable("DOUBLE_LOG").map(open),
            failures: variable("DOUBLE_FAIL").map_or(Vec::new(), |list| list.split(',').map(failure).collect()),
        }
    }

    /// Counts a call, and says whether it is one that must fail.
    pub fn fails(&mut self, name: &str) -> bool {
        let mut due = false;
        for (_, left) in self.failures.iter_mut().filter(|(failing, _)| failing == name.trim_end_matches("_v2")) {
            *left -= 1;
            due |= *left == 0;
        }
        due
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn number<T: FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| broken!("`{text}` in the environment is not a number"))
}
