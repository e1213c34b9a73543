//! Initialises any object of a whole program: with designators, with braces left out, or from a string.

use raise_clang::{Constant, Cursor, Kind, Type as CType, TypeKind};
use raise_scop::program::StmtKind;
use raise_scop::{Expr, Span, Type};

use super::syntax::{self, Class, INT};
use super::{Lowered, Lowerer, arithmetic, bits, unsupported};
use crate::c::lexer::TokenKind;

/// A part of the object that is being initialised.
#[derive(Clone, Copy)]
struct Part<'a> {
    ty: CType<'a>,
    /// In bits.
    offset: u64,
    bit_field: Option<Cursor<'a>>,
}

impl Part<'_> {
    fn bits(&self) -> u64 {
        self.bit_field.and_then(Cursor::bit_width).map_or(8 * self.ty.size().unwrap_or(0), u64::from)
    }
}

/// An array, a struct or a union, and the position in it of the next value.
struct Level<'a> {
    whole: Part<'a>,
    fields: Vec<(Cursor<'a>, u64)>,
    next: u64,
}

impl<'a> Level<'a> {
    fn of(whole: Part<'a>) -> Self {
        let fields = if Class::of(whole.ty) == Class::Record { whole.ty.fields() } else { Vec::new() };
        let fields = fields.into_iter().filter(|it| !it.is_bit_field() || syntax::is_identifier(&it.name()));
        Self { whole, fields: fields.filter_map(|field| Some((field, field.field_offset()?))).collect(), next: 0 }
    }

    fn current(&self) -> Option<Part<'a>> {
        let (ty, offset, field) = match self.whole.ty.kind() {
            TypeKind::Array { element, length } if Some(self.next) < length => {
                (element, 8 * self.next * element.size()?, None)
            }
            _ => self.fields.get(self.next as usize).map(|&(field, offset)| (field.ty(), offset, Some(field)))?,
        };
        Some(Part { ty, offset: self.whole.offset + offset, bit_field: field.filter(|it| it.is_bit_field()) })
    }

    /// A union, whose members overlap, takes one value.
    fn advance(&mut self) {
        let end = self.current().map(|it| it.offset + it.bits());
        self.next = self.next.saturating_add(1);
        if self.current().is_some_and(|next| Some(next.offset) < end) {
            self.next = u64::MAX;
        }
    }
}

/// Whether a value initialises all of a part, and not just its first member.
fn fills(value: Cursor, part: CType) -> bool {
    let inner = syntax::innermost(value);
    match Class::of(part) {
        Class::Decaying => {
            inner.kind() == Kind::StringLiteral
                && syntax::target(part).is_some_and(|it| matches!(it.kind(), TypeKind::Int { .. }))
        }
        Class::Record => inner.ty().canonical().unqualified() == part.canonical().unqualified(),
        _ => true,
    }
}

/// The bytes of a narrow string, from libclang's spelling, which has only simple and octal escapes.
fn string_bytes(spelling: &str) -> Option<Vec<u8>> {
    let mut rest = spelling.trim_start_matches("u8").strip_prefix('"')?.strip_suffix('"')?.as_bytes();
    let mut bytes = Vec::new();
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', b'0'..=b'7', ..] => (u8::from_str_radix(str::from_utf8(rest.get(1..4)?).ok()?, 8).ok()?, 4),
            [b'\\', letter, ..] => {
                (b"abtnvfr".iter().position(|&it| it == letter).map_or(letter, |it| it as u8 + 7), 2)
            }
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}

