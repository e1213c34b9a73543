//! Makes calls of cuBLAS of a sum of products.
//!
//! An operand that is no plain matrix is copied into one first, with zeros outside its triangle or band. So any
//! contraction, stride or shape ends in `gemm`, `gemv`, `ger`, `syrk` or `syr2k`.

use itertools::Itertools;
use raise_blas::{Form, Kind, Routine};
use raise_isl::Set;
use raise_scop::{
    ArrayId, BinaryOp, Comparison, Element, Expr, ExprKind, Factor, Origin, Polynomial, Scop, Statement, Type, UnaryOp,
    VarId,
};

use super::memory::Memory;
use super::space::{Range, boxed, is_below, volume};
use super::{Job, Method};
use crate::draft::existence;
use crate::library::numbers;
use crate::number::Number;
use crate::operations::{Instance, element_at};
use crate::plan::{Cublas, Matrix};
use crate::{Cause, Result, cost};

/// A batch of smaller products is better off with a thread for each result.
const LEAST_IN_BATCH: i128 = 4096;
/// A part of a complex product has so many.
const MOST_TERMS: usize = 4;

/// By their positions among the batch, the rows, the columns and the depth, the groups that `a`, `b` and `c` have.
const GROUPS: [[usize; 3]; 3] = [[0, 1, 3], [0, 3, 2], [0, 1, 2]];

/// `factors * a * b`.
#[derive(Clone)]
pub struct Term {
    /// They are the same at every point.
    factors: Vec<Factor>,
    operands: [Element; 2],
    /// The counters of the batch, the rows, the columns and the depth.
    groups: [Vec<Range>; 4],
}

/// A call whose operands have no layout yet.
pub struct Call {
    routine: Routine,
    groups: [Vec<Range>; 4],
    factors: [Expr; 2],
    operands: [Element; 3],
    form: Form,
}

/// What a statement adds to its target, if that is a few matrix products.
pub fn terms(scop: &Scop, statement: &Statement, depth: usize) -> Result<Option<Vec<Term>>> {
    let (kept, summed) = cost::kept_and_summed(statement, depth);
    let inner = statement.counters().skip(depth).collect_vec();
    let varies = |factor: &Factor| factor.expr.variables().any(|it| inner.contains(&it));
    let slides = |it: &Expr| [&kept, &summed].iter().all(|side| it.variables().any(|it| side.contains(&it)));
    let addends = statement.addends().filter(|_| numbers(statement.value.ty).is_some()).unwrap_or_default();
    let mut terms = Vec::new();
    for product in multiplied_out(addends, &varies) {
        let (moving, factors): (Vec<_>, Vec<_>) = product.into_iter().partition(varies);
        let operand = |factor: Factor| match factor.expr.kind {
            ExprKind::Element(element) if !factor.inverse && !element.subscripts.iter().any(slides) => Some(element),
            _ => None,
        };
        let operands = moving.into_iter().map(operand).collect::<Option<Vec<_>>>();
        let Some(mut operands) = operands.and_then(|all| all.into_iter().collect_array::<2>()) else { return Ok(None) };
        let only_in = |[a, b]: &[Element; 2]| kept.iter().position(|it| a.mentions(*it) && !b.mentions(*it));
        let own = only_in(&operands);
        operands.reverse();
        if only_in(&operands).is_none_or(|other| own.is_some_and(|own| own < other)) {
            operands.reverse();
        }
        let those = |counters: &[VarId], wanted| {
            counters
                .iter()
                .copied()
                .filter(|it| operands.each_ref().map(|own| own.mentions(*it)) == wanted)
                .collect_vec()
        };
        let groups = [[true, true], [true, false], [false, true]].map(|wanted| those(&kept, wanted));
        let ([batch, rows, columns], along) = (groups, those(&summed, [true, true]));
        let own = [&rows[..], &columns, &along].concat();
        if batch.len() + own.len() < inner.len()
            || rows.is_empty()
            || columns.is_empty() && along.is_empty()
            || !batch.is_empty() && is_below(scop, statement, &own, LEAST_IN_BATCH)?
        {
            return Ok(None);
        }
        let [batch, rows, columns, along] =
            [batch, rows, columns, along].map(|it| Range::all(scop, statement, depth, &it));
        let term = Term { factors, operands, groups: [batch?, rows?, columns?, along?] };
        if !term.is_separable(scop, statement)? {
            return Ok(None);
        }
        terms.push(term);
    }
    Ok((1..=MOST_TERMS).contains(&terms.len()).then_some(terms))
}

/// The factors of each product in a sum, with a sum that only scalars multiply taken apart.
fn multiplied_out(terms: Vec<(bool, &Expr)>, varies: &impl Fn(&Factor) -> bool) -> Vec<Vec<Factor>> {
    let mut products = Vec::new();
    for (is_subtracted, term) in terms {
        let (moving, mut scalars): (Vec<_>, Vec<_>) = term.factors().into_iter().partition(varies);
        scalars.extend(is_subtracted.then(|| Factor { inverse: false, expr: Expr::float(term.ty, -1.0) }));
        let inner = match &moving[..] {
            [Factor { inverse: false, expr }] if expr.terms().len() > 1 => multiplied_out(expr.terms(), varies),
            _ => vec![moving],
        };
        products.extend(inner.into_iter().map(|factors| [scalars.clone(), factors].concat()));
    }
    products
}

