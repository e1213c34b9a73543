//! An innermost loop in vectors, whose body has only instructions of UVE.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Type, UnaryOp, VarId};

use super::Generator;
use super::assembly::Operand::{P, U, X};
use super::assembly::{LONGEST_LOOP, Operand, ZERO};
use super::streams::{Role, width};
use crate::Result;
use crate::kernel::{Action, Fold, Loop, Reduction, Step};

/// Only the first eight can govern an instruction, so this one takes a copy of a later one.
const GOVERNOR: u8 = 7;

pub struct Plan<'a> {
    /// Of every value in the loop.
    bytes: u32,
    reductions: Vec<Reduction<'a>>,
    /// The variables whose values differ between iterations.
    varying: BTreeSet<VarId>,
}

/// A register that holds a value: a predicate if that is a truth, and else a stream register.
#[derive(Clone, Copy)]
struct Held {
    number: u8,
    is_predicate: bool,
    /// Whether its one user frees it.
    is_temporary: bool,
}

struct Body<'g, 'k> {
    generator: &'g mut Generator<'k>,
    plan: &'g Plan<'g>,
    /// What the loop's variables and its invariant parts are in.
    held: BTreeMap<Expr, Held>,
    predicates: Vec<u8>,
}

fn kind(ty: Type) -> &'static str {
    if ty.is_float() {
        "fp"
    } else if ty.is_signed() {
        "sg"
    } else {
        "us"
    }
}

impl Plan<'_> {
    fn varies(&self, expr: &Expr) -> bool {
        expr.variables().any(|it| self.varying.contains(&it))
    }

    /// The public simulator converts nothing, divides integers in lanes that hold nothing, and shifts signs wrongly.
    fn has_instructions(&self, expr: &Expr) -> bool {
        let is_known = match &expr.kind {
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => expr.ty.is_float(),
            ExprKind::Binary(BinaryOp::Shr, ..) => !expr.ty.is_signed(),
            ExprKind::Convert(inner) => inner.ty.is_integer() && expr.ty.is_integer(),
            ExprKind::Math(function, _) => function.name() == "fabs",
            _ => true,
        };
        let fits = expr.ty == Type::Bool || expr.ty.size() == self.bytes;
        fits && (!self.varies(expr) || is_known && expr.operands().into_iter().all(|it| self.has_instructions(it)))
    }

    /// The outermost parts that no iteration changes, and the constants that instructions need.
    fn invariants(&self, expr: &Expr, found: &mut BTreeSet<Expr>) {
        if !self.varies(expr) {
            found.insert(expr.clone());
            return;
        }
        found.extend(minus_one(expr));
        expr.operands().into_iter().for_each(|it| self.invariants(it, found));
    }

    /// What a step computes. For a reduction, that is what it adds.
    fn computed(&self, step: &Step) -> Option<Expr> {
        let is_own = |it: &&Reduction| matches!(step.action, Action::Assign(target, _) if target == it.variable);
        let value = match self.reductions.iter().find(is_own) {
            Some(Reduction { fold: Fold::Subtract, term, .. }) => Some(Expr::unary(UnaryOp::Negate, (*term).clone())),
            Some(reduction) => Some(reduction.term.clone()),
            None => step.value().cloned(),
        };
        value.as_ref().map(without_or)
    }
}

/// The public simulator lacks `so.a.or`.
fn without_or(expr: &Expr) -> Expr {
    let (mut copy, not) = (expr.clone(), |operand| Expr::unary(UnaryOp::Not, operand));
    copy.replace(&mut |part| match &part.kind {
        ExprKind::Binary(BinaryOp::Or, a, b) if part.ty != Type::Bool => {
            Some(not(Expr::binary(BinaryOp::And, not(without_or(a)), not(without_or(b)))))
        }
        _ => None,
    });
    copy
}

/// A negation multiplies by it. An inversion is an exclusive or with it, since `so.a.not` stops the public simulator.
fn minus_one(user: &Expr) -> Option<Expr> {
    let value =
        if user.ty.is_float() { Expr::float(user.ty, -1.0) } else { Expr::unary(UnaryOp::Not, Expr::zero(user.ty)) };
    (matches!(user.kind, ExprKind::Unary(..)) && user.ty != Type::Bool).then_some(value)
}

