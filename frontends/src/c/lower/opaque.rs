//! Stands in for code that cannot be lowered.

use std::collections::BTreeSet;

use raise_clang::{Cursor, Kind};
use raise_scop::program::StmtKind;
use raise_scop::{Cause, Expr, Remark, Span, VarId};

use super::variable::entity;
use super::{Lowered, Lowerer, call, syntax};

impl<'a> Lowerer<'a> {
    /// Tries to lower a node, and emits nothing if that fails.
    pub(super) fn attempt<T>(&mut self, node: Cursor<'a>, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if let Some(remark) = self.function.failures.get(&node) {
            return Err(remark.clone());
        }
        let (statements, result) = self.capture(|this| this.nested(node, lower));
        match &result {
            Ok(_) => self.emitted.extend(statements),
            Err(remark) => drop(self.function.failures.insert(node, remark.clone())),
        }
        result
    }

    pub(super) fn or_opaque(&mut self, node: Cursor<'a>, lower: impl FnOnce(&mut Self) -> Lowered<()>) {
        if let Err(remark) = self.attempt(node, lower) {
            self.opaque(node, remark, None);
        }
    }

    /// Emits an opaque statement for a node, whose value goes to `result`. Statement expressions form its body.
    pub(super) fn opaque(&mut self, node: Cursor<'a>, remark: Remark, result: Option<VarId>) {
        let (mut variables, mut jumps) = (Vec::from_iter(result), false);
        let body = self.statements(|this| {
            let mut pending = vec![node];
            while let Some(part) = pending.pop() {
                variables.extend(this.mentioned(part));
                match part.kind() {
                    // In C++ it may be part of a lambda, or of a function of a local class.
                    Kind::StatementExpression if !this.settings.is_cxx => {
                        variables.extend(this.opaque_statement_expression(part));
                        continue;
                    }
                    Kind::ComputedGoto | Kind::Break | Kind::Continue => jumps = true,
                    Kind::Goto | Kind::Label => jumps = true,
                    Kind::Asm => jumps |= this.source.words_in(syntax::span(part)).any(|word| word == b"goto"),
                    Kind::Call => jumps |= call::callee(part).is_some_and(|function| this.returns_twice(function)),
                    _ => {}
                }
                pending.extend(part.children().into_iter().rev());
            }
        });
        if self.settings.is_cxx {
            variables.extend(self.named_in(syntax::span(node)));
        }
        variables.sort();
        variables.dedup();
        self.emit(remark.span, StmtKind::Opaque { cause: remark.cause, variables, body, jumps });
    }

    /// Lowers the statements, and returns the variables that the value depends on.
    fn opaque_statement_expression(&mut self, node: Cursor<'a>) -> Vec<VarId> {
        let lowered = self.statement_expression(node, |this, last| {
            last.into_iter().for_each(|last| this.effect(last));
            let parts = last.into_iter().flat_map(|last| last.descendants().into_iter().chain([last]));
            parts.flat_map(|part| this.mentioned(part)).collect()
        });
        lowered.unwrap_or_else(|remark| {
            self.function.abandoned = Some(remark.cause);
            Vec::new()
        })
    }

    /// The variables that a node itself names or declares, and the extents of their types.
    pub(super) fn mentioned(&mut self, node: Cursor<'a>) -> Vec<VarId> {
        let of = |extents: &[Expr]| extents.iter().flat_map(Expr::variables).collect::<Vec<_>>();
        match node.referenced().filter(|_| matches!(node.kind(), Kind::Name | Kind::Variable | Kind::TypeName)) {
            Some(declaration) if syntax::is_variable(&declaration) => {
                let binding = self.binding(declaration);
                [binding.storage.variables(), of(&binding.extents)].concat()
            }
            Some(typedef) => self.typedef_extents.get(&entity(typedef)).map_or(Vec::new(), |extents| of(extents)),
            None => Vec::new(),
        }
    }

    /// The variables that the words of some text may mean, whatever libclang shows of it.
    pub(super) fn named_in(&self, span: Span) -> Vec<VarId> {
        let words: BTreeSet<_> =
            self.source.words_in(span).map(|word| String::from_utf8_lossy(word).into_owned()).collect();
        self.variables_named(&Vec::from_iter(words), span.start)
    }

    /// Emits an opaque statement that keeps any region from holding this point.
    pub(super) fn obstruct(&mut self, span: Span, cause: Cause, variables: Vec<VarId>) {
        self.emit(span, StmtKind::Opaque { cause, variables, body: Vec::new(), jumps: false });
    }
}
