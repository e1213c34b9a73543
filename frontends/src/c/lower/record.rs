//! Splits the small structs of C into their scalars, so that they can be copied, passed and returned.
//!
//! An argument becomes one for each scalar. A result is stored through further arguments, one address for each.

use raise_clang::{Cursor, Kind, Type as CType};
use raise_scop::program::StmtKind;
use raise_scop::{Expr, ExprKind, Span, Type, VarId};

use super::bits::Bits;
use super::place::{Location, Place};
use super::syntax::{self, Class};
use super::{Lowered, Lowerer, arithmetic, assignment, unsupported, whole};

const MAX_LEAVES: usize = 16;

/// A scalar in a struct, or in a struct inside it.
pub struct Leaf {
    /// As in `.position.x`.
    pub path: String,
    pub ty: Type,
    offset: u64,
}

fn fields(ty: CType<'_>) -> Option<Vec<Cursor<'_>>> {
    let fields = ty.declaration().filter(|_| Class::of(ty) == Class::Record)?.definition()?.children();
    let is_plain = |field: &Cursor| field.kind() == Kind::Field && !field.is_bit_field() && !field.ty().is_volatile();
    (!fields.is_empty() && fields.iter().all(is_plain)).then_some(fields)
}

/// Appends the scalars of a value that lies at `offset`, if all are aligned and none overlap.
fn flatten(ty: CType, path: &str, offset: u64, depth: usize, leaves: &mut Vec<Leaf>) -> Option<()> {
    if let Some(ty) = Class::of(ty).scalar() {
        let end = leaves.last().map_or(0, |last| last.offset + u64::from(last.ty.size()));
        leaves.push(Leaf { path: path.into(), ty, offset });
        return (end <= offset && offset.is_multiple_of(ty.size().into()) && leaves.len() <= MAX_LEAVES).then_some(());
    }
    fields(ty).filter(|_| depth < MAX_LEAVES)?.into_iter().try_for_each(|field| {
        let name = field.name();
        flatten(field.ty(), &format!("{path}.{name}"), offset + ty.offset_of(&name)? / 8, depth + 1, leaves)
    })
}

fn scalars(place: &Place, leaves: &[Leaf]) -> Vec<Place> {
    let location = |position: usize, leaf: &Leaf| match &place.location {
        Location::Memory(object) | Location::Bits(Bits { address: object, .. }) => {
            Location::Memory(arithmetic::advance(object.clone(), Expr::index(leaf.offset.into())))
        }
        Location::Fields(first) | Location::Variable(first) | Location::Parts([first, _]) => {
            Location::Variable(VarId(first.0 + position))
        }
    };
    let scalar = |(position, leaf)| Place { location: location(position, leaf), class: Class::Scalar(leaf.ty) };
    leaves.iter().enumerate().map(scalar).collect()
}

impl<'a> Lowerer<'a> {
    /// The scalars that make up a struct, if it can be split. In C++, a copy may be a call.
    pub(super) fn leaves(&self, ty: CType) -> Option<Vec<Leaf>> {
        if Class::of(ty) != Class::Record || self.settings.is_cxx || self.has_reversed_fields {
            return None;
        }
        let mut leaves = Vec::new();
        flatten(ty, "", 0, 0, &mut leaves)?;
        leaves.iter().all(|leaf| ty.alignment() >= Some(leaf.ty.size().into())).then_some(leaves)
    }

    fn leaves_of(&self, node: Cursor<'a>) -> Lowered<Vec<Leaf>> {
        self.leaves(node.ty()).ok_or_else(|| syntax::unsupported_type(node))
    }

    /// The member that a node names, of a `record` whose variables start with `first`.
    pub(super) fn split_member(&self, node: Cursor<'a>, record: CType, first: VarId) -> Lowered<Place> {
        let offset = record.offset_of(&node.name()).map(|bits| bits / 8);
        let position = self.leaves(record).and_then(|all| all.iter().position(|leaf| Some(leaf.offset) == offset));
        let variable = VarId(first.0 + position.ok_or_else(|| unsupported(node, "this field"))?);
        let class = Class::of(node.ty());
        let location = if class == Class::Record { Location::Fields(variable) } else { Location::Variable(variable) };
        Ok(Place { location, class })
    }

    /// The value of each scalar in a struct.
    pub(super) fn record(&mut self, node: Cursor<'a>) -> Lowered<Vec<Expr>> {
        let (leaves, inner) = (self.leaves_of(node)?, syntax::innermost(node));
        match (inner.kind(), &inner.children()[..]) {
            // An argument may be converted to a transparent union.
            _ if inner.ty().unqualified() != node.ty().unqualified() => Err(syntax::unsupported_type(node)),
            (Kind::CompoundLiteral, &[.., list]) => self.nested(list, |this| this.record(list)),
            (Kind::InitialiserList, _) => self.attempt(inner, |this| this.record_list(inner)).or_else(|remark| {
                let object = if self.settings.is_whole { self.literal(inner)? } else { return Err(remark) };
                Ok(scalars(&object, &leaves).iter().filter_map(Place::read).collect())
            }),
            _ => Ok(scalars(&self.place(inner)?, &leaves).iter().filter_map(Place::read).collect()),
        }
    }

    /// A list with one item for each field that it sets, and with designators of one level.
    fn record_list(&mut self, list: Cursor<'a>) -> Lowered<Vec<Expr>> {
        let refusal = || unsupported(list, "this initialiser of a structure");
        let fields = fields(list.ty()).ok_or_else(refusal)?;
        let (mut items, mut position) = (vec![None; fields.len()], 0);
        for mut item in list.children() {
            if Class::of(item.ty()) == Class::Void {
                let [designator, value] = syntax::operands(item)?;
                position = fields.iter().position(|it| Some(*it) == designator.referenced()).ok_or_else(refusal)?;
                item = value;
            }
            *items.get_mut(position).filter(|earlier| earlier.is_none()).ok_or_else(refusal)? = Some(item);
            position += 1;
        }
        let mut values = Vec::new();
        for (field, item) in fields.into_iter().zip(items) {
            let class = Class::of(field.ty());
            match (class.scalar(), item) {
                (Some(_), Some(item)) => values.push(arithmetic::cast(self.value(item)?, class)),
                (Some(ty), None) => values.push(arithmetic::zero(ty)),
                (None, Some(item)) if item.ty().unqualified() == field.ty().unqualified() => {
                    values.extend(self.record(item)?);
                }
                (None, Some(_)) => return Err(refusal()),
                (None, None) => values.extend(self.leaves_of(field)?.iter().map(|leaf| arithmetic::zero(leaf.ty))),
            }
        }
        Ok(values)
    }

    /// A struct that is no lvalue: the result of a call, in temporaries.
    pub(super) fn record_value(&mut self, node: Cursor<'a>) -> Lowered<Place> {
        let call = syntax::innermost(node);
        let is_small_result = call.kind() == Kind::Call && !self.is_large_record(call.ty());
        let is_computed = matches!(call.kind(), Kind::Call | Kind::Conditional) || assignment::is_assignment(call);
        if self.settings.is_whole && is_computed && !is_small_result {
            return Ok(Place { location: Location::Memory(self.record_address(call)?), class: Class::Record });
        } else if call.kind() != Kind::Call {
            return Err(self.unknown_expression(node));
        }
        let (first, mut addresses) = (VarId(self.output.program.variables.len()), Vec::new());
        for leaf in self.leaves_of(call)? {
            let variable = self.new_variable(&format!("tmp{}", leaf.path), Some(leaf.ty), true);
            self.emit(syntax::span(call), StmtKind::Declare(variable));
            addresses.push(Expr::new(Type::Pointer, ExprKind::Address(variable)));
        }
        self.invoke_with(call, None, &addresses)?;
        Ok(Place { location: Location::Fields(first), class: Class::Record })
    }

    pub(super) fn copy_record(&mut self, mut target: Place, source: Cursor<'a>) -> Lowered<()> {
        let (span, leaves, values) = (syntax::span(source), self.leaves_of(source)?, self.record(source)?);
        if let Location::Memory(address) = &mut target.location
            && address.walk().any(|part| matches!(part.kind, ExprKind::Load(_)))
        {
            *address = self.pin(span, address.clone());
        }
        self.store_together(span, &scalars(&target, &leaves), values);
        Ok(())
    }

    /// Stores values that are all read before any is written.
    fn store_together(&mut self, span: Span, targets: &[Place], mut values: Vec<Expr>) {
        let written: Vec<Expr> = targets.iter().filter_map(Place::read).collect();
        let is_load = |part: &Expr| matches!(part.kind, ExprKind::Load(_));
        for (position, value) in values.iter_mut().enumerate() {
            let may_change =
                |part: &Expr| written[..position].iter().any(|it| it == part || is_load(it) && is_load(part));
            if value.walk().any(may_change) {
                *value = self.pin(span, value.clone());
            }
        }
        targets.iter().zip(values).for_each(|(target, value)| self.store(span, target, value));
    }

    /// Stores the scalars that are passed for a struct whose address is taken, and gives their parameters.
    pub(super) fn receive_record(&mut self, declaration: Cursor<'a>, object: VarId) -> Vec<VarId> {
        let place = Place { location: Location::Memory(whole::address(object)), class: Class::Record };
        let Some(leaves) = self.leaves(declaration.ty()) else { return vec![object] };
        let receive = |(leaf, target): (&Leaf, Place)| {
            let parameter = self.new_variable(&(declaration.name() + &leaf.path), Some(leaf.ty), false);
            self.store(syntax::span(declaration), &target, Expr::variable(leaf.ty, parameter));
            parameter
        };
        leaves.iter().zip(scalars(&place, &leaves)).map(receive).collect()
    }

    pub(super) fn return_record(&mut self, operand: Cursor<'a>) -> Lowered<()> {
        if self.is_large_record(operand.ty()) {
            return self.copy_object(&Expr::variable(Type::Pointer, self.function.results[0]), operand);
        }
        for (value, result) in self.record(operand)?.into_iter().zip(self.function.results.clone()) {
            self.emit(syntax::span(operand), StmtKind::Store { address: Expr::variable(Type::Pointer, result), value });
        }
        Ok(())
    }
}
