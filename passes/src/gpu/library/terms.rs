//! A statement as a sum of matrix products.

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{Element, Expr, ExprKind, Factor, Scop, Statement, VarId};

use crate::gpu::space::{Range, is_below};
use crate::library::numbers;
use crate::number::Number;
use crate::{Result, cost};

/// A batch of smaller products is better off with a thread for each result.
const LEAST_IN_BATCH: i128 = 4096;
/// A part of a complex product has so many.
const MOST_TERMS: usize = 4;

/// By their positions among the batch, the rows, the columns and the depth, the groups that `a`, `b` and `c` have.
pub const GROUPS: [[usize; 3]; 3] = [[0, 1, 3], [0, 3, 2], [0, 1, 2]];

/// `factors * a * b`.
#[derive(Clone)]
pub struct Term {
    /// They are the same at every point.
    pub factors: Vec<Factor>,
    pub operands: [Element; 2],
    /// The counters of the batch, the rows, the columns and the depth.
    pub groups: [Vec<Range>; 4],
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
    let roles = |term: &Term| term.groups.each_ref().map(|group| group.iter().map(|it| it.counter).collect_vec());
    let are_alike = terms.iter().map(roles).all_equal();
    Ok((are_alike && (1..=MOST_TERMS).contains(&terms.len())).then_some(terms))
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

    pub fn ranges(&self, operand: usize) -> impl Iterator<Item = &Range> + Clone {
        GROUPS[operand].into_iter().flat_map(|group| &self.groups[group])
    }

    /// Where the statement uses an element of `a`, `b` or `c`.
    pub fn domain(&self, scop: &Scop, statement: &Statement, operand: usize) -> Set {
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
    pub fn is_plain(&self, element: &Element, operand: usize) -> bool {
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
    pub fn split_factors(&self) -> (Vec<Factor>, Vec<Factor>) {
        let is_on_device = |part: &Expr| matches!(part.kind, ExprKind::Element(_) | ExprKind::Math(..));
        self.factors.iter().cloned().partition(|factor| !factor.expr.walk().any(is_on_device))
    }
}