impl Term {
    pub fn edit_elements(&mut self, edit: &mut impl FnMut(&mut Element)) {
        self.factors.iter_mut().for_each(|factor| factor.expr.edit_elements(edit));
        self.operands.iter_mut().for_each(edit);
    }

    fn ranges(&self, operand: usize) -> impl Iterator<Item = &Range> + Clone {
        GROUPS[operand].into_iter().flat_map(|group| &self.groups[group])
    }

    /// Where the statement uses an element of `a`, `b` or `c`.
    fn domain(&self, scop: &Scop, statement: &Statement, operand: usize) -> Set {
        let others = self.groups.iter().enumerate().filter(|(group, _)| !GROUPS[operand].contains(group));
        scop.variables.project_out(&statement.condition, others.flat_map(|(_, it)| it).map(|range| range.counter))
    }

    /// Whether cutting each operand cuts out the statement's domain, and counters that merge have fixed extents.
    fn is_separable(&self, scop: &Scop, statement: &Statement) -> Result<bool> {
        let mut merged = self.groups.iter().flat_map(|group| group.iter().skip(1));
        let cut = (0..3).fold(Set::universe(), |all, operand| all.intersect(&self.domain(scop, statement, operand)));
        Ok(!merged.any(|range| scop.variables.varies(&range.extent)) && cut.is_subset(&statement.condition)?)
    }

    /// Whether cuBLAS can take an element as `a`, `b` or `c` where it lies.
    fn is_plain(&self, element: &Element, operand: usize) -> bool {
        let subscript_of = |range: &Range| {
            let users = element.subscripts.iter().positions(|it| it.variables().contains(&range.counter));
            let position = users.exactly_one().ok()?;
            let rest = Number::from(element.subscripts[position].clone()) - range.counter;
            self.ranges(operand).all(|other| !rest.0.variables().contains(&other.counter)).then_some(position)
        };
        let [batch, down, along] =
            GROUPS[operand].map(|group| self.groups[group].iter().map(subscript_of).collect_vec());
        let is_row_dense =
            [&down, &along].iter().any(|it| it.is_empty() || it[0] == Some(element.subscripts.len() - 1));
        is_row_dense && [batch, down, along].iter().all(|it| matches!(it[..], [] | [Some(_)]))
    }

    /// The factors that the host can multiply, and the others.
    fn split_factors(&self) -> (Vec<Factor>, Vec<Factor>) {
        let is_on_device = |part: &Expr| matches!(part.kind, ExprKind::Element(_) | ExprKind::Math(..));
        self.factors.iter().cloned().partition(|factor| !factor.expr.walk().any(is_on_device))
    }
}

/// The jobs that do a job's work. Kernels set the `alarm` where cuBLAS might treat a NaN or an infinity differently.
pub fn expand(scop: &mut Scop, job: Job, alarm: ArrayId) -> Result<Vec<Job>> {
    let Method::Products(terms) = &job.method else { return Ok(vec![job]) };
    let (statement, depth) = (&job.statements[0], job.depth);
    let known = existence(scop, statement, depth);
    let mut expansion = Expansion { scop, statement, depth, known, alarm, jobs: Vec::new() };
    if !expansion.symmetric(terms)? {
        terms.iter().try_for_each(|term| expansion.general(term))?;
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

    fn general(&mut self, term: &Term) -> Result<()> {
        let (ty, target) = (self.statement.value.ty, &self.statement.target);
        let are_whole = [self.is_whole(term, 0)?, self.is_whole(term, 1)?];
        let is_direct = self.is_whole(term, 2)? && term.is_plain(target, 2);
        let kind = match term.groups.each_ref().map(Vec::is_empty) {
            [true, _, true, _] => Kind::Gemv,
            [true, _, _, true] if is_direct => Kind::Ger,
            _ => Kind::Gemm,
        };
        let (alpha, mut others) = term.split_factors();
        let mut operands = term.operands.clone();
        for (at, operand) in operands.iter_mut().enumerate() {
            // A zero that fills the other operand would spread it, and `ger` may skip it beside a true zero.
            if !are_whole[1 - at] || kind == Kind::Ger {
                self.require_finite(term, at);
            }
            if !(are_whole[at] && others.is_empty() && term.is_plain(operand, at)) {
                others.push(Factor { inverse: false, expr: self.scop.read(operand.clone()) });
                *operand = self.copy(term, at, Expr::product(ty, std::mem::take(&mut others)))?;
            }
        }
        let ([a, b], c) = (operands, if is_direct { target.clone() } else { self.dense(term, 2) });
        let [left, right, result] = [&a, &b, &c].map(|element| self.scop.read(element.clone()));
        let whole = boxed(self.scop, term.groups.iter().flatten(), &self.known)?;
        let value = Expr::binary(BinaryOp::Mul, left, right);
        let product = Statement { condition: whole, target: c.clone(), value, ..self.statement.clone() };
        let call = self.call(kind, term, (alpha, f64::from(u8::from(is_direct))), [a, b, c], Form::Plain)?;
        self.push(product, Method::Cublas(call.into()));
        if !is_direct {
            let sum = Expr::binary(BinaryOp::Add, self.scop.read(target.clone()), result);
            self.pointwise(term, 2, term.domain(self.scop, self.statement, 2), target.clone(), sum);
        }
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

    fn require_finite(&mut self, term: &Term, operand: usize) {
        let (value, alarm) =
            (self.scop.read(term.operands[operand].clone()), Element { array: self.alarm, subscripts: Vec::new() });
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
