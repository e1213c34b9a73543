//! Calls of the runtime.

use melior::ir::Type;

use super::{Code, Int, Pointer, Term};
use crate::{
    builder::{self, Value},
    lower::{edit, llvm::RUNTIME_PREFIX},
};

impl<'c> Code<'c> {
    pub(super) fn runtime(self, name: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Vec<Value<'c>> {
        let (module, name) = (self.0.module, format!("{RUNTIME_PREFIX}{name}"));
        if !edit::children(module.block()).into_iter().any(|operation| edit::symbol(operation) == Some(&name)) {
            module.declare(&name, &builder::types(arguments), results);
        }
        self.builder().call(&name, arguments, results)
    }

    /// How many threads `work` pays for, if each must get `least` of it. Small work does not ask the runtime.
    pub fn threads_for(self, work: Int<'c>, least: i64) -> Int<'c> {
        let wanted = work / least;
        let several = wanted.exceeds(1);
        if several.known() == Some(false) {
            return self.int(1);
        }
        let offer = || self.int(self.runtime("offer", &[wanted.value()], &[self.builder().integer_type(64)])[0]);
        self.int(self.choose(several, || vec![offer().min(wanted).value()], || vec![self.int(1).value()])[0])
    }

    pub fn threads(self) -> Int<'c> {
        self.int(self.runtime("threads", &[], &[self.builder().integer_type(64)])[0])
    }

    /// The best instruction set that the processor has, numbered as [`crate::Isa`] is.
    pub fn processor_isa(self) -> Int<'c> {
        let b = self.builder();
        self.int(b.cast("arith.extsi", self.runtime("isa", &[], &[b.integer_type(32)])[0], b.integer_type(64)))
    }

    /// The bytes of a cache that an operation with so many `points` should count on.
    pub fn cache_bytes(self, level: i64, points: Int<'c>) -> Int<'c> {
        let b = self.builder();
        self.int(
            self.runtime("room", &[b.integer(b.integer_type(32), level), points.value()], &[b.integer_type(64)])[0],
        )
    }

    /// Bytes that start at a cache line, or a null pointer.
    pub fn reserve(self, bytes: Int<'c>) -> Pointer<'c> {
        let b = self.builder();
        self.pointer(self.runtime("reserve", &[bytes.value()], &[b.pointer_type()])[0], b.integer_type(8))
    }

    pub fn release(self, block: Pointer<'c>) {
        self.runtime("release", &[block.address], &[]);
    }
}

/// A counter through which one thread tells another how far it has come.
impl<'c> Pointer<'c> {
    /// A thread that sees this value also sees all that was stored before it.
    pub fn signal(self, value: impl Into<Term<'c>>) {
        const RELEASE: i64 = 5;
        let b = self.code.builder();
        let store = b.op("llvm.store").operands(&[self.code.int(value).value(), self.address]);
        store.attributes(&[("alignment", b.i64_attribute(8)), ("ordering", b.i64_attribute(RELEASE))]).build();
    }

    /// Waits until at least this value has been signalled.
    pub fn await_signal(self, least: impl Into<Term<'c>>) {
        self.code.runtime("await", &[self.address, self.code.int(least).value()], &[]);
    }
}
