//! Restates for clang the built-in functions with which gcc's `tgmath.h` and `stdatomic.h` are written.
//!
//! Each call's name gives way to a macro of its own, which chooses a callee by the types of the arguments. The
//! arguments themselves stay where they are.

use itertools::Itertools;
use raise_scop::MathFunction;

use super::lexer::{Token, TokenKind};
use super::masking::blank;
use super::source::Source;

/// A macro repeats its arguments, so those of nested calls double in size with each level.
const MAX_TOKENS: usize = 1 << 14;
const MAX_DEPTH: usize = 8;

/// Edits the text for clang, and returns the flags that define the macros.
pub fn restate(source: &Source, text: &mut [u8]) -> Vec<String> {
    let (mut flags, mut later) = (Vec::new(), Vec::<(usize, usize)>::new());
    for (position, token) in source.tokens.iter().enumerate().rev() {
        let Ok(name) = str::from_utf8(source.spelling(token)) else { continue };
        if name != "__builtin_tgmath" && !name.starts_with("__atomic_") {
            continue;
        }
        let Some((arguments, end)) = arguments(source, position + 1) else { continue };
        let mut depth = 0;
        while let Some((_, inner)) = later.pop_if(|(start, _)| *start < end) {
            depth = depth.max(inner + 1);
        }
        later.push((position, depth));
        let replacement = format!("{:1$}", format!("__raise{}", flags.len()), name.len());
        if depth > MAX_DEPTH || replacement.len() > name.len() {
            continue;
        }
        let callee = match name.strip_prefix("__atomic_") {
            Some(operation) => atomic(operation, &arguments, text),
            None => generic(source, position + 2, &arguments, text),
        };
        if let Some(callee) = callee {
            text[token.span.start..token.span.end].copy_from_slice(replacement.as_bytes());
            flags.push(format!("-D{}={callee}", replacement.trim_end()));
        }
    }
    flags
}

/// The tokens of each argument in the parentheses that open at a position, and the position where they close.
fn arguments(source: &Source, open: usize) -> Option<(Vec<&[Token]>, usize)> {
    source.tokens.get(open).filter(|token| token.kind == TokenKind::Mark(b'('))?;
    let (mut arguments, mut start, mut depth) = (Vec::new(), open + 1, 0);
    for (position, token) in source.tokens.iter().enumerate().skip(start).take(MAX_TOKENS) {
        match token.kind {
            TokenKind::Mark(b'(' | b'[' | b'{') => depth += 1,
            TokenKind::Mark(mark @ (b',' | b')')) if depth == 0 => {
                arguments.push(&source.tokens[start..position]);
                start = position + 1;
                if mark == b')' {
                    return Some((arguments, position));
                }
            }
            TokenKind::Mark(b')' | b']' | b'}') => depth -= 1,
            _ => {}
        }
    }
    None
}

/// An expression on one line. One with braces may declare something, and so cannot be repeated.
fn copy(tokens: &[Token], text: &[u8]) -> Option<String> {
    let (mut line, mut end) = (String::new(), 0);
    for token in tokens {
        if token.kind == TokenKind::Mark(b'{') {
            return None;
        }
        line += if token.span.start == end { "" } else { " " };
        line += str::from_utf8(&text[token.span.start..token.span.end]).ok()?;
        end = token.span.end;
    }
    Some(line)
}

/// A pointer to a function that takes anything. clang's own operations refuse an `_Atomic` object.
fn atomic(operation: &str, arguments: &[&[Token]], text: &[u8]) -> Option<String> {
    let result = match operation {
        "load" | "store" | "store_n" | "exchange" => "void".into(),
        "compare_exchange" | "compare_exchange_n" => "_Bool".into(),
        _ if operation.contains("fetch") || operation.ends_with("_n") => {
            format!("__typeof__((void)0, *({}))", copy(arguments.first()?, text)?)
        }
        _ => return None,
    };
    Some(format!("(({result} (*)(const volatile void *, ...))0)"))
}

/// A selection among the functions that are listed from the token `first` on. The list is blanked out.
fn generic(source: &Source, first: usize, arguments: &[&[Token]], text: &mut [u8]) -> Option<String> {
    const REALS: [&str; 3] = ["float", "double", "long double"];
    const INTEGERS: [&str; 6] = ["int", "unsigned", "long", "unsigned long", "long long", "unsigned long long"];
    let name = |tokens: &&[Token]| match tokens {
        [only] if only.kind == TokenKind::Word => str::from_utf8(source.spelling(only)).ok(),
        _ => None,
    };
    let names = arguments.iter().map_while(name).collect_vec();
    let is_family = |three: &&[&str]| three[0].strip_suffix('f') == Some(three[1]);
    let families = names.windows(3).filter(is_family).collect_vec();
    let (stem, values) = (families.first()?[1], &arguments[names.len()..]);
    let deciding = match stem {
        "ldexp" | "frexp" | "scalbn" | "scalbln" | "nexttoward" => values.get(..1)?,
        "remquo" => values.get(..2)?,
        _ if values.len() == MathFunction::named(stem).map_or(1, MathFunction::arity) => values,
        _ => return None,
    };
    let is_complex = matches!(stem, "creal" | "cimag" | "carg" | "conj" | "cproj");

    let floats = REALS.iter().flat_map(|real| [real.to_string(), format!("_Complex {real}")]);
    let zeros = floats.map(|ty| format!("{ty}: ({ty})0")).chain(INTEGERS.map(|ty| format!("{ty}: 0.0"))).join(", ");
    let terms = deciding.iter().map(|value| Some(format!("_Generic(+({}), {zeros})", copy(value, text)?)));
    let sum =
        terms.chain(is_complex.then(|| Some("(_Complex float)0".into()))).collect::<Option<Vec<_>>>()?.join(" + ");
    let domains = ["", "_Complex "].into_iter().skip(is_complex.into());
    let arms = domains.zip(families).flat_map(|(domain, family)| {
        REALS.iter().zip(family).map(move |(real, function)| format!("{domain}{real}: {function}"))
    });
    blank(text, &source.tokens[first..first + 2 * names.len()]);
    Some(format!("_Generic({sum}, {})", arms.format(", ")))
}
