//! Lowers lvalues.

use raise_clang::{Cursor, Kind, TypeKind, UnaryOperator};
use raise_scop::program::{Field, Stmt, StmtKind};
use raise_scop::{BinaryOp, Cause, Expr, ExprKind, Remark, Span, Type, UnaryOp, VarId};

use super::bits::{self, Bits};
use super::syntax::{self, Class};
use super::variable::Storage;
use super::{Lowered, Lowerer, arithmetic, cxx, unsupported};

/// An object.
#[derive(Clone)]
pub struct Place {
    pub location: Location,
    pub class: Class,
}

#[derive(Clone)]
pub enum Location {
    Variable(VarId),
    Parts([VarId; 2]),
    /// The first of the variables for a struct.
    Fields(VarId),
    Memory(Expr),
    Bits(Bits),
}

impl Place {
    /// The value of a scalar, or the address of an array.
    pub fn read(&self) -> Option<Expr> {
        match &self.location {
            Location::Memory(address) if self.class == Class::Decaying => Some(address.clone()),
            Location::Memory(address) => Some(Expr::load(self.class.scalar()?, address.clone())),
            Location::Bits(bits) => Some(bits.read()),
            Location::Variable(variable) => Some(Expr::variable(self.class.scalar()?, *variable)),
            Location::Parts(_) | Location::Fields(_) => None,
        }
    }

    pub fn address(self) -> Option<Expr> {
        match self.location {
            Location::Memory(address) => Some(address),
            Location::Variable(variable) => Some(Expr::new(Type::Pointer, ExprKind::Address(variable))),
            Location::Parts(_) | Location::Fields(_) | Location::Bits(_) => None,
        }
    }

