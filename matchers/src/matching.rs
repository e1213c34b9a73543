//! Matches a tactic against the inner loops of a statement: its accesses, arithmetic, domain and dependences.

use itertools::Itertools;
use raise_isl::{PwAff, Result, Set};
use raise_scop::{BinaryOp, Element, Expr, ExprKind, Polynomial, Scop, Statement, VarId};

use crate::Tactic;
use crate::arithmetic::Binding;
use crate::tree::{Pattern, band, leaf};

/// Which identities a match may use on floating-point arithmetic. Integer arithmetic obeys them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algebra {
    /// None: results keep their bits.
    Exact,
    /// Those of the real numbers for the order of sums and products.
    Associative,
}

/// The innermost loops of a statement compute a tactic's operation, on inputs that they do not write.
#[derive(Clone, Debug)]
pub struct Match<'t> {
    pub tactic: &'t Tactic,
    /// In the tactic's order, so those of the output come first.
    pub indices: Vec<Index>,
    /// The statement's value, with its factors regrouped into the tactic's operands where the algebra allows.
    pub value: Expr,
}

/// The loops that play the part of one index. There are several where they walk through every operand as one would.
#[derive(Clone, Debug)]
pub struct Index {
    /// The last takes the shortest steps.
    pub loops: Vec<Range>,
    /// Whether the index is summed over, from its greatest value down, and that order matters.
    pub descending: bool,
}

/// The bounds of a counter, which depend only on the parameters and the outer counters.
#[derive(Clone, Debug)]
pub struct Range {
    pub counter: VarId,
    pub least: PwAff,
    pub greatest: PwAff,
}

impl Range {
    pub fn extent(&self, scop: &Scop) -> Result<Expr> {
        Ok(scop.variables.expression(&self.greatest.sub(&self.least), &Set::universe())?.successor())
    }
}

impl Match<'_> {
    /// The schedule tree of the loops that the operation replaces.
    pub fn tree(&self) -> Pattern {
        self.indices.iter().flat_map(|index| &index.loops).fold(leaf(), |inner, _| band(inner))
    }
}

/// Matches the loops of `statement` below `depth`. Of several tactics, the one with the fewest transpositions wins.
pub fn best_match<'t>(
    tactics: &'t [Tactic],
    scop: &Scop,
    statement: &Statement,
    depth: usize,
    algebra: Algebra,
) -> Result<Option<Match<'t>>> {
    let inner: Vec<VarId> = statement.counters().skip(depth).collect();
    if !is_strided(&statement.value, &inner) || !is_linear(&statement.target, &inner) {
        return Ok(None);
    }
    let bindings = tactics.iter().flat_map(|tactic| {
        let groups = groups(statement, &inner, tactic.rank());
        groups.into_iter().permutations(tactic.rank()).map(move |counters| (tactic, counters))
    });
    let candidates = bindings.filter_map(|(tactic, counters)| {
        let binding = Binding { tactic, counters: &counters, target: &statement.target, algebra };
        let written = binding.indices(&scop.read(statement.target.clone()));
        let value =
            written.into_iter().eq(0..tactic.output.indices.len()).then(|| binding.update(&statement.value))??;
        Some((transpositions(&binding, statement), tactic, counters, value))
    });
    let Some((_, tactic, counters, value)) = candidates.min_by_key(|candidate| candidate.0) else { return Ok(None) };

    let kept = tactic.output.indices.len();
    let Some(ranges) = box_of(scop, statement, &inner)? else { return Ok(None) };
    if !only_accumulates(scop, statement, &counters[..kept].concat(), depth)? {
        return Ok(None);
    }
    let keeps_order = algebra == Algebra::Exact || value.walk().any(|part| part.ty != value.ty && part.ty.is_float());
    let mut indices = Vec::new();
    for (position, group) in counters.iter().enumerate() {
        let is_ordered = keeps_order && position >= kept;
        let descending =
            is_ordered && statement.loops.iter().any(|counter| group.contains(&counter.variable) && counter.descending);
        let own = ranges.iter().filter(|range| group.contains(&range.counter)).cloned();
        let mut orders = own.permutations(group.len()).take(if is_ordered { 1 } else { usize::MAX });
        match orders.find(|order| walk_as_one(scop, statement, order)) {
            Some(loops) if loops.len() == 1 || !descending => indices.push(Index { loops, descending }),
            _ => return Ok(None),
        }
    }
    Ok(Some(Match { tactic, indices, value }))
}

