//! Multiplies a chain of matrices in the cheapest order, where nothing else needs the products in between.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_matchers::Range;
use raise_scop::{
    ArrayId, BinaryOp, Counter, Element, Expr, ExprKind, Factor, Origin, Polynomial, Role, Scop, Statement, Type,
};

use super::order::{Order, known};
use super::temporaries::{Fate, discard, fate, is_undisturbed, readers, uncovered, writers};
use crate::draft::{Draft, Raised, Writing, are_together, existence};
use crate::note::{Kind, Saving};
use crate::{Note, Result};

/// With sizes that are not known, every way to split every part of a chain is compiled.
const MAX_MATRICES_AT_RUN_TIME: usize = 6;

/// `scale * matrices[0] * matrices[1] * ...`, where a vector is a matrix with no loop on one side.
#[derive(Clone)]
struct Chain {
    scale: Vec<Factor>,
    matrices: Vec<Element>,
    /// The loops over the rows of each matrix, and over the columns of the last.
    sides: Vec<Vec<Range>>,
    /// The multiplications of each product in the source.
    written: Vec<Polynomial>,
    /// Whether each of those yields a vector or a scalar by summing, which no other order improves on.
    is_thin: bool,
    /// The arrays that held products, each with the parameters for which it held something else.
    dropped: Vec<(ArrayId, Set)>,
    /// The positions of the products in the source.
    sources: Vec<usize>,
}

pub fn reorder(draft: &mut Draft) -> Result<()> {
    let mut suggested = Vec::new();
    for number in draft.scop.statements.iter().rev().map(|statement| statement.number).collect_vec() {
        let Some(raised) = draft.raised.iter().find(|raised| raised.statement == number).cloned() else { continue };
        let position = draft.position(number)?;
        let span = draft.scop.statements[position].span;

        if let Some(chain) = Chain::longest(draft, position, raised.depth, true)? {
            let undeclared =
                |array| if let Fate::Undeclared(name) = fate(&draft.scop, array) { Some(name) } else { None };
            let kept = chain.arrays().into_iter().filter_map(undeclared).unique().collect_vec();
            if !kept.iter().all(|array| suggested.contains(array))
                && let Some((_, saving)) = chain.improvement(&mut draft.scop.clone())?
            {
                suggested.extend(kept.clone());
                draft.notes.push(Note { span, kind: Kind::CouldReorder { kept, saving } });
            }
        }
        if let Some(chain) = Chain::longest(draft, position, raised.depth, false)?
            && let Some((order, saving)) = chain.improvement(&mut draft.scop)?
        {
            let dropped = chain.arrays().into_iter().map(|array| draft.scop.array(array).name.clone()).collect();
            draft.notes.push(Note { span, kind: Kind::Reordered { dropped, saving } });
            chain.compute(draft, &raised, &order)?;
        }
    }
    Ok(())
}

fn size(scop: &Scop, side: &[Range]) -> Result<Polynomial> {
    side.iter().try_fold(Polynomial::constant(1), |size, range| Ok(&size * &Polynomial::of(&range.extent(scop)?)))
}

fn formula(scop: &Scop, count: &Polynomial) -> String {
    let term = |(atoms, factor): (&[Expr], i128)| {
        let factor = (factor != 1 || atoms.is_empty()).then(|| factor.to_string());
        factor.into_iter().chain(atoms.iter().map(|atom| scop.show(atom))).join(" * ")
    };
    count.terms().map(term).join(" + ").replace("+ -", "- ")
}

impl Chain {
    /// The product of two matrices that the operation at `position` adds or stores.
    fn of(draft: &Draft, position: usize, depth: usize) -> Result<Option<Self>> {
        let (scop, statement) = (&draft.scop, &draft.scop.statements[position]);
        let is_plain =
            |it: &&Raised| it.depth == depth && it.found.constraints.is_empty() && draft.may_reorder(statement);
        let Some(found) = draft.operation(statement).filter(is_plain).map(|raised| &raised.found) else {
            return Ok(None);
        };
        let [(subtracted, term)] = statement.addends().unwrap_or_else(|| statement.value.terms())[..] else {
            return Ok(None);
        };
        let varies =
            |factor: &Factor| factor.expr.variables().any(|it| found.ranges().any(|range| range.counter == it));
        let (matrices, mut scale): (Vec<_>, Vec<_>) = term.factors().into_iter().partition(varies);
        let as_element = |factor: &Factor| match &factor.expr.kind {
            ExprKind::Element(element) if !factor.inverse => Some(element.clone()),
            _ => None,
        };
        let Some(matrices @ [_, _]) = &matrices
            .iter()
            .map(as_element)
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().collect_array())
        else {
            return Ok(None);
        };
        scale.extend(subtracted.then(|| Factor {
            inverse: false,
            expr: Expr::sum(term.ty, [(true, Expr::product(term.ty, Vec::new()))]),
        }));

