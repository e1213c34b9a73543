//! Tells each function which arrays of static storage no other code can name.

use std::collections::HashMap;

use itertools::Itertools;
use raise_scop::program::Function;
use raise_scop::{Span, VarId};

use super::syntax::bare;
use crate::c::lexer::TokenKind;
use crate::c::source::Source;

/// An array that other files cannot name.
pub struct Static {
    pub variable: VarId,
    pub name: String,
    /// Where it is declared.
    pub offset: usize,
}

/// This goes by the tokens of the text, so it holds for code that could not be parsed too.
pub fn assign(statics: &[Static], source: &Source, functions: &mut [Function]) {
    let mut mentions: HashMap<&[u8], Vec<usize>> = statics.iter().map(|it| (it.name.as_bytes(), Vec::new())).collect();
    let spelling = |position: usize| source.tokens.get(position).map_or(&[][..], |token| source.spelling(token));
    // `alias("name")` and assembly can name it too.
    let mut is_assembly = false;
    for (position, token) in source.tokens.iter().enumerate() {
        is_assembly = matches!(bare(spelling(position)), b"asm" | b"alias" | b"weakref")
            || is_assembly && spelling(position) != b";";
        if token.kind == TokenKind::Word || is_assembly {
            let words =
                spelling(position).split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_' && byte.is_ascii());
            words.for_each(|word| mentions.get_mut(word).into_iter().for_each(|positions| positions.push(position)));
        }
    }
    for Static { variable, name, offset } in statics {
        let around = |start: usize| functions.iter().position(|it| it.span.contains(Span { start, end: start }));
        // The program form has no statement for a static variable's initialiser, which may take the address.
        let user = |&position: &usize| {
            let (token, function) = (&source.tokens[position], around(source.tokens[position].span.start)?);
            let body = source.tokens_in(Span { start: functions[function].span.start, end: token.span.start });
            let body = body
                .iter()
                .map(|it| source.spelling(it))
                .position(|it| it == b"{")
                .map_or(body, |brace| &body[brace..]);
            let mut statement = body.iter().rev().map(|it| source.spelling(it)).take_while(|it| *it != b";");
            (token.kind == TokenKind::Word
                && !statement.any(|word| matches!(word, b"static" | b"constexpr" | b"thread_local")))
            .then_some(function)
        };
        let uses = mentions[name.as_bytes()].iter().filter(|position| source.tokens[**position].span.start != *offset);
        // Elsewhere, the name of a local array means something else.
        let home = around(*offset);
        let uses = uses.filter(|position| home.is_none() || around(source.tokens[**position].span.start) == home);
        if let Ok(Some(owner)) = uses.map(user).all_equal_value() {
            functions[owner].statics.push(*variable);
        }
    }
}
