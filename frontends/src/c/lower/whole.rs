//! What only a whole program needs, since no other compiler sees it: objects, strings and copies of any struct.
//!
//! A struct that is too large to split is passed as the address of a copy, and returned through one more argument.

use std::collections::HashMap;

use raise_clang::{Cursor, Kind, Type as CType, TypeKind};
use raise_scop::layout::{Object, Pointer};
use raise_scop::program::StmtKind;
use raise_scop::{Expr, ExprKind, Span, Type, VarId};

use super::damage::Declaration;
use super::place::{Location, Place};
use super::syntax::{self, Class, bare};
use super::variable::{Storage, entity};
use super::{Lowered, Lowerer, assignment, extents, unsupported};
use crate::c::library;

fn innermost_type(ty: CType) -> CType {
    match ty.kind() {
        TypeKind::Array { element, .. } | TypeKind::VariableArray(element) => innermost_type(element),
        _ => ty,
    }
}

pub fn address(variable: VarId) -> Expr {
    Expr::new(Type::Pointer, ExprKind::Address(variable))
}

fn object(ty: CType, is_static: bool) -> Object {
    let (element, is_constant) =
        (Class::of(innermost_type(ty)).scalar(), ty.is_const() || innermost_type(ty).is_const());
    Object { size: ty.size(), is_static, is_constant, element, initialiser: Vec::new() }
}

impl<'a> Lowerer<'a> {
    pub(super) fn is_large_record(&self, ty: CType) -> bool {
        self.settings.is_whole && Class::of(ty) == Class::Record && self.leaves(ty).is_none()
    }

    /// Whether a variable is a pointer to its value: an array of variable length, or a large struct that is passed.
    pub(super) fn is_indirect(&self, declaration: Cursor<'a>) -> bool {
        match declaration.kind() {
            Kind::Parameter => self.is_large_record(declaration.ty()),
            _ => {
                self.settings.is_whole
                    && Class::of(declaration.ty()) == Class::Decaying
                    && extents::extent_count(declaration.ty()) > 0
            }
        }
    }

    pub(super) fn note_layout(&mut self, declaration: Cursor<'a>, storage: Storage) {
        let (Storage::Scalar(variable) | Storage::Memory(variable)) = storage else { return };
        let (ty, is_parameter) = (declaration.ty(), declaration.kind() == Kind::Parameter);
        if let Some(target) = syntax::target(ty).filter(|_| is_parameter) {
            let is_restricted = self.is_restricted(declaration);
            self.output
                .layout
                .pointers
                .insert(variable, Pointer { is_restricted, element: Class::of(innermost_type(target)).scalar() });
        } else if declaration.has_static_storage() {
            self.unplaced.push((variable, declaration));
        } else if matches!(storage, Storage::Memory(_)) {
            self.output.layout.objects.insert(variable, object(ty, false));
        }
    }

    /// libclang shows an array parameter as an array, without the qualifiers in its first brackets.
    fn is_restricted(&self, parameter: Cursor<'a>) -> bool {
        let tokens = self.source.tokens_in(Span { start: parameter.offset(), end: parameter.extent().end });
        let mut first = tokens.iter().map(|it| self.source.spelling(it)).take_while(|&it| it != b"]");
        parameter.ty().is_restrict()
            || Class::of(parameter.ty()) == Class::Decaying && first.any(|it| bare(it) == b"restrict")
    }

