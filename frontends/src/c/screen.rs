//! Tells from tokens alone which loops may gain from a kernel. Most files have none, and are then never parsed.
//!
//! A loop that is wrongly admitted costs a parse, and one that is wrongly ruled out stays as written. This runs inside
//! the compiler wrapper, so it takes linear time and does not recurse.

mod sums;
mod written;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use raise_scop::MathFunction;

pub use written::may_expand_to_nests;

use super::lexer::{Lexer, TokenKind};
use super::lines::Marker;
use super::source::starts_loop;

/// Functions of the C library that no kernel can stand in for.
const EFFECTS: &str = "printf fprintf sprintf snprintf scanf fscanf sscanf puts fputs putchar putc fputc getchar getc \
                       fgetc fgets fread fwrite fopen fclose fflush read write rand random drand48 realloc qsort \
                       strcmp strncmp strcpy strncpy strcat strchr strstr strtok strdup strtod strtol atoi atof";

/// Functions of the C library, besides those of mathematics, that a program may declare for itself.
const PLAIN: &str = "abs labs llabs lround lroundf lrint lrintf malloc calloc free memset memcpy memmove";

/// Of the functions that a kernel may stand in for. Headers declare thousands of names, which are mostly longer.
const LONGEST_NAME: usize = "nearbyintf".len();

/// How many outermost loop nests, outside the system headers, may gain from a kernel.
///
/// Such a nest is a loop around another, around a sum of products, or around the call of a costly mathematical function
/// or of a function of this file that loops. It does not return, walk a list, do input or output, or call a function of another of the user's files,
/// except under an `if` that may test only counters and sizes.
pub fn candidate_nests(preprocessed: &[u8]) -> usize {
    let code = Code::new(preprocessed);
    let functions = code.functions();
    let mut loops: Vec<_> =
        code.clear_loops(&code.obstacles(&functions)).into_iter().map(|start| start..code.ends[start]).collect();

    let mut repeats: Vec<_> = loops.iter().map(|extent| extent.start).collect();
    let is_costly =
        |position: &usize| code.callee(*position).and_then(mathematics).is_some_and(MathFunction::is_costly);
    repeats.extend((0..code.tokens.len()).filter(is_costly));
    repeats.sort_unstable();
    repeats.extend(code.calls_that_loop(&functions, &repeats));
    repeats.extend(code.sums());
    repeats.sort_unstable();
    loops.retain(|extent| any_in(&repeats, extent.start + 1..extent.end));
    loops.dedup_by(|inner, outer| outer.contains(&inner.start));
    loops.len()
}

fn any_in(sorted: &[usize], range: Range<usize>) -> bool {
    sorted.get(sorted.partition_point(|&position| position < range.start)).is_some_and(|first| range.contains(first))
}

/// The user's tokens. All numbers are positions among them.
#[derive(Default)]
struct Code<'a> {
    tokens: Vec<(TokenKind, &'a [u8])>,
    /// Each with the token that follows it.
    directives: Vec<(usize, &'a [u8])>,
    /// The keywords that start loops.
    loops: Vec<usize>,
    /// The position after each token or, if it opens a bracket, after the one that closes it.
    groups: Vec<usize>,
    /// The end of the statement that would start at each token.
    ends: Vec<usize>,
}

/// The definition of a function, or its declaration.
struct Function<'a> {
    /// Its name is among these words, which may also be attributes or types.
    names: Vec<&'a [u8]>,
    body: Option<Range<usize>>,
}

impl<'a> Code<'a> {
    fn new(text: &'a [u8]) -> Self {
        let mut code = Self::default();
        // A system header's macro is marked as system text, so what counts is where the outermost brace is.
        let (mut in_system_text, mut is_system, mut depth) = (false, false, 0usize);
        for token in Lexer::new(text) {
            is_system = if depth == 0 { in_system_text } else { is_system };
            let spelling = &text[token.span.start..token.span.end];
            match token.kind {
                TokenKind::Directive => {
                    in_system_text = Marker::parse(text, token.span).map_or(in_system_text, |new| new.is_system);
                    code.directives.push((code.tokens.len(), spelling));
                    continue;
                }
                TokenKind::Mark(b'{') => depth += 1,
                TokenKind::Mark(b'}') => depth = depth.saturating_sub(1),
                _ => {}
            }
            if !is_system {
                if spelling == b"do" || starts_loop(spelling, &text[token.span.end..]) {
                    code.loops.push(code.tokens.len());
                }
                code.tokens.push((token.kind, spelling));
            }
        }
        code.match_brackets();
        code.delimit_statements();
        code.drop_false_loops();
        code
    }