        let mut sides = vec![Vec::new(); 3];
        for range in found.ranges() {
            let has = |element: &Element| element.mentions(range.counter);
            match [&statement.target, &matrices[0], &matrices[1]].map(has) {
                _ if scop.variables.varies(&range.extent(scop)?) => return Ok(None),
                [true, true, false] => sides[0].push(range.clone()),
                [false, true, true] => sides[1].push(range.clone()),
                [true, false, true] => sides[2].push(range.clone()),
                _ => return Ok(None),
            }
        }
        let written = vec![size(scop, &sides.concat())?];
        let is_thin = !sides[1].is_empty() && (sides[0].is_empty() || sides[2].is_empty());
        let is_apart = term.elements().all(|element| element.array != statement.target.array);
        Ok(is_apart.then(|| Self {
            scale,
            matrices: matrices.to_vec(),
            sides,
            written,
            is_thin,
            dropped: Vec::new(),
            sources: vec![position],
        }))
    }

    /// The chain that ends at `position`, with each matrix that is itself a product written out.
    fn longest(draft: &mut Draft, position: usize, depth: usize, is_hypothetical: bool) -> Result<Option<Self>> {
        let Some(mut chain) = Self::of(draft, position, depth)? else { return Ok(None) };
        for at in [1, 0] {
            let fate = fate(&draft.scop, chain.matrices[at].array);
            if fate == Fate::Dead || is_hypothetical && fate != Fate::Live {
                chain = chain.written_out(draft, at, position, depth, is_hypothetical)?.unwrap_or(chain);
            }
        }
        Ok(Some(chain))
    }

    /// The chain with the matrix `at`, which only the product at `position` reads, replaced by its own factors.
    fn written_out(
        &self,
        draft: &mut Draft,
        at: usize,
        position: usize,
        depth: usize,
        is_hypothetical: bool,
    ) -> Result<Option<Self>> {
        let read = &self.matrices[at];
        let Some((source, writing, gap)) = origin(&draft.scop, read, position, depth)? else { return Ok(None) };
        let Some(mut part) = Self::longest(draft, source, depth, is_hypothetical)? else { return Ok(None) };
        let scop = &mut draft.scop;
        if !part.sources.iter().all(|source| is_undisturbed(scop, *source, position, depth)) {
            return Ok(None);
        }
        let lies_on = |own: &[Range], side: &[Range]| {
            let values = own.iter().map(|range| writing.value(&scop.variables.read(range.counter))).collect_vec();
            let mut counters = values.iter().flat_map(Expr::variables);
            counters.all(|it| {
                self.sides[at..=at + 1].concat().iter().all(|range| range.counter != it)
                    || side.iter().any(|range| range.counter == it)
            })
        };
        let fits = |part: &Self| {
            lies_on(&part.sides[0], &self.sides[at]) && lies_on(&part.sides[part.matrices.len()], &self.sides[at + 1])
        };
        if !fits(&part) {
            part.matrices.reverse();
            part.sides.reverse();
        }
        if !fits(&part) {
            return Ok(None);
        }
        let (mut inner, mut writing) = (part.sides[1..part.matrices.len()].to_vec(), writing);
        for range in inner.iter_mut().flatten() {
            let fresh = scop.variables.add("k", Type::INDEX, Role::Counter);
            writing = writing.with(std::mem::replace(&mut range.counter, fresh), scop.variables.read(fresh));
        }
        let mut whole = self.clone();
        whole.matrices.splice(at..=at, part.matrices.iter().map(|matrix| writing.element(matrix)));
        whole.sides.splice(at + 1..at + 1, inner);
        whole.scale.extend(part.scale);
        whole.is_thin &= part.is_thin;
        whole.written.splice(0..0, part.written);
        whole.dropped.splice(0..0, part.dropped.into_iter().chain([(read.array, gap)]));
        whole.sources.extend(part.sources);
        let is_known = whole.written.iter().all(|count| count.as_constant().is_some());
        Ok((is_known || whole.matrices.len() <= MAX_MATRICES_AT_RUN_TIME).then_some(whole))
    }

    fn arrays(&self) -> Vec<ArrayId> {
        self.dropped.iter().map(|(array, _)| *array).collect()
    }

    /// The best order, unless the source is known to have it.
    fn improvement(&self, scop: &mut Scop) -> Result<Option<(Order, Saving)>> {
        if self.dropped.is_empty() || self.is_thin {
            return Ok(None);
        }
        let sizes: Vec<_> = self.sides.iter().map(|side| size(scop, side).map(|it| it.to_expr())).try_collect()?;
        let (order, written) =
            (Order::cheapest(scop, &sizes), self.written.iter().fold(Polynomial::default(), |sum, it| &sum + it));
        Ok(match written.as_constant().zip(known(&order.cost)) {
            Some((written, best)) => {
                (best < written as f64).then_some((order, Saving::Known([written.unsigned_abs(), best as u128])))
            }
            None => Some((order, Saving::Unknown(formula(scop, &written)))),
        })
    }

    /// Replaces the last product, and drops the others.
    fn compute(&self, draft: &mut Draft, raised: &Raised, order: &Order) -> Result<()> {
        let (depth, last) = (raised.depth, draft.statement(raised.statement)?.clone());
        let (ty, exists) = (last.value.ty, existence(&draft.scop, &last, depth));
        let mut results: BTreeMap<_, _> =
            self.matrices.iter().enumerate().map(|(at, it)| ((at, at + 1), it.clone())).collect();
        let mut statements = Vec::new();
        for (&(from, to), split) in order
            .splits
            .iter()
            .filter(|(_, split)| split.as_int() != Some(0))
            .sorted_by_key(|((from, to), _)| to - from)
        {
            let (scop, is_last) = (&mut draft.scop, to - from == self.matrices.len());
            let kept = [&self.sides[from][..], &self.sides[to]].concat();
            let subscripts = kept.iter().map(|range| scop.variables.read(range.counter)).collect();
            let target = if is_last {
                last.target.clone()
            } else {
                Element { array: scop.add_array("product", ty, Origin::TEMPORARY), subscripts }
            };
            for middle in (from + 1..to).filter(|middle| split.as_int().is_none_or(|split| split == *middle as i128)) {
                let Some((left, right)) = results.get(&(from, middle)).zip(results.get(&(middle, to))) else {
                    continue;
                };
                let chosen = exists.intersect(&scop.function(split)?.eq_set(&PwAff::constant(middle as i128)));
                let scale = self.scale.iter().filter(|_| is_last).cloned();
                let factors = [left, right].map(|matrix| Factor { inverse: false, expr: scop.read(matrix.clone()) });
                let product = Expr::product(ty, factors.into_iter().chain(scale).collect());
                let sum = Expr::binary(BinaryOp::Add, scop.read(target.clone()), product.clone());
                let mut over = |ranges: &[Range], value| {
                    let copy = scop.fresh_number();
                    let loops = ranges.iter().map(|range| Counter { variable: range.counter, descending: false, copy });
                    let condition = ranges.iter().fold(chosen.clone(), |all, range| all.intersect(&range.set(scop)));
                    let loops = last.loops[..depth].iter().copied().chain(loops).collect();
                    Statement { number: copy, span: last.span, loops, condition, target: target.clone(), value }
                };
                let accumulates = is_last && last.addends().is_some();
                if self.sides[middle].is_empty() {
                    statements.push(over(&kept, if accumulates { sum } else { product }));
                } else {
                    statements.extend((!accumulates).then(|| over(&kept, Expr::zero(ty))));
                    statements.push(over(&[&kept[..], &self.sides[middle]].concat(), sum));
                }
            }
            results.insert((from, to), target);
        }
        let is_large = |raised: &Raised| raised.pays.clone().unwrap_or(Expr::truth(false));
        let sources = self.sources.iter().filter_map(|source| draft.operation(&draft.scop.statements[*source]));
        let pays = Some(crate::cost::any(sources.map(is_large)));
        for statement in &mut statements {
            draft.raise(statement, depth, &pays)?;
        }
        let position = draft.position(last.number)?;
        draft.scop.statements.splice(position..position, statements);
        draft.remove(&[last.number]);
        self.dropped.iter().try_for_each(|(array, gap)| discard(draft, *array, gap))
    }
}

