//! Loops that skip zero factors run as dense ones, after a scan has found no zero.

use std::collections::BTreeSet;

use raise_scop::{Cause, ExprKind, Scop, Statement};

use crate::Result;
use crate::scan::Scan;

/// Takes the test for zeros out of a SCoP, with a copy of all that computes the factors.
pub fn take_scan(scop: &mut Scop) -> Result<Option<Scan>> {
    let Some(array) = scop.no_zero_factor.take() else { return Ok(None) };
    let mut needed = BTreeSet::from([array]);
    let mut statements = Vec::new();
    for statement in scop.statements.iter().rev().skip_while(|statement| statement.target.array != array) {
        if needed.contains(&statement.target.array) {
            needed.extend(statement.value.elements().map(|element| element.array));
            statements.insert(0, statement.clone());
        }
    }
    // Whatever comes after the test, or under another, may itself depend on there being no zeros.
    let writes = scop.statements.iter().filter(|statement| needed.contains(&statement.target.array));
    let is_pure = |statement: &Statement| {
        statement.target.subscripts.is_empty()
            && !statement.value.walk().any(|part| matches!(part.kind, ExprKind::Math(..)))
    };
    let tests = statements.iter().filter(|statement| statement.target.array == array).count();
    if tests != 1 || writes.count() != statements.len() || !statements.iter().all(is_pure) {
        return Err(Cause::DataDependent("whether a loop runs"));
    }
    scop.statements.retain(|statement| statement.target.array != array);
    Ok(Some(Scan::new(scop, array, statements, "no factor that the loops would skip is zero")))
}
