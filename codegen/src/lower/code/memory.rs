//! Addresses, and the scalars and vectors at them.

use melior::{
    dialect::llvm,
    ir::{
        ShapedTypeLike, Type, TypeLike, ValueLike,
        attribute::IntegerAttribute,
        r#type::{DimSize, IntegerType, MemRefType},
    },
};

use super::{Code, Flag, Int, Term, lanes};
use crate::builder::{Builder, Value};

pub const CACHE_LINE: i64 = 64;
/// Code is specialised for a stride up to this, as that of complex numbers, pixels or a pooling is.
pub const SHORT_STRIDE: i64 = 4;

/// The size of a number of this type in memory, or `None` if it is something else.
pub fn bytes(ty: Type) -> Option<i64> {
    match IntegerType::try_from(ty) {
        Ok(integer) => {
            matches!(integer.width(), 1 | 8 | 16 | 32 | 64 | 128).then(|| integer.width().div_ceil(8).into())
        }
        Err(_) if ty.is_f32() => Some(4),
        Err(_) => ty.is_f64().then_some(8),
    }
}

/// The address of a number.
#[derive(Clone, Copy)]
pub struct Pointer<'c> {
    pub code: Code<'c>,
    pub address: Value<'c>,
    pub element: Type<'c>,
}

impl<'c> Code<'c> {
    pub fn pointer(self, address: Value<'c>, element: Type<'c>) -> Pointer<'c> {
        Pointer { code: self, address, element }
    }

    /// Memory that lasts until the enclosing closure returns.
    pub fn stack(self, element: Type<'c>, count: i64) -> Pointer<'c> {
        let b = self.builder();
        let memory = b.op("llvm.alloca").operands(&[self.int(count).value()]);
        self.pointer(memory.attribute("elem_type", b.type_attribute(element)).value(b.pointer_type()), element)
    }
}

impl<'c> Pointer<'c> {
    /// The same address, as that of another type.
    pub fn cast(self, element: Type<'c>) -> Self {
        Self { element, ..self }
    }

    pub fn offset(self, elements: impl Into<Term<'c>>) -> Self {
        let elements = self.code.int(elements);
        if elements.known() == Some(0) {
            return self;
        }
        Self { address: self.addresses(elements.value()), ..self }
    }

    /// The address at an offset, or those at a vector of them.
    pub(super) fn addresses(self, offsets: Value<'c>) -> Value<'c> {
        const COMPUTED_INDEX: i32 = i32::MIN;
        let b = self.code.builder();
        b.op("llvm.getelementptr")
            .operands(&[self.address, offsets])
            .attribute("elem_type", b.type_attribute(self.element))
            .attribute("rawConstantIndices", b.i32_array(&[COMPUTED_INDEX]))
            .value(self.code.vector_type(b.pointer_type(), lanes(offsets)))
    }

    pub fn as_int(self) -> Int<'c> {
        let b = self.code.builder();
        self.code.int(b.cast("llvm.ptrtoint", self.address, b.integer_type(64)))
    }

    pub fn is_set(self) -> Flag<'c> {
        self.as_int().exceeds(0)
    }

    /// This address if `condition` holds, and `other` if not.
    pub fn or_else(self, condition: Flag<'c>, other: Self) -> Self {
        match condition.known() {
            Some(true) => self,
            Some(false) => other,
            None => {
                Self { address: self.code.builder().select(condition.value(), self.address, other.address), ..self }
            }
        }
    }

    /// Reads `lanes` elements that are `stride` apart. A stride of zero gives a scalar.
    pub fn load(self, lanes: i64, stride: impl Into<Term<'c>>) -> Value<'c> {
        let (code, b, stride) = (self.code, self.code.builder(), self.code.int(stride));
        let read = |from: Self, lanes| {
            let load = b.op("llvm.load").operands(&[from.address]).attribute("alignment", b.i64_attribute(1));
            load.value(code.vector_type(self.element, lanes))
        };
        match (lanes, stride.known()) {
            (1, _) | (_, Some(0)) => read(self, 1),
            (_, Some(1)) => read(self, lanes),
            (_, Some(stride @ 2..=SHORT_STRIDE)) => self.load_short_stride(lanes, stride),
            _ => code.vector(&(0..lanes).map(|lane| read(self.offset(stride * lane), 1)).collect::<Vec<_>>()),
        }
    }

    /// Writes the lanes of `value`, `stride` apart.
    pub fn store(self, value: Value<'c>, stride: impl Into<Term<'c>>) {
        let (b, stride) = (self.code.builder(), self.code.int(stride));
        let write = |to: Self, value| {
            b.op("llvm.store").operands(&[value, to.address]).attribute("alignment", b.i64_attribute(1)).build();
        };
        if lanes(value) == 1 || stride.known() == Some(1) {
            return write(self, value);
        } else if self.code.isa().has_mask_registers() && stride.is_within(SHORT_STRIDE) {
            return self.store_masked(value, stride, self.code.broadcast(b.boolean(true), lanes(value)));
        }
        for lane in 0..lanes(value) {
            write(self.offset(stride * lane), self.code.lane(value, lane));
        }
    }

    /// Asks for the cache line here to be brought to the cache at `level`. Any address will do.
    pub fn prefetch(self, level: i64) {
        let b = self.code.builder();
        let number = |value| IntegerAttribute::new(b.integer_type(32), value).into();
        let attributes = [("rw", number(0)), ("hint", number(4 - level)), ("cache", number(1))];
        b.op("llvm.intr.prefetch").operands(&[self.address]).attributes(&attributes).build();
    }

    /// Prefetches a line for each line's worth of `count` elements, into the first cache.
    pub fn prefetch_run(self, count: i64) {
        let per_line = CACHE_LINE / bytes(self.element).unwrap_or(1);
        (0..count).step_by(per_line as usize).for_each(|element| self.offset(element).prefetch(1));
    }
}