/// If the statement at `position` is the only reader of an array, and one product is all that the array holds: where
/// that is, the values of its counters for the element `read`, and the parameters for which the element is another's.
fn origin(scop: &Scop, read: &Element, position: usize, depth: usize) -> Result<Option<(usize, Writing, Set)>> {
    let (reader, stores) = (&scop.statements[position], writers(scop, read.array));
    let is_only_read =
        readers(scop, read.array) == [position] && reader.elements().filter(|it| it.array == read.array).count() == 1;
    let Some((&source, before)) = stores.split_last().filter(|_| is_only_read) else { return Ok(None) };
    let starts_at_zero = match before {
        _ if scop.statements[source].addends().is_none() => before.is_empty(),
        [] => depth == 0 && scop.scratch.iter().any(|scratch| scratch.array == read.array && scratch.is_zero),
        &[reset] => {
            let reset = &scop.statements[reset];
            reset.value == Expr::zero(reset.value.ty) && !reset.shares_loop(&scop.statements[source], depth)
        }
        _ => false,
    };
    let (mut gap, mut last) = (Set::empty(), None);
    for store in stores.iter().map(|store| &scop.statements[*store]) {
        let is_usable = starts_at_zero && are_together(store, reader, depth);
        let Some(writing) = Writing::of(scop, store, depth, read).filter(|_| is_usable) else { return Ok(None) };
        let Some(missing) = uncovered(scop, reader, store, depth, &writing)? else { return Ok(None) };
        (gap, last) = (gap.union(&missing).coalesce(), Some(writing));
    }
    Ok(last.filter(|_| source < position).map(|writing| (source, writing, gap)))
}
