//! Gives each C variable its variables in the program form.

use raise_clang::{Constant, Cursor, Kind};
use raise_scop::{Expr, Span, Type, VarId};

use super::statics::Static;
use super::syntax::{self, Class, bare};
use super::{Lowerer, arithmetic, cxx};
use crate::c::names::{Entity, Form, Spelling};

#[derive(Clone)]
pub struct Binding {
    pub storage: Storage,
    pub class: Class,
    /// The run-time extents in its type, outermost first. Empty if they are not known.
    pub extents: Vec<Expr>,
    /// The value of a `const` integer.
    pub constant: Option<Expr>,
}

#[derive(Clone, Copy)]
pub enum Storage {
    Scalar(VarId),
    /// The real and imaginary parts of a complex variable that has no address.
    Parts([VarId; 2]),
    /// The consecutive variables for the scalars in a struct that has no address.
    Fields {
        first: VarId,
        count: usize,
    },
    Memory(VarId),
    /// The pointer that a reference holds.
    Reference(VarId),
    /// Every use is opaque, because it is the kind of variable that this names.
    Unusable(VarId, &'static str),
}

impl Storage {
    pub fn variables(self) -> Vec<VarId> {
        match self {
            Self::Scalar(variable)
            | Self::Memory(variable)
            | Self::Reference(variable)
            | Self::Unusable(variable, _) => vec![variable],
            Self::Parts(parts) => parts.into(),
            Self::Fields { first, count } => (first.0..first.0 + count).map(VarId).collect(),
        }
    }
}

pub fn entity(declaration: Cursor) -> Entity {
    declaration.canonical().offset()
}

fn is_in_function(declaration: Cursor) -> bool {
    declaration.parent().is_some_and(|scope| matches!(scope.kind(), Kind::Function | Kind::Method))
}

impl<'a> Lowerer<'a> {
    /// Notes that a declaration's name is in scope up to an offset, and any attribute that makes it special.
    pub(super) fn announce(&mut self, declaration: Cursor<'a>, end: usize) {
        let scope = Span { start: declaration.offset(), end };
        self.output.names.declare(&declaration.name(), entity(declaration), scope);
        let is_special = |word: &[u8]| matches!(bare(word), b"weak" | b"weakref" | b"alias" | b"cleanup" | b"blocks");
        let makes_special = |child: Cursor| {
            child.kind() == Kind::AsmLabel
                || child.is_attribute() && self.source.words_in(syntax::span(child)).any(is_special)
        };
        if declaration.children().into_iter().any(makes_special) {
            self.special.insert(entity(declaration));
        }
    }

    /// What a variable stands for here. One of static storage is bound on first use.
    pub(super) fn binding(&mut self, declaration: Cursor<'a>) -> Binding {
        if let Some(binding) = self.bindings.get(&entity(declaration)) {
            return binding.clone();
        }
        let obstacle = (!declaration.has_static_storage()).then_some("a variable that is declared in an expression");
        let binding = self.new_binding(declaration, entity(declaration), obstacle);
        self.bindings.insert(entity(declaration), binding.clone());
        binding
    }

