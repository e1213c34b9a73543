//! The spellings of an array and of its elements.

use super::{Builder, Mutation, values};
use crate::tree::{Expr, Home, Notation, Op, Role, Shape, Stmt, Storage, Type, Var};

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Flat,
    Arithmetic,
    RowPointer,
    IndexVariable,
    MovingPointer,
    RunningIndex,
    Accessor,
}

#[derive(Clone)]
pub struct Array {
    pub base: Var,
    extents: Vec<Expr>,
    /// Whether the first subscript varies fastest.
    column_major: bool,
    /// Between the rows, or between the elements of a vector.
    stride: Expr,
    style: Style,
}

impl Array {
    pub fn ty(&self) -> Type {
        self.base.ty
    }

    /// The same layout at another address.
    pub fn at_address(&self, base: Var) -> Self {
        Self { base, ..self.clone() }
    }

    /// The same, for an address that changes within the loops, and so cannot be used ahead of its place.
    pub fn unhoisted(&self) -> Self {
        Self { style: Style::Flat, ..self.clone() }
    }
}

impl Builder<'_> {
    fn layout(&mut self, extents: &[Expr]) -> (bool, Expr, Style) {
        use Style::*;
        let column_major = extents.len() > 1 && self.choices.percent("column-major", 30);
        let length = if column_major { extents.first() } else { extents.last().filter(|_| extents.len() > 1) };
        let styles = [
            (20, Flat),
            (2, Arithmetic),
            (5, RowPointer),
            (2, IndexVariable),
            (4, MovingPointer),
            (2, RunningIndex),
            (1, Accessor),
        ];
        (column_major, length.cloned().unwrap_or(1.into()), self.choices.weighted("style", &styles))
    }

    fn array_type(&mut self) -> Type {
        let differs = self.mutates(Mutation::ElementType) || self.choices.percent("own element type", 3);
        if differs { values::other_type(self.choices) } else { self.element }
    }

    /// An array that the caller passes.
    pub fn array(&mut self, extents: &[Expr]) -> Array {
        let (ty, (column_major, length, style)) = (self.array_type(), self.layout(extents));
        let mut stride = length.clone();
        if !extents.is_empty() && self.choices.percent("own stride", if extents.len() > 1 { 45 } else { 15 }) {
            let ty = if self.index.bits() < 32 { Type::I32 } else { self.index };
            stride = (&self.input("ld", ty, Shape::Scalar, Role::Stride(length.clone()))).into();
        }
        let fixed = Expr::from(self.choices.pick("row length", &[24, 19, 33, 8]));
        let matrix = usize::from(extents.len() > 1);
        let shapes = [
            (30, Shape::Pointer),
            (2, Shape::Pairs),
            (7 * matrix, Shape::Grid(stride.clone())),
            (4 * matrix, Shape::Grid(fixed)),
            (3 * matrix, Shape::Rows),
        ];
        let shape = self.choices.weighted("shape", &shapes);
        let base = self.input(["v", "M"][matrix], ty, shape, Role::Array(length));
        let array = Array { base, extents: extents.to_vec(), column_major, stride, style };
        self.arrays.push(array.clone());
        array
    }

    /// Another array that the caller passes, laid out like `model`.
    pub fn twin(&mut self, model: &Array) -> Array {
        let base = self.input("M", model.ty(), model.base.shape.clone(), Role::Array(model.stride.clone()));
        model.at_address(base)
    }

    /// An array that lasts while `user` runs.
    pub fn scratch(&mut self, extents: &[Expr], user: impl FnOnce(&mut Self, &Array)) {
        let (ty, (column_major, stride, _)) = (self.array_type(), self.layout(extents));
        let is_grid =
            extents.len() == 2 && !matches!(stride, Expr::Element(..)) && self.choices.percent("scratch grid", 40);
        let storage = self.choices.pick("storage", &[Storage::Stack, Storage::Malloc, Storage::Calloc]);
        let (shape, count) = match (is_grid, self.choices.percent("fixed scratch", 25)) {
            (true, true) => (Shape::Grid(20.into()), 20.into()),
            (true, false) => (Shape::Grid(stride.clone()), extents[usize::from(column_major)].clone()),
            (false, true) => (Shape::Pointer, 400.into()),
            (false, false) => (Shape::Pointer, extents.iter().fold(Expr::from(1), |count, extent| count * extent)),
        };
        let base = self.variable("scratch", ty, shape, Home::Local);
        let (allocate, free) = (Stmt::Allocate(base.clone(), storage, count), Stmt::Free(base.clone()));
        let array = Array { base, extents: extents.to_vec(), column_major, stride, style: Style::Flat };
        if self.choices.percent("lasting scratch", 30) {
            self.prologue.push(allocate);
            user(self, &array);
            if self.choices.percent("scratch read afterwards", 30) {
                let first = self.spell(&array, 0.into(), 0.into());
                self.epilogue.push(Stmt::Keep(first));
            }
            self.epilogue.extend((storage != Storage::Stack).then_some(free));
        } else {
            self.push(allocate);
            user(self, &array);
            if storage != Storage::Stack {
                self.push(free);
            }
        }
    }

    /// An element of any of the caller's arrays, at the indices of any open loops.
    pub fn any_element(&mut self) -> Expr {
        let array = self.choices.pick("array", &self.arrays);
        self.element_of(&array)
    }

    pub fn element_of(&mut self, array: &Array) -> Expr {
        let mut unused: Vec<Expr> = self.levels.iter().map(|level| level.index.clone()).collect();
        let mut subscripts = Vec::new();
        for _ in &array.extents {
            let index = match unused.len() {
                0 => self.any_index(),
                count => unused.remove(self.choices.below("subscript", count)),
            };
            subscripts.push(if self.choices.percent("odd subscript", 15) { self.distorted(&index) } else { index });
        }
        self.at(array, &subscripts)
    }

    fn distorted(&mut self, index: &Expr) -> Expr {
        let other = self.any_index();
        let end = self.levels.iter().find(|level| level.index == *index).map_or(5.into(), |level| level.end.clone());
        let subscripts = [
            index + 1,
            index - 1,
            0.into(),
            index + &other,
            index - &other,
            other,
            index * 2,
            &end - 1 - index,
            index / 2,
            (index - 3) / 2,
            index % 3,
            (index - 2) % 4,
            index.with(Op::Mask, 3),
            index.with(Op::Shift, 1),
            (index + 1) % &end,
            index.with(Op::Gt, 0).select(index - 1, 0),
            index * index,
        ];
        self.choices.pick("distortion", &subscripts)
    }

    /// An element, to be written or read. Further subscripts than the array has are dropped.
    pub fn at(&mut self, array: &Array, subscripts: &[Expr]) -> Expr {
        let padded = subscripts.iter().cloned().chain(std::iter::repeat(0.into()));
        let mut dimensions: Vec<(Expr, &Expr)> = padded.zip(&array.extents).collect();
        if !dimensions.is_empty() && self.mutates(Mutation::Subscript) {
            let at = self.choices.below("distorted dimension", dimensions.len());
            dimensions[at].0 = self.distorted(&dimensions[at].0);
        }
        if array.column_major {
            dimensions.reverse();
        }
        let column = if dimensions.len() > 1 { dimensions.pop().map(|(subscript, _)| subscript) } else { None };
        let row = dimensions.iter().fold(Expr::from(0), |row, (subscript, extent)| row * *extent + subscript);
        self.spell(array, row, column.unwrap_or(0.into()))
    }

    /// An element that is only read.
    pub fn read(&mut self, array: &Array, subscripts: &[Expr]) -> Expr {
        let element = self.at(array, subscripts);
        if let Expr::Element(ty, _, operands) = &element
            && let Expr::Helper(_, arguments, _) = &operands[0]
        {
            return Expr::Helper(format!("get_{ty}"), arguments.clone(), element.clone().into());
        }
        element
    }

    fn spell(&mut self, array: &Array, row: Expr, column: Expr) -> Expr {
        let (ty, base) = (array.ty(), Expr::from(&array.base));
        let offset = &row * &array.stride + &column;
        let row_address = match array.base.shape {
            Shape::Pairs => {
                let member = self.choices.weighted("member", &[(4, "x"), (1, "y")]);
                return base.index(ty, Notation::Member(member), offset);
            }
            Shape::Pointer => &base + &row * &array.stride,
            _ => Expr::Row(array.base.clone(), row.clone().into()),
        };
        let index_type = offset.ty();
        let spelled = match array.style {
            Style::RowPointer => self
                .hoisted("row", ty, Shape::Pointer, &row_address)
                .map(|pointer| pointer.index(ty, Notation::Brackets, &column)),
            _ if array.base.shape != Shape::Pointer => None,
            Style::Flat => None,
            Style::Arithmetic => Some(row_address.index(ty, Notation::Star, &column)),
            Style::IndexVariable => self
                .hoisted("at", index_type, Shape::Scalar, &offset)
                .map(|index| base.index(ty, Notation::Brackets, index)),
            Style::MovingPointer => self
                .moving("p", ty, Shape::Pointer, &(&base + &offset))
                .map(|pointer| pointer.index(ty, Notation::Star, 0)),
            Style::RunningIndex => self
                .moving("at", index_type, Shape::Scalar, &offset)
                .map(|index| base.index(ty, Notation::Brackets, index)),
            Style::Accessor => {
                let address = &base + row.cast(Type::I64) * array.stride.cast(Type::I64) + column.cast(Type::I64);
                let arguments = vec![base.clone(), array.stride.clone(), row, column.clone()];
                Some(Expr::Helper(format!("at_{ty}"), arguments, address.into()).index(ty, Notation::Star, 0))
            }
        };
        spelled.unwrap_or_else(|| match array.base.shape {
            Shape::Pointer => base.index(ty, Notation::Brackets, offset),
            _ => row_address.index(ty, Notation::Brackets, column),
        })
    }

    fn innermost_level_of(&self, value: &Expr) -> Option<usize> {
        self.levels.iter().rposition(|level| value.mentions(&level.counter))
    }

    /// A variable that gets `value` as soon as the loops have settled it.
    fn hoisted(&mut self, stem: &str, ty: Type, shape: Shape, value: &Expr) -> Option<Expr> {
        let depth = self.innermost_level_of(value)?;
        let variable = self.variable(stem, ty, shape, Home::Local);
        self.levels[depth].top.push(Stmt::Declare(variable.clone(), value.clone()));
        Some((&variable).into())
    }

    /// A variable that follows `value` by steps, through one loop or through two.
    fn moving(&mut self, stem: &str, ty: Type, shape: Shape, value: &Expr) -> Option<Expr> {
        let depth = self.innermost_level_of(value)?;
        let variable = self.variable(stem, ty, shape, Home::Local);
        let advance = |amount| Stmt::Assign((&variable).into(), Some(Op::Add), amount);
        let inner = &mut self.levels[depth];
        let [mut start, slope] = value.linear(&inner.counter, &inner.start)?;
        let covered = &slope * (&inner.end - &inner.start);
        inner.advance.push(match inner.step {
            ..0 => Stmt::Assign((&variable).into(), Some(Op::Sub), &slope * -inner.step),
            _ => advance(&slope * inner.step),
        });
        let mut home = depth;
        if let Some(outer) = depth.checked_sub(1).map(|depth| &mut self.levels[depth])
            && !slope.mentions(&outer.counter)
            && !self.bounds.iter().any(|bound| covered.mentions(bound))
            && let Some([outer_start, outer_slope]) = start.linear(&outer.counter, &outer.start)
            && self.choices.percent("moves through two loops", 40)
        {
            if !self.choices.percent("packed", 50) {
                outer.advance.push(advance(outer_slope * outer.step - &covered));
            }
            (start, home) = (outer_start, depth - 1);
        }
        let inner = &mut self.levels[depth];
        if inner.step == 1 && self.choices.percent("ends the loop", 25) {
            let op = self.choices.pick("test of the end", &[Op::Lt, Op::Ne]);
            inner.pacer = Some((variable.clone(), op, covered));
        }
        self.levels[home].before.push(Stmt::Declare(variable.clone(), start));
        Some((&variable).into())
    }
}
