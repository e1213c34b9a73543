//! Where a list lies, and how its elements are read and written there.

use itertools::Itertools;
use raise_dpn::{Lifetime, Memory};
use raise_scop::program::StmtKind;
use raise_scop::{self as scop, BinaryOp, Span};

use super::code::{address_of, with};
use super::{Binding, Lowering};
use crate::check::tree::{Expr, ExprKind};
use crate::types::Type;

/// A list, or an element of one.
#[derive(Clone)]
pub struct Place {
    pub address: scop::Expr,
    pub layout: Layout,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    /// From the outermost list in.
    dimensions: Vec<Dimension>,
    /// The type of what is stored, and each type through which it is seen. A load converts to one after the other,
    /// and a store goes the other way.
    pub scalars: Vec<Type>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Dimension {
    length: usize,
    /// In bytes.
    stride: usize,
}

impl Layout {
    pub fn dense(scalar: &Type, lengths: &[usize]) -> Self {
        let stride = |inner: &[usize]| inner.iter().product::<usize>() * scalar.token().size() as usize;
        let dimension = |(at, &length)| Dimension { length, stride: stride(&lengths[at + 1..]) };
        Self { dimensions: lengths.iter().enumerate().map(dimension).collect(), scalars: vec![scalar.clone()] }
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.dimensions.iter().map(|dimension| dimension.length).collect()
    }

    pub fn is_dense(&self) -> bool {
        self.dimensions == Self::dense(&self.scalars[0], &self.lengths()).dimensions
    }
}

impl Place {
    pub fn dense(address: scop::Expr, scalar: &Type, lengths: &[usize]) -> Self {
        Self { address, layout: Layout::dense(scalar, lengths) }
    }

    /// None for a scalar.
    pub fn length(&self) -> Option<usize> {
        self.layout.dimensions.first().map(|dimension| dimension.length)
    }

    pub fn seen_as(mut self, ty: &Type) -> Self {
        if self.layout.scalars.last() != Some(ty.scalar()) {
            self.layout.scalars.push(ty.scalar().clone());
        }
        self
    }

    /// No longer than a type says, at any depth.
    pub fn within(mut self, ty: &Type) -> Self {
        for (dimension, length) in self.layout.dimensions.iter_mut().zip(ty.dimensions()) {
            dimension.length = dimension.length.min(length.unwrap_or(usize::MAX));
        }
        self
    }

    pub fn element(&self, index: scop::Expr) -> Self {
        let mut layout = self.layout.clone();
        let stride = layout.dimensions.remove(0).stride as i128;
        let offset = match index.as_int() {
            Some(0) => return Self { address: self.address.clone(), layout },
            Some(index) => scop::Expr::index((index * stride) as i64 as i128),
            None => with(BinaryOp::Mul, index, stride),
        };
        Self { address: scop::Expr::binary(BinaryOp::Add, self.address.clone(), offset), layout }
    }

    /// The elements from `first` on, `step` apart.
    pub fn slice(&self, first: usize, step: usize) -> Self {
        let mut layout = self.layout.clone();
        let Dimension { length, stride } = layout.dimensions[0];
        layout.dimensions[0] = Dimension { length: length.saturating_sub(first).div_ceil(step), stride: stride * step };
        Self { address: self.element(scop::Expr::index(first as i128)).address, layout }
    }
}

impl Lowering<'_> {
    /// Where a list or an element lies. One that lies nowhere yet is computed.
    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        match &expr.kind {
            ExprKind::Variable(id) if let Binding::List(place) = &self.bindings[id] => place.clone(),
            ExprKind::Index(list, index) => self.place(list).element(self.index(index)),
            ExprKind::Constant(value) if let Some(table) = self.table("table", value, &expr.ty) => table,
            ExprKind::Convert(list) if list.ty.lengths().is_some() && list.ty.lengths() == expr.ty.lengths() => {
                self.place(list).seen_as(&expr.ty)
            }
            _ => self.computed("list", expr),
        }
    }

    /// New memory with the value of a list.
    pub(super) fn computed(&mut self, name: &str, expr: &Expr) -> Place {
        let place = self.reserve(name, &expr.ty, expr.span);
        self.fill(&place, expr);
        place
    }

    pub(super) fn reserve(&mut self, name: &str, ty: &Type, span: Span) -> Place {
        let lengths = self.lengths(ty, span);
        self.array(name, ty.scalar(), &lengths)
    }

    pub(super) fn array(&mut self, name: &str, scalar: &Type, lengths: &[usize]) -> Place {
        let (element, length) = (scalar.token(), lengths.iter().product());
        let memory = Memory { element, length, lifetime: Lifetime::Local, contents: Vec::new() };
        Place::dense(address_of(self.memory(name, None, memory)), scalar, lengths)
    }

    /// New memory with the same elements.
    pub(super) fn duplicate(&mut self, name: &str, source: &Place, ty: &Type) -> Place {
        let copy = self.array(name, ty.scalar(), &source.layout.lengths());
        self.copy(&copy, source);
        copy
    }

    /// The same place, whatever happens to the variables of its subscripts.
    pub(super) fn pin(&mut self, place: Place) -> Place {
        match place.address.kind {
            scop::ExprKind::Variable(_) => place,
            _ => Place { address: self.freeze("row", place.address), ..place },
        }
    }

    pub(super) fn load(&mut self, Place { address, layout }: Place) -> scop::Expr {
        let stored = scop::Expr::load(layout.scalars[0].token(), address).convert(layout.scalars[0].machine());
        layout.scalars.iter().tuple_windows().fold(stored, |value, (from, to)| self.convert(value, from, to))
    }

    /// The value has the type through which the place is seen.
    pub(super) fn store(&mut self, Place { address, layout }: Place, value: scop::Expr) {
        let value =
            layout.scalars.iter().rev().tuple_windows().fold(value, |it, (from, to)| self.convert(it, from, to));
        self.emit(StmtKind::Store { address, value: value.convert(layout.scalars[0].token()) });
    }

    /// Converts before it computes, so that an integer needs only the bits that are stored.
    pub(super) fn store_value(&mut self, mut target: Place, expr: &Expr) {
        let convert = |expr: Expr, ty: &Type| match expr.ty == *ty {
            true => expr,
            false => Expr { span: expr.span, ty: ty.clone(), kind: ExprKind::Convert(expr.into()) },
        };
        let value = self.scalar(&target.layout.scalars.iter().rev().fold(expr.clone(), convert));
        target.layout.scalars.truncate(1);
        self.store(target, value);
    }

    /// As many elements as both have.
    pub(super) fn copy(&mut self, target: &Place, source: &Place) {
        match target.length().min(source.length()) {
            Some(length) => self.times(length, |this, at| this.copy(&target.element(at.clone()), &source.element(at))),
            None => {
                let source = target.layout.scalars.iter().rev().fold(source.clone(), Place::seen_as);
                let value = self.load(source);
                self.store(Place::dense(target.address.clone(), &target.layout.scalars[0], &[]), value);
            }
        }
    }
}
