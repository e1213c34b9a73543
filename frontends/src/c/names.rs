//! How the variables of the program form are spelled in C, and where.

use std::collections::{HashMap, HashSet};

use raise_scop::{Span, VarId};

/// Tells apart the things that have one name: the offset of the first declaration.
pub type Entity = usize;

#[derive(Clone, Debug)]
pub struct Spelling {
    /// The identifier that must mean `entity` where `text` is used.
    pub name: String,
    pub entity: Entity,
    pub text: String,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// An lvalue with an address.
    Object,
    /// An lvalue without one.
    Register,
    Value,
}

#[derive(Default)]
pub struct Names {
    spellings: HashMap<VarId, Spelling>,
    scopes: HashMap<String, Vec<(Span, Entity)>>,
    /// The local variables that the threads of an OpenMP construct share.
    pub contended: HashSet<VarId>,
}

impl Names {
    /// Records that a name means an entity within a scope, unless an inner scope says otherwise.
    pub fn declare(&mut self, name: &str, entity: Entity, scope: Span) {
        self.scopes.entry(name.into()).or_default().push((scope, entity));
    }

    pub fn spell(&mut self, variable: VarId, spelling: Spelling) {
        self.spellings.insert(variable, spelling);
    }

    /// The spelling of a variable, unless it has none or is hidden or undeclared at this offset.
    pub fn at(&self, variable: VarId, offset: usize) -> Option<&Spelling> {
        self.spellings.get(&variable).filter(|spelling| self.meaning(&spelling.name, offset) == Some(spelling.entity))
    }

    pub fn meaning(&self, name: &str, offset: usize) -> Option<Entity> {
        let visible = self.scopes.get(name)?.iter().filter(|(scope, _)| (scope.start..scope.end).contains(&offset));
        visible.max_by_key(|(scope, _)| scope.start).map(|&(_, entity)| entity)
    }
}
