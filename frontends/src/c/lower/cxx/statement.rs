//! Lowers the statements that C lacks as opaque ones, around the plain loops inside them.

use raise_clang::{Cursor, Kind};
use raise_scop::Span;
use raise_scop::program::StmtKind;

use crate::c::lexer::TokenKind;
use crate::c::lower::syntax::{self, Class};
use crate::c::lower::{Lowerer, unsupported};

impl<'a> Lowerer<'a> {
    /// Describes a statement, if only C++ has its form.
    pub fn foreign_construct(&self, node: Cursor<'a>) -> Option<&'static str> {
        let source = self.source;
        let declares = || node.children().iter().any(|child| child.kind() == Kind::Variable);
        let has_preamble = || {
            let is_open = |&position: &usize| source.tokens[position].kind == TokenKind::Mark(b'(');
            source.outer_positions(source.position(node.extent().start)).find(is_open).is_some_and(|open| {
                let marks = source.outer_positions(open + 1).map(|position| source.tokens[position].kind);
                marks.take_while(|kind| *kind != TokenKind::Mark(b')')).any(|kind| kind == TokenKind::Mark(b';'))
            })
        };
        match node.kind() {
            _ if !self.settings.is_cxx => None,
            Kind::Try => Some("a `try` block"),
            Kind::RangeFor => Some("a range-based `for` loop"),
            Kind::If | Kind::Switch if has_preamble() => Some("a condition with an initialiser"),
            Kind::If | Kind::Switch | Kind::For | Kind::While if declares() => Some("a condition with a declaration"),
            _ => None,
        }
    }

    pub fn foreign_statement(&mut self, node: Cursor<'a>, span: Span, construct: &str) {
        let remark = unsupported(node, construct);
        if node.kind() == Kind::Switch {
            return self.opaque(node, remark, None);
        }
        let targets = std::mem::take(&mut self.function.targets);
        let body = self.statements(|this| {
            this.scoped(span.end, |this| {
                node.children().into_iter().for_each(|part| this.foreign_part(part, construct))
            });
        });
        self.function.targets = targets;
        let variables = self.named_in(syntax::span(node));
        self.emit(span, StmtKind::Opaque { cause: remark.cause, variables, body, jumps: true });
    }

    fn foreign_part(&mut self, part: Cursor<'a>, construct: &str) {
        match part.kind() {
            Kind::Compound | Kind::For | Kind::While | Kind::Do | Kind::RangeFor => return self.statement(part),
            Kind::Variable if Class::of(part.ty()) != Class::Decaying && !part.has_static_storage() => {
                for variable in self.parameter(part) {
                    self.emit(syntax::span(part), StmtKind::Declare(variable));
                }
            }
            _ => {}
        }
        self.opaque(part, unsupported(part, construct), None);
    }
}
