//! The variable table of a SCoP.

use std::collections::HashMap;

use raise_isl::Tuple;

use crate::{Expr, Type, VarId};

/// What isl may take a variable for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An index that changes inside the SCoP.
    Counter,
    /// An index that does not.
    Parameter,
    /// Anything else: isl never sees it.
    Value,
}

/// Variables with unique names, by which isl knows them.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    entries: Vec<(String, Type, Role)>,
    by_name: HashMap<String, VarId>,
}

impl Variables {
    /// A new variable, whose name is an identifier like `hint`.
    pub fn add(&mut self, hint: &str, ty: Type, role: Role) -> VarId {
        let name = unique_identifier(hint, |name| self.by_name.contains_key(name));
        let variable = VarId(self.entries.len());
        self.by_name.insert(name.clone(), variable);
        self.entries.push((name, ty, role));
        variable
    }

    pub fn name(&self, variable: VarId) -> &str {
        &self.entries[variable.0].0
    }

    pub fn ty(&self, variable: VarId) -> Type {
        self.entries[variable.0].1
    }

    pub fn role(&self, variable: VarId) -> Role {
        self.entries[variable.0].2
    }

    /// The variable as an expression.
    pub fn read(&self, variable: VarId) -> Expr {
        Expr::variable(self.ty(variable), variable)
    }

    pub fn named(&self, name: &str) -> Option<VarId> {
        self.by_name.get(name).copied()
    }

    pub fn all(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.entries.len()).map(VarId)
    }

    /// Whether the expression mentions a counter.
    pub fn varies(&self, expr: &Expr) -> bool {
        expr.variables().any(|variable| self.role(variable) == Role::Counter)
    }

    pub fn tuple(&self, name: &str, members: impl IntoIterator<Item = VarId>) -> Tuple {
        Tuple { name: name.into(), members: members.into_iter().map(|member| self.name(member).into()).collect() }
    }
}

pub(crate) fn unique_identifier(hint: &str, taken: impl Fn(&str) -> bool) -> String {
    let words: Vec<&str> =
        hint.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let mut stem = words.join("_");
    if stem.chars().next().is_none_or(|first| first.is_ascii_digit()) {
        stem.insert(0, 'v');
    }
    let numbered = (1..).map(|number| format!("{stem}_{number}"));
    std::iter::once(stem.clone()).chain(numbered).find(|name| !taken(name)).unwrap_or_default()
}
