//! Blanks out what libclang should not see, and leaves every offset as it is.

use super::lexer::{Token, TokenKind};
use super::source::Source;

/// The text without most directives, oversized function bodies, or the bodies of system headers' inline functions.
/// Those are slow to parse, and gcc's are full of built-in functions that clang lacks.
pub fn text_for_clang(source: &Source) -> Vec<u8> {
    let mut text = source.text.clone();
    for span in &source.hidden_directives {
        text[span.start..span.end].fill(b' ');
    }
    let blank =
        |text: &mut [u8], tokens: &[Token]| tokens.iter().for_each(|it| text[it.span.start..it.span.end].fill(b' '));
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
                    blank(&mut text, group);
                    text[open.span.start] = b';';
                } else if is_oversized(source, group) {
                    blank(&mut text, inside);
                }
            }
            _ => {}
        }
        previous = source.spelling(&group[0]);
    }
    text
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