    fn spelling(&self, position: usize) -> &'a [u8] {
        self.tokens.get(position).map_or(&[], |token| token.1)
    }

    fn is(&self, position: usize, mark: u8) -> bool {
        self.tokens.get(position).is_some_and(|token| token.0 == TokenKind::Mark(mark))
    }

    fn after_group(&self, position: usize) -> usize {
        self.groups.get(position).copied().unwrap_or(self.tokens.len())
    }

    fn after_statement(&self, position: usize) -> usize {
        self.ends.get(position).copied().unwrap_or(self.tokens.len())
    }

    /// The word at a position, if a parenthesis follows it. For gcc's `tgmath.h`, the first function that it may call.
    fn callee(&self, position: usize) -> Option<&'a [u8]> {
        let name = if self.spelling(position) == b"__builtin_tgmath" { position + 2 } else { position };
        (self.tokens[position].0 == TokenKind::Word && self.is(position + 1, b'(')).then(|| self.spelling(name))
    }

    fn match_brackets(&mut self) {
        self.groups = (1..=self.tokens.len()).collect();
        let mut open = Vec::new();
        for (position, (kind, _)) in self.tokens.iter().enumerate() {
            match kind {
                TokenKind::Mark(b'(' | b'{') => open.push(position),
                TokenKind::Mark(b')' | b'}') => self.groups[open.pop().unwrap_or(position)] = position + 1,
                _ => {}
            }
        }
    }

    /// Works backwards, since where a statement ends follows from where its parts do.
    fn delimit_statements(&mut self) {
        let count = self.tokens.len();
        let mut after_semicolon = vec![count; count + 1];
        self.ends = vec![count; count];
        for position in (0..count).rev() {
            after_semicolon[position] = match self.tokens[position].0 {
                TokenKind::Mark(b';') => position + 1,
                TokenKind::Mark(b')' | b'}') => position,
                _ => after_semicolon[self.after_group(position)],
            };
            let controlled = self.after_statement(self.after_group(position + 1));
            self.ends[position] = match self.spelling(position) {
                _ if self.is(position, b'{') => self.after_group(position),
                b"if" if self.spelling(controlled) == b"else" => self.after_statement(controlled + 1),
                b"if" | b"for" | b"while" | b"switch" => controlled,
                _ if self.is(position + 1, b':') && !self.is(position + 2, b':') => self.after_statement(position + 2),
                b"do" => after_semicolon[self.after_statement(position + 1)],
                _ => after_semicolon[position],
            };
        }
    }

    /// Drops the `while` of each `do` loop, and the `do` of a macro's `do ... while (0)`.
    fn drop_false_loops(&mut self) {
        let mut dropped = HashSet::new();
        for &start in self.loops.iter().filter(|&&start| self.spelling(start) == b"do") {
            let test = self.after_statement(start + 1);
            dropped.insert(if self.loops.binary_search(&test).is_ok() { test } else { start });
        }
        self.loops.retain(|start| !dropped.contains(start));
    }

    /// In source order. Braces that follow no parameter list, such as those of a namespace, are looked into.
    fn functions(&self) -> Vec<Function<'a>> {
        let (mut functions, mut names, mut position) = (Vec::<Function>::new(), Vec::new(), 0);
        while position < self.tokens.len() {
            let mut next = self.after_group(position);
            // `double (*rows)[8]` declares no function.
            names.extend(self.callee(position).filter(|name| !is_keyword(name) && !self.is(position + 2, b'*')));
            if (self.is(position, b'{') || self.is(position, b';')) && !names.is_empty() {
                let body = self.is(position, b'{').then_some(position..next);
                functions.push(Function { names: std::mem::take(&mut names), body });
            } else if self.is(position, b'{') {
                // In the old style, the parameters' declarations come before the body.
                match functions.last_mut().filter(|last| last.body.is_none() && self.is(position - 1, b';')) {
                    Some(last) => last.body = Some(position..next),
                    None => next = position + 1,
                }
            }
            position = next;
        }
        functions
    }

    /// The loops in which each obstacle is under a test that the guard may be able to make beforehand.
    fn clear_loops(&self, obstacles: &[usize]) -> Vec<usize> {
        let data: Vec<_> = (0..self.tokens.len()).filter(|&position| self.is_data(position)).collect();
        let is_check = |position: usize| {
            let test = position + 1..self.after_group(position + 1);
            self.spelling(position) == b"if" && !any_in(&data, test.clone()) && !any_in(obstacles, test)
        };
        // The loops and checks around the position, outermost first.
        let (mut open, mut obstructed) = (Vec::<usize>::new(), HashSet::new());
        for position in 0..self.tokens.len() {
            while open.pop_if(|start| self.ends[*start] <= position).is_some() {}
            if is_check(position) || self.loops.binary_search(&position).is_ok() {
                open.push(position);
            } else if obstacles.binary_search(&position).is_ok() {
                while let Some(start) = open.pop_if(|start| self.spelling(*start) != b"if") {
                    obstructed.insert(start);
                }
            }
        }
        self.loops.iter().copied().filter(|start| !obstructed.contains(start)).collect()
    }

    /// Whether a subscript that is no constant, a string, a character or a fraction starts here.
    fn is_data(&self, position: usize) -> bool {
        match self.tokens[position] {
            (TokenKind::Literal, spelling) => spelling.iter().any(|byte| b"\"'.".contains(byte)),
            _ => self.is(position, b'[') && !self.spelling(position + 1).first().is_some_and(u8::is_ascii_digit),
        }
    }

    /// The positions, in order, of what no kernel can do.
    fn obstacles(&self, functions: &[Function]) -> Vec<usize> {
        let names = |defined: bool| {
            functions.iter().filter(move |function| function.body.is_some() == defined).flat_map(|one| &one.names)
        };
        let mut foreign: HashSet<_> =
            names(false).copied().filter(|name| !is_known(name)).chain(EFFECTS.split(' ').map(str::as_bytes)).collect();
        for name in names(true) {
            foreign.remove(name);
        }

        let (mut obstacles, mut position) = (Vec::new(), 0);
        while position < self.tokens.len() {
            let spelling = self.spelling(position);
            let is_foreign = self.callee(position).is_some_and(|name| foreign.contains(name));
            if is_foreign || spelling == b"return" || self.follows_link(position) {
                obstacles.push(position);
            }
            // The compiler drops `if (0) printf(...)`.
            let is_dead = spelling == b"if" && self.spelling(position + 2) == b"0" && self.is(position + 3, b')');
            position = if is_dead { self.after_statement(position + 4).max(position + 1) } else { position + 1 };
        }
        obstacles
    }

    /// Whether `p = p->next` starts here.
    fn follows_link(&self, position: usize) -> bool {
        let marks = [(1, b'='), (3, b'-'), (4, b'>')];
        marks.iter().all(|&(offset, mark)| self.is(position + offset, mark))
            && self.spelling(position) == self.spelling(position + 2)
    }

    /// The calls of functions that have one of these loops, or such a call.
    fn calls_that_loop(&self, functions: &[Function], loops: &[usize]) -> Vec<usize> {
        let mut callers: HashMap<&[u8], Vec<(usize, &Function)>> = HashMap::new();
        let mut looping = Vec::new();
        for function in functions {
            let Some(body) = function.body.clone() else { continue };
            if any_in(loops, body.clone()) {
                looping.push(function);
            }
            for (position, name) in body.filter_map(|position| Some((position, self.callee(position)?))) {
                callers.entry(name).or_default().push((position, function));
            }
        }
        let mut calls = Vec::new();
        while let Some(function) = looping.pop() {
            for (position, caller) in function.names.iter().filter_map(|name| callers.remove(name)).flatten() {
                calls.push(position);
                looping.push(caller);
            }
        }
        calls
    }
}

