//! Makes calls of cuBLAS of a sum of products.
//!
//! An operand that is no plain matrix is copied into one first, with zeros outside its triangle or band. So any
//! contraction, stride or shape ends in `gemm`, `gemv`, `ger`, `syrk` or `syr2k`.

mod terms;

use itertools::Itertools;
use raise_blas::{Form, Kind, Routine};
use raise_isl::Set;
use raise_scop::{
    ArrayId, BinaryOp, Comparison, Element, Expr, Factor, Origin, Polynomial, Scop, Statement, Type, UnaryOp,
};

use self::terms::GROUPS;
pub use self::terms::{Term, terms};
use super::memory::Memory;
use super::space::{Range, boxed, volume};
use super::{Job, Method};
use crate::draft::existence;
use crate::library::numbers;
use crate::number::Number;
use crate::operations::{Instance, element_at};
use crate::plan::{Cublas, Matrix};
use crate::{Cause, Result};

/// A call whose operands have no layout yet.
pub struct Call {
    routine: Routine,
    groups: [Vec<Range>; 4],
    factors: [Expr; 2],
    operands: [Element; 3],
    form: Form,
}

/// The jobs that do a job's work. Kernels set the `alarm` where cuBLAS might treat a NaN or an infinity differently.
pub fn expand(scop: &mut Scop, job: Job, alarm: ArrayId) -> Result<Vec<Job>> {
    let Method::Products(terms) = &job.method else { return Ok(vec![job]) };
    let (statement, depth) = (&job.statements[0], job.depth);
    let known = existence(scop, statement, depth);
    let mut expansion = Expansion { scop, statement, depth, known, alarm, jobs: Vec::new() };
    if !expansion.symmetric(terms)? {
        expansion.general(terms)?;
    }
    Ok(expansion.jobs)
}

struct Expansion<'a> {
    scop: &'a mut Scop,
    statement: &'a Statement,
    depth: usize,
    known: Set,
    alarm: ArrayId,
    jobs: Vec<Job>,
}