impl<'a> Lowerer<'a> {
    pub(super) fn initialise_object(&mut self, base: &Expr, ty: CType<'a>, value: Cursor<'a>) -> Lowered<()> {
        let (mut values, span) = (Vec::new(), syntax::span(value));
        self.flatten(Part { ty, offset: 0, bit_field: None }, value, &mut values)?;
        let covered =
            values.iter().filter(|(part, _)| Class::of(part.ty) != Class::Decaying).map(|(part, _)| part.bits());
        if !self.function.is_static_initialiser && Some(covered.sum::<u64>() / 8) != ty.size() {
            let bytes =
                ty.size().ok_or_else(|| unsupported(value, "the initialiser of an array of variable length"))?;
            let arguments = vec![base.clone(), Expr::zero(INT), Expr::index(bytes.into())];
            self.emit(span, StmtKind::Call { result: None, function: "__builtin_memset".into(), arguments });
        }
        for (Part { ty, offset, bit_field }, value) in values {
            let at =
                |more: usize| arithmetic::advance(base.clone(), Expr::index(i128::from(offset / 8) + more as i128));
            let (span, class) = (syntax::span(value), Class::of(ty));
            match class {
                _ if let Some(field) = bit_field => {
                    let (place, value) = (bits::place(field, base.clone(), offset, value)?, self.value(value)?);
                    self.store(span, &place, arithmetic::cast(value, class));
                }
                Class::Record => self.copy_object(&at(0), value)?,
                Class::Decaying => {
                    let bytes = string_bytes(&syntax::innermost(value).name())
                        .ok_or_else(|| unsupported(value, "a wide string"))?;
                    for (position, byte) in bytes.into_iter().enumerate().take(ty.size().unwrap_or(0) as usize) {
                        let value = Expr::int(Type::Bool.in_memory(), byte.into());
                        self.emit(span, StmtKind::Store { address: at(position), value });
                    }
                }
                Class::Complex(ty) => {
                    for (half, value) in self.complex(value)?.into_iter().enumerate() {
                        let value = arithmetic::convert(value, ty);
                        self.emit(span, StmtKind::Store { address: at(half * ty.size() as usize), value });
                    }
                }
                _ => {
                    let value = arithmetic::cast(self.value(value)?, class);
                    self.emit(span, StmtKind::Store { address: at(0), value });
                }
            }
        }
        Ok(())
    }

    /// Lists the parts that get a value, none of which is a list.
    fn flatten(&mut self, part: Part<'a>, value: Cursor<'a>, values: &mut Vec<(Part<'a>, Cursor<'a>)>) -> Lowered<()> {
        if value.kind() != Kind::InitialiserList {
            values.push((part, value));
            return Ok(());
        }
        let (items, is_aggregate) = (value.children(), matches!(Class::of(part.ty), Class::Record | Class::Decaying));
        match items.first() {
            Some(&first) if !is_aggregate || Class::of(part.ty) == Class::Decaying && fills(first, part.ty) => {
                return self.nested(first, |this| this.flatten(part, first, values));
            }
            _ => {}
        }
        let (mut levels, mut end) = (vec![Level::of(part)], part.offset);
        for item in items {
            let value = self.designate(&mut levels, item)?;
            let Some(part) = next_part(&mut levels, value) else { continue };
            // A designator may go back, and then what it names is replaced whole.
            let range = part.offset..part.offset + part.bits();
            if range.start < end {
                values.retain(|(earlier, _)| !range.contains(&earlier.offset) || earlier.bits() > part.bits());
            }
            end = end.max(range.end);
            self.nested(value, |this| this.flatten(part, value, values))?;
        }
        Ok(())
    }

    /// Moves to where an item's designators lead, and gives its value.
    fn designate(&self, levels: &mut Vec<Level<'a>>, item: Cursor<'a>) -> Lowered<Cursor<'a>> {
        let mut designators = item.children();
        let is_designated = item.kind() == Kind::Unexposed && Class::of(item.ty()) == Class::Void;
        let Some(value) = designators.pop().filter(|_| is_designated) else { return Ok(item) };
        let head = self.source.tokens_in(Span { start: item.extent().start, end: value.extent().start });
        let refusal = || unsupported(item, "this designator");
        if head.windows(2).any(|pair| pair.iter().all(|it| it.kind == TokenKind::Mark(b'.'))) {
            return Err(refusal());
        }
        levels.truncate(1);
        for (depth, designator) in designators.into_iter().enumerate() {
            if depth > 0 {
                levels.push(Level::of(levels[depth - 1].current().ok_or_else(refusal)?));
            }
            let field = levels[depth].fields.iter().position(|(field, _)| Some(*field) == designator.referenced());
            levels[depth].next = match field {
                Some(position) => position as u64,
                None if let Some(Constant::Int(index)) = designator.evaluate() => index as u64,
                None => return Err(refusal()),
            };
        }
        Ok(value)
    }
}

/// The part that a value initialises, if any is left.
fn next_part<'a>(levels: &mut Vec<Level<'a>>, value: Cursor<'a>) -> Option<Part<'a>> {
    loop {
        let depth = levels.len() - 1;
        match levels[depth].current() {
            None if depth == 0 => return None,
            None => {
                levels.pop();
                levels[depth - 1].advance();
            }
            Some(part) if value.kind() == Kind::InitialiserList || fills(value, part.ty) => {
                levels[depth].advance();
                return Some(part);
            }
            Some(part) => levels.push(Level::of(part)),
        }
    }
}
