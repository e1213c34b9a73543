//! Splits a sum whose operand a flag chooses, as in `transposed ? a[k][i] : a[i][k]`, into a statement for each case.

use raise_scop::{Expr, ExprKind, Scop, Statement};

/// Each flag doubles the operations to compile.
const MAX_FLAGS: usize = 2;

pub fn split(scop: &mut Scop) {
    for _ in 0..MAX_FLAGS {
        for statement in std::mem::take(&mut scop.statements) {
            let cases = cases(scop, &statement).unwrap_or_else(|| vec![statement]);
            scop.statements.extend(cases);
        }
    }
}

fn cases(scop: &mut Scop, statement: &Statement) -> Option<Vec<Statement>> {
    statement.addends().filter(|_| statement.loops.len() >= 2)?;
    let (flag, holds) = statement.value.walk().find_map(|part| match &part.kind {
        ExprKind::Select(flag, ..) if part.elements().next().is_some() && !scop.variables.varies(flag) => {
            Some((flag, scop.variables.set(flag)?))
        }
        _ => None,
    })?;
    let case = |(is_set, condition)| {
        let mut value = statement.value.clone();
        value.replace(&mut |part: &Expr| match &part.kind {
            ExprKind::Select(test, then, otherwise) if test == flag => {
                Some(Expr::clone(if is_set { then } else { otherwise }))
            }
            _ => None,
        });
        Statement { number: scop.fresh_number(), condition, value, ..statement.clone() }
    };
    Some(
        [(true, statement.condition.intersect(&holds)), (false, statement.condition.subtract(&holds))].map(case).into(),
    )
}