/// A memref as the structure that MLIR lowers it to.
#[derive(Clone, Copy)]
pub struct Descriptor<'c> {
    builder: Builder<'c>,
    ty: MemRefType<'c>,
    structure: Value<'c>,
}

impl<'c> Descriptor<'c> {
    const ALLOCATION: i64 = 0;
    const BASE: i64 = 1;
    const OFFSET: i64 = 2;
    const SIZES: i64 = 3;
    const STRIDES: i64 = 4;

    /// `None` if `memref` is not one.
    pub fn of(builder: Builder<'c>, memref: Value<'c>) -> Option<Self> {
        let ty = MemRefType::try_from(memref.r#type()).ok()?;
        let structure = builder.cast("builtin.unrealized_conversion_cast", memref, Self::structure_type(builder, ty));
        Some(Self { builder, ty, structure })
    }

    /// The memref with these [`Self::fields`].
    pub fn assemble(b: Builder<'c>, ty: MemRefType<'c>, fields: &[Value<'c>]) -> Value<'c> {
        let empty = b.op("llvm.mlir.poison").value(Self::structure_type(b, ty));
        let allocation = b.with_field(empty, &[Self::ALLOCATION], fields[0]);
        let positions = Self::positions(ty);
        let structure = positions.zip(fields).fold(allocation, |whole, (at, &field)| b.with_field(whole, &at, field));
        b.cast("builtin.unrealized_conversion_cast", structure, ty.into())
    }

    /// The base address, and then integers.
    pub fn fields(self) -> Vec<Value<'c>> {
        Self::positions(self.ty).map(|position| self.field(&position)).collect()
    }

    pub fn field_types(b: Builder<'c>, ty: MemRefType<'c>) -> Vec<Type<'c>> {
        Self::positions(ty).map(|position| Self::field_type(b, &position)).collect()
    }

    /// The element whose subscripts are all zero.
    pub fn origin(self, code: Code<'c>) -> Pointer<'c> {
        let offset = self.number(code, self.ty.strides_and_offset().1, &[Self::OFFSET]);
        code.pointer(self.field(&[Self::BASE]), self.ty.element()).offset(offset)
    }

    pub fn size(self, code: Code<'c>, axis: usize) -> Int<'c> {
        match self.ty.dim_size(axis) {
            Ok(DimSize::Static(size)) => code.int(size.cast_signed()),
            _ => code.int(self.field(&[Self::SIZES, axis as i64])),
        }
    }

    pub fn stride(self, code: Code<'c>, axis: usize) -> Int<'c> {
        self.number(code, self.ty.strides_and_offset().0[axis], &[Self::STRIDES, axis as i64])
    }

    fn number(self, code: Code<'c>, in_type: i64, position: &[i64]) -> Int<'c> {
        if MemRefType::is_static_stride_or_offset(in_type) { code.int(in_type) } else { code.int(self.field(position)) }
    }

    fn field(self, position: &[i64]) -> Value<'c> {
        self.builder.field(self.structure, position, Self::field_type(self.builder, position))
    }

    fn field_type(b: Builder<'c>, position: &[i64]) -> Type<'c> {
        if position == [Self::BASE] { b.pointer_type() } else { b.integer_type(64) }
    }

    fn positions(ty: MemRefType) -> impl Iterator<Item = Vec<i64>> + use<> {
        let axes = itertools::iproduct!([Self::SIZES, Self::STRIDES], 0..ty.rank() as i64);
        [vec![Self::BASE], vec![Self::OFFSET]].into_iter().chain(axes.map(|(list, axis)| vec![list, axis]))
    }

    fn structure_type(b: Builder<'c>, ty: MemRefType<'c>) -> Type<'c> {
        let list = llvm::r#type::array(b.integer_type(64), ty.rank() as u32);
        let fields = [b.pointer_type(), b.pointer_type(), b.integer_type(64), list, list];
        llvm::r#type::r#struct(b.context, &fields[..if ty.rank() == 0 { 3 } else { 5 }], false)
    }
}

impl<'c> Builder<'c> {
    pub(super) fn field(self, structure: Value<'c>, position: &[i64], ty: Type<'c>) -> Value<'c> {
        self.op("llvm.extractvalue").operands(&[structure]).attribute("position", self.i64_array(position)).value(ty)
    }

    pub(super) fn with_field(self, structure: Value<'c>, position: &[i64], field: Value<'c>) -> Value<'c> {
        let insert = self.op("llvm.insertvalue").operands(&[structure, field]);
        insert.attribute("position", self.i64_array(position)).value(structure.r#type())
    }
}
