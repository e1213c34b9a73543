//! Lowers the declarations inside a function.

use raise_clang::{Cursor, Kind, TypeKind};
use raise_scop::program::StmtKind;
use raise_scop::{Cause, Expr, Span, VarId};

use super::function::EVERYWHERE;
use super::place::{Location, Place};
use super::syntax::{self, Class, bare};
use super::variable::{Binding, Storage, entity};
use super::{Lowered, Lowerer, arithmetic, unsupported, whole};

impl<'a> Lowerer<'a> {
    /// Binds a parameter, and returns its variables.
    pub(super) fn parameter(&mut self, declaration: Cursor<'a>) -> Vec<VarId> {
        self.announce(declaration, self.function.scope_end);
        let mut binding = self.new_binding(declaration, entity(declaration), None);
        binding.extents = self.declared_extents(declaration, self.infers_type(syntax::span(declaration)));
        let variables = binding.storage.variables();
        let storage = binding.storage;
        self.bindings.insert(entity(declaration), binding);
        match storage {
            Storage::Memory(object) if self.settings.is_whole => self.receive_record(declaration, object),
            _ => variables,
        }
    }

    pub(super) fn declarations(&mut self, statement: Cursor<'a>) {
        let declarations = statement.children();
        let whole = syntax::span(statement);
        let first_value =
            declarations.iter().find(|first| syntax::is_variable(first)).and_then(|first| first.initialiser());
        let is_inferred =
            self.infers_type(Span { end: first_value.map_or(whole.end, |it| it.extent().start), ..whole });
        for declaration in declarations {
            if matches!(declaration.kind(), Kind::Variable | Kind::Typedef | Kind::Function) {
                self.announce(declaration, self.function.scope_end);
            }
            // libclang shows the type of an array parameter as an array, and `typeof` can pass that on to a pointer.
            let is_doubtful = is_inferred && Class::of(declaration.ty()) == Class::Decaying;
            match declaration.kind() {
                Kind::Variable => self.local(declaration, is_inferred, is_doubtful),
                Kind::Typedef if is_doubtful => {
                    self.function.abandoned = Some(Cause::Unsupported("an array type made with `typeof`".into()));
                }
                Kind::Typedef => {
                    let extents = self.declared_extents(declaration, is_inferred);
                    self.typedef_extents.insert(entity(declaration), extents);
                }
                // A structured binding, for one.
                Kind::Other if self.settings.is_cxx => {
                    self.opaque(statement, unsupported(declaration, "this form of declaration"), None);
                }
                _ => {}
            }
        }
    }

    /// Whether some text may take a type from an expression.
    pub(super) fn infers_type(&self, span: Span) -> bool {
        self.source
            .words_in(span)
            .any(|word| matches!(bare(word), b"typeof" | b"typeof_unqual" | b"auto" | b"auto_type" | b"decltype"))
    }

    fn local(&mut self, declaration: Cursor<'a>, is_inferred: bool, is_doubtful: bool) {
        let span = syntax::span(declaration);
        let extents = self.declared_extents(declaration, is_inferred);
        let obstacle = is_doubtful.then_some("an array that is declared with `typeof`");
        let known = self.bindings.get(&entity(declaration)).filter(|_| declaration.has_static_storage()).cloned();
        let binding = known.unwrap_or_else(|| self.new_binding(declaration, entity(declaration), obstacle));
        let binding = Binding { extents, ..binding };
        self.bindings.insert(entity(declaration), binding.clone());
        if declaration.has_static_storage() {
            if self.settings.is_cxx && declaration.initialiser().is_some() && binding.constant.is_none() {
                self.opaque(declaration, unsupported(declaration, "the initialiser of a static variable"), None);
            }
            // A call in front of a statement that holds this declaration could not name the variable.
            return self.require_reach(EVERYWHERE);
        }
        for variable in binding.storage.variables() {
            self.emit(span, StmtKind::Declare(variable));
        }
        if let (Storage::Reference(result), true) = (binding.storage, self.is_indirect(declaration)) {
            return self.or_opaque(declaration, |this| {
                // The one object is resized each time, so a loop does not pile them up.
                let object = whole::address(this.empty_object(&declaration.name(), false));
                let arguments = vec![object, this.size_with(declaration.ty(), &binding.extents, declaration)?];
                this.emit(
                    span,
                    StmtKind::Call { result: Some(result), function: "__builtin_realloc".into(), arguments },
                );
                declaration.initialiser().map_or(Ok(()), |it| Err(unsupported(it, "this initialiser of an array")))
            });
        }
        if declaration.initialiser().is_some() || self.special.contains(&entity(declaration)) {
            self.or_opaque(declaration, |this| this.initialise(declaration, &binding));
        }
    }

