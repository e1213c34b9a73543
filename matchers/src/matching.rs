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

/// The loop that plays the part of one index. Its bounds depend only on the parameters and the outer counters.
#[derive(Clone, Debug)]
pub struct Index {
    pub counter: VarId,
    pub least: PwAff,
    pub greatest: PwAff,
    /// Whether the index is summed over, from its greatest value down, and that order matters.
    pub descending: bool,
}

impl Tactic {
    /// The schedule tree of the loops that a match replaces.
    pub fn tree(&self) -> Pattern {
        (0..self.rank()).fold(leaf(), |inner, _| band(inner))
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
    let tactics = tactics.iter().filter(|tactic| tactic.rank() == inner.len());
    if !is_strided(&statement.value, &inner) || !is_linear(&statement.target, &inner) {
        return Ok(None);
    }
    let bindings = tactics
        .flat_map(|tactic| inner.iter().copied().permutations(inner.len()).map(move |counters| (tactic, counters)));
    let candidates = bindings.filter_map(|(tactic, counters)| {
        let binding = Binding { tactic, counters: &counters, target: &statement.target, algebra };
        let written = binding.indices(&scop.read(statement.target.clone()));
        let value =
            written.into_iter().eq(0..tactic.output.indices.len()).then(|| binding.update(&statement.value))??;
        Some((transpositions(&binding, statement), tactic, counters, value))
    });
    let Some((_, tactic, counters, value)) = candidates.min_by_key(|candidate| candidate.0) else { return Ok(None) };

    let (parallel, summed) = counters.split_at(tactic.output.indices.len());
    let Some(mut indices) = box_of(scop, statement, &counters)? else { return Ok(None) };
    if !only_accumulates(scop, statement, parallel, depth)? {
        return Ok(None);
    }
    let keeps_order = algebra == Algebra::Exact || value.walk().any(|part| part.ty != value.ty && part.ty.is_float());
    for index in &mut indices {
        let runs_down = statement.loops.iter().any(|counter| counter.variable == index.counter && counter.descending);
        index.descending = keeps_order && runs_down && summed.contains(&index.counter);
    }
    Ok(Some(Match { tactic, indices, value }))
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
    match &value.kind {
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
fn box_of(scop: &Scop, statement: &Statement, counters: &[VarId]) -> Result<Option<Vec<Index>>> {
    let (mut indices, mut whole) = (Vec::new(), Set::universe());
    for &counter in counters {
        let value = scop.variables.read(counter);
        let [least, greatest] = scop.extremes(&value, &statement.condition, counters.iter().copied())?;
        let value = scop.function(&value)?;
        whole = whole.intersect(&least.le_set(&value)).intersect(&value.le_set(&greatest));
        indices.push(Index { counter, least, greatest, descending: false });
    }
    Ok(whole.is_subset(&statement.condition)?.then_some(indices))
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