/// Whether a kernel may stand in for the C library's function of this name.
fn is_known(name: &[u8]) -> bool {
    mathematics(name).is_some() || name.len() <= LONGEST_NAME && PLAIN.split(' ').any(|own| own.as_bytes() == name)
}

fn mathematics(name: &[u8]) -> Option<MathFunction> {
    let name = name.strip_prefix(b"__tg_").unwrap_or(name);
    let name = str::from_utf8(Some(name).filter(|name| name.len() <= LONGEST_NAME)?).ok()?;
    MathFunction::named(name).or_else(|| MathFunction::named(name.strip_suffix('f')?))
}

/// Whether a word is a keyword that a parenthesis may follow in a declaration.
fn is_keyword(word: &[u8]) -> bool {
    const KEYWORDS: [&str; 10] = [
        "attribute",
        "asm",
        "sizeof",
        "typeof",
        "decltype",
        "alignof",
        "alignas",
        "offsetof",
        "builtin_offsetof",
        "atomic",
    ];
    let plain = str::from_utf8(word).unwrap_or_default().trim_matches('_');
    KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(plain))
}

#[cfg(test)]
mod tests {
    use super::{candidate_nests, may_expand_to_nests};

    const NEST: &str = "for (i = 0; i < n; i++) for (j = 0; j < n; j++)";

    fn count(before: &str, body: &str) -> usize {
        candidate_nests(format!("{before}\nvoid f(int n) {{ {body} }}").replace("NEST", NEST).as_bytes())
    }

