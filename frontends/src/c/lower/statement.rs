//! Lowers statements, and decides which of them are sites.

use raise_clang::{Cursor, Kind};
use raise_scop::program::{Loop, Stmt, StmtKind};
use raise_scop::{Cause, Expr, Span};

use super::function::hull;
use super::syntax::{self, Class};
use super::{Lowered, Lowerer, unsupported};
use crate::c::lexer::TokenKind;
use crate::c::pragma::{Bearing, Pragma};

/// What the enclosing OpenMP directives allow.
#[derive(Clone, Copy, Default)]
pub struct Restrictions {
    pub no_sites: bool,
    /// How many more levels of loops must stay exactly as they are written.
    pub bound_loops: usize,
    /// Whether this code stands for what several threads do.
    pub is_serialised: bool,
}

impl<'a> Lowerer<'a> {
    pub(super) fn statement(&mut self, node: Cursor<'a>) {
        let span = self.statement_span(node);
        self.under_pragmas(node, span, self.source.pragmas_before(span.start));
    }

    /// Lowers a statement and the pragmas in front of it, outermost first.
    pub(super) fn under_pragmas(&mut self, node: Cursor<'a>, span: Span, pragmas: &'a [Pragma]) {
        let bearing = |pragma: &Pragma| pragma.bearing(self.settings);
        let opening =
            pragmas.iter().find(|pragma| bearing(pragma) != Bearing::None).map_or(span.start, |it| it.span.start);
        match pragmas.iter().position(|pragma| bearing(pragma) == Bearing::OpenMp) {
            Some(first) => self.directive(node, span, opening, &pragmas[first], &pragmas[first + 1..]),
            None if self.is_replaceable(node, span) => self.site(span, opening, |this| this.plain(node, span)),
            None => self.plain(node, span),
        }
    }

    fn is_replaceable(&self, node: Cursor<'a>, span: Span) -> bool {
        match node.kind() {
            Kind::For | Kind::While | Kind::Do => true,
            _ if self.is_switched_off(span) => false,
            Kind::If | Kind::Switch | Kind::Compound => true,
            // Braces around the statement would end the scope of a type that it defines.
            _ => node.is_expression() && !self.defines_tag(span),
        }
    }

    fn defines_tag(&self, span: Span) -> bool {
        self.source.tokens_in(span).windows(3).any(|three| {
            matches!(self.source.spelling(&three[0]), b"struct" | b"union" | b"enum")
                && three[1..].iter().any(|token| token.kind == TokenKind::Mark(b'{'))
        })
    }

    pub(super) fn is_switched_off(&self, span: Span) -> bool {
        let next = self.switched_off.partition_point(|range| range.end <= span.start);
        self.switched_off.get(next).is_some_and(|range| range.start <= span.start)
    }

    /// Wraps what `lower` emits in a site, unless control or a declaration inside it reaches outside.
    pub(super) fn site(&mut self, span: Span, opening: usize, lower: impl FnOnce(&mut Self)) {
        let (outer, restrictions) = (self.function.reach.take(), self.function.restrictions);
        let body = self.statements(lower);
        let is_closed = self.function.reach.is_none_or(|reach| span.contains(reach));
        if is_closed && !restrictions.no_sites && restrictions.bound_loops == 0 {
            self.output.sites.add(span, opening);
            self.emit(span, StmtKind::Site(body));
        } else {
            self.emitted.extend(body);
        }
        outer.into_iter().for_each(|reach| self.require_reach(reach));
    }

    /// Keeps the enclosing statements from being sites unless they cover a span.
    pub(super) fn require_reach(&mut self, span: Span) {
        self.function.reach = Some(self.function.reach.map_or(span, |reach| hull(reach, span)));
    }

    /// Lowers a statement without its pragmas, and not as a site.
    pub(super) fn plain(&mut self, node: Cursor<'a>, span: Span) {
        let lowered = self.attempt(node, |this| {
            if let Some(construct) = this.foreign_construct(node) {
                this.foreign_statement(node, span, construct);
                return Ok(());
            }
            match node.kind() {
                _ if node.is_expression() => this.effect(node),
                Kind::Compound => this.block(node),
                Kind::Declarations => this.declarations(node),
                Kind::Empty => {}
                Kind::Attributed => this.attributed(node)?,
                Kind::If => this.branch(node, span)?,
                Kind::For | Kind::While | Kind::Do => this.scoped(span.end, |this| this.repetition(node, span))?,
                Kind::Switch => this.switch(node, span)?,
                Kind::Label | Kind::Case | Kind::Default => this.labelled(node)?,
                Kind::Goto | Kind::Break | Kind::Continue => this.jump(node, span)?,
                Kind::Return => this.leave(node, span),
                Kind::ComputedGoto => return Err(unsupported(node, "a computed `goto`")),
                Kind::Asm => return Err(unsupported(node, "an `asm` statement")),
                _ => return Err(unsupported(node, "this form of statement")),
            }
            Ok(())
        });
        match (lowered, node.kind()) {
            (Ok(()), _) => {}
            (Err(remark), Kind::Asm | Kind::ComputedGoto | Kind::Break | Kind::Continue) => {
                self.opaque(node, remark, None)
            }
            // Any other statement may hold labels, jumps and declarations that the rest of the function depends on.
            (Err(remark), _) => self.function.abandoned = Some(remark.cause),
        }
    }

    fn attributed(&mut self, node: Cursor<'a>) -> Lowered<()> {
        let inner = node.children().pop().ok_or_else(|| unsupported(node, "this form of statement"))?;
        self.plain(inner, self.statement_span(inner));
        Ok(())
    }

