//! Gives a statement the counters that its subscripts suggest.

use itertools::Itertools;
use raise_scop::{Expr, Statement};

use super::step;
use crate::draft::Writing;
use crate::number::Number;

/// The change of counters that makes one of each subscript which adds some up, as in `table[i][i + length]`.
///
/// The instances stay the same, but their order need not.
pub fn own_indices(statement: &Statement, depth: usize) -> Writing {
    let (mut change, inner) = (Writing::default(), statement.counters().skip(depth).collect_vec());
    let counters = |subscript: &Expr| subscript.variables().filter(|it| inner.contains(it)).unique().collect_vec();
    for _ in &inner {
        let subscripts = statement.elements().flat_map(|element| change.element(element).subscripts).collect_vec();
        let is_free = |counter| subscripts.iter().all(|other| counters(other) != [counter]);
        let sums = subscripts.iter().filter(|subscript| counters(subscript).len() > 1);
        let mut choices = sums.flat_map(|sum| counters(sum).into_iter().map(move |counter| (sum, counter)));
        let Some((sum, counter)) = choices.find(|(sum, counter)| step(sum, *counter).abs() == 1 && is_free(*counter))
        else {
            break;
        };
        let others = inner.iter().filter(|other| **other != counter);
        let value = others.fold(Number::from(counter), |value, other| {
            value - Number::from(*other) * Expr::index(step(sum, *other) * step(sum, counter))
        });
        change = change.then(Writing::default().with(counter, value.0));
    }
    change
}