    /// The real and the imaginary part of a complex object.
    pub fn parts(&self) -> Option<[Self; 2]> {
        let Class::Complex(ty) = self.class else { return None };
        let locations = match &self.location {
            Location::Parts(parts) => parts.map(Location::Variable),
            Location::Memory(address) => [0, ty.size()]
                .map(|bytes| Location::Memory(arithmetic::advance(address.clone(), Expr::index(bytes.into())))),
            Location::Variable(_) | Location::Fields(_) | Location::Bits(_) => return None,
        };
        Some(locations.map(|location| Self { location, class: Class::Scalar(ty) }))
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn place(&mut self, node: Cursor<'a>) -> Lowered<Place> {
        let node = syntax::unwrapped(node);
        self.check_access(node)?;
        self.nested(node, |this| match (node.kind(), node.unary_operator()) {
            (Kind::Name, _) => match node.referenced().filter(syntax::is_variable) {
                Some(declaration) => this.variable_place(node, declaration),
                None => Ok(Place { location: Location::Memory(this.function_address(node)?), class: Class::Decaying }),
            },
            (Kind::Subscript, _) => {
                let [mut pointer, mut index] = syntax::operands(node)?;
                if syntax::target(pointer.ty()).is_none() {
                    std::mem::swap(&mut pointer, &mut index);
                }
                let base = this.value(pointer)?;
                let (base, count) = this.after(syntax::span(node), base, |this| this.integer(index));
                pointee(pointer, this.displace(pointer, base, BinaryOp::Add, count?)?)
            }
            (Kind::Unary, UnaryOperator::Dereference) => {
                let [pointer] = syntax::operands(node)?;
                pointee(pointer, this.value(pointer)?)
            }
            (Kind::Unary, part @ (UnaryOperator::Real | UnaryOperator::Imaginary)) => {
                let [whole] = syntax::operands(node)?;
                let [real, imaginary] = this.place(whole)?.parts().ok_or_else(|| syntax::unsupported_type(whole))?;
                Ok(if part == UnaryOperator::Real { real } else { imaginary })
            }
            (Kind::Member, _) => this.member(node),
            (Kind::StringLiteral | Kind::CompoundLiteral, _) if this.settings.is_whole => this.literal(node),
            _ if this.settings.is_cxx => this.cxx_place(node),
            _ if Class::of(node.ty()) == Class::Record => this.record_value(node),
            _ => Err(this.unknown_expression(node)),
        })
    }

    /// The object that a declaration names at `node`.
    pub(super) fn variable_place(&mut self, node: Cursor<'a>, declaration: Cursor<'a>) -> Lowered<Place> {
        self.check_access(node)?;
        if declaration.is_thread_local() && self.function.restrictions.is_serialised {
            return Err(unsupported(node, "a thread-local variable in a parallel loop"));
        }
        let binding = self.binding(declaration);
        let location = match binding.storage {
            Storage::Scalar(variable) => Location::Variable(variable),
            Storage::Parts(parts) => Location::Parts(parts),
            Storage::Fields { first, .. } => Location::Fields(first),
            Storage::Memory(variable) => Location::Memory(Expr::new(Type::Pointer, ExprKind::Address(variable))),
            Storage::Reference(pointer) => Location::Memory(Expr::variable(Type::Pointer, pointer)),
            Storage::Unusable(_, kind) => return Err(unsupported(node, kind)),
        };
        Ok(Place { location, class: binding.class })
    }

    fn check_access(&self, node: Cursor) -> Lowered<()> {
        let ty = node.ty();
        if ty.is_volatile() && !self.settings.is_whole {
            Err(Remark { span: syntax::span(node), cause: Cause::Volatile })
        } else if ty.has_address_space() {
            Err(unsupported(node, "an access to another address space"))
        } else if ty.alignment() < ty.canonical().alignment() && !self.settings.is_whole {
            Err(unsupported(node, "an access that may be misaligned"))
        } else {
            Ok(())
        }
    }

    fn member(&mut self, node: Cursor<'a>) -> Lowered<Place> {
        let field = node.referenced().filter(|field| field.kind() == Kind::Field);
        let field = field.ok_or_else(|| unsupported(node, "a member that is not a field"))?;
        if field.is_bit_field() && !self.settings.is_whole {
            return Err(unsupported(node, "a bit-field"));
        } else if self.has_reversed_fields {
            return Err(unsupported(node, "a field in a file that uses `scalar_storage_order`"));
        }
        let (object, record) = match node.children()[..] {
            [base] if !self.settings.is_cxx && Class::of(base.ty()) == Class::Record => {
                match self.place(base)?.location {
                    Location::Memory(object) => (object, base.ty()),
                    Location::Fields(first) => return self.split_member(node, base.ty(), first),
                    _ => return Err(syntax::unsupported_type(base)),
                }
            }
            _ => self.owner(node)?,
        };
        let offset = record
            .offset_of(&node.name())
            .or_else(|| anonymous_offset(record, field).filter(|_| self.settings.is_whole));
        let offset = offset.ok_or_else(|| unsupported(node, "this field"))?;
        if field.is_bit_field() {
            return bits::place(field, object, offset, node);
        }
        let offset = offset / 8;
        let is_reference = cxx::referent(field.ty()).is_some();
        let needed =
            if is_reference { Type::Pointer.size().into() } else { node.ty().canonical().alignment().unwrap_or(1) };
        if !self.settings.is_whole && (offset % needed != 0 || record.alignment() < Some(needed)) {
            return Err(unsupported(node, "a field of a packed structure"));
        }
        if let ExprKind::Variable(variable) | ExprKind::Address(variable) = object.kind {
            let field =
                Field { name: node.name(), is_array: matches!(node.ty().canonical().kind(), TypeKind::Array { .. }) };
            self.output.program.variables[variable.0].fields.insert(offset.into(), field);
        }
        let address = arithmetic::advance(object, Expr::index(offset.into()));
        let address = if is_reference { Expr::load(Type::Pointer, address) } else { address };
        Ok(Place { location: Location::Memory(address), class: Class::of(node.ty()) })
    }

    /// Adds a count of elements to `base`, or subtracts it. `pointer` is the expression that gave `base`.
    pub(super) fn displace(&mut self, pointer: Cursor<'a>, base: Expr, op: BinaryOp, count: Expr) -> Lowered<Expr> {
        let count = arithmetic::convert(count, Type::INDEX);
        let count = if op == BinaryOp::Sub { arithmetic::unary(UnaryOp::Negate, count) } else { count };
        let size = self.element_size(pointer)?;
        let bytes = if count.as_int() == Some(0) { count } else { arithmetic::binary(BinaryOp::Mul, count, size) };
        Ok(arithmetic::advance(base, bytes))
    }

    pub(super) fn element_size(&mut self, pointer: Cursor<'a>) -> Lowered<Expr> {
        self.size(syntax::target(pointer.ty()).ok_or_else(|| syntax::unsupported_type(pointer))?, pointer)
    }

    /// Writes a value of the right type to a scalar.
    pub(super) fn store(&mut self, span: Span, place: &Place, value: Expr) {
        match &place.location {
            Location::Memory(address) => self.emit(span, StmtKind::Store { address: address.clone(), value }),
            Location::Bits(bits) => {
                self.emit(span, StmtKind::Store { address: bits.address.clone(), value: bits.with(value) })
            }
            Location::Variable(variable) | Location::Parts([variable, _]) | Location::Fields(variable) => {
                self.assign(span, *variable, value)
            }
        }
    }

    fn assign(&mut self, span: Span, variable: VarId, value: Expr) {
        // The result of a call needs no temporary on its way to a variable.
        if let [.., Stmt { kind: StmtKind::Declare(declared), .. }, Stmt { kind: StmtKind::Call { result, .. }, .. }] =
            &mut self.emitted[..]
            && *result == Some(*declared)
            && value.kind == ExprKind::Variable(*declared)
            && self.function.last_result == *result
        {
            *result = Some(variable);
            self.emitted.swap_remove(self.emitted.len() - 2);
        } else {
            self.emit(span, StmtKind::Assign { variable, value });
        }
    }
}

/// The bits before an anonymous member, which may lie in another.
fn anonymous_offset(record: raise_clang::Type, member: Cursor) -> Option<u64> {
    record.fields().into_iter().filter(|field| !syntax::is_identifier(&field.name())).find_map(|field| {
        Some(field.field_offset()? + if field == member { 0 } else { anonymous_offset(field.ty(), member)? })
    })
}

fn pointee(pointer: Cursor, address: Expr) -> Lowered<Place> {
    let target = syntax::target(pointer.ty()).ok_or_else(|| syntax::unsupported_type(pointer))?;
    Ok(Place { location: Location::Memory(address), class: Class::of(target) })
}
