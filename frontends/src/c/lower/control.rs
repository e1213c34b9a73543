//! Lowers loops, `switch`, labels and jumps.

use raise_clang::{Cursor, Kind};
use raise_scop::program::{Label, Loop, Stmt, StmtKind};
use raise_scop::{Cause, Comparison, Expr, Span};

use super::{Lowered, Lowerer, arithmetic, expression, syntax, unsupported};
use crate::c::lexer::TokenKind;

/// Where `break`, `continue` and `case` belong.
#[derive(Default)]
pub struct Targets {
    exit: Target,
    next: Target,
    switch: Option<Switch>,
}

#[derive(Clone, Copy, Default)]
enum Target {
    #[default]
    None,
    Unused,
    Used(Label),
}

struct Switch {
    span: Span,
    value: Expr,
    /// `default` has no condition.
    cases: Vec<(Option<Expr>, Label)>,
}

#[derive(Default)]
struct Header<'a> {
    start: Option<Cursor<'a>>,
    condition: Option<Cursor<'a>>,
    step: Option<Cursor<'a>>,
}

fn enclose(target: Target, span: Span, body: Vec<Stmt>) -> Vec<Stmt> {
    match target {
        Target::Used(label) => vec![Stmt { span, kind: StmtKind::Block { label, body } }],
        Target::None | Target::Unused => body,
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn repetition(&mut self, node: Cursor<'a>, span: Span) -> Lowered<()> {
        let (header, body) = self.loop_parts(node).ok_or_else(|| unsupported(node, "this form of loop"))?;
        let runs_once = node.kind() == Kind::Do;
        // Compilers disagree about a `break` inside a loop's header, so it has no target there.
        let targets = &mut self.function.targets;
        let outer = (std::mem::take(&mut targets.exit), std::mem::take(&mut targets.next), self.function.restrictions);
        if let Some(start) = header.start {
            self.plain(start, syntax::span(start));
        }
        let (mut tests, condition) =
            self.capture(|this| header.condition.map_or(Expr::truth(true), |it| this.condition(it)));
        let step = self.statements(|this| header.step.into_iter().for_each(|step| this.effect(step)));

        (self.function.targets.exit, self.function.targets.next) = (Target::Unused, Target::Unused);
        self.function.restrictions.bound_loops = outer.2.bound_loops.saturating_sub(1);
        let body = self.body(body);
        let mut body = enclose(self.function.targets.next, span, body);
        let exit = self.function.targets.exit;
        (self.function.targets.exit, self.function.targets.next, self.function.restrictions) = outer;

        body.extend(step);
        if runs_once {
            body.append(&mut tests);
        }
        if !runs_once || condition != Expr::truth(false) {
            let switched_off = self.is_switched_off(span).then(|| Cause::Pragma("raise off".into()));
            if let Some(cause) = self.function.refusal.clone().or(switched_off) {
                body.splice(..0, self.statements(|this| this.obstruct(span, cause, Vec::new())));
            }
            body = vec![Stmt { span, kind: StmtKind::Loop(Loop { header: tests, condition, body, runs_once }) }];
        }
        self.emitted.extend(enclose(exit, span, body));
        Ok(())
    }

    fn loop_parts(&self, node: Cursor<'a>) -> Option<(Header<'a>, Cursor<'a>)> {
        let mut children = node.children();
        if let (Kind::Do, &[body, condition]) | (Kind::While, &[condition, body]) = (node.kind(), &children[..]) {
            return Some((Header { condition: Some(condition), ..Header::default() }, body));
        }
        // libclang leaves out the parts that are missing, so the semicolons tell which are there.
        let (source, body) = (self.source, children.pop().filter(|_| node.kind() == Kind::For)?);
        let inside = source.outer_positions(source.position(node.extent().start) + 2).map(|at| source.tokens[at]);
        let mut semicolons = inside.filter(|token| token.kind == TokenKind::Mark(b';')).map(|token| token.span.start);
        let (first, second, mut header) = (semicolons.next()?, semicolons.next()?, Header::default());
        for child in children {
            match child.extent().start {
                start if start <= first => header.start = Some(child),
                start if start < second => header.condition = Some(child),
                _ => header.step = Some(child),
            }
        }
        Some((header, body))
    }

    /// The declaration of the variable that a `for` loop starts by assigning, and the loop's body.
    pub(super) fn counter(&self, node: Cursor<'a>) -> Option<(Cursor<'a>, Cursor<'a>)> {
        let (header, body) = self.loop_parts(node)?;
        let counter = syntax::unwrapped(*header.start?.children().first()?).referenced().filter(syntax::is_variable)?;
        Some((counter, body))
    }

    pub(super) fn switch(&mut self, node: Cursor<'a>, span: Span) -> Lowered<()> {
        // Each case that becomes a block nests one level deeper.
        const MOST_BLOCKS: usize = 16;
        let [selector, body] = syntax::operands(node)?;
        let value = self.integer(selector).unwrap_or_else(|remark| {
            self.function.abandoned = Some(remark.cause);
            Expr::index(0)
        });
        let value = self.repeatable(span, value);
        let end = self.new_label();
        let outer_exit = std::mem::replace(&mut self.function.targets.exit, Target::Used(end));
        let outer_switch = self.function.targets.switch.replace(Switch { span, value, cases: Vec::new() });
        let body = self.body(body);
        self.function.targets.exit = outer_exit;
        let mut cases =
            std::mem::replace(&mut self.function.targets.switch, outer_switch).map_or(Vec::new(), |it| it.cases);

        let is_top = |label| body.iter().any(|it| matches!(it.kind, StmtKind::Label(own) if own == label));
        let as_blocks = cases.len() <= MOST_BLOCKS && cases.iter().all(|&(_, label)| is_top(label));
        let statement = |kind| Stmt { span, kind };
        let (mut declarations, body): (Vec<_>, Vec<_>) =
            body.into_iter().partition(|it| matches!(it.kind, StmtKind::Declare(_)));
        cases.sort_by_key(|(condition, _)| condition.is_none());
        let mut list = Vec::new();
        for (condition, label) in &cases {
            let jump = statement(if as_blocks { StmtKind::Exit(*label) } else { StmtKind::Goto(*label) });
            list.push(match condition.clone() {
                Some(condition) => statement(StmtKind::If { condition, then: vec![jump], otherwise: Vec::new() }),
                None => jump,
            });
        }
        if cases.last().is_none_or(|(condition, _)| condition.is_some()) {
            list.push(statement(StmtKind::Exit(end)));
        }
        for next in body {
            match next.kind {
                StmtKind::Label(label) if as_blocks && cases.iter().any(|case| case.1 == label) => {
                    list = vec![statement(StmtKind::Block { label, body: list })];
                }
                _ => list.push(next),
            }
        }
        declarations.extend(list);
        self.emit(span, StmtKind::Block { label: end, body: declarations });
        Ok(())
    }

    pub(super) fn labelled(&mut self, mut node: Cursor<'a>) -> Lowered<()> {
        // A long run of cases is a deep chain in the tree.
        loop {
            let mut children = node.children();
            let inner = children.pop().ok_or_else(|| unsupported(node, "this form of label"))?;
            let label = if node.kind() == Kind::Label { self.target_label(node) } else { self.case(node, &children)? };
            self.emit(Span { start: node.extent().start, end: node.extent().start }, StmtKind::Label(label));
            let is_label = matches!(inner.kind(), Kind::Label | Kind::Case | Kind::Default);
            if !is_label || !self.source.pragmas_before(inner.extent().start).is_empty() {
                self.statement(inner);
                return Ok(());
            }
            node = inner;
        }
    }

    fn target_label(&mut self, node: Cursor<'a>) -> Label {
        if let Some(&jumps) = self.function.jumps_to.get(&node.offset()) {
            self.require_reach(jumps);
        }
        self.named_label(node)
    }

    fn named_label(&mut self, node: Cursor<'a>) -> Label {
        let fresh = self.new_label();
        *self.function.labels.entry(node.offset()).or_insert(fresh)
    }

    fn case(&mut self, node: Cursor<'a>, bounds: &[Cursor<'a>]) -> Lowered<Label> {
        let label = self.new_label();
        let switch = self.function.targets.switch.as_mut().ok_or_else(|| unsupported(node, "this `case`"))?;
        let test = |comparison, bound| {
            expression::constant(bound, switch.value.ty)
                .map(|it| arithmetic::compare(comparison, switch.value.clone(), it))
        };
        let condition = match *bounds {
            [only] => Some(test(Comparison::Eq, only)?),
            [low, high] => Some(test(Comparison::Ge, low)?.and(test(Comparison::Le, high)?)),
            _ => None,
        };
        switch.cases.push((condition, label));
        let reach = switch.span;
        self.require_reach(reach);
        Ok(label)
    }

    pub(super) fn jump(&mut self, node: Cursor<'a>, span: Span) -> Lowered<()> {
        let lost = || unsupported(node, "a jump out of a loop's header");
        if node.kind() == Kind::Goto {
            let label = self.named_label(node.children().pop().and_then(Cursor::referenced).ok_or_else(lost)?);
            self.emit(span, StmtKind::Goto(label));
            return Ok(());
        }
        let fresh = self.new_label();
        let Targets { exit, next, .. } = &mut self.function.targets;
        let target = if node.kind() == Kind::Break { exit } else { next };
        let label = match *target {
            Target::None => return Err(lost()),
            Target::Unused => fresh,
            Target::Used(label) => label,
        };
        *target = Target::Used(label);
        self.emit(span, StmtKind::Exit(label));
        Ok(())
    }
}
