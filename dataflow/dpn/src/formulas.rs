//! Replaces each call of a function that is one formula by that formula.
//!
//! Inlining would make a statement of each parameter, each variable and the result, and a region has only so many.

use std::collections::HashMap;

use raise_scop::program::{Function, Stmt, StmtKind};
use raise_scop::{Expr, VarId};

use crate::Actor;

/// In nodes. A value that is used twice is written twice.
const LARGEST: usize = 200;

/// By the name of each function, its parameters and its value in terms of them.
type Formulas = HashMap<String, (Vec<VarId>, Expr)>;

impl Actor {
    pub(crate) fn substitute_formulas(&mut self) {
        // A function whose calls are gone may be a formula too.
        loop {
            let formula = |it: &Function| Some((it.name.clone(), (it.parameters.clone(), self.formula(it)?)));
            let formulas: Formulas = self.program.functions.iter().filter_map(formula).collect();
            let bodies = self.program.functions.iter_mut().map(|function| &mut function.body);
            if bodies.map(|body| substitute(body, &formulas)).sum::<usize>() == 0 {
                return;
            }
        }
    }

    fn formula(&self, function: &Function) -> Option<Expr> {
        let mut values = HashMap::new();
        for stmt in &function.body {
            match &stmt.kind {
                StmtKind::Declare(variable) if !self.memory.contains_key(variable) => {}
                StmtKind::Assign { variable, value } if !self.memory.contains_key(variable) => {
                    values.insert(*variable, with_values(value, &values)?);
                }
                StmtKind::Return(Some(value)) => return with_values(value, &values),
                _ => return None,
            }
        }
        None
    }
}

fn with_values(expr: &Expr, values: &HashMap<VarId, Expr>) -> Option<Expr> {
    Some(expr.substitute(|variable| values.get(&variable).cloned())).filter(|it| it.walk().count() <= LARGEST)
}

/// Gives the number of calls that it replaced.
fn substitute(body: &mut [Stmt], formulas: &Formulas) -> usize {
    let mut count = 0;
    for stmt in body {
        if let StmtKind::Call { result: Some(variable), function, arguments } = &stmt.kind
            && let Some((parameters, formula)) = formulas.get(function)
            && let Some(value) = with_values(formula, &parameters.iter().copied().zip(arguments.clone()).collect())
        {
            stmt.kind = StmtKind::Assign { variable: *variable, value };
            count += 1;
        }
        count += stmt.bodies_mut().into_iter().map(|inner| substitute(inner, formulas)).sum::<usize>();
    }
    count
}
