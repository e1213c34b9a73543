//! Gives a statement the counters that its subscripts suggest.

use itertools::Itertools;
use raise_scop::{Expr, Scop, Statement};

use super::step;
use crate::Result;
use crate::draft::Writing;
use crate::number::Number;

/// Where a subscript adds up counters, as `table[i][i + length]` does, makes that sum a counter.
///
/// The instances are the same, but their order need not be.
pub fn in_own_indices(scop: &Scop, statement: &Statement, depth: usize) -> Result<Statement> {
    let (mut statement, inner) = (statement.clone(), statement.counters().skip(depth).collect_vec());
    for _ in &inner {
        let counters = |subscript: &Expr| subscript.variables().filter(|it| inner.contains(it)).unique().collect_vec();
        let subscripts = statement.elements().flat_map(|element| &element.subscripts).collect_vec();
        let is_free = |counter| subscripts.iter().all(|other| counters(other) != [counter]);
        let sums = subscripts.iter().filter(|subscript| counters(subscript).len() > 1);
        let mut choices = sums.flat_map(|sum| counters(sum).into_iter().map(move |counter| (*sum, counter)));
        let Some((sum, counter)) = choices.find(|(sum, counter)| step(sum, *counter).abs() == 1 && is_free(*counter))
        else {
            break;
        };
        let others = inner.iter().filter(|other| **other != counter);
        let value = others.fold(Number::from(counter), |value, other| {
            value - Number::from(*other) * Expr::index(step(sum, *other) * step(sum, counter))
        });
        statement = Writing::default().with(counter, value.0).statement(scop, &statement)?;
    }
    Ok(statement)
}