    /// Makes fresh variables, which are spelled by the declaration's name wherever that means `owner`.
    pub(super) fn new_binding(
        &mut self,
        declaration: Cursor<'a>,
        owner: Entity,
        obstacle: Option<&'static str>,
    ) -> Binding {
        let absolute = self.absolute_name(declaration).filter(|_| owner == entity(declaration));
        if let Some(name) = &absolute {
            self.output.names.declare(name, owner, Span { start: owner, end: usize::MAX });
        }
        let name = absolute.unwrap_or_else(|| declaration.name());
        let is_parameter = declaration.kind() == Kind::Parameter;
        let class = if is_parameter { Class::of_value(declaration) } else { Class::of(declaration.ty()) };
        let is_static = declaration.has_static_storage();
        let shared = is_static && owner == entity(declaration)
            || self.function.address_taken.contains(&entity(declaration)) && !declaration.is_register();
        let obstacle = obstacle.or_else(|| self.obstacle(declaration, class));
        let referent = cxx::referent(declaration.ty()).or(self.is_indirect(declaration).then(|| declaration.ty()));
        if let (Some(referent), None) = (referent, obstacle) {
            let (pointer, text) =
                (self.new_variable(&name, Some(Type::Pointer), false), format!("__builtin_addressof({name})"));
            self.output.names.spell(pointer, Spelling { name, entity: owner, text, form: Form::Value });
            let (storage, class) = (Storage::Reference(pointer), Class::of(referent));
            return Binding { storage, class, extents: Vec::new(), constant: None };
        }
        let is_split = matches!(class, Class::Complex(_)) && !shared;
        let form = if declaration.is_register() || is_split { Form::Register } else { Form::Object };
        let leaves = self.leaves(declaration.ty()).filter(|_| !shared && !is_static);
        let mut named = |text: String, ty: Option<Type>| {
            let variable = self.new_variable(text.trim_start_matches("::"), ty, shared || ty.is_none());
            self.output.names.spell(variable, Spelling { name: name.clone(), entity: owner, text, form });
            variable
        };
        let storage = match (obstacle, class, class.scalar()) {
            (Some(kind), ..) => Storage::Unusable(named(name.clone(), None), kind),
            (_, _, Some(ty)) => Storage::Scalar(named(name.clone(), Some(ty))),
            (_, Class::Complex(ty), _) if is_split => {
                Storage::Parts(["__real__", "__imag__"].map(|part| named(format!("{part} {name}"), Some(ty))))
            }
            _ if let Some(leaves) = leaves => {
                let each = leaves.iter().map(|leaf| named(format!("{name}{}", leaf.path), Some(leaf.ty)));
                Storage::Fields { first: each.collect::<Vec<_>>()[0], count: leaves.len() }
            }
            _ => Storage::Memory(named(name.clone(), None)),
        };
        if let Storage::Memory(variable) = storage
            && is_static
            && !declaration.has_external_linkage()
            && !declaration.children().into_iter().any(|it| {
                it.is_attribute()
                    && self.source.words_in(syntax::span(it)).any(|word| matches!(bare(word), b"used" | b"section"))
            })
        {
            self.statics.push(Static { variable, name: declaration.name(), offset: entity(declaration) });
        }
        if self.settings.is_whole || is_parameter {
            self.note_layout(declaration, storage);
        }
        let constant = if is_static { self.static_constant(declaration, class) } else { None };
        Binding { storage, class, extents: Vec::new(), constant }
    }

    fn absolute_name(&self, declaration: Cursor<'a>) -> Option<String> {
        let is_global = declaration.has_static_storage() && !is_in_function(declaration);
        is_global.then(|| self.scopes.absolute_name(declaration)).flatten()
    }

    fn cxx_obstacle(&self, declaration: Cursor<'a>) -> Option<&'static str> {
        if !declaration.has_static_storage() {
            let is_unnamed = declaration.kind() == Kind::Variable && !syntax::is_identifier(&declaration.name());
            is_unnamed.then_some("an anonymous union")
        } else if declaration.is_thread_local() || cxx::referent(declaration.ty()).is_some() {
            Some("a static reference or a thread-local variable")
        } else {
            let has_name = is_in_function(declaration) || self.absolute_name(declaration).is_some();
            (!has_name || !syntax::is_identifier(&declaration.name()))
                .then_some("a static member, or a global variable without a unique name,")
        }
    }

    fn obstacle(&self, declaration: Cursor<'a>, class: Class) -> Option<&'static str> {
        let is_global = declaration.has_static_storage();
        if self.special.contains(&entity(declaration)) {
            Some("a variable with an `asm` label or a `weak`, `alias` or `cleanup` attribute")
        } else if self.settings.is_cxx
            && let Some(kind) = self.cxx_obstacle(declaration)
        {
            Some(kind)
        } else if is_global && self.special_names.contains(&*declaration.name()) {
            Some("a variable that a pragma makes weak or private to a thread")
        } else if declaration.is_register() && matches!(class, Class::Record | Class::Decaying | Class::Other) {
            Some("a `register` variable that is not a scalar")
        } else {
            (declaration.ty().is_volatile() && !self.settings.is_whole).then_some("a volatile variable")
        }
    }

    /// The value of a name for a static constant of C++, which need not have storage.
    pub(super) fn named_constant(&self, node: Cursor<'a>) -> Option<Expr> {
        let is_constant = |it: &Cursor| self.settings.is_cxx && it.has_static_storage() && it.ty().is_const();
        let initialiser = node.referenced().filter(is_constant)?.initialiser()?;
        let ty = Class::of(node.ty()).scalar().filter(|_| !self.uses_builtin(initialiser))?;
        super::expression::constant(node, ty).ok()
    }

    /// The user's compiler may give a built-in function another value than clang does.
    fn uses_builtin(&self, node: Cursor<'a>) -> bool {
        self.source.words_in(syntax::span(node)).any(|word| word.starts_with(b"__builtin"))
    }

    fn static_constant(&self, declaration: Cursor<'a>, class: Class) -> Option<Expr> {
        let ty = class.scalar().filter(|ty| ty.is_integer() && declaration.ty().is_const())?;
        let definition = declaration.definition()?;
        match definition.evaluate()? {
            Constant::Int(value) if !self.uses_builtin(definition.initialiser()?) => Some(arithmetic::wrap(ty, value)),
            _ => None,
        }
    }
}
