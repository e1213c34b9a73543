//! Counters through which one thread tells another how far it has come.

use super::{Inlining, Int, Pointer, Term};
use crate::builder::Value;

/// In the numbering of the LLVM dialect.
const ACQUIRE: i64 = 4;
const RELEASE: i64 = 5;
/// After so many spins the other thread may have no processor, and is offered this one.
const SPINS: i64 = 256;

impl<'c> Pointer<'c> {
    /// A thread that sees this value also sees all that was stored before it.
    pub fn signal(self, value: impl Into<Term<'c>>) {
        let b = self.code.builder();
        let store = b.op("llvm.store").operands(&[self.code.int(value).value(), self.address]);
        store.attributes(&[("alignment", b.i64_attribute(8)), ("ordering", b.i64_attribute(RELEASE))]).build();
    }

    /// Waits until at least this value has been signalled.
    pub fn await_signal(self, least: impl Into<Term<'c>>) {
        let code = self.code;
        let arguments = [self.address, code.int(least).value()];
        let wait = |own: &[Value<'c>]| {
            Self { address: own[0], ..self }.spin(code.int(own[1]));
            Vec::new()
        };
        code.function_over(&[], "await", Inlining::Allowed, &arguments, wait).call(&arguments);
    }

    fn spin(self, least: Int<'c>) {
        let (code, b) = (self.code, self.code.builder());
        let (test, inside, spins) = b.region(&[self.element]);
        code.at(inside, || {
            let load = inside.op("llvm.load").operands(&[self.address]);
            let load = load.attributes(&[("alignment", b.i64_attribute(8)), ("ordering", b.i64_attribute(ACQUIRE))]);
            inside.op("scf.condition").operands(&[least.exceeds(load.value(self.element)).value(), spins[0]]).build();
        });
        let (rest, inside, spins) = b.region(&[self.element]);
        code.at(inside, || {
            let spins = code.int(spins[0]);
            let pause = || {
                let call = code.builder().op("llvm.call_intrinsic").segments(&[&[], &[]]);
                let call = call.attribute("intrin", b.string("llvm.x86.sse2.pause"));
                call.attribute("op_bundle_sizes", b.i32_array(&[])).build();
            };
            code.if_else(spins.exceeds(SPINS), || drop(code.foreign("sched_yield", &[], &[b.integer_type(32)])), pause);
            inside.op("scf.yield").operands(&[(spins + 1).value()]).build();
        });
        b.op("scf.while").operands(&[code.int(0).value()]).results(&[self.element]).region(test).region(rest).build();
    }
}
