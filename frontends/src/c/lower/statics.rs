//! Tells each function which arrays of static storage no other code can name.

use std::collections::HashMap;

use raise_scop::program::Function;
use raise_scop::{Span, VarId};

use crate::c::lexer::TokenKind;
use crate::c::source::Source;

/// An array that other files cannot name.
pub struct Static {
    pub variable: VarId,
    pub name: String,
    /// Where it is declared.
    pub offset: usize,
}

/// This goes by the words of the text, so it holds for code that could not be parsed too.
pub fn assign(statics: &[Static], source: &Source, functions: &mut [Function]) {
    let mut mentions: HashMap<&[u8], Vec<usize>> = statics.iter().map(|it| (it.name.as_bytes(), Vec::new())).collect();
    for token in source.tokens.iter().filter(|token| token.kind == TokenKind::Word) {
        mentions.get_mut(source.spelling(token)).into_iter().for_each(|offsets| offsets.push(token.span.start));
    }
    for Static { variable, name, offset } in statics {
        let around = |start: usize| functions.iter().position(|it| it.span.contains(Span { start, end: start }));
        let mut users =
            mentions[name.as_bytes()].iter().filter(|mention| *mention != offset).map(|mention| around(*mention));
        let owner = around(*offset).or_else(|| users.next()?.filter(|first| users.all(|user| user == Some(*first))));
        if let Some(owner) = owner {
            functions[owner].statics.push(*variable);
        }
    }
}
