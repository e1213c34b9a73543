//! Operations for which a C function stands in.

use itertools::Itertools;
use raise_passes::plan::{Argument, Call, Node};
use raise_scop::{Element, Expr, Type};

use super::{layout::Layout, operation::Computation, scope::Scope};
use crate::builder::{Comparison, Value};

impl<'c> Scope<'_, 'c> {
    /// Each path has its own start and finish, so that those of the generated kernel stay next to it.
    pub fn call_or_compute(&mut self, nodes: &[Node], call: &Call) {
        let operations = || nodes.iter().filter_map(Node::operation);
        let parts = || operations().map(Computation::parts);
        let called = |scope: &mut Self| {
            scope.computations(parts().filter_map(|[start, ..]| start.filter(|_| !call.includes_start)));
            let arguments = scope.arguments(call);
            scope.function.emitter.declarations.call(scope.b, &call.function, &arguments, &[]);
            scope.computations(parts().filter_map(|[.., finish]| finish));
        };
        if call.condition == Expr::truth(true) && call.consent.is_none() {
            return called(self);
        }
        let is_wanted = self.is_wanted(call);
        self.b.if_else(
            is_wanted,
            |inside| called(&mut self.at(inside)),
            |inside| operations().for_each(|operation| self.at(inside).raised(operation)),
        );
    }

    fn is_wanted(&mut self, call: &Call) -> Value<'c> {
        let Some(consent) = &call.consent else { return self.value(&call.condition) };
        let ask = |scope: &mut Self| {
            let (b, int, arguments) = (scope.b, scope.b.integer_type(32), scope.arguments(call));
            let answer = scope.function.emitter.declarations.call(b, consent, &arguments, &[int])[0];
            b.compare(answer, Comparison::NotEqual, scope.function.constant(0, int))
        };
        if call.condition == Expr::truth(true) {
            return ask(self);
        }
        let [condition, no] = [&call.condition, &Expr::truth(false)].map(|test| self.value(test));
        self.b.choose(condition, |inside| vec![ask(&mut self.at(inside))], |_| vec![no])[0]
    }

    fn arguments(&mut self, call: &Call) -> Vec<Value<'c>> {
        const INT: Type = Type::Int { bits: 32, signed: true };
        let argument = |argument: &Argument| match argument {
            // A function that clang compiled expects its caller to have widened these.
            Argument::Value(value) if value.ty.size() < INT.size() => self.value(&value.clone().convert(INT)),
            Argument::Value(value) => self.value(value),
            Argument::Address(element) => self.address(element),
            Argument::Text(text) => self.function.emitter.declarations.string(self.b, "text", text),
        };
        call.arguments.iter().map(argument).collect_vec()
    }

    pub fn address(&mut self, element: &Element) -> Value<'c> {
        let (b, array) = (self.b, &self.function.emitter.plan.arrays[element.array.0]);
        let (memref, subscripts) = self.locate(element);
        let base = b.op("memref.extract_aligned_pointer_as_index").operands(&[memref]).value(b.index_type());
        let mut address = b.cast("arith.index_cast", base, b.integer_type(64));
        if let Some(offset) = Layout::of(array).offset_of(subscripts) {
            let size = Expr::index(array.element.size().into());
            address = b.binary("arith.addi", address, b.mul(self.value(&offset), self.value(&size)));
        }
        b.cast("llvm.inttoptr", address, b.pointer_type())
    }
}