impl<'k> Generator<'k> {
    pub(super) fn vector_loop<'a>(&self, repeated: &'a Loop) -> Option<Plan<'a>> {
        let reductions =
            repeated.reductions().filter(|all| all.iter().all(|it| matches!(it.fold, Fold::Add | Fold::Subtract)))?;
        let streams = repeated.body.iter().filter_map(Step::stream).map(|it| self.kernel.streams[it].ty.size());
        let defined =
            |step: &Step| if let Action::Assign(it, _) | Action::Read(it, _) = step.action { Some(it) } else { None };
        let plan = Plan {
            bytes: streams.dedup().exactly_one().ok()?,
            reductions,
            varying: repeated.body.iter().filter_map(defined).collect(),
        };
        let is_possible = |it: Expr| plan.has_instructions(&it) && !it.variables().contains(&repeated.index);
        // The lanes that a sum must leave out are known only from an input.
        let has_input = matches!(repeated.body[0].action, Action::Read(..));
        let is_possible = repeated.body.iter().filter_map(|it| plan.computed(it)).all(is_possible)
            && (has_input || plan.reductions.is_empty());
        is_possible.then_some(plan)
    }

    pub(super) fn in_vectors(&mut self, repeated: &Loop, plan: &Plan) -> Result<()> {
        let predicates = (1..16).rev().filter(|&it| it != GOVERNOR).collect();
        let (span, mut body) = (self.span, Body { generator: self, plan, held: BTreeMap::new(), predicates });
        let mut invariants = BTreeSet::new();
        repeated.body.iter().filter_map(|it| plan.computed(it)).for_each(|it| plan.invariants(&it, &mut invariants));
        invariants.into_iter().try_for_each(|it| body.broadcast(it))?;
        let sums = plan
            .reductions
            .iter()
            .map(|it| Ok((it.variable, body.start_sum(it.variable)?)))
            .collect::<Result<BTreeMap<_, _>>>()?;
        let start = body.generator.label();
        body.generator.code.label(&start);
        body.steps(&repeated.body, &sums)?;
        let vectors = body
            .held
            .into_values()
            .filter(|it| !it.is_predicate && !self.configured.values().contains(&it.number))
            .collect_vec();
        vectors.into_iter().for_each(|it| self.registers.release(Some(it.number)));

        self.span = span;
        if self.code.since_label > LONGEST_LOOP {
            return Err(self.error("this loop is longer than a branch of UVE can reach"));
        }
        let stream = repeated.body.iter().find_map(Step::stream).expect("a vector loop has a stream");
        let branch = if self.kernel.streams[stream].levels.len() == 1 { "so.b.nc" } else { "so.b.ndc.1" };
        self.code.branch_back(branch, self.configured[&stream], &start);
        sums.into_iter().try_for_each(|(variable, register)| {
            self.registers.release(Some(register));
            self.take_first_lane(variable, register)
        })
    }
}

impl Body<'_, '_> {
    fn emit(&mut self, name: &str, suffix: &str, operands: &[Operand]) {
        self.generator.code.uve(name, suffix, operands);
    }

    fn allocate(&mut self, is_predicate: bool) -> Result<Held> {
        let exhausted = |it: &Generator| {
            it.error("this needs more than the 16 predicate registers of UVE: keep fewer truth values in one loop")
        };
        let number = match is_predicate {
            true => self.predicates.pop().ok_or_else(|| exhausted(self.generator))?,
            false => self.generator.register(Role::Vector(self.plan.bytes))?,
        };
        Ok(Held { number, is_predicate, is_temporary: true })
    }

    fn free(&mut self, held: Held) {
        match held {
            Held { is_temporary: false, .. } => {}
            Held { is_predicate: true, number, .. } => self.predicates.push(number),
            Held { number, .. } => self.generator.registers.release(Some(number)),
        }
    }

    fn keep(&mut self, expr: Expr, held: Held) {
        self.held.insert(expr, Held { is_temporary: false, ..held });
    }

