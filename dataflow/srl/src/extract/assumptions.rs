//! What a program from C takes for granted, in words.

use itertools::Itertools;
use raise_scop::{Assumption, Element, Expr, ExprKind, Scop, Span, Statement};

use super::function::Model;
use super::guard;
use super::rewrites::is_in_memory;
use crate::Error;

/// Each claim that nothing tests, and a warning for each that ordinary arguments could break.
pub fn unchecked(model: &Model, has_guard: bool) -> (Vec<String>, Vec<Error>) {
    let (mut claims, mut warnings) = (Vec::new(), Vec::new());
    for assumption in model.assumptions() {
        let (claim, is_required) = (model.scop.claim(assumption), matches!(assumption, Assumption::Holds { .. }));
        // An address wraps as an index of 64 bits does.
        let is_wide = matches!(assumption, Assumption::Fits { ty, .. } if ty.size() == 8);
        if !(guard::covers(assumption) || assumption.limits_a_parameter() || is_wide) {
            let outcome =
                if has_guard && is_required { "the kernel stops unless" } else { "the streams are right only if" };
            warnings.push(Error::at(model.span, format!("{outcome} {claim}")));
        }
        claims.extend((!has_guard || !is_required && !guard::covers(assumption)).then_some(claim));
    }
    for (span, name) in accessed_on_data(&model.scop) {
        let claim = format!("`{name}` may be accessed even where a condition on data keeps C from it");
        warnings.push(Error::at(span, format!("the streams are right only if {claim}")));
        claims.push(claim);
    }
    (claims.into_iter().unique().collect(), warnings.into_iter().unique_by(|it| it.message.clone()).collect())
}

/// The arrays with an element that C uses only under a condition on data, which a stream cannot follow.
fn accessed_on_data(scop: &Scop) -> Vec<(Span, &str)> {
    fn certain(expr: &Expr) -> Vec<&Element> {
        match &expr.kind {
            ExprKind::Element(element) => vec![element],
            ExprKind::Select(test, then, otherwise) if test.elements().next().is_some() => {
                let others = certain(otherwise);
                certain(then).into_iter().filter(|it| others.contains(it)).chain(certain(test)).collect()
            }
            _ => expr.operands().into_iter().flat_map(certain).collect(),
        }
    }
    let is_set = |statement: &Statement| !statement.value.elements().contains(&statement.target);
    let mut found = Vec::new();
    for statement in &scop.statements {
        let neighbours = scop.statements.iter().filter(|it| statement.loops.starts_with(&it.loops));
        let used = neighbours
            .flat_map(|it| certain(&it.value).into_iter().chain(is_set(it).then_some(&it.target)))
            .collect_vec();
        let doubtful = statement.value.elements().filter(|it| is_in_memory(scop, it) && !used.contains(it));
        found.extend(doubtful.map(|it| (statement.span, scop.array(it.array).name.as_str())));
    }
    found
}
