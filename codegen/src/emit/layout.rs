//! The MLIR types of scalars and of arrays.

use itertools::Itertools;
use melior::ir::Type;
use raise_passes::plan::{Array, Storage};
use raise_scop::{self as scop, BinaryOp, Expr};

use crate::builder::{Builder, Value};

/// How MLIR marks a size, stride or offset that an operand gives.
const DYNAMIC: i64 = i64::MIN;

pub(super) fn scalar_type(b: Builder, ty: scop::Type) -> Type {
    match ty {
        scop::Type::Bool => b.integer_type(1),
        scop::Type::Int { bits, .. } => b.integer_type(bits.into()),
        scop::Type::F32 => Type::float32(b.context),
        scop::Type::F64 => Type::float64(b.context),
        scop::Type::Pointer => b.integer_type(64),
    }
}

/// Where the elements of a memref are, counted in elements.
#[derive(Debug, PartialEq)]
pub(super) struct Layout {
    pub element: scop::Type,
    /// `None` stands for zero.
    pub offset: Option<Expr>,
    pub sizes: Vec<Expr>,
    pub strides: Vec<Expr>,
}

impl Layout {
    pub fn scalar(element: scop::Type) -> Self {
        Self { element, offset: None, sizes: Vec::new(), strides: Vec::new() }
    }

    pub fn of(array: &Array) -> Self {
        let (sizes, strides) = array.dimensions.iter().map(|axis| (axis.size.clone(), axis.stride.clone())).unzip();
        Self { element: array.element, offset: None, sizes, strides }
    }

    /// What a body is passed for an array: its memory, or the addresses of its rows.
    pub fn of_parameter(array: &Array) -> Self {
        match array.storage {
            // The table's length is unknown and nothing reads it.
            Storage::Rows(_) => Self {
                element: scop::Type::Pointer,
                offset: None,
                sizes: vec![Expr::index(0)],
                strides: vec![Expr::index(1)],
            },
            _ => Self::of(array),
        }
    }

    /// How many elements lie between element zero and the one with these subscripts. `None` stands for zero.
    pub fn offset_of(&self, subscripts: &[Expr]) -> Option<Expr> {
        let steps = subscripts.iter().zip(&self.strides).filter(|(subscript, _)| subscript.as_int() != Some(0));
        steps
            .map(|(subscript, stride)| match stride.as_int() {
                Some(1) => subscript.clone(),
                _ => Expr::binary(BinaryOp::Mul, subscript.clone(), stride.clone()),
            })
            .reduce(|sum, term| Expr::binary(BinaryOp::Add, sum, term))
    }

    pub fn memref_type<'c>(&self, b: Builder<'c>) -> Type<'c> {
        self.memref_type_in(b, "")
    }

    /// `space` is the text that ends the type.
    pub fn memref_type_in<'c>(&self, b: Builder<'c>, space: &str) -> Type<'c> {
        let show = |number: &Expr| fixed(number).map_or_else(|| "?".into(), |value| value.to_string());
        let shape: String = self.sizes.iter().map(|size| show(size) + "x").collect();
        let strides = self.strides.iter().map(show).join(", ");
        let layout = match &self.offset {
            Some(offset) => format!(", strided<[{strides}], offset: {}>", show(offset)),
            None if self.is_dense() => String::new(),
            None => format!(", strided<[{strides}]>"),
        };
        b.parse_type(&format!("memref<{shape}{}{layout}{space}>", scalar_type(b, self.element)))
    }

    /// The memory of `source`, seen in this layout. `index` computes the numbers that the type does not hold.
    pub fn cast<'c>(&self, b: Builder<'c>, source: Value<'c>, mut index: impl FnMut(&Expr) -> Value<'c>) -> Value<'c> {
        let mut split = |numbers: &[Expr]| {
            let operands: Vec<_> = numbers.iter().filter(|number| fixed(number).is_none()).map(&mut index).collect();
            (operands, b.i64_array(&numbers.iter().map(|number| fixed(number).unwrap_or(DYNAMIC)).collect_vec()))
        };
        let (offsets, static_offsets) = match self.offset {
            Some(_) => split(self.offset.as_slice()),
            None => (Vec::new(), b.i64_array(&[0])),
        };
        let (sizes, static_sizes) = split(&self.sizes);
        let (strides, static_strides) = split(&self.strides);
        b.op("memref.reinterpret_cast")
            .segments(&[&[source], &offsets, &sizes, &strides])
            .attribute("static_offsets", static_offsets)
            .attribute("static_sizes", static_sizes)
            .attribute("static_strides", static_strides)
            .value(self.memref_type(b))
    }

    /// Whether the strides are plainly those of a C array with these sizes.
    fn is_dense(&self) -> bool {
        let mut expected = Some(Expr::index(1));
        self.sizes.iter().zip(&self.strides).rev().all(|(size, stride)| {
            let next = match (fixed(size), fixed(stride)) {
                (_, Some(1)) => Some(size.clone()),
                (Some(size), Some(stride)) => Some(Expr::index(i128::from(size) * i128::from(stride))),
                _ => None,
            };
            std::mem::replace(&mut expected, next).as_ref() == Some(stride)
        })
    }
}

/// The value of a number that a memref's type can hold.
fn fixed(number: &Expr) -> Option<i64> {
    number.as_int().and_then(|value| value.try_into().ok()).filter(|&value| value > 0)
}
