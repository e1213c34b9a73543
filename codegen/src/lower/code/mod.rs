//! Writes generated code in the way that one would write it by hand.
//!
//! [`Code`] has one cursor, which its loops and branches move. So an [`Int`] can have operators, and whatever is known
//! when compiling folds away along with the code that it rules out.

mod closure;
mod int;
mod masked;
mod memory;
mod runtime;
mod vector;

use std::cell::Cell;

use melior::ir::Attribute;

pub use self::{
    closure::{Function, Inlining},
    int::{Flag, Int, Term},
    memory::{CACHE_LINE, Descriptor, Pointer, SHORT_STRIDE, bytes},
    vector::lanes,
};
use crate::{
    Isa,
    builder::{self, Builder, Op, Value},
};

/// What every copy of a [`Code`] shares.
pub struct State<'c> {
    module: Builder<'c>,
    cursor: Cell<Builder<'c>>,
    isa: Cell<Isa>,
    cpu: Option<&'c str>,
    functions: Cell<usize>,
}

impl<'c> State<'c> {
    pub fn new(module: Builder<'c>, cpu: Option<&'c str>) -> Self {
        Self { module, cursor: Cell::new(module), isa: Cell::new(Isa::Baseline), cpu, functions: Cell::new(0) }
    }
}

#[derive(Clone, Copy)]
pub struct Code<'c>(&'c State<'c>);

/// A loop's bounds, and what LLVM may do to it.
#[derive(Clone, Copy)]
pub struct Range<'c> {
    start: Int<'c>,
    end: Int<'c>,
    step: Int<'c>,
    is_free: bool,
}

impl<'c> Range<'c> {
    pub fn by(self, step: impl Into<Term<'c>>) -> Self {
        Self { step: self.start.code.int(step), ..self }
    }

    /// Lets LLVM unroll and vectorise the loop, which otherwise stays as it is written unless its length is known.
    pub fn free(self) -> Self {
        Self { is_free: true, ..self }
    }

    fn trips(self) -> Option<i64> {
        let step = self.step.known()?;
        Some((self.end.known()? - self.start.known()? + step - 1).max(0) / step)
    }

    pub fn each(self, body: impl FnOnce(Int<'c>)) {
        self.fold(&[], |counter, _| {
            body(counter);
            Vec::new()
        });
    }

    /// A loop that carries values: `body` takes the counter and the current values, and gives the next.
    pub fn fold(
        self,
        initial: &[Value<'c>],
        body: impl FnOnce(Int<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        match self.trips() {
            Some(0) => return initial.to_vec(),
            Some(1) => return body(self.start, initial),
            _ => {}
        }
        let code = self.start.code;
        let b = code.builder();
        let bounds = [self.start, self.end, self.step].map(Int::value);
        let carried = builder::types(initial);
        let (region, inside, arguments) = b.region(&[&[b.integer_type(64)], &carried[..]].concat());
        let next = code.at(inside, || body(code.int(arguments[0]), &arguments[1..]));
        inside.op("scf.yield").operands(&next).build();
        let repeated = b.op("scf.for").operands(&bounds).operands(initial).results(&carried);
        builder::results(repeated.attributes(self.annotation().as_slice()).region(region).build())
    }

    fn annotation(self) -> Option<(&'static str, Attribute<'c>)> {
        (!self.is_free && self.trips().is_none()).then(|| self.start.code.as_written())
    }
}

impl<'c> Code<'c> {
    pub fn new(state: &'c State<'c>) -> Self {
        Self(state)
    }

    pub fn builder(self) -> Builder<'c> {
        self.0.cursor.get()
    }

    pub fn isa(self) -> Isa {
        self.0.isa.get()
    }

    /// The attribute that keeps LLVM from unrolling or vectorising a loop.
    pub fn as_written(self) -> (&'static str, Attribute<'c>) {
        const HINTS: &str = "#llvm.loop_annotation<unroll = <disable = true>, vectorize = <disable = true>>";
        (super::llvm::LOOP_ANNOTATION, self.builder().parse_attribute(HINTS))
    }

    /// Writes at another place for a while.
    pub fn at<T>(self, place: Builder<'c>, write: impl FnOnce() -> T) -> T {
        let outer = self.0.cursor.replace(place);
        let result = write();
        self.0.cursor.set(outer);
        result
    }

    pub fn before<T>(self, operation: Op<'c>, write: impl FnOnce() -> T) -> T {
        self.at(self.builder().before(operation), write)
    }

    /// The functions that `write` makes are for `isa`.
    pub fn for_isa<T>(self, isa: Isa, write: impl FnOnce() -> T) -> T {
        let outer = self.0.isa.replace(isa);
        let result = write();
        self.0.isa.set(outer);
        result
    }

    pub fn range(self, start: impl Into<Term<'c>>, end: impl Into<Term<'c>>) -> Range<'c> {
        Range { start: self.int(start), end: self.int(end), step: self.int(1), is_free: false }
    }

    /// Covers `0..extent` with as many steps as fit of each width in turn. Each width divides the one before.
    pub fn strips(self, extent: Int<'c>, widths: &[i64]) -> Vec<(Range<'c>, i64)> {
        let mut start = self.int(0);
        let mut widths = widths.to_vec();
        widths.dedup();
        let strip = |width| {
            let end = extent / width * width;
            (self.range(std::mem::replace(&mut start, end), end).by(width), width)
        };
        widths.into_iter().map(strip).collect()
    }

    pub fn if_then(self, condition: Flag<'c>, then: impl FnOnce()) {
        match condition.known() {
            Some(true) => then(),
            Some(false) => {}
            None => self.builder().if_then(condition.value(), |inside| self.at(inside, then)),
        }
    }

    pub fn if_else(self, condition: Flag<'c>, then: impl FnOnce(), otherwise: impl FnOnce()) {
        match condition.known() {
            Some(true) => then(),
            Some(false) => otherwise(),
            None => self.builder().if_else(condition.value(), |b| self.at(b, then), |b| self.at(b, otherwise)),
        }
    }

    /// A branch whose arms give values.
    pub fn choose(
        self,
        condition: Flag<'c>,
        then: impl FnOnce() -> Vec<Value<'c>>,
        otherwise: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        match condition.known() {
            Some(true) => then(),
            Some(false) => otherwise(),
            None => self.builder().choose(condition.value(), |b| self.at(b, then), |b| self.at(b, otherwise)),
        }
    }
}