    pub(super) fn scoped<T>(&mut self, end: usize, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.function.scope_end, end);
        let result = lower(self);
        self.function.scope_end = outer;
        result
    }

    pub(super) fn block(&mut self, compound: Cursor<'a>) {
        let span = syntax::span(compound);
        self.scoped(span.end, |this| compound.children().into_iter().for_each(|child| this.statement(child)));
        // Only a directive such as a barrier can end a block.
        for pragma in self.source.pragmas_before(span.end.saturating_sub(1)) {
            if pragma.bearing(self.settings) == Bearing::OpenMp {
                let variables = self.named_by(pragma);
                self.obstruct(pragma.span, Cause::Pragma(pragma.title()), variables);
            }
        }
    }

    /// The statements of a loop's body or of a branch.
    pub(super) fn body(&mut self, node: Cursor<'a>) -> Vec<Stmt> {
        let is_bare = node.kind() == Kind::Compound && self.source.pragmas_before(node.extent().start).is_empty();
        self.statements(|this| if is_bare { this.block(node) } else { this.statement(node) })
    }

    /// Lowers all but the final expression of `({ ... })`, and hands that to `finish`.
    pub(super) fn statement_expression<T>(
        &mut self,
        node: Cursor<'a>,
        finish: impl FnOnce(&mut Self, Option<Cursor<'a>>) -> T,
    ) -> Lowered<T> {
        let [compound] = syntax::operands(node)?;
        let mut children = compound.children();
        let has_pragma = |last: &Cursor| !self.source.pragmas_before(last.extent().start).is_empty();
        let last = children.pop_if(|last| last.is_expression() && !has_pragma(last));
        if last.is_none() && Class::of(node.ty()) != Class::Void {
            return Err(unsupported(node, "a statement expression that does not end with its value"));
        }
        self.nested(node, |this| {
            Ok(this.scoped(compound.extent().end, |this| {
                children.into_iter().for_each(|child| this.statement(child));
                finish(this, last)
            }))
        })
    }

    fn branch(&mut self, node: Cursor<'a>, span: Span) -> Lowered<()> {
        let children = node.children();
        let Some((&condition, arms)) = children.split_first().filter(|(first, _)| first.is_expression()) else {
            return Err(unsupported(node, "this form of `if`"));
        };
        let condition = self.condition(condition);
        let [then, otherwise] = [0, 1].map(|arm| arms.get(arm).map_or(Vec::new(), |&arm| self.body(arm)));
        self.emit(span, StmtKind::If { condition, then, otherwise });
        Ok(())
    }

    fn leave(&mut self, node: Cursor<'a>, span: Span) {
        let mut operand = node.children().pop();
        if let Some(record) = operand.take_if(|_| !self.function.results.is_empty()) {
            self.or_opaque(record, |this| this.return_record(record));
        }
        let value = operand.and_then(|operand| match self.returned(operand) {
            Ok(value) => Some(value),
            Err(_) if Class::of(operand.ty()) == Class::Void => {
                self.effect(operand);
                None
            }
            Err(remark) => {
                self.opaque(operand, remark, None);
                None
            }
        });
        self.emit(span, StmtKind::Return(value));
    }

    fn returned(&mut self, operand: Cursor<'a>) -> Lowered<Expr> {
        if self.function.returns_reference {
            self.attempt(operand, |this| this.bound_address(operand))
        } else {
            self.value(operand)
        }
    }

    /// The whole of a statement, with the semicolon that libclang leaves out.
    fn statement_span(&self, node: Cursor<'a>) -> Span {
        let ends_with_statement = |node: &Cursor| {
            use Kind::{Attributed, Case, Default, For, If, Label, RangeFor, Switch, While};
            matches!(node.kind(), Attributed | Case | Default | For | If | Label | RangeFor | Switch | While)
        };
        let inner = |outer: &Cursor<'a>| Some(*outer).filter(ends_with_statement)?.children().pop();
        let last = std::iter::successors(Some(node), inner).last().unwrap_or(node);
        let span = syntax::span(node);
        match self.source.tokens.get(self.source.position(span.end)) {
            _ if matches!(last.kind(), Kind::Compound | Kind::Empty | Kind::Declarations | Kind::Try) => span,
            Some(next) if next.kind == TokenKind::Mark(b';') => Span { end: next.span.end, ..span },
            _ => span,
        }
    }

    /// Ensures that sites follow each other in a list only if they do in the text, and records those that do.
    pub(super) fn separate_sites(&mut self, list: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(list) {
            match &mut statement.kind {
                StmtKind::If { then: first, otherwise: second, .. }
                | StmtKind::Loop(Loop { header: first, body: second, .. }) => {
                    [first, second].into_iter().for_each(|inner| self.separate_sites(inner));
                }
                StmtKind::Block { body, .. } | StmtKind::Site(body) | StmtKind::Opaque { body, .. } => {
                    self.separate_sites(body)
                }
                _ => {}
            }
            if let (Some(&Stmt { span: previous, kind: StmtKind::Site(_) }), StmtKind::Site(_)) =
                (list.last(), &statement.kind)
            {
                let gap = Span { start: previous.end, end: statement.span.start };
                if gap.start <= gap.end && self.source.tokens_in(gap).iter().all(|it| it.kind == TokenKind::Mark(b';'))
                {
                    self.output.sites.link(previous, statement.span);
                } else {
                    let unused = self.new_variable("tmp", Some(syntax::INT), false);
                    list.push(Stmt { span: statement.span, kind: StmtKind::Declare(unused) });
                }
            }
            list.push(statement);
        }
    }
}
