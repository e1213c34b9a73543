//! Turns a matched statement into the views and the body of an operation.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_isl::Set;
use raise_matchers::Range;
use raise_scop::{Element, Expr, ExprKind, Polynomial, Role, Scop, Statement, Type, VarId};

use crate::draft::{Raised, position};
use crate::plan::{Array, Axis, Constraint, Operation, Pointwise, View};
use crate::{Options, Result, calls};

/// The value of each of a statement's counters.
pub type Instance = BTreeMap<VarId, Expr>;

/// How the indices of an operation move its statement's counters.
pub struct Indexing<'a> {
    arrays: &'a [Array],
    /// The counters where all indices are zero.
    pub first: Instance,
    /// The counter that each index moves, and in which direction.
    steps: Vec<(VarId, i128)>,
    pub extents: Vec<Expr>,
}

/// The operation whose box has the corner `first`.
pub fn operation(
    scop: &mut Scop,
    arrays: &[Array],
    raised: &Raised,
    first: Instance,
    options: Options,
) -> Result<Operation> {
    let numbered = |scop: &Scop, number| position(scop, number).map(|at| scop.statements[at].clone());
    let statement = numbered(scop, raised.statement)?;
    let indexing = Indexing::of(scop, arrays, raised, &statement, first)?;
    let output = indexing.view(scop, &statement.target);
    let Pointwise { inputs, body } = indexing.computation(scop, statement.guarded().1, &statement.target, &output);
    let [start, finish] = raised.ends.map(|end| {
        end.map(|number| numbered(scop, number).map(|end| indexing.computation(scop, &end.value, &end.target, &output)))
            .transpose()
    });
    let constraints = raised.found.constraints.iter().map(|constraint| {
        let term = |(index, (counter, direction)): (usize, &(VarId, i128))| {
            let (_, coefficient) = constraint.terms.iter().find(|(own, _)| own == counter)?;
            Some((index, Polynomial::of(coefficient).scale(*direction).to_expr()))
        };
        let offset = value_at(&constraint.slack().to_expr(), &indexing.first).normalised();
        Constraint { terms: indexing.steps.iter().enumerate().filter_map(term).collect(), offset }
    });
    let rule = options.rule(raised.found.tactic);
    Ok(Operation {
        tactic: raised.label.name().into(),
        description: raised.label.description().into(),
        span: statement.span,
        call: rule.map(|rule| calls::call(scop, rule, &statement, raised.depth, &indexing)).transpose()?.flatten(),
        constraints: constraints.collect(),
        extents: indexing.extents,
        inputs,
        output,
        body,
        start: start?,
        finish: finish?,
    })
}

/// The values that a counter really takes, if a triangle or a band may keep it far from its own bounds.
///
/// A start or a finish covers the output's whole box, and a window is as long as its weights.
fn reached(scop: &Scop, raised: &Raised, statement: &Statement, range: &Range) -> Result<Option<Range>> {
    let mut cuts = raised.found.constraints.iter().filter(|cut| cut.counters().contains(&range.counter));
    let is_kept = statement.target.mentions(range.counter);
    if is_kept && raised.ends != [None; 2] || cuts.all(|cut| cut.slides()) {
        return Ok(None);
    }
    let inner = statement.counters().skip(raised.depth);
    let [least, greatest] = scop.extremes(&scop.variables.read(range.counter), &statement.condition, inner)?;
    Ok(Some(Range { counter: range.counter, least, greatest }))
}

impl<'a> Indexing<'a> {
    fn of(
        scop: &Scop,
        arrays: &'a [Array],
        raised: &Raised,
        statement: &Statement,
        mut first: Instance,
    ) -> Result<Self> {
        let (mut extents, mut steps) = (Vec::new(), Vec::new());
        for index in &raised.found.indices {
            let mut extent = Polynomial::constant(1);
            for range in &index.loops {
                let reached = reached(scop, raised, statement, range)?;
                let (is_moved, range) = (reached.is_some(), reached.as_ref().unwrap_or(range));
                extent = &extent * &Polynomial::of(&value_at(&range.extent(scop)?, &first));
                if index.descending || is_moved {
                    let start = if index.descending { &range.greatest } else { &range.least };
                    first.insert(range.counter, value_at(&scop.variables.expression(start, &Set::universe())?, &first));
                }
            }
            extents.push(extent.to_expr());
            steps.extend(index.loops.last().map(|range| (range.counter, if index.descending { -1 } else { 1 })));
        }
        Ok(Self { arrays, first, steps, extents })
    }

    fn view(&self, scop: &mut Scop, element: &Element) -> View {
        let array = &self.arrays[element.array.0];
        let value = scop.variables.add(&array.name, array.element, Role::Value);
        View { origin: element_at(element, &self.first), axes: self.axes(element), value }
    }

    /// A statement's value, with a view for each element that it reads besides its target.
    fn computation(&self, scop: &mut Scop, value: &Expr, target: &Element, output: &View) -> Pointwise {
        let reads = value.elements().filter(|element| *element != target).unique().collect_vec();
        let inputs = reads.iter().map(|element| self.view(scop, element)).collect_vec();
        let mut body = value.clone();
        body.replace(&mut |part| {
            let ExprKind::Element(read) = &part.kind else { return None };
            let view = reads.iter().position(|element| *element == read).map_or(output, |at| &inputs[at]);
            Some(Expr::variable(part.ty, view.value))
        });
        Pointwise { inputs, body: value_at(&body, &self.first) }
    }

    /// The index that moves a counter.
    pub fn index(&self, counter: VarId) -> Option<usize> {
        self.steps.iter().position(|(own, _)| *own == counter)
    }

    /// How an element moves with each index that it depends on.
    pub fn axes(&self, element: &Element) -> Vec<Axis> {
        let array = &self.arrays[element.array.0];
        let axis = |(index, &(counter, direction)): (usize, &(VarId, i128))| {
            let counter = Expr::variable(Type::INDEX, counter);
            let within_row = &element.subscripts[element.subscripts.len() - array.dimensions.len()..];
            let coefficients =
                within_row.iter().map(|subscript| Polynomial::of(subscript).coefficient(&counter)).collect_vec();
            let dimension = coefficients.iter().position(|coefficient| *coefficient != 0)?;
            let strides = array
                .dimensions
                .iter()
                .zip(&coefficients)
                .map(|(it, c)| Polynomial::of(&it.stride).scale(c * direction));
            let stride = strides.fold(Polynomial::default(), |sum, stride| &sum + &stride).to_expr();
            Some(((dimension, -coefficients[dimension].abs()), Axis { index, dimension, stride }))
        };
        self.steps
            .iter()
            .enumerate()
            .filter_map(axis)
            .sorted_by_key(|(order, _)| *order)
            .map(|(_, axis)| axis)
            .collect()
    }
}

pub fn element_at(element: &Element, instance: &Instance) -> Element {
    let subscripts = element.subscripts.iter().map(|subscript| value_at(subscript, instance).normalised());
    Element { array: element.array, subscripts: subscripts.collect() }
}

pub fn value_at(value: &Expr, instance: &Instance) -> Expr {
    let mut value = value.substitute(|variable| instance.get(&variable).cloned());
    value.normalise_subscripts();
    value
}
