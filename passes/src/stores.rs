//! Moves out of a loop a store that every iteration repeats, as in `for (k ...) { s += ...; c[i][j] = s; }`.

use itertools::Itertools;
use raise_scop::{Expr, ExprKind, Scop, Statement};

/// Only the last iteration's store can be seen, so it happens once, after the loop.
pub fn sink(scop: &mut Scop) {
    for position in (0..scop.statements.len()).rev() {
        if let Some(store) = after_its_loop(scop, position) {
            scop.statements[position] = store;
        }
    }
}

fn after_its_loop(scop: &Scop, position: usize) -> Option<Statement> {
    let store = &scop.statements[position];
    let (innermost, outer) = store.loops.split_last()?;
    let body = scop.loop_around(position, outer.len());
    let others = &scop.statements[body.start..position];
    let mut parts = store.target.subscripts.iter().chain([&store.value]).flat_map(Expr::walk);
    let is_repeated = !parts
        .any(|part| matches!(part.kind, ExprKind::Math(..)) || part.kind == ExprKind::Variable(innermost.variable));
    let mut used = others.iter().flat_map(Statement::elements).chain(store.value.elements()).map(|used| used.array);
    let is_unseen = !scop.array(store.target.array).is_owned() && !used.contains(&store.target.array);
    // Whatever changes the value is followed by the store.
    let comes_last = |other: &Statement| {
        let iterations = scop.variables.project_out(&other.condition, other.counters().skip(store.loops.len()));
        iterations.is_subset(&store.condition) == Ok(true)
    };
    (body.end == position + 1 && !others.is_empty() && is_repeated && is_unseen && others.iter().all(comes_last)).then(
        || {
            let condition = scop.variables.project_out(&store.condition, [innermost.variable]);
            Statement { loops: outer.to_vec(), condition, ..store.clone() }
        },
    )
}