    #[test]
    fn a_nest_is_a_loop_in_a_loop() {
        for (body, nests) in [
            ("NEST a[i][j] = 0; NEST NEST a[i][j] = 1;", 2),
            ("for (;;) a[i] = 0; while (n--) { g(\"for\"); } do n++; while (n < 9);", 0),
            ("while (n--) do { a[n] = 0; } while (0);", 0),
            ("while (n--) a[n] = tanhf(a[n]); while (m--) a[m] = fabs(a[m]);", 1),
            ("while (n--) a[n] = __builtin_tgmath(expf, exp, (n)); while (m--) a[m] = __tg_exp(m);", 2),
            ("rows: while (n--) columns: while (m--) { a[m] = 0; } return;", 1),
            ("do { for (;;) a[i] = 0; } while (0);", 0),
            ("do while (n--) a[n] = 0; while (m--);", 1),
            ("while (n--) if (n) a[n] = 0; else if (m) m--; else while (m--) a[m] = 0;", 1),
            ("while (n--) if (n) a[n] = 0; while (m--) a[m] = 0;", 0),
        ] {
            assert_eq!(count("", body), nests, "{body}");
        }
    }

    #[test]
    fn one_loop_is_enough_for_a_floating_sum() {
        for (body, nests) in [
            ("double t, s = 0; while (n--) s += x[n] * y[n];", 1),
            ("real s; while (n--) s = s + *x++ * *y++;", 1),
            ("float s; while (n--) { d = x[n] - y[n]; s += d * d; }", 1),
            ("float s; while (n--) s += fabsf(x[n]);", 1),
            ("size_t i = f(1, 2), s; while (n--) s += x[n] * 31;", 0),
            ("double s; while (n--) s += term * x;", 0),
            ("while (n--) y[n] += a * x[n];", 0),
        ] {
            assert_eq!(count("", body), nests, "{body}");
        }
    }

    #[test]
    fn a_call_may_bring_the_inner_loop() {
        for (before, nests) in [
            ("static void g(int n) { while (n--) *p++ = 0; }", 1),
            ("g(n, p) int n; char *p; { while (n--) *p++ = 0; }", 1),
            ("void h(int n) { while (n--) *p++ = 0; } __attribute__((hot)) void g(int n) { h(n); g(n); }", 1),
            ("namespace a { void g(int n) { while (n--) *p++ = 0; } }", 1),
            ("void g(int n) { *p = n; } void h(int n) { while (n--) *p++ = 0; }", 0),
            ("void g(int n) { while (n--) puts(p); }", 0),
        ] {
            assert_eq!(count(before, "while (n--) g(n);"), nests, "{before}");
        }
    }

    #[test]
    fn some_code_rules_out_the_loops_around_it() {
        for (before, body, nests) in [
            ("", "NEST printf(\"%d\", i);", 0),
            ("", "NEST if (a[i][j]) return;", 0),
            ("", "for (p = first; p; p = p->next) while (n--) p->a[n] = 0;", 0),
            ("double g(int);", "NEST a[i][j] = g(i);", 0),
            ("double g(int); double g(int i) { return i; }", "NEST a[i][j] = g(i);", 1),
            ("float expf(float); double (*a)[8];", "NEST a[i][j] = expf(i) + sizeof(double (*)[8]);", 1),
            ("", "NEST if (0) puts(s); else a[i][j] = 0;", 1),
            ("", "NEST { if (i >= m->shape[0]) { puts(s); return; } a[i][j] = 0; }", 1),
            ("", "NEST { if (verbose) puts(s); putchar(i); }", 0),
            ("", "if (verbose) NEST puts(s);", 0),
            ("", "NEST if (x > 0.5) puts(s); NEST if (rand()) return;", 0),
            ("", "while (n--) { puts(s); NEST a[i][j] = 0; }", 1),
        ] {
            assert_eq!(count(before, body), nests, "{before} {body}");
        }
    }

    #[test]
    fn system_headers_do_not_count_but_their_macros_do() {
        assert_eq!(count("# 1 \"s.h\" 1 3\nvoid g(void) { NEST; }\n# 2 \"a.c\" 2", ""), 0);
        assert_eq!(count("", "\n# 1 \"a.c\" 3\nNEST;\n# 1 \"a.c\"\n"), 1);
    }

    #[test]
    fn any_prefix_or_depth_is_survived() {
        let text = format!("}} ) g(a) int a; {{ do if (0) {NEST} {{ p = p->q; }} else g(); while (1); }}");
        assert!((0..text.len()).all(|end| candidate_nests(&text.as_bytes()[..end]) <= 1));
        assert!((0..text.len()).filter(|&end| may_expand_to_nests(&text.as_bytes()[..end])).count() > 0);
        assert_eq!(count("", &"NEST ".repeat(50_000)), 1);
    }
}