    fn initialise(&mut self, declaration: Cursor<'a>, binding: &Binding) -> Lowered<()> {
        if let (Storage::Reference(variable), Some(object)) = (binding.storage, declaration.initialiser()) {
            let value = self.bound_address(object)?;
            self.emit(syntax::span(declaration), StmtKind::Assign { variable, value });
            return Ok(());
        }
        let (place, span) = (self.variable_place(declaration, declaration)?, syntax::span(declaration));
        let Some(initialiser) = declaration.initialiser() else { return Ok(()) };
        match (binding.class, binding.storage) {
            (_, Storage::Memory(object)) if self.settings.is_whole => {
                self.initialise_object(&whole::address(object), declaration.ty(), initialiser)
            }
            (Class::Decaying, Storage::Memory(_)) => self.fill_array(declaration, &place, initialiser),
            (Class::Record, _) if self.leaves(declaration.ty()).is_some() => self.copy_record(place, initialiser),
            (Class::Complex(_), _) => {
                let value = self.complex(initialiser)?;
                self.store_complex(declaration, &place, value)
            }
            (Class::Scalar(_) | Class::Flag, _) => {
                let value = arithmetic::cast(self.value(initialiser)?, binding.class);
                if declaration.ty().is_const() && value.as_int().is_some() {
                    self.bindings.entry(entity(declaration)).and_modify(|own| own.constant = Some(value.clone()));
                }
                self.store(span, &place, value);
                Ok(())
            }
            _ => Err(unsupported(declaration, format!("the initialiser of a variable of type `{}`", declaration.ty()))),
        }
    }

    /// Initialises an array of scalars, such as a row of accumulators, with zeros or from a short plain list.
    fn fill_array(&mut self, declaration: Cursor<'a>, array: &Place, list: Cursor<'a>) -> Lowered<()> {
        const LONGEST: u64 = 64;
        let refusal = || unsupported(list, "this initialiser of an array");
        if let Location::Memory(base) = &array.location
            && self.clear_array(declaration.ty(), base, list)
        {
            return Ok(());
        }
        let (
            TypeKind::Array { element, length: Some(length @ ..=LONGEST) },
            Kind::InitialiserList,
            Location::Memory(base),
        ) = (declaration.ty().kind(), list.kind(), &array.location)
        else {
            return Err(refusal());
        };
        let (class, items, span) = (Class::of(element), list.children(), syntax::span(list));
        // A designator has no scalar type, and a string in braces is the whole array.
        let is_plain = |item: &Cursor| Class::of(item.ty()).scalar().is_some();
        let ty = class.scalar().filter(|_| items.iter().all(is_plain)).ok_or_else(refusal)?;
        if self.settings.is_cxx && syntax::holds_records(element) {
            return Err(refusal());
        }
        for position in 0..length {
            let value = items.get(position as usize).map_or(Ok(Expr::index(0)), |&item| self.value(item))?;
            let address = arithmetic::advance(base.clone(), Expr::index(i128::from(position) * i128::from(ty.size())));
            self.emit(span, StmtKind::Store { address, value: arithmetic::cast(value, class) });
        }
        Ok(())
    }
}
