//! The names that are declared around a piece of code.

use std::collections::HashMap;
use std::rc::Rc;

use raise_scop::Span;

use super::tree::VariableId;
use super::{Argument, Checker, Given};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::{Kind, Scope};
use crate::syntax::ast::{self, Dialect};
use crate::types::Type;
use crate::value::Value;

#[derive(Clone)]
pub struct Names<'a> {
    pub(super) scope: Scope<'a>,
    innermost: Option<Rc<Frame<'a>>>,
}

/// Declarations that see each other, in any order.
struct Frame<'a> {
    number: usize,
    entries: HashMap<(Kind, String), Entry<'a>>,
    outer: Option<Rc<Frame<'a>>>,
}

#[derive(Clone)]
pub(super) enum Entry<'a> {
    Value(Value),
    Type(Type),
    Checked(Result<VariableId, Reported>),
    /// It is checked when it is first needed.
    Variable(&'a ast::Variable, Origin),
    Routine(Signature<'a>),
    Alias(&'a ast::Alias),
}

/// Where a variable is declared.
#[derive(Clone)]
pub(super) enum Origin {
    Global,
    /// Among the parameters of an actor or a network.
    Parameter(Option<Argument>),
    State,
    Local,
}

#[derive(Clone, Copy)]
pub(super) enum Signature<'a> {
    Function(&'a ast::Function),
    Procedure(&'a ast::Procedure),
}

/// Tells a declaration from all others, and from itself under other arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    frame: usize,
    address: usize,
}

impl<'a> Entry<'a> {
    pub fn of(declaration: &'a ast::Declaration) -> Option<Self> {
        Some(match declaration {
            ast::Declaration::Variable(variable) => Self::Variable(variable, Origin::Global),
            ast::Declaration::Function(function) => Self::Routine(Signature::Function(function)),
            ast::Declaration::Procedure(procedure) => Self::Routine(Signature::Procedure(procedure)),
            ast::Declaration::Alias(alias) => Self::Alias(alias),
            ast::Declaration::Actor(_) | ast::Declaration::Network(_) => return None,
        })
    }

    fn kind(&self) -> Kind {
        match self {
            Self::Value(_) | Self::Checked(_) | Self::Variable(..) => Kind::Variable,
            Self::Routine(Signature::Function(_)) => Kind::Function,
            Self::Routine(Signature::Procedure(_)) => Kind::Procedure,
            Self::Alias(_) | Self::Type(_) => Kind::Type,
        }
    }
}

impl<'a> Names<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self { scope, innermost: None }
    }

    /// The globals, and the types among the arguments of an entity.
    pub(super) fn with_types(scope: Scope<'a>, arguments: &[Argument]) -> Self {
        let types = arguments.iter().filter_map(|Argument { name, given, .. }| match given {
            Given::Type(ty) => Some(((Kind::Type, name.clone()), Entry::Type(ty.clone()))),
            Given::Value(_) => None,
        });
        Self::new(scope).inside(0, types.collect())
    }

    pub fn with(&self, name: &str, value: Value) -> Self {
        self.inside(0, HashMap::from([((Kind::Variable, name.into()), Entry::Value(value))]))
    }

    fn inside(&self, number: usize, entries: HashMap<(Kind, String), Entry<'a>>) -> Self {
        Self { scope: self.scope, innermost: Some(Frame { number, entries, outer: self.innermost.clone() }.into()) }
    }

    fn frames(&self) -> impl Iterator<Item = &Rc<Frame<'a>>> {
        std::iter::successors(self.innermost.as_ref(), |frame| frame.outer.as_ref())
    }

    pub(super) fn is_orcc(&self) -> bool {
        self.scope.dialect() == Dialect::Orcc
    }

    /// Of a declaration in the innermost frame, or of a global one if there is none.
    pub(super) fn key<T>(&self, declaration: &T) -> Key {
        let frame = self.innermost.as_ref().map_or(0, |frame| frame.number);
        Key { frame, address: std::ptr::from_ref(declaration).addr() }
    }

    /// What a name means, and the names that its declaration sees.
    pub(super) fn find(&self, path: &ast::Path, kind: Kind) -> Result<Option<(Entry<'a>, Self)>, Reported> {
        if let Some(name) = path.simple() {
            let key = (kind, name.to_owned());
            if let Some((entry, frame)) = self.frames().find_map(|frame| Some((frame.entries.get(&key)?, frame))) {
                return Ok(Some((entry.clone(), Self { scope: self.scope, innermost: Some(frame.clone()) })));
            }
        }
        let global = self.scope.find(path, kind)?;
        Ok(global.and_then(|global| Some((Entry::of(global.declaration)?, Self::new(global.scope)))))
    }

    pub(super) fn resolve(&self, path: &ast::Path, kind: Kind) -> Result<(Entry<'a>, Self), Reported> {
        self.find(path, kind)?.ok_or_else(|| {
            let locals = self.frames().flat_map(|frame| frame.entries.keys()).filter(|(own, _)| *own == kind);
            self.scope.unknown(path, kind, locals.map(|(_, name)| name.as_str()))
        })
    }

    pub(super) fn report(&self, diagnostic: impl Into<Diagnostic>) -> Reported {
        self.scope.library.report(diagnostic)
    }

    pub(super) fn error(&self, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(span, message))
    }

    pub(super) fn twice(&self, name: &ast::Name, first: Span) -> Reported {
        self.report(Diagnostic::error(name.span, format!("`{name}` is declared twice")).label(first, "first here"))
    }
}

impl Checker {
    /// Opens a frame. Of two declarations with one name, the first counts.
    pub(super) fn declare<'a, 'n>(
        &mut self,
        names: &Names<'a>,
        declarations: impl IntoIterator<Item = (&'n ast::Name, Entry<'a>)>,
    ) -> Names<'a> {
        let (mut entries, mut spans) = (HashMap::new(), HashMap::new());
        for (name, entry) in declarations.into_iter().filter(|(name, _)| name.text != "_") {
            let key = (entry.kind(), name.text.clone());
            if let Some(&first) = spans.get(&key) {
                self.fail(names.twice(name, first));
            } else {
                spans.insert(key.clone(), name.span);
                entries.insert(key, entry);
            }
        }
        self.frames += 1;
        names.inside(self.frames, entries)
    }
}