/// The counters in `rank` groups, or in none. If they are too many, those that index the same elements go together.
fn groups(statement: &Statement, counters: &[VarId], rank: usize) -> Vec<Vec<VarId>> {
    const MAX_GROUP: usize = 4;
    if counters.len() == rank {
        return counters.iter().map(|counter| vec![*counter]).collect();
    }
    let indexed = |counter: &VarId| {
        statement
            .elements()
            .map(|element| element.subscripts.iter().flat_map(Expr::variables).contains(counter))
            .collect_vec()
    };
    let group = |elements| counters.iter().copied().filter(|counter| indexed(counter) == elements).collect_vec();
    let groups = counters.iter().map(indexed).unique().map(group).collect_vec();
    if groups.len() == rank && groups.iter().all(|group| group.len() <= MAX_GROUP) { groups } else { Vec::new() }
}

/// Whether, in every element, each loop steps exactly past all that the next one covers.
fn walk_as_one(scop: &Scop, statement: &Statement, loops: &[Range]) -> bool {
    loops.iter().tuple_windows().all(|(outer, inner)| {
        let Ok(extent) = inner.extent(scop) else { return false };
        let mut moving = statement
            .elements()
            .filter(|element| element.subscripts.iter().flat_map(Expr::variables).contains(&inner.counter));
        moving.all(|element| {
            let strides = scop.stride(element, outer.counter).zip(scop.stride(element, inner.counter));
            strides.is_some_and(|(long, short)| long == &short * &scop.expand(&extent))
        })
    })
}

/// Whether an element moves by a constant stride with each of `counters`.
fn is_linear(element: &Element, counters: &[VarId]) -> bool {
    let is_plain = |atom: &Expr| {
        matches!(atom.kind, ExprKind::Variable(_)) || !atom.variables().any(|variable| counters.contains(&variable))
    };
    element.subscripts.iter().all(|subscript| Polynomial::of(subscript).atoms().all(is_plain))
}

/// Whether a value depends on `counters` only through strided reads, and can be computed on any data without harm.
fn is_strided(value: &Expr, counters: &[VarId]) -> bool {
    // What does not vary is computed once, before the operation.
    let is_plain = |part: &Expr| !matches!(part.kind, ExprKind::Element(_) | ExprKind::Select(..));
    if value.walk().all(is_plain) && !value.variables().any(|variable| counters.contains(&variable)) {
        return true;
    }
    let may_harm = |arm: &Expr| {
        arm.walk()
            .any(|part| matches!(part.kind, ExprKind::Math(..) | ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..)))
    };
    match &value.kind {
        ExprKind::Select(_, then, otherwise) if may_harm(then) || may_harm(otherwise) => return false,
        ExprKind::Element(element) => return is_linear(element, counters),
        ExprKind::Variable(variable) => return !counters.contains(variable),
        ExprKind::Select(test, then, otherwise)
            if then.elements().chain(otherwise.elements()).any(|read| !test.elements().contains(read)) =>
        {
            return false;
        }
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor)
            if value.ty.is_integer() && divisor.as_int().is_none_or(|d| d <= 0) =>
        {
            return false;
        }
        ExprKind::Math(function, _) if !matches!(function.name(), "fabs" | "copysign") => return false,
        _ => {}
    }
    value.operands().into_iter().all(|operand| is_strided(operand, counters))
}

/// How many elements have their indices in another order than the tactic's operand.
fn transpositions(binding: &Binding, statement: &Statement) -> usize {
    let is_transposed = |element: &&Element| {
        let order = element.subscripts.iter().flat_map(|subscript| binding.indices(subscript)).unique().collect_vec();
        let mut operands = binding.tactic.factors.iter().chain([&binding.tactic.output]);
        order.len() > 1 && !operands.any(|operand| operand.indices == order)
    };
    statement.elements().filter(is_transposed).count()
}

/// The bounds of each counter, if the statement runs for every combination of values within them.
fn box_of(scop: &Scop, statement: &Statement, counters: &[VarId]) -> Result<Option<Vec<Range>>> {
    let (mut ranges, mut whole) = (Vec::new(), Set::universe());
    for &counter in counters {
        let value = scop.variables.read(counter);
        let [least, greatest] = scop.extremes(&value, &statement.condition, counters.iter().copied())?;
        let value = scop.function(&value)?;
        whole = whole.intersect(&least.le_set(&value)).intersect(&value.le_set(&greatest));
        ranges.push(Range { counter, least, greatest });
    }
    Ok(whole.is_subset(&statement.condition)?.then_some(ranges))
}

/// Whether the only dependences among the inner loops' iterations are those of each output element on itself.
fn only_accumulates(scop: &Scop, statement: &Statement, parallel: &[VarId], depth: usize) -> Result<bool> {
    let write = scop.write(statement);
    for read in scop.reads(statement) {
        let is_input = read.element.array == write.element.array && read.element != write.element;
        if is_input && !scop.collisions(&write, &read, depth)?.is_empty()? {
            return Ok(false);
        }
    }
    scop.determines(&write, parallel.iter().copied(), depth)
}
