//! Lowers the statements that OpenMP directives apply to.
//!
//! A `parallel for` or `simd` loop may run on one thread, in order, so it is lowered as that. Any other construct is
//! opaque around its statement.

use std::collections::HashMap;

use raise_clang::{Cursor, Kind};
use raise_scop::program::StmtKind;
use raise_scop::{BinaryOp, Cause, Comparison, Expr, Span, Type, VarId};

use super::syntax::{self, Class};
use super::variable::{Binding, Storage, entity};
use super::{Lowerer, arithmetic};
use crate::c::openmp::{Directive, Sharing};
use crate::c::pragma::Pragma;

/// A variable of which each thread has its own copy.
struct Private<'a> {
    declaration: Cursor<'a>,
    original: Binding,
    sharing: Sharing<'a>,
}

impl<'a> Lowerer<'a> {
    /// Lowers a statement under a directive and then the `inner` pragmas. A call could be inserted at `opening`.
    pub(super) fn directive(
        &mut self,
        node: Cursor<'a>,
        span: Span,
        opening: usize,
        pragma: &'a Pragma,
        inner: &'a [Pragma],
    ) {
        let (directive, cause) = (Directive::parse(pragma), Cause::Pragma(pragma.title()));
        let mut variables = self.named_by(pragma);
        if directive.stands_alone() {
            self.obstruct(pragma.span, cause, variables);
            return self.under_pragmas(node, span, inner);
        }
        let outer = self.function.restrictions;
        let span_with_pragma = Span { start: pragma.span.start, ..span };
        let mentioned = self.outer_variables(node);
        self.note_contention(span_with_pragma, &mentioned);
        let copies_member = self.copies_member(node, &directive);
        let restrict = |this: &mut Self| {
            this.function.restrictions.no_sites |= !directive.allows_calls_inside() || copies_member;
            this.function.restrictions.bound_loops = directive.bound_loops().unwrap_or(usize::MAX);
        };
        if let Some(privates) = self.privates(node, &directive).filter(|_| !copies_member) {
            self.site(span, opening, |this| {
                restrict(this);
                this.function.restrictions.is_serialised = true;
                this.read_clause_operands(pragma, &directive);
                this.serialise(span, &privates, |this| this.under_pragmas(node, span, inner));
            });
        } else {
            restrict(self);
            let body = self.statements(|this| match node.kind() {
                // Nothing may come between `sections` and its block.
                Kind::Compound if pragma.has("sections") => this.plain(node, span),
                _ => this.under_pragmas(node, span, inner),
            });
            variables.extend(mentioned);
            variables.sort();
            variables.dedup();
            self.emit(span_with_pragma, StmtKind::Opaque { cause, variables, body, jumps: false });
        }
        self.function.restrictions = outer;
    }

    /// Whether a clause may give each thread a copy of a field of `this`, which is then no longer at its offset.
    fn copies_member(&self, node: Cursor<'a>, directive: &Directive) -> bool {
        let names = directive.privatised();
        self.function.this.is_some()
            && node.descendants().iter().any(|part| part.kind() == Kind::Member && names.contains(&part.name()))
    }

    /// The variables that a statement uses but does not declare.
    fn outer_variables(&mut self, node: Cursor<'a>) -> Vec<VarId> {
        let start = node.extent().start;
        let is_outer = |part: &Cursor| part.referenced().is_some_and(|declaration| declaration.offset() < start);
        node.descendants().into_iter().filter(is_outer).flat_map(|part| self.mentioned(part)).collect()
    }

    /// Notes which of these variables no directive within a span makes private.
    fn note_contention(&mut self, span: Span, variables: &[VarId]) {
        let pragmas = self.source.pragmas_in(span).iter().filter(|pragma| pragma.is("omp"));
        let names: Vec<_> = pragmas.flat_map(|pragma| Directive::parse(pragma).privatised()).collect();
        let private = self.variables_named(&names, span.start);
        self.output.names.contended.extend(variables.iter().filter(|variable| !private.contains(variable)));
    }

    /// The variables that the words of a pragma may mean.
    pub(super) fn named_by(&self, pragma: &Pragma) -> Vec<VarId> {
        self.variables_named(&pragma.words, pragma.span.start)
    }

    pub(super) fn variables_named(&self, words: &[String], offset: usize) -> Vec<VarId> {
        let bindings = words.iter().filter_map(|word| self.bindings.get(&self.output.names.meaning(word, offset)?));
        bindings.flat_map(|binding| binding.storage.variables()).collect()
    }

    /// Shows that clauses such as `num_threads(n)` read their variables, which the original loops still need.
    fn read_clause_operands(&mut self, pragma: &Pragma, directive: &Directive) {
        for variable in self.variables_named(&directive.operands(), pragma.span.start) {
            if let Some(ty) = self.output.program.variable(variable).ty {
                self.pin(pragma.span, Expr::variable(ty, variable));
            }
        }
    }

