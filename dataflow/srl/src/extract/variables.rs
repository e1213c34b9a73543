//! Declares each scalar as far in as it can be. Only one that is a loop's own leaves that loop free to be a vector.

use raise_scop::Type;

use crate::syntax::{Binding, Expr, Kind, Statement, Ty};

pub fn declare(body: &mut Vec<Statement>, variables: &[(String, Type)]) {
    for (name, ty) in variables {
        if is_set_first(body, name) {
            declare_at_first_value(body, name, *ty);
        } else if let Some(first) = body.iter().position(|it| it.mentions(name)) {
            let value = if *ty == Type::Bool { Expr::number(false) } else { Expr::number(0) };
            let kind = Kind::Var(Binding { name: name.clone(), ty: Some(Ty::Scalar(*ty)), value });
            body.insert(first, Statement { kind, span: body[first].span });
        }
    }
}

/// Whether no value that a variable has before some statements is read in them.
fn is_set_first(body: &[Statement], name: &str) -> bool {
    let mut users = body.iter().filter(|it| it.mentions(name)).map(|it| &it.kind).peekable();
    match users.peek() {
        Some(Kind::Assign { value, .. }) => !value.mentions(name),
        _ => users.all(|kind| matches!(kind, Kind::WhilePresent(inner) if is_set_first(&inner.body, name))),
    }
}

fn declare_at_first_value(body: &mut [Statement], name: &str, ty: Type) {
    let is_constant = assignments(body, name) == 1;
    for statement in body.iter_mut().filter(|it| it.mentions(name)) {
        match &mut statement.kind {
            Kind::WhilePresent(inner) => declare_at_first_value(&mut inner.body, name, ty),
            Kind::Assign { value, .. } => {
                let binding = Binding { name: name.into(), ty: Some(Ty::Scalar(ty)), value: value.clone() };
                statement.kind = if is_constant { Kind::Let(binding) } else { Kind::Var(binding) };
                return;
            }
            _ => {}
        }
    }
}

fn assignments(body: &[Statement], name: &str) -> usize {
    let count = |statement: &Statement| match &statement.kind {
        Kind::Assign { target, .. } => usize::from(target == name),
        Kind::WhilePresent(inner) => assignments(&inner.body, name),
        _ => 0,
    };
    body.iter().map(count).sum()
}