impl Expansion<'_> {
    fn is_whole(&self, term: &Term, operand: usize) -> Result<bool> {
        let whole = boxed(self.scop, term.ranges(operand), &self.known)?;
        Ok(whole.is_subset(&term.domain(self.scop, self.statement, operand))?)
    }

    /// Takes a triangle of `a * aᵀ`, or of `a * b` plus its transpose.
    fn symmetric(&mut self, terms: &[Term]) -> Result<bool> {
        let ([term] | [term, _], Some(mirror)) = (terms, terms.last()) else { return Ok(false) };
        let ([], [row], [column]) = (&term.groups[0][..], &term.groups[1][..], &term.groups[2][..]) else {
            return Ok(false);
        };
        let turn = Instance::from([(column.counter, (Number::from(row.offset()) + column.least.clone()).0)]);
        let is_mirrored =
            |a: &Term, b: &Term| element_at(&a.operands[0], &Instance::new()) == element_at(&b.operands[1], &turn);
        let ([a, b], (alpha, others)) = (&term.operands, term.split_factors());
        let sorted = |term: &Term| term.factors.iter().map(|it| (it.inverse, it.expr.clone())).sorted().collect_vec();
        let lie_alike = a.subscripts.last().is_some_and(|it| it.variables().contains(&row.counter))
            == b.subscripts.last().is_some_and(|it| it.variables().contains(&column.counter));
        let are_plain = [a, b, &self.statement.target].iter().enumerate().all(|(at, it)| term.is_plain(it, at));
        if !(is_mirrored(term, mirror) && is_mirrored(mirror, term) && sorted(term) == sorted(mirror))
            || !(others.is_empty() && lie_alike && are_plain && (terms.len() == 1 || !term.groups[3].is_empty()))
        {
            return Ok(false);
        }
        let [i, j, rows, columns] =
            [&row.offset(), &column.offset(), &row.extent, &column.extent].map(|it| self.scop.function(it));
        let (i, j) = (i?, j?);
        let square = boxed(self.scop, term.groups.iter().flatten(), &self.known.intersect(&rows?.eq_set(&columns?)))?;
        for (form, side) in [(Form::Lower, j.le_set(&i)), (Form::Upper, i.le_set(&j))] {
            if square.intersect(&side).is_equal(&self.statement.condition)? {
                let kind = if terms.len() == 1 { Kind::Syrk } else { Kind::Syr2k };
                let operands = [a.clone(), b.clone(), self.statement.target.clone()];
                let call = self.call(kind, term, (alpha, 1.0), operands, form)?;
                self.push(self.statement.clone(), Method::Cublas(call.into()));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Several terms are summed apart from the target, because they may be large and cancel.
    fn general(&mut self, terms: &[Term]) -> Result<()> {
        let (first, target) = (&terms[0], &self.statement.target);
        if terms.len() == 1 && self.is_whole(first, 2)? && first.is_plain(target, 2) {
            return self.multiply(first, target, 1.0);
        }
        let result = self.dense(first, 2);
        for (position, term) in terms.iter().enumerate() {
            self.multiply(term, &result, if position == 0 { 0.0 } else { 1.0 })?;
        }
        let sum = Expr::binary(BinaryOp::Add, self.scop.read(target.clone()), self.scop.read(result));
        self.pointwise(first, 2, first.domain(self.scop, self.statement, 2), target.clone(), sum);
        Ok(())
    }

    /// `c = term + beta * c`, over the whole box.
    fn multiply(&mut self, term: &Term, c: &Element, beta: f64) -> Result<()> {
        let are_whole = [self.is_whole(term, 0)?, self.is_whole(term, 1)?];
        let kind = match term.groups.each_ref().map(Vec::is_empty) {
            [true, _, true, _] => Kind::Gemv,
            [true, _, _, true] if beta == 1.0 => Kind::Ger,
            _ => Kind::Gemm,
        };
        let ((alpha, mut others), mut operands) = (term.split_factors(), term.operands.clone());
        for (at, operand) in operands.iter_mut().enumerate() {
            let is_usable = are_whole[at] && others.is_empty() && term.is_plain(operand, at);
            others.push(Factor { inverse: false, expr: self.scop.read(operand.clone()) });
            let scaled = Expr::product(self.statement.value.ty, std::mem::take(&mut others));
            // A zero that fills the other operand would spread it, and `ger` may skip it beside a true zero.
            if !are_whole[1 - at] || kind == Kind::Ger {
                self.require_finite(term, at, scaled.clone());
            }
            if !is_usable {
                *operand = self.copy(term, at, scaled)?;
            }
        }
        let [a, b] = operands;
        let value = Expr::binary(BinaryOp::Mul, self.scop.read(a.clone()), self.scop.read(b.clone()));
        let condition = boxed(self.scop, term.groups.iter().flatten(), &self.known)?;
        let call = self.call(kind, term, (alpha, beta), [a, b, c.clone()], Form::Plain)?;
        self.push(
            Statement { condition, target: c.clone(), value, ..self.statement.clone() },
            Method::Cublas(call.into()),
        );
        Ok(())
    }

    fn call(
        &self,
        kind: Kind,
        term: &Term,
        (alpha, beta): (Vec<Factor>, f64),
        operands: [Element; 3],
        form: Form,
    ) -> Result<Call> {
        let ty = self.statement.value.ty;
        let routine = numbers(ty).and_then(|[real, _]| Routine::of(kind, real));
        let routine = routine.ok_or_else(|| Cause::Failed(format!("BLAS has no {kind:?} for {ty}")))?;
        let factors = [Expr::product(ty, alpha).convert(Type::F64), Expr::float(Type::F64, beta)];
        Ok(Call { routine, groups: term.groups.clone(), factors, operands, form })
    }

    /// An element of a new array with the layout that cuBLAS wants.
    fn dense(&mut self, term: &Term, operand: usize) -> Element {
        let array = self.scop.add_array("operand", self.statement.value.ty, Origin::TEMPORARY);
        Element { array, subscripts: term.ranges(operand).map(Range::offset).collect() }
    }

    fn copy(&mut self, term: &Term, operand: usize, value: Expr) -> Result<Element> {
        let (dense, whole) = (self.dense(term, operand), boxed(self.scop, term.ranges(operand), &self.known)?);
        let is_used = self.scop.variables.condition(&term.domain(self.scop, self.statement, operand), &whole)?;
        let zero = Expr::zero(value.ty);
        self.pointwise(term, operand, whole, dense.clone(), Expr::select(is_used, value, zero));
        Ok(dense)
    }

    /// `value` is what cuBLAS gets for the operand.
    fn require_finite(&mut self, term: &Term, operand: usize, value: Expr) {
        let alarm = Element { array: self.alarm, subscripts: Vec::new() };
        let infinity = Expr::float(value.ty, f64::INFINITY);
        let above = Expr::compare(Comparison::Gt, value.clone(), Expr::unary(UnaryOp::Negate, infinity.clone()));
        let is_finite = above.and(Expr::compare(Comparison::Lt, value, infinity));
        let old = self.scop.read(alarm.clone());
        let value = Expr::select(is_finite, old.clone(), Expr::int(old.ty, 1));
        self.pointwise(term, operand, term.domain(self.scop, self.statement, operand), alarm, value);
    }

    /// A job with a thread for each element of `a`, `b` or `c`.
    fn pointwise(&mut self, term: &Term, operand: usize, condition: Set, target: Element, value: Expr) {
        let mut loops = self.statement.loops.clone();
        let own = loops.split_off(self.depth).into_iter();
        loops.extend(own.filter(|it| term.ranges(operand).any(|range| range.counter == it.variable)));
        self.push(Statement { loops, condition, target, value, ..self.statement.clone() }, Method::Loops);
    }

    fn push(&mut self, mut statement: Statement, method: Method) {
        statement.number = self.scop.fresh_number();
        let (threads, depth) = (statement.counters().skip(self.depth).collect(), self.depth);
        self.jobs.push(Job { statements: vec![statement], depth, threads, method });
    }
}

impl Call {
    /// Whether each operand is used many times.
    pub fn is_matrix_product(&self) -> bool {
        self.groups[1..].iter().all(|group| !group.is_empty())
    }

    pub fn laid_out(&self, memory: &Memory) -> Cublas {
        let corner: Instance = self.groups.iter().flatten().map(|range| (range.counter, range.least.clone())).collect();
        let matrix = |operand: usize| {
            let element = &self.operands[operand];
            let stride = |group: usize| {
                let Some(range) = self.groups[group].last() else { return Expr::index(0) };
                let steps =
                    element.subscripts.iter().map(|it| Polynomial::of(it).coefficient(&Number::from(range.counter).0));
                let strides = steps.zip(memory.dimensions(element.array));
                strides
                    .fold(Number::from(0), |sum, (step, it)| sum + Number::from(it.stride.clone()) * Expr::index(step))
                    .0
            };
            let form = if operand == 2 { self.form } else { Form::Plain };
            Matrix { first: element_at(element, &corner), strides: GROUPS[operand].map(stride), form }
        };
        let sizes = self.groups.each_ref().map(|group| volume(group).0);
        Cublas { routine: self.routine, sizes, factors: self.factors.clone(), matrices: [0, 1, 2].map(matrix) }
    }
}
