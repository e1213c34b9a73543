//! Screens text that is not yet preprocessed. Every branch of an `#if` counts, and every definition of a macro.

use std::collections::{HashMap, HashSet};

use super::{Code, Function, any_in, is_known, mathematics};
use crate::c::lexer::TokenKind;

type Names<'a> = HashSet<&'a [u8]>;

/// Whether the text may have candidate nests once it is preprocessed. It must hold all the user's headers.
pub fn may_expand_to_nests(written: &[u8]) -> bool {
    let text = String::from_utf8_lossy(written).replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "");
    let code = Code::new(text.as_bytes());
    let (mut definitions, mut includes, mut conditionals) = (Vec::new(), Vec::new(), Vec::new());
    for &(position, line) in &code.directives {
        match line[1..].trim_ascii_start() {
            rest if rest.starts_with(b"define") => definitions.push(Code::new(rest)),
            rest if rest.starts_with(b"include") => includes.push(position),
            rest if !rest.starts_with(b"pragma") => conditionals.push(position),
            _ => {}
        }
    }
    if hides_structure(&code, &definitions) {
        return true;
    }

    let macros: Names = definitions.iter().map(|definition| definition.spelling(1)).collect();
    let (functions, in_arguments) = (code.functions(), macro_arguments(&code, &macros));
    let has_hidden_names = hides_names(&code, &definitions, &functions);
    // Hidden names leave it open which functions are defined elsewhere.
    let mut obstacles = code.obstacles(if has_hidden_names { &[] } else { &functions });
    obstacles.retain(|&at| !macros.contains(code.spelling(at)));
    let leaving = leaving_macros(&definitions);
    obstacles.extend((0..code.tokens.len()).filter(|&at| leaving.contains(code.spelling(at))));
    obstacles.retain(|&at| !in_arguments[at]);
    obstacles.sort_unstable();
    let clear = code.clear_loops(&obstacles);
    let may_be_clear =
        |start: &usize| clear.binary_search(start).is_ok() || any_in(&conditionals, start + 1..code.ends[*start]);
    let loops: Vec<_> = code.loops.iter().copied().filter(may_be_clear).collect();

    let may_be_called = |&position: &usize| {
        let (kind, word) = code.tokens[position];
        kind == TokenKind::Word
            && !matches!(word, b"if" | b"for" | b"while" | b"switch" | b"sizeof" | b"return")
            && (code.callee(position).is_some() || in_arguments[position] || macros.contains(word))
    };
    let uses: Vec<_> = (0..code.tokens.len()).filter(may_be_called).collect();
    let mut repeats = [&loops[..], &includes].concat();
    repeats.sort_unstable();
    let repeating = repeating_names(&code, &definitions, &functions, &uses, &repeats);
    let is_unknown = |name: &[u8]| !is_known(name);
    repeats.extend(uses.into_iter().filter(|&position| {
        repeating.contains(code.spelling(position)) || has_hidden_names && code.callee(position).is_some_and(is_unknown)
    }));
    repeats.extend(code.sums());
    repeats.sort_unstable();
    loops.iter().any(|&start| any_in(&repeats, start + 1..code.ends[start]))
}

/// The macros that return in every definition, without a test, as those that report an error do.
fn leaving_macros<'a>(definitions: &[Code<'a>]) -> Names<'a> {
    let leaves = |definition: &&Code| {
        let mut words = definition.tokens.iter().map(|(_, word)| *word);
        words.find(|word| matches!(*word, b"if" | b"return")).is_some_and(|word| word == b"return")
    };
    let (leaving, others): (Vec<_>, Vec<_>) = definitions.iter().partition(leaves);
    let [leaving, others] = [leaving, others].map(|all| all.iter().map(|it| it.spelling(1)).collect::<Names>());
    &leaving - &others
}

/// Whether a macro that is used has a loop or half a block, or the branches of an `#if` each open the same brace.
fn hides_structure(code: &Code, definitions: &[Code]) -> bool {
    let is_unbalanced = |code: &Code| {
        let count = |mark| (0..code.tokens.len()).filter(|&position| code.is(position, mark)).count();
        count(b'{') != count(b'}')
    };
    let has_loops = !code.loops.is_empty();
    let opens_linkage = |definition: &Code| {
        definition.spelling(2) == b"extern" || definition.tokens.len() == 3 && definition.is(2, b'}')
    };
    let hides = |it: &&Code| !it.loops.is_empty() || has_loops && is_unbalanced(it) && !opens_linkage(it);
    let hiding: Names = definitions.iter().filter(hides).map(|definition| definition.spelling(1)).collect();
    let bodies = definitions.iter().flat_map(|definition| definition.tokens.iter().skip(2));
    has_loops && is_unbalanced(code) || bodies.chain(&code.tokens).any(|(_, spelling)| hiding.contains(spelling))
}

/// Whether a macro defines or names a function. Then any that seems to be defined elsewhere may be defined here.
fn hides_names(code: &Code, definitions: &[Code], functions: &[Function]) -> bool {
    let bodies: Vec<_> = functions.iter().filter_map(|function| function.body.clone()).collect();
    let is_outside =
        |at: &usize| bodies.get(bodies.partition_point(|it| it.end <= *at)).is_none_or(|it| it.start > *at);
    // In `NAME(dot)(float *x)`, unlike in `larger(int a, int b)`, an argument is one word.
    let takes_word = |at: &usize| {
        let after = code.after_group(at + 1);
        (code.is(at + 3, b',') || code.is(at + 3, b')')) && (code.is(after, b'(') || code.is(after, b'{'))
    };
    let given_words: Names =
        (0..code.tokens.len()).filter(takes_word).filter(is_outside).filter_map(|at| code.callee(at)).collect();
    let [mut naming, mut defining] = [(); 2].map(|()| Names::new());
    for definition in definitions {
        let (name, after) = (definition.spelling(1), definition.after_group(2));
        let has_body =
            (after..definition.tokens.len()).any(|at| definition.is(at, b')') && definition.is(at + 1, b'{'));
        defining.extend(has_body.then_some(name));
        naming.extend((!definition.is(2, b'(') || given_words.contains(name)).then_some(name));
    }
    functions.iter().any(|function| {
        function.names.iter().any(|name| defining.contains(name) || function.body.is_some() && naming.contains(name))
    })
}

