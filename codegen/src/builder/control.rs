//! Loops, branches and functions.

use melior::ir::{Attribute, Region, Type, ValueLike, r#type::FunctionType};

use super::{Builder, Op, Value, results};

pub(crate) fn types<'c>(values: &[Value<'c>]) -> Vec<Type<'c>> {
    values.iter().map(ValueLike::r#type).collect()
}

fn without_values<'c>(arm: impl FnOnce(Builder<'c>)) -> impl FnOnce(Builder<'c>) -> Vec<Value<'c>> {
    |inside| {
        arm(inside);
        Vec::new()
    }
}

impl<'c> Builder<'c> {
    /// An `scf.for` that carries values: `body` takes the counter and the current values, and gives the next.
    pub fn fold(
        self,
        [lower, upper, step]: [Value<'c>; 3],
        initial: &[Value<'c>],
        body: impl FnOnce(Self, Value<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let carried = types(initial);
        let (region, inside, arguments) = self.region(&[&[lower.r#type()], &carried[..]].concat());
        inside.op("scf.yield").operands(&body(inside, arguments[0], &arguments[1..])).build();
        let repeated = self.op("scf.for").operands(&[lower, upper, step]).operands(initial);
        results(repeated.results(&carried).region(region).build())
    }

    /// An `scf.for` from a lower bound, up to an upper bound, by a step.
    pub fn for_each(self, range: [Value<'c>; 3], body: impl FnOnce(Self, Value<'c>)) {
        self.fold(range, &[], |inside, counter, _| {
            body(inside, counter);
            Vec::new()
        });
    }

    /// An `scf.if` whose branches give values.
    pub fn choose(
        self,
        condition: Value<'c>,
        then: impl FnOnce(Self) -> Vec<Value<'c>>,
        otherwise: impl FnOnce(Self) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let (then_region, inside, _) = self.region(&[]);
        let yielded = then(inside);
        inside.op("scf.yield").operands(&yielded).build();
        let (else_region, inside, _) = self.region(&[]);
        inside.op("scf.yield").operands(&otherwise(inside)).build();
        let branch = self.op("scf.if").operands(&[condition]).results(&types(&yielded));
        results(branch.region(then_region).region(else_region).build())
    }

    pub fn if_else(self, condition: Value<'c>, then: impl FnOnce(Self), otherwise: impl FnOnce(Self)) {
        self.choose(condition, without_values(then), without_values(otherwise));
    }

    pub fn if_then(self, condition: Value<'c>, then: impl FnOnce(Self)) {
        let (region, inside, _) = self.region(&[]);
        then(inside);
        inside.op("scf.yield").build();
        self.op("scf.if").operands(&[condition]).region(region).region(Region::new()).build();
    }

    /// A `func.func` that returns what `body` gives. It is public unless `attributes` has [`Self::private`].
    pub fn function(
        self,
        name: &str,
        parameters: &[Type<'c>],
        attributes: &[(&str, Attribute<'c>)],
        body: impl FnOnce(Self, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Op<'c> {
        let (region, inside, arguments) = self.region(parameters);
        let returned = body(inside, &arguments);
        inside.op("func.return").operands(&returned).build();
        self.function_of(name, parameters, &types(&returned), attributes, region)
    }

    /// A `func.func` whose blocks are made already.
    pub fn function_of(
        self,
        name: &str,
        parameters: &[Type<'c>],
        results: &[Type<'c>],
        attributes: &[(&str, Attribute<'c>)],
        region: Region<'c>,
    ) -> Op<'c> {
        let ty = self.type_attribute(FunctionType::new(self.context, parameters, results));
        let function = self.op("func.func").attribute("sym_name", self.string(name)).attribute("function_type", ty);
        function.attributes(attributes).region(region).build()
    }

    /// A `func.func` that is defined elsewhere.
    pub fn declare(self, name: &str, parameters: &[Type<'c>], results: &[Type<'c>]) -> Op<'c> {
        self.function_of(name, parameters, results, &[self.private()], Region::new())
    }

    pub fn private(self) -> (&'static str, Attribute<'c>) {
        ("sym_visibility", self.string("private"))
    }

    pub fn call(self, name: &str, arguments: &[Value<'c>], types: &[Type<'c>]) -> Vec<Value<'c>> {
        results(self.op("func.call").attribute("callee", self.symbol(name)).operands(arguments).results(types).build())
    }
}
