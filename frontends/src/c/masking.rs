//! Blanks out what libclang should not see, and leaves every offset as it is.

use super::extensions;
use super::lexer::{Token, TokenKind};
use super::source::Source;

/// The text without most directives, oversized function bodies, or the bodies of system headers' inline functions.
/// Those are slow to parse, and gcc's are full of built-in functions that clang lacks.
///
/// With it come the flags that define the macros which it puts in.
pub fn text_for_clang(source: &Source, is_cxx: bool) -> (Vec<u8>, Vec<String>) {
    let mut text = source.text.clone();
    for span in &source.hidden_directives {
        text[span.start..span.end].fill(b' ');
    }
    if is_cxx {
        replace_integer_packs(source, &mut text);
        empty_cxx_bodies(source, &mut text);
        (text, integer_pack_macros().collect())
    } else {
        let macros = extensions::restate(source, &mut text);
        remove_c_bodies(source, &mut text);
        (text, macros)
    }
}

pub fn blank(text: &mut [u8], tokens: &[Token]) {
    tokens.iter().for_each(|token| text[token.span.start..token.span.end].fill(b' '));
}

fn remove_c_bodies(source: &Source, text: &mut [u8]) {
    let (mut is_inline, mut previous) = (false, &b""[..]);
    for position in source.outer_positions(0) {
        let group = &source.tokens[position..source.group_end(position)];
        match (source.spelling(&group[0]), group) {
            (b"inline" | b"__inline" | b"__inline__", _) => is_inline = true,
            (b";", _) => is_inline = false,
            // The parameters of a K&R definition end with a semicolon.
            (b"{" | b"<%", [open, inside @ .., close]) if matches!(previous, b"(" | b";") => {
                let is_system = [open, close].iter().all(|brace| source.lines.is_system(brace.span.start));
                if std::mem::take(&mut is_inline) && is_system {
                    blank(text, group);
                    text[open.span.start] = b';';
                } else if is_oversized(source, group) {
                    blank(text, inside);
                }
            }
            _ => {}
        }
        previous = source.spelling(&group[0]);
    }
}

/// Empties the bodies of C++ functions that are oversized, or that system headers define and no type depends on.
fn empty_cxx_bodies(source: &Source, text: &mut [u8]) {
    let (mut opens_scope, mut is_needed, mut is_constrained) = (false, false, false);
    let (mut position, mut previous) = (0, &b""[..]);
    while let Some(token) = source.tokens.get(position) {
        let spelling = source.spelling(token);
        let end =
            if token.kind == TokenKind::Mark(b'{') && opens_scope { position + 1 } else { source.group_end(position) };
        let mut ends_declaration = false;
        match (spelling, &source.tokens[position..end]) {
            (b"namespace" | b"struct" | b"class" | b"union" | b"enum", _) => {
                // After these, it starts a parameter of a template.
                opens_scope |= !matches!(previous, b"<" | b",");
            }
            (b"\"C\"" | b"\"C++\"", _) => opens_scope |= source.spelling_at(token.span.end) == b"{",
            (b"constexpr" | b"consteval" | b"auto", _) => is_needed = true,
            (b"requires", _) => is_constrained = true,
            (b";" | b"}" | b"{", [_]) => ends_declaration = true,
            (b"{", group @ [open, inside @ .., close])
                if matches!(previous, b"(" | b"const" | b"noexcept" | b"override") && !is_constrained =>
            {
                let is_system = source.lines.is_system(open.span.start) && source.lines.is_system(close.span.start);
                if is_system && !is_needed || !is_system && is_oversized(source, group) {
                    blank(text, inside);
                }
                ends_declaration = true;
            }
            _ => {}
        }
        if ends_declaration {
            (opens_scope, is_needed, is_constrained) = (false, false, false);
        }
        (position, previous) = (end, spelling);
    }
}

/// How libstdc++ uses a built-in function that only gcc has, and what it says to clang instead.
const INTEGER_PACKS: [(&str, &str); 3] = [
    (
        "using __type = _Index_tuple<__integer_pack(_Num)...>",
        "template<class, size_t... _I> using __of = _Index_tuple<_I...>; \
         using __type = __make_integer_seq<__of, size_t, _Num>",
    ),
    ("integer_sequence<_Tp, __integer_pack(_Num)...>", "__make_integer_seq<integer_sequence, _Tp, _Num>"),
    ("integer_sequence<_Tp, __integer_pack(_Tp(_Num))...>", "__make_integer_seq<integer_sequence, _Tp, _Num>"),
];

fn integer_pack_macros() -> impl Iterator<Item = String> {
    INTEGER_PACKS.iter().enumerate().map(|(number, (_, meaning))| format!("-D__raise_pack{number}={meaning}"))
}

fn replace_integer_packs(source: &Source, text: &mut [u8]) {
    const BUILTIN: &str = "__integer_pack";
    for token in source.tokens.iter().filter(|token| source.spelling(token) == BUILTIN.as_bytes()) {
        for (number, (phrase, _)) in INTEGER_PACKS.iter().enumerate() {
            let start = token.span.start.saturating_sub(phrase.find(BUILTIN).unwrap_or(0));
            if let Some(found) = text.get_mut(start..start + phrase.len()).filter(|found| *found == phrase.as_bytes()) {
                found.copy_from_slice(format!("{:1$}", format!("__raise_pack{number}"), phrase.len()).as_bytes());
            }
        }
    }
}

/// Whether parsing a function's body might overflow the 8 MB stack that libclang gives itself.
///
/// The estimate adds up the tokens of each unfinished statement or initialiser. Those that may start an operand weigh
/// more, because the parser recurses on them.
pub fn is_oversized(source: &Source, body: &[Token]) -> bool {
    const LIMIT: usize = 4096;
    const PREFIX_WEIGHT: usize = 4;
    // For each open bracket: the weight up to it, and whether it starts a list of initialisers.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut weight = 0;
    for window in body.windows(3) {
        let (base, in_list) = open.last().copied().unwrap_or_default();
        let continues = || source.spelling(&window[2]) == b"else";
        let previous = window[0].kind;
        weight = match window[1].kind {
            TokenKind::Mark(bracket @ (b'(' | b'[' | b'{')) => {
                let outer = weight + if bracket == b'[' { 1 } else { PREFIX_WEIGHT };
                open.push((outer, bracket == b'{' && (in_list || previous == TokenKind::Mark(b'='))));
                outer
            }
            TokenKind::Mark(b'}') if !continues() => open.pop().and(open.last()).map_or(0, |outer| outer.0),
            TokenKind::Mark(b')' | b']' | b'}') => open.pop().map_or(0, |closed| closed.0),
            TokenKind::Mark(b';') if !continues() => base,
            TokenKind::Mark(b',') if in_list => base,
            TokenKind::Mark(_) if matches!(previous, TokenKind::Mark(mark) if mark != b']') => weight + PREFIX_WEIGHT,
            _ => weight + 1,
        };
        if weight + open.len() * PREFIX_WEIGHT > LIMIT {
            return true;
        }
    }
    false
}
