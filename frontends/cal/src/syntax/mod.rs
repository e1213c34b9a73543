//! From the text of CAL, NL and XDF to syntax trees.

mod actor;
pub mod ast;
mod declaration;
mod expression;
mod lexer;
mod network;
mod parser;
mod statement;
mod variable;
pub mod xdf;
mod xml;

use ast::{Dialect, Expr, File};
use lexer::{Lexer, TokenKind};
use parser::Parser;

use crate::Diagnostic;

/// How deep brackets, blocks and elements of XML may nest.
pub const MAX_NESTING: usize = raise_mapping::xml::MAX_NESTING;
/// How high the tree of an expression may be. Each operator of a chain adds one.
pub const MAX_HEIGHT: usize = 2000;
/// A file is given up after so many errors.
const MAX_ERRORS: usize = 25;

/// The tree lacks whatever has an error. Spans count from `offset`.
pub fn parse(text: &str, offset: usize) -> (File, Vec<Diagnostic>) {
    let read = |dialect| {
        let mut parser = Parser::new(text, offset, dialect);
        let file = parser.file();
        (file, parser.is_beyond_orcc, parser.finish())
    };
    let (file, _, errors) = match Lexer::new(text, offset).next().map(|token| token.text) {
        Some("package") => read(Dialect::Orcc),
        Some("namespace") => read(Dialect::Tycho),
        _ => {
            let orcc = read(Dialect::Orcc);
            let (_, is_beyond_orcc, errors) = &orcc;
            if !is_beyond_orcc && errors.is_empty() {
                orcc
            } else {
                // The dialect that gets further is the one that was meant.
                let tycho = read(Dialect::Tycho);
                let reach = |errors: &[Diagnostic]| {
                    errors.first().and_then(|error| error.span).map_or(usize::MAX, |at| at.start)
                };
                if reach(errors) > reach(&tycho.2) { orcc } else { tycho }
            }
        }
    };
    (file, errors)
}

pub fn parse_expression(text: &str, offset: usize) -> Result<Expr, Vec<Diagnostic>> {
    let mut parser = Parser::new(text, offset, Dialect::Orcc);
    let expression = parser.expression().and_then(|expression| parser.end_of_text().map(|()| expression));
    let errors = parser.finish();
    expression.ok().filter(|_| errors.is_empty()).ok_or(errors)
}

/// The package or the namespace that a file starts with, which is empty if it has none. The rest is not read.
pub fn package_of(text: &str) -> String {
    let mut tokens = Lexer::new(text, 0);
    if !tokens.next().is_some_and(|token| matches!(token.text, "package" | "namespace")) {
        return String::new();
    }
    let mut package = String::new();
    while let Some(word) = tokens.next().filter(|token| token.kind == TokenKind::Word) {
        package.push_str(word.text);
        if tokens.next().is_none_or(|token| token.text != ".") {
            break;
        }
        package.push('.');
    }
    package
}
