//! Finds the declarations inside namespaces and classes, and names them so that none is mistaken for another.

use std::collections::HashMap;

use raise_clang::{Cursor, Kind};
use raise_scop::Span;

use crate::c::lexer::TokenKind;
use crate::c::lower::damage::Declaration;
use crate::c::lower::syntax;
use crate::c::lower::variable::entity;
use crate::c::source::Source;

/// The declarations of every namespace, and the members of the user's classes. A template has no body here.
pub fn declarations<'a>(source: &Source, root: Cursor<'a>) -> Vec<Declaration<'a>> {
    let mut found = Vec::new();
    collect(source, root, None, &mut found);
    found
}

fn collect<'a>(source: &Source, scope: Cursor<'a>, class: Option<usize>, found: &mut Vec<Declaration<'a>>) {
    let mut previous_end = scope.extent().start;
    for cursor in scope.children().into_iter().filter(|child| !child.is_attribute()) {
        let own = syntax::span(cursor);
        let start = std::mem::replace(&mut previous_end, own.end).min(own.start);
        if matches!(cursor.kind(), Kind::Namespace | Kind::Linkage) {
            collect(source, cursor, None, found);
            continue;
        }
        let is_plain = !source.lines.is_system(cursor.offset())
            && !source.words_in(Span { start, end: cursor.offset() }).any(|word| word == b"template");
        let has_code = is_plain && matches!(cursor.kind(), Kind::Function | Kind::Method);
        let body = has_code.then(|| cursor.children().pop()).flatten().filter(|last| last.kind() == Kind::Compound);
        // Attributes may follow a declarator, and after an error clang may have ended a function early.
        let last = match body {
            Some(body) => source.tokens.get(source.group_end(source.position(body.extent().start)) - 1),
            None if source.tokens_in(own).last().is_some_and(|last| last.kind == TokenKind::Mark(b'}')) => None,
            None => (source.outer_positions(source.position(own.end)).map(|position| &source.tokens[position]))
                .find(|token| matches!(token.kind, TokenKind::Mark(b';' | b'{' | b'}'))),
        };
        let span = Span { start, end: last.map_or(own.end, |last| last.span.end) };
        found.push(Declaration { cursor, span, body, class, error: None });
        if is_plain && cursor.kind() == Kind::Record {
            collect(source, cursor, class.or(Some(found.len() - 1)), found);
        }
    }
}

/// The name with those of the namespaces and classes around it.
pub fn qualified_name(declaration: Cursor) -> String {
    let scopes = std::iter::successors(declaration.parent(), |scope| scope.parent());
    let names = scopes.filter(|scope| matches!(scope.kind(), Kind::Namespace | Kind::Record)).map(Cursor::name);
    names
        .filter(|name| syntax::is_identifier(name))
        .fold(declaration.name(), |inner, outer| format!("{outer}::{inner}"))
}

#[derive(Default)]
pub struct Scopes<'a> {
    /// The members of all namespaces, by their plain names.
    members: HashMap<String, Vec<Cursor<'a>>>,
    /// The functions that have each qualified name, in the order in which they were met.
    overloads: HashMap<String, Vec<Cursor<'a>>>,
}

impl<'a> Scopes<'a> {
    pub fn add(&mut self, member: Cursor<'a>) {
        let enumerators = if member.kind() == Kind::Enum { member.children() } else { Vec::new() };
        for declaration in enumerators.into_iter().chain([member]) {
            self.members.entry(declaration.name()).or_default().push(declaration);
        }
    }

    /// A name that means this variable of a namespace everywhere after its declaration.
    pub fn absolute_name(&self, variable: Cursor<'a>) -> Option<String> {
        let name = qualified_name(variable);
        // An unnamed namespace is no part of a name, so a member of another may have the same one.
        let mut namesakes =
            self.members.get(&variable.name())?.iter().filter(|other| qualified_name(**other) == name).peekable();
        let is_unique = namesakes.peek().is_some()
            && namesakes.all(|other| other.kind() == Kind::Variable && entity(*other) == entity(variable));
        let is_in_class = variable.parent().is_none_or(|scope| scope.kind() == Kind::Record);
        (is_unique && !is_in_class && !variable.is_specialisation()).then(|| format!("::{name}"))
    }

    /// A name that no other function of the program has.
    pub fn function_name(&mut self, function: Cursor<'a>) -> String {
        let name = qualified_name(function);
        let overloads = self.overloads.entry(name.clone()).or_default();
        let position = overloads.iter().position(|other| *other == function.canonical()).unwrap_or_else(|| {
            overloads.push(function.canonical());
            overloads.len() - 1
        });
        if position == 0 { name } else { format!("{name}#{}", position + 1) }
    }
}
