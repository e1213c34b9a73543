//! Finds the file-scope declarations, and which of them an error touches.
//!
//! clang silently drops code that uses an invalid declaration, so the tree cannot show what is missing. An error
//! therefore spreads through the tokens: to every declaration that mentions a name that a damaged one declares.

use std::collections::HashMap;

use raise_clang::{Cursor, Kind, TranslationUnit};
use raise_scop::Span;

use super::{cxx, syntax};
use crate::c::lexer::TokenKind;
use crate::c::source::Source;

pub struct Declaration<'a> {
    pub cursor: Cursor<'a>,
    /// With its attributes, and any other declarators of the same statement.
    pub span: Span,
    pub body: Option<Cursor<'a>>,
    /// The position of the outermost class around it, among the declarations.
    pub class: Option<usize>,
    pub error: Option<String>,
}

impl Declaration<'_> {
    /// The part that other code depends on.
    pub fn head(&self) -> Span {
        Span { start: self.span.start, end: self.body.map_or(self.span.end, |body| body.extent().start) }
    }

    /// The symbol that the user's own declaration defines, unless C++ mangles it.
    pub fn defined_symbol(&self, source: &Source, is_cxx: bool) -> Option<String> {
        let cursor = self.cursor;
        if source.lines.is_system(cursor.offset()) {
            return None;
        }
        let is_defined = match cursor.kind() {
            Kind::Function => cursor.definition().is_some(),
            // clang does not count a tentative definition.
            Kind::Variable => cursor.definition().is_some() || source.words_in(self.span).all(|word| word != b"extern"),
            _ => false,
        };
        let label = cursor.children().into_iter().find(|child| child.kind() == Kind::AsmLabel).map(Cursor::name);
        let is_plain = !is_cxx || cursor.has_external_linkage() && cxx::qualified_name(cursor) == cursor.name();
        label.or_else(|| is_plain.then(|| cursor.name())).filter(|_| is_defined)
    }
}

pub fn declarations<'a>(source: &Source, tree: &'a TranslationUnit, is_cxx: bool) -> Vec<Declaration<'a>> {
    let mut declarations = if is_cxx { cxx::declarations(source, tree.root()) } else { at_file_scope(source, tree) };
    spread_errors(source, tree, &mut declarations);
    for member in 0..declarations.len() {
        let inherited = declarations[member].class.and_then(|class| declarations[class].error.clone());
        declarations[member].error = declarations[member].error.take().or(inherited);
    }
    declarations
}

fn at_file_scope<'a>(source: &Source, tree: &'a TranslationUnit) -> Vec<Declaration<'a>> {
    let ends_of = |marks: &[u8]| -> Vec<usize> {
        let lasts = source.outer_positions(0).map(|position| source.tokens[source.group_end(position) - 1]);
        let ends = lasts.filter(|last| matches!(last.kind, TokenKind::Mark(mark) if marks.contains(&mark)));
        ends.map(|last| last.span.end).collect()
    };
    let (semicolons, boundaries) = (ends_of(b";"), ends_of(b";}"));
    let locate = |cursor: Cursor<'a>| {
        let own = syntax::span(cursor);
        let start = boundaries[..boundaries.partition_point(|&end| end <= own.start)].last().copied().unwrap_or(0);
        let may_have_body = cursor.kind() == Kind::Function
            && source.tokens_in(own).last().is_some_and(|last| last.kind == TokenKind::Mark(b'}'));
        let body =
            may_have_body.then(|| cursor.children().pop()).flatten().filter(|last| last.kind() == Kind::Compound);
        // After an error, clang may have ended a function early.
        let ends = if body.is_some() { &boundaries } else { &semicolons };
        let end = ends.get(ends.partition_point(|&end| end < own.end)).copied().unwrap_or(source.text.len());
        Declaration { cursor, span: Span { start, end }, body, class: None, error: None }
    };
    tree.root().children().into_iter().map(locate).collect()
}

fn spread_errors(source: &Source, tree: &TranslationUnit, declarations: &mut [Declaration]) {
    let mut errors = tree.errors();
    errors.sort_by_key(|error| error.offset);
    let first_in = |span: Span| {
        errors.get(errors.partition_point(|error| error.offset < span.start)).filter(|error| error.offset < span.end)
    };
    let mut damaged = Vec::new();
    for (position, declaration) in declarations.iter_mut().enumerate() {
        let invalid = declaration.cursor.is_invalid().then(|| "its declaration is invalid".to_owned());
        declaration.error = first_in(declaration.span).map(|error| error.message.clone()).or(invalid.clone());
        if invalid.is_some() || first_in(declaration.head()).is_some() {
            damaged.push(position);
        }
    }
    if damaged.is_empty() {
        return;
    }
    let mut users = users(source, declarations);
    while let Some(position) = damaged.pop() {
        let error = declarations[position].error.clone();
        for name in declared_names(declarations[position].cursor) {
            for (user, in_head) in users.remove(name.as_bytes()).unwrap_or_default() {
                declarations[user].error = declarations[user].error.take().or_else(|| error.clone());
                damaged.extend(in_head.then_some(user));
            }
        }
    }
}

/// For each word, the declarations that hold it, and whether it is in their heads.
fn users<'a>(source: &'a Source, declarations: &[Declaration]) -> HashMap<&'a [u8], Vec<(usize, bool)>> {
    let mut users: HashMap<_, Vec<_>> = HashMap::new();
    for (position, declaration) in declarations.iter().enumerate() {
        let head = declaration.head();
        for (span, in_head) in [(head, true), (Span { start: head.end, end: declaration.span.end }, false)] {
            for word in source.words_in(span) {
                let list = users.entry(word).or_default();
                if list.last().is_none_or(|&(last, _)| last != position) {
                    list.push((position, in_head));
                }
            }
        }
    }
    users
}

fn declared_names(declaration: Cursor) -> impl Iterator<Item = String> {
    let is_type = matches!(declaration.kind(), Kind::Record | Kind::Enum);
    let inner = if is_type { declaration.descendants() } else { Vec::new() };
    let visible = inner.into_iter().filter(|node| matches!(node.kind(), Kind::Record | Kind::Enum | Kind::Enumerator));
    visible.chain([declaration]).map(Cursor::name)
}