    /// Lays out each variable of static storage that is used, and those that their initialisers use.
    pub(super) fn place_statics(&mut self, declarations: &[Declaration<'a>]) {
        let tentative = declarations.iter().filter(|it| it.cursor.kind() == Kind::Variable && !it.cursor.is_extern());
        let tentative: HashMap<_, _> = tentative.map(|it| (entity(it.cursor), it.cursor)).collect();
        while let Some((variable, declaration)) = self.unplaced.pop() {
            let mut placed = Object::default();
            if let Some(definition) = declaration.definition().or(tentative.get(&entity(declaration)).copied()) {
                self.function = Default::default();
                self.function.is_static_initialiser = true;
                let initialiser = self.statements(|this| {
                    let fill =
                        |this: &mut Self, value| this.initialise_object(&address(variable), definition.ty(), value);
                    definition
                        .initialiser()
                        .into_iter()
                        .for_each(|value| this.or_opaque(value, |this| fill(this, value)));
                });
                placed = Object { initialiser, ..object(definition.ty(), true) };
            }
            self.output.layout.objects.insert(variable, placed);
        }
    }

    pub(super) fn temporary_object(&mut self, name: &str, ty: CType, is_static: bool) -> VarId {
        let variable = self.new_variable(name, None, true);
        self.output.layout.objects.insert(variable, object(ty, is_static));
        variable
    }

    /// Nothing can be called through it, so an empty object will do.
    pub(super) fn function_address(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        let function = node.referenced().filter(|it| it.kind() == Kind::Function && self.settings.is_whole);
        let function = function.ok_or_else(|| unsupported(node, "the address of a function"))?;
        let known = self.function_objects.get(&entity(function)).copied();
        let variable = known.unwrap_or_else(|| self.empty_object(&function.name(), true));
        self.function_objects.insert(entity(function), variable);
        Ok(address(variable))
    }

    pub(super) fn empty_object(&mut self, name: &str, is_static: bool) -> VarId {
        let (variable, object) = (
            self.new_variable(name, None, true),
            Object { size: Some(0), is_static, is_constant: is_static, ..Object::default() },
        );
        self.output.layout.objects.insert(variable, object);
        variable
    }

    /// The name by which a whole program calls a function, and whether the call keeps its arguments.
    pub(super) fn whole_name(&self, function: Cursor<'a>) -> (String, bool) {
        match function.name() {
            name if function.definition().is_some() => (name, true),
            name if name == "__assert_fail" => ("abort".into(), false),
            name => (library::name_for(&name).unwrap_or(name), true),
        }
    }

    /// The object of a string literal or a compound literal, or of a list that has the type of a struct.
    pub(super) fn literal(&mut self, node: Cursor<'a>) -> Lowered<Place> {
        let is_string = node.kind() == Kind::StringLiteral;
        let is_static = is_string || self.function.is_static_initialiser;
        let variable = self.temporary_object(if is_string { "string" } else { "literal" }, node.ty(), is_static);
        let value = node.children().pop().filter(|_| node.kind() == Kind::CompoundLiteral).unwrap_or(node);
        let outer = std::mem::replace(&mut self.function.is_static_initialiser, is_static);
        let (statements, filled) = self.capture(|this| this.initialise_object(&address(variable), node.ty(), value));
        self.function.is_static_initialiser = outer;
        match self.output.layout.objects.get_mut(&variable).filter(|_| is_static) {
            Some(object) => (object.initialiser, object.is_constant) = (statements, is_string || object.is_constant),
            None => self.emitted.extend(statements),
        }
        filled.map(|()| Place { location: Location::Memory(address(variable)), class: Class::of(node.ty()) })
    }

    /// Where the value of a struct is, which may be no lvalue.
    pub(super) fn record_address(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        let node = syntax::innermost(node);
        let span = syntax::span(node);
        match (node.kind(), &node.children()[..]) {
            (_, &[target, source]) if assignment::is_assignment(node) => {
                let target = self.record_address(target)?;
                let target = self.pin(span, target);
                self.copy_object(&target, source).map(|()| target)
            }
            (Kind::Call, _) => {
                let result = address(self.temporary_object("result", node.ty(), false));
                self.invoke_with(node, None, std::slice::from_ref(&result)).map(|_| result)
            }
            (Kind::Conditional, &[condition, then, otherwise]) => {
                let (condition, result) =
                    (self.condition(condition), address(self.temporary_object("choice", node.ty(), false)));
                let [then, otherwise] =
                    [then, otherwise].map(|arm| self.capture(|this| this.copy_object(&result, arm)));
                self.emit(span, StmtKind::If { condition, then: then.0, otherwise: otherwise.0 });
                then.1.and(otherwise.1).map(|()| result)
            }
            _ => self.place(node)?.address().ok_or_else(|| unsupported(node, "this copy of a structure")),
        }
    }

    /// Copies the value of any struct to an address.
    pub(super) fn copy_object(&mut self, target: &Expr, source: Cursor<'a>) -> Lowered<()> {
        if self.leaves(source.ty()).is_some() {
            return self
                .copy_record(Place { location: Location::Memory(target.clone()), class: Class::Record }, source);
        }
        let bytes = Expr::index(source.ty().size().ok_or_else(|| syntax::unsupported_type(source))?.into());
        let arguments = vec![target.clone(), self.nested(source, |this| this.record_address(source))?, bytes];
        self.emit(
            syntax::span(source),
            StmtKind::Call { result: None, function: "__builtin_memcpy".into(), arguments },
        );
        Ok(())
    }

    pub(super) fn pass_large_record(&mut self, argument: Cursor<'a>) -> Lowered<Vec<Expr>> {
        let copy = address(self.temporary_object("argument", argument.ty(), false));
        self.copy_object(&copy, argument).map(|()| vec![copy])
    }
}
