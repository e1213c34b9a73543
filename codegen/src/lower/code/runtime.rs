//! Calls of the runtime.

use melior::ir::Type;

use super::{Code, Int, Pointer};
use crate::{
    builder::{self, Value},
    lower::{edit, llvm::RUNTIME_PREFIX},
};

impl<'c> Code<'c> {
    pub(super) fn runtime(self, name: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Vec<Value<'c>> {
        self.foreign(&format!("{RUNTIME_PREFIX}{name}"), arguments, results)
    }

    pub(super) fn foreign(self, name: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Vec<Value<'c>> {
        let module = self.0.module;
        if !edit::children(module.block()).into_iter().any(|operation| edit::symbol(operation) == Some(name)) {
            module.declare(name, &builder::types(arguments), results);
        }
        self.builder().call(name, arguments, results)
    }

    /// How many threads `work` pays for, if each must get `least` of it. Small work does not ask the runtime.
    pub fn threads_for(self, work: Int<'c>, least: i64) -> Int<'c> {
        let wanted = work / least;
        let several = wanted.exceeds(1);
        if several.known() == Some(false) {
            return self.int(1);
        }
        self.int(self.choose(several, || vec![self.threads().min(wanted).value()], || vec![self.int(1).value()])[0])
    }

    pub fn threads(self) -> Int<'c> {
        self.int(self.runtime("threads", &[], &[self.builder().integer_type(64)])[0])
    }

    /// The best instruction set that the processor has, numbered as [`crate::Isa`] is.
    pub fn processor_isa(self) -> Int<'c> {
        let b = self.builder();
        self.int(b.cast("arith.extsi", self.runtime("isa", &[], &[b.integer_type(32)])[0], b.integer_type(64)))
    }

    pub fn cache_bytes(self, level: i64) -> Int<'c> {
        let b = self.builder();
        self.int(self.runtime("cache", &[b.integer(b.integer_type(32), level)], &[b.integer_type(64)])[0])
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
