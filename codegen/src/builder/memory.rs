//! Memory through plain pointers, and constant data.

use melior::ir::{Attribute, Region, Type, ValueLike};

use super::{BlockRef, Builder, Value};

impl<'c> Builder<'c> {
    pub fn load(self, address: Value<'c>, ty: Type<'c>) -> Value<'c> {
        self.op("llvm.load").operands(&[address]).value(ty)
    }

    pub fn store(self, value: Value<'c>, address: Value<'c>) {
        self.op("llvm.store").operands(&[value, address]).build();
    }

    /// The address that is an `i64` of bytes further on.
    pub fn moved(self, address: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        const DYNAMIC: i32 = i32::MIN;
        let step = self
            .op("llvm.getelementptr")
            .operands(&[address, bytes])
            .attribute("rawConstantIndices", self.i32_array(&[DYNAMIC]));
        step.attribute("elem_type", self.type_attribute(self.integer_type(8))).value(self.pointer_type())
    }

    pub fn moved_by(self, address: Value<'c>, bytes: i64) -> Value<'c> {
        self.moved(address, self.integer(self.integer_type(64), bytes))
    }

    /// Room on the stack for `count` values. It belongs in a function's first block.
    pub fn allocate(self, element: Type<'c>, count: i64) -> Value<'c> {
        let memory = self.op("llvm.alloca").operands(&[self.integer(self.integer_type(64), count)]);
        memory.attribute("elem_type", self.type_attribute(element)).value(self.pointer_type())
    }

    /// Some values on the stack, in eight bytes each. `first` is the function's first block.
    pub fn table(self, first: BlockRef<'c>, values: &[Value<'c>]) -> Value<'c> {
        let word = self.integer_type(64);
        let table = self.at_start(first).allocate(word, values.len() as i64);
        for (&value, offset) in values.iter().zip((0..).step_by(8)) {
            let value = match value.r#type() {
                ty if ty == self.index_type() => self.cast("arith.index_cast", value, word),
                ty if ty == self.integer_type(1) => self.cast("arith.extui", value, word),
                _ => value,
            };
            self.store(value, self.moved_by(table, offset));
        }
        table
    }

    pub fn copy(self, to: Value<'c>, from: Value<'c>, bytes: i64) {
        let copy = self.op("llvm.intr.memcpy").operands(&[to, from, self.integer(self.integer_type(64), bytes)]);
        copy.attribute("isVolatile", self.parse_attribute("false")).build();
    }

    pub fn address_of(self, symbol: &str) -> Value<'c> {
        self.op("llvm.mlir.addressof").attribute("global_name", self.symbol(symbol)).value(self.pointer_type())
    }

    /// A private array of `length` elements, which is constant.
    pub fn define_constant(self, name: &str, element: Type<'c>, length: i64, value: Attribute<'c>) {
        let attributes = [
            ("sym_name", self.string(name)),
            ("global_type", self.type_attribute(self.parse_type(&format!("!llvm.array<{length} x {element}>")))),
            ("linkage", self.parse_attribute("#llvm.linkage<private>")),
            ("constant", self.unit()),
            ("value", value),
        ];
        self.op("llvm.mlir.global").attributes(&attributes).region(Region::new()).build();
    }

    /// A variable of the module's own, which starts as zeros.
    pub fn define_zeroed(self, name: &str, ty: Type<'c>) {
        let attributes = [
            ("sym_name", self.string(name)),
            ("global_type", self.type_attribute(ty)),
            ("linkage", self.parse_attribute("#llvm.linkage<internal>")),
            ("value", self.parse_attribute("#llvm.zero")),
        ];
        self.op("llvm.mlir.global").attributes(&attributes).region(Region::new()).build();
    }

    pub fn define_string(self, name: &str, text: &str) {
        self.define_constant(name, self.integer_type(8), text.len() as i64 + 1, self.string(&format!("{text}\0")));
    }
}