    /// The private variables of a loop, if running it serially is valid and their clauses can be expressed.
    fn privates(&mut self, node: Cursor<'a>, directive: &Directive<'a>) -> Option<Vec<Private<'a>>> {
        let mut sharing: HashMap<&str, Sharing> = directive.serial_sharing()?.into_iter().collect();
        let mut counters = Vec::new();
        let mut level = node;
        for _ in 0..directive.bound_loops()? {
            while let (Kind::Compound, &[only]) = (level.kind(), &level.children()[..]) {
                level = only;
            }
            let (counter, body) = self.counter(level)?;
            counters.push(counter);
            level = body;
        }
        // The counters of a `simd` loop keep their last values, as in a serial one.
        counters.retain(|_| !directive.is_simd());
        let start = node.extent().start;
        let names = node.descendants().into_iter().filter(|part| part.kind() == Kind::Name);
        let mut privates = Vec::new();
        for declaration in
            names.filter_map(Cursor::referenced).filter(|it| syntax::is_variable(it) && it.offset() < start)
        {
            let counter =
                counters.iter().position(|&it| entity(it) == entity(declaration)).map(|at| counters.swap_remove(at));
            let Some(sharing) = sharing.remove(&*declaration.name()).or(counter.map(|_| Sharing::Private)) else {
                continue;
            };
            let original = self.binding(declaration);
            match (sharing, original.storage, original.class) {
                (_, Storage::Unusable(..) | Storage::Reference(_), _) => return None,
                // A copy may have a constructor.
                (_, Storage::Memory(_), _) if self.settings.is_cxx && syntax::holds_records(declaration.ty()) => {
                    return None;
                }
                (Sharing::Private, ..) | (Sharing::FirstPrivate, Storage::Scalar(_), _) => {}
                (Sharing::Reduction(operator), Storage::Scalar(_), Class::Scalar(ty)) => drop(identity(operator, ty)?),
                _ => return None,
            }
            privates.push(Private { declaration, original, sharing });
        }
        Some(privates)
    }

    /// Runs `lower` with each private variable bound to a fresh copy.
    fn serialise(&mut self, span: Span, privates: &[Private<'a>], lower: impl FnOnce(&mut Self)) {
        let mut results = Vec::new();
        for Private { declaration, original, sharing } in privates {
            // Inside the loop the name means the copy, while a function that it calls may still mean the global.
            let owner = if declaration.has_static_storage() { span.start } else { entity(*declaration) };
            self.output.names.declare(&declaration.name(), owner, Span { start: span.start + 1, ..span });
            let copy = Binding { storage: self.new_binding(*declaration, owner, None).storage, ..original.clone() };
            for variable in copy.storage.variables() {
                self.emit(span, StmtKind::Declare(variable));
            }
            if let (Storage::Scalar(variable), Storage::Scalar(shared), Some(ty)) =
                (copy.storage, original.storage, copy.class.scalar())
            {
                let first = match *sharing {
                    Sharing::Private => None,
                    Sharing::FirstPrivate => Some(Expr::variable(ty, shared)),
                    Sharing::Reduction(operator) => {
                        let value = combine(operator, Expr::variable(ty, shared), Expr::variable(ty, variable));
                        results.push(StmtKind::Assign { variable: shared, value });
                        identity(operator, ty)
                    }
                };
                first.into_iter().for_each(|value| self.emit(span, StmtKind::Assign { variable, value }));
            }
            self.bindings.insert(entity(*declaration), copy);
        }
        lower(self);
        results.into_iter().for_each(|result| self.emit(span, result));
        self.bindings.extend(privates.iter().map(|private| (entity(private.declaration), private.original.clone())));
    }
}

fn identity(operator: &str, ty: Type) -> Option<Expr> {
    match (operator, ty.range()) {
        _ if ty == Type::Pointer => None,
        ("+" | "-", _) | ("|" | "^", Some(_)) => Some(arithmetic::zero(ty)),
        ("*", _) => Some(Expr::index(1).convert(ty)),
        ("&", Some(_)) => Some(arithmetic::wrap(ty, -1)),
        ("max", range) => Some(range.map_or(Expr::float(ty, f64::NEG_INFINITY), |(low, _)| Expr::int(ty, low))),
        ("min", range) => Some(range.map_or(Expr::float(ty, f64::INFINITY), |(_, high)| Expr::int(ty, high))),
        _ => None,
    }
}

fn combine(operator: &str, total: Expr, part: Expr) -> Expr {
    let op = match operator {
        "max" | "min" => {
            let comparison = if operator == "max" { Comparison::Gt } else { Comparison::Lt };
            return Expr::select(Expr::compare(comparison, part.clone(), total.clone()), part, total);
        }
        "*" => BinaryOp::Mul,
        "&" => BinaryOp::And,
        "|" => BinaryOp::Or,
        "^" => BinaryOp::Xor,
        _ => BinaryOp::Add,
    };
    let ty = total.ty;
    arithmetic::convert(arithmetic::apply(op, total, part), ty)
}
