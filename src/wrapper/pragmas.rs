//! Keeps the compiler from warning that it does not know `#pragma raise`.

use std::ffi::OsString;
use std::fs;

use crate::compiler::Compiler;
use crate::flags::{Obstacle, Role};
use crate::invocation::{Invocation, Source};
use crate::process;

/// The flag that silences the warning, if it would hide no other.
pub fn silencer(compiler: &Compiler, invocation: &Invocation) -> Option<OsString> {
    let has = |role| invocation.arguments.iter().any(|argument| argument.role == role);
    let may_warn = invocation.arguments.iter().any(|argument| argument.word.as_encoded_bytes().starts_with(b"-W"));
    if !may_warn || has(Role::Raises(Obstacle::Unknown)) {
        return None;
    }
    let sources = invocation.sources(compiler.driver());
    // Headers are not searched: that would make every compilation wait for a run of the preprocessor.
    let mentions = |source: &Source| fs::read(source.path).is_ok_and(|text| lines(&text).any(is_ours));
    let silenced = sources.iter().any(mentions) && sources.iter().all(|one| knows_the_rest(compiler, invocation, one));
    silenced.then(|| "-Wno-unknown-pragmas".into())
}

/// Whether the compiler knows every pragma of a source but ours.
fn knows_the_rest(compiler: &Compiler, invocation: &Invocation, source: &Source) -> bool {
    let Ok(text) = compiler.preprocess(invocation, source.path, source.language, &[]) else { return false };
    let rest: Vec<_> = lines(&text).filter(|line| !is_ours(line)).collect();
    let mut command = compiler.command();
    command.args(invocation.flags(&[])).args(["-Werror=unknown-pragmas", "-fsyntax-only"]);
    command.args([source.language.preprocessed_flag(), "-"]);
    source.path != "-" && process::capture(&mut command, &rest.concat()).is_ok()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split_inclusive(|&byte| byte == b'\n')
}

fn is_ours(line: &[u8]) -> bool {
    let starts_with = |words: [&str; 3]| {
        words.iter().try_fold(line, |rest, word| rest.trim_ascii_start().strip_prefix(word.as_bytes())).is_some()
    };
    starts_with(["#", "pragma", "raise "]) || starts_with(["_Pragma", "(", "\"raise "])
}