/// For each token, whether a macro may drop it or call it.
fn macro_arguments(code: &Code, macros: &Names) -> Vec<bool> {
    let mut end = 0;
    let is_inside = |position| {
        let inside = position < end;
        if code.callee(position).is_some_and(|name| macros.contains(name) || name == b"assert") {
            end = end.max(code.after_group(position + 1));
        }
        inside
    };
    (0..code.tokens.len()).map(is_inside).collect()
}

/// The functions and macros that may lead to one of the `loops`, or to a costly function.
fn repeating_names<'a>(
    code: &Code<'a>,
    definitions: &[Code<'a>],
    functions: &[Function<'a>],
    uses: &[usize],
    loops: &[usize],
) -> Names<'a> {
    let (mut users, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for definition in definitions {
        for (at, &(kind, word)) in definition.tokens.iter().enumerate().skip(2) {
            match kind {
                TokenKind::Word => users.entry(word).or_default().push(definition.spelling(1)),
                // Pasting may make any name.
                TokenKind::Mark(b'#') if definition.is(at + 1, b'#') => pending.push(definition.spelling(1)),
                _ => {}
            }
        }
    }
    for function in functions {
        let Some(body) = function.body.clone() else { continue };
        let inside = uses[uses.partition_point(|&at| at < body.start)..].iter().take_while(|at| body.contains(at));
        inside.for_each(|&at| users.entry(code.spelling(at)).or_default().extend(&function.names));
        pending.extend(function.names.iter().filter(|_| any_in(loops, body.clone())));
    }
    let words = users.keys().copied().chain(uses.iter().map(|&at| code.spelling(at)));
    pending
        .extend(words.collect::<Names>().into_iter().filter(|word| mathematics(word).is_some_and(|it| it.is_costly())));
    let mut found = Names::new();
    while let Some(name) = pending.pop() {
        found.insert(name);
        pending.extend(users.remove(name).into_iter().flatten());
    }
    found
}

#[cfg(test)]
mod tests {
    use super::may_expand_to_nests;

    #[test]
    fn macros_and_calls_are_followed() {
        for (text, may) in [
            ("/* for a while */ g(n); for (;;) a[n] = 0;", false),
            ("while (n--) a[n] = exp(a[n]);", true),
            ("#define ACTIVATE tanh\nwhile (n--) a[n] = ACTIVATE(a[n]);", true),
            ("for (;;) if (n) a[n] = fabs(n); while (n--) a[n] = 0;", false),
            ("#define CHECK(x) do { x; } while (0)\nCHECK(1);", false),
            ("#define EACH(i) \\\r\n for (i = 0; i < n; i++)\r\nEACH(i) EACH(j);", true),
            ("#define UNUSED for (;;)\nint n;", false),
            ("for (;;) for (;;) {\n#ifdef DEBUG\nputs(s);\n#endif\n}", true),
            ("#define STEP g()\nvoid g() { for (;;); } void f() { for (;;) STEP; }", true),
            ("#define AT(i) a[i]\nvoid g() { for (;;); } int h() {} void f() { for (;;) AT(n) = h(); }", false),
            ("#define APPLY(f) f(n)\nvoid g() { exp(n); } void f() { for (;;) APPLY(g); }", true),
            ("#define CALL(f) f##_float()\nvoid g_float() { for (;;); } void f() { for (;;) CALL(g); }", true),
            ("#define NAME(f) f##2\nvoid g2(); void NAME(g)() { for (;;); } void f() { for (;;) g2(); }", true),
            ("#define GET(g) int g() { }\nint g(); GET(g); void f() { for (;;) for (;;) g(); }", true),
            ("#define max(a, b) a\nint max(int a, int b) {} int g(); void f() { for (;;) g(max(1, 2)); }", false),
            ("void g(); void f() { for (;;) for (;;) g(); }", false),
            ("#define DEBUG(x)\nvoid f() { for (;;) for (;;) DEBUG(puts(s)); }", true),
            (
                "#define FAIL(e) do { g(); return e; } while (0)\nvoid f() { for (;;) for (;;) if (a[n]) FAIL(1); }",
                false,
            ),
            ("#define FAIL(e) return e\nvoid f() { for (;;) for (;;) if (n > m) FAIL(1); }", true),
            ("#define FAIL(e) return e\n#define FAIL(e)\nvoid f() { for (;;) for (;;) if (a[n]) FAIL(1); }", true),
            ("#define CHECK(x) if (!(x)) return\nvoid f() { for (;;) for (;;) CHECK(n < m); }", true),
            ("#define NAME(f) f##2\nvoid NAME(g)() { for (;;) for (;;) if (a[n]) return; }", false),
            ("void f() { for (;;) {\n#include \"body.c\"\n} }", true),
            ("for (;;) {\n#if A\n}\n#else\nfor (;;); }\n#endif", true),
        ] {
            assert_eq!(may_expand_to_nests(text.as_bytes()), may, "{text}");
        }
    }
}