    fn broadcast(&mut self, expr: Expr) -> Result<()> {
        let (value, mut held) = (self.generator.value(&expr)?, self.allocate(false)?);
        self.emit("so.v.dp", width(self.plan.bytes), &[U(held.number), X(value), P(0)]);
        self.generator.free(value);
        if expr.ty == Type::Bool {
            let (zero, truth) = (self.allocate(false)?, self.allocate(true)?);
            self.emit("so.v.dp", width(self.plan.bytes), &[U(zero.number), X(ZERO), P(0)]);
            self.emit("so.p.lt", "us", &[P(truth.number), U(zero.number), U(held.number), P(0)]);
            [zero, std::mem::replace(&mut held, truth)].into_iter().for_each(|it| self.free(it));
        }
        self.keep(expr, held);
        Ok(())
    }

    fn start_sum(&mut self, variable: VarId) -> Result<u8> {
        let (register, value) =
            (self.generator.register(Role::Scalar(self.plan.bytes))?, self.generator.variable(variable)?);
        self.emit("so.v.mvsv", width(self.plan.bytes), &[U(register), X(value)]);
        self.generator.free(value);
        Ok(register)
    }

    fn steps(&mut self, steps: &[Step], sums: &BTreeMap<VarId, u8>) -> Result<()> {
        let (values, mut valid) = (steps.iter().map(|it| self.plan.computed(it)).collect_vec(), None);
        let first_write = steps.iter().position(|it| matches!(it.action, Action::Write(..))).unwrap_or(steps.len() - 1);
        for (step, value) in steps.iter().zip(&values) {
            self.generator.span = step.span;
            match (&step.action, value) {
                (&Action::Read(variable, stream), _) => {
                    let (expr, number) = (
                        Expr::variable(self.generator.kernel.ty(variable), variable),
                        self.generator.configured[&stream],
                    );
                    let uses = |values: &[Option<Expr>]| {
                        values.iter().flatten().flat_map(Expr::variables).filter(|&it| it == variable).count()
                    };
                    let (mut held, shows_lanes) = (
                        Held { number, is_predicate: false, is_temporary: false },
                        valid.is_none() && !sums.is_empty(),
                    );
                    // The stream itself is an operand only if that takes its elements once, and before any write.
                    if shows_lanes || uses(&values) != 1 || uses(&values[..=first_write]) != 1 {
                        held = self.allocate(false)?;
                        self.emit("so.v.mv", "", &[U(held.number), U(number), P(0)]);
                    }
                    if shows_lanes {
                        let lanes = *valid.insert(self.allocate(true)?.number);
                        self.emit("so.p.eq", "us", &[P(lanes), U(held.number), U(held.number), P(0)]);
                    }
                    self.keep(expr, held);
                }
                (Action::Write(stream, _), Some(value)) => {
                    self.compute_into(value, self.generator.configured[stream])?
                }
                (Action::Assign(variable, _), Some(term))
                    if let Some((&sum, lanes)) = sums.get(variable).zip(valid) =>
                {
                    let (held, lanes) = (self.compute(term)?, self.governor(lanes));
                    self.emit("so.a.adde.acc", kind(term.ty), &[U(sum), U(held.number), P(lanes)]);
                    self.free(held);
                }
                (&Action::Assign(variable, _), Some(value)) => {
                    let (held, expr) = (self.owned(value)?, Expr::variable(value.ty, variable));
                    self.held.remove(&expr).into_iter().for_each(|old| self.free(Held { is_temporary: true, ..old }));
                    self.keep(expr, held);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn governor(&mut self, predicate: u8) -> u8 {
        if predicate > GOVERNOR {
            self.emit("so.p.mv", "", &[P(GOVERNOR), P(predicate), P(0)]);
        }
        predicate.min(GOVERNOR)
    }

    fn copy(&mut self, target: u8, source: Held, governor: u8) {
        match source.is_predicate {
            true => self.emit("so.p.mv", "", &[P(target), P(source.number), P(governor)]),
            false => self.emit("so.v.mv", "", &[U(target), U(source.number), P(governor)]),
        }
        self.free(source);
    }

    /// In a register that may be overwritten.
    fn owned(&mut self, expr: &Expr) -> Result<Held> {
        let held = self.compute(expr)?;
        if held.is_temporary {
            Ok(held)
        } else {
            self.allocate(held.is_predicate).inspect(|it| self.copy(it.number, held, 0))
        }
    }

    fn compute_into(&mut self, expr: &Expr, stream: u8) -> Result<()> {
        if self.held.contains_key(expr) || matches!(expr.kind, ExprKind::Select(..) | ExprKind::Convert(_)) {
            return self.compute(expr).map(|held| self.copy(stream, held, 0));
        }
        self.operate(expr, Some(Held { number: stream, is_predicate: false, is_temporary: false })).map(drop)
    }

    fn compute(&mut self, expr: &Expr) -> Result<Held> {
        let (condition, then, otherwise) = match &expr.kind {
            _ if let Some(&held) = self.held.get(expr) => return Ok(held),
            ExprKind::Convert(inner) => return self.compute(inner),
            ExprKind::Select(condition, then, otherwise) => (condition, then, otherwise),
            _ => return self.operate(expr, None),
        };
        let (target, then, condition) = (self.owned(otherwise)?, self.compute(then)?, self.compute(condition)?);
        let governor = self.governor(condition.number);
        self.copy(target.number, then, governor);
        self.free(condition);
        Ok(target)
    }

    fn operate(&mut self, expr: &Expr, target: Option<Held>) -> Result<Held> {
        if let (ExprKind::Binary(op, left, right), Type::Bool) = (&expr.kind, expr.ty) {
            return self.logic(*op, left, right);
        }
        let constant = minus_one(expr);
        let mut sources =
            expr.operands().into_iter().chain(&constant).map(|it| self.compute(it)).collect::<Result<Vec<_>>>()?;
        sources.iter().rev().for_each(|&it| self.free(it));
        let (target, kind) =
            (target.map_or_else(|| self.allocate(expr.ty == Type::Bool), Ok)?, kind(expr.operands()[0].ty));
        let (name, suffix) = match expr.kind {
            ExprKind::Unary(UnaryOp::Negate, _) => ("so.a.mul".into(), kind),
            ExprKind::Unary(..) => (if target.is_predicate { "so.p.not" } else { "so.a.xor" }.into(), ""),
            ExprKind::Binary(BinaryOp::Shl, ..) => ("so.a.sll".into(), ""),
            ExprKind::Binary(BinaryOp::Shr, ..) => ("so.a.srl".into(), ""),
            ExprKind::Binary(op, ..) => {
                let is_logic = matches!(op, BinaryOp::And | BinaryOp::Xor);
                (format!("so.a.{op:?}").to_lowercase(), if is_logic { "" } else { kind })
            }
            ExprKind::Compare(Comparison::Eq | Comparison::Ne, ..) => ("so.p.eq".into(), kind),
            ExprKind::Compare(Comparison::Lt | Comparison::Gt, ..) => ("so.p.lt".into(), kind),
            ExprKind::Compare(..) => ("so.p.egt".into(), kind),
            _ => ("so.a.abs".into(), kind),
        };
        if let ExprKind::Compare(Comparison::Gt | Comparison::Le, ..) = expr.kind {
            sources.reverse();
        }
        let operands =
            [target].into_iter().chain(sources).map(|it| if it.is_predicate { P(it.number) } else { U(it.number) });
        self.emit(&name, suffix, &operands.chain([P(0)]).collect_vec());
        if let ExprKind::Compare(Comparison::Ne, ..) = expr.kind {
            self.emit("so.p.not", "", &[P(target.number), P(target.number), P(0)]);
        }
        Ok(target)
    }

    /// Where the first of two truths holds, the result is the second, the first, or the second's opposite.
    fn logic(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<Held> {
        let (target, first) = (self.owned(right)?, self.compute(left)?);
        let other = self.allocate(true)?;
        let source = if op == BinaryOp::And { first } else { target };
        self.emit("so.p.not", "", &[P(other.number), P(source.number), P(0)]);
        let (governor, source) = match op {
            BinaryOp::And => (other, first),
            BinaryOp::Or => (first, first),
            _ => (first, other),
        };
        let governor = self.governor(governor.number);
        self.emit("so.p.mv", "", &[P(target.number), P(source.number), P(governor)]);
        [other, first].into_iter().for_each(|it| self.free(it));
        Ok(target)
    }
}
