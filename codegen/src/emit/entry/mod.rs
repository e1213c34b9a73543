//! The public function of a kernel: everything between the caller's frame and the call of the body.

mod session;

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use melior::ir::{BlockLike, Region, ValueLike};
use raise_passes::plan::{self, Array, Extent, Fact, Node, Plan, Step, Storage};
use raise_scop::{ArrayId, BinaryOp, Expr, ExprKind, MathFunction, Slot, Type, VarId};

use super::{
    Emitter,
    body::{self, Body},
    declarations::is_exact,
    layout::{Layout, scalar_type},
    names,
    operators::sign_operation,
    scope::{Function, Name, Role, Scope},
};
use crate::{
    Kernel,
    builder::{Builder, Comparison, Value},
};

/// The attribute that says why a kernel is shown and never linked.
const UNPROFITABLE: &str = "raise.unprofitable";

pub(super) fn define<'c>(emitter: Emitter<'_, 'c>, b: Builder<'c>, kernel: &Kernel, body: &Body<'c>) {
    let Emitter { plan, declarations, .. } = emitter;
    let (region, top, _) = b.region(&[]);
    let frame = top.block().add_argument(b.pointer_type(), names::location(b, "frame"));
    let function = Function::new(emitter, top);
    let begin = names::give(b, declarations.call(top, "__raise1_begin", &[], &[b.integer_type(64)])[0], "begin");
    let label = names::give(b, declarations.string(top, "kernel", &label(kernel)), "kernel");
    let null = names::give(b, top.op("llvm.mlir.zero").value(b.pointer_type()), "null");
    let scope = function.scope();
    let (reserved, checks, on_device) = Default::default();
    let mut entry = Entry { scope, region: &region, frame, begin, label, null, reserved, checks, on_device };

    entry.read_slots();
    entry.check_mathematics();
    for (position, step) in plan.guard.iter().enumerate() {
        entry.take(step, b, &format!("{}.scan{position}", kernel.symbol));
    }
    let results = match &plan.offload {
        Some(offload) => entry.offload(offload, body),
        None => entry.call(body),
    };
    entry.write_slots(&results);
    entry.finish();

    let reason = plan.unprofitable.iter().map(|remark| (UNPROFITABLE, b.string(&remark.to_string()))).collect_vec();
    b.before(body.operation).function_of(kernel.symbol, &[b.pointer_type()], &[b.integer_type(32)], &reason, region);
}

/// What statistics call the kernel: "file.c:12 in multiply (gemm, gemv)", or "(GPU: kernels, dgemm)".
fn label(kernel: &Kernel) -> String {
    let parts = plan::walk(&kernel.plan.body).filter_map(|node| match node {
        Node::Raised(operation) => Some(operation.tactic.as_str()),
        Node::Cublas(call) => call.routine.name().to_str().ok(),
        Node::Launch(_) => Some("kernels"),
        _ => None,
    });
    let (place, parts) = (if kernel.plan.offload.is_some() { "GPU: " } else { "" }, parts.unique().join(", "));
    format!("{} ({place}{})", kernel.origin, if parts.is_empty() { "loops" } else { &parts })
}

struct Entry<'a, 'c> {
    scope: Scope<'a, 'c>,
    region: &'a Region<'c>,
    frame: Value<'c>,
    begin: Value<'c>,
    label: Value<'c>,
    null: Value<'c>,
    /// The blocks of memory that must be released.
    reserved: Vec<Value<'c>>,
    checks: Vec<Check<'c>>,
    /// The address of each array on the GPU.
    on_device: HashMap<ArrayId, Value<'c>>,
}

/// A branch that is built last, so that the blocks which decline come after those which run.
struct Check<'c> {
    from: Builder<'c>,
    condition: Value<'c>,
    passed: Builder<'c>,
    claim: Value<'c>,
    /// How many blocks of memory are reserved by then.
    reserved: usize,
}

impl<'c> Entry<'_, 'c> {
    fn plan(&self) -> &Plan {
        self.scope.function.emitter.plan
    }

    fn bind(&self, variable: VarId, value: Value<'c>) {
        let (function, name) = (self.scope.function, Name::Variable(variable));
        function.bind(name, names::give(self.scope.b, value, function.name(name)), Role::Opaque);
    }

    fn read_slots(&self) {
        let b = self.scope.b;
        let slots = self.plan().slots.iter().map(|slot| (slot.variable, slot.ty));
        let evaluated = self.plan().evaluated.iter().map(|(variable, call)| (*variable, call.ty));
        for (position, (variable, ty)) in slots.chain(evaluated).enumerate() {
            let value =
                b.op("llvm.load").operands(&[word(self.scope.b, self.frame, position)]).value(scalar_type(b, ty));
            self.bind(variable, value);
        }
    }

    fn write_slots(&self, results: &[Value<'c>]) {
        for (&(position, _), &value) in self.plan().results.iter().zip(results) {
            self.scope.b.op("llvm.store").operands(&[value, word(self.scope.b, self.frame, position)]).build();
        }
    }

    fn call(&mut self, body: &Body<'c>) -> Vec<Value<'c>> {
        let arguments = body.parameters.iter().map(|&parameter| self.argument(parameter)).collect_vec();
        self.scope.b.call(&body.name, &arguments, &body.results)
    }

    /// A step that needs a function of its own defines it in `module`, under `name`.
    fn take(&mut self, step: &Step, module: Builder<'c>, name: &str) {
        match step {
            Step::Define { variable, value } => {
                let value = self.scope.value(value);
                self.bind(*variable, value);
            }
            Step::Ask { variable, fact } => {
                let value = self.ask(fact);
                self.bind(*variable, value);
            }
            Step::Check { condition, claim } => {
                let condition = self.scope.value(condition);
                self.check(condition, claim);
            }
            Step::Apart { extents, claim } => {
                let condition = self.are_apart(extents);
                self.check(condition, claim);
            }
            Step::Prepare { function, arguments } => {
                let arguments = arguments.iter().map(|argument| self.scope.value(argument)).collect_vec();
                self.scope.function.emitter.declarations.call(self.scope.b, function, &arguments, &[]);
            }
            Step::ChooseGpu { flags, seconds } => self.choose_gpu(*flags, seconds),
            Step::Scan { body, condition, claim } => {
                let scan = body::define(self.scope.function.emitter, module, name, body, &[condition]);
                let condition = self.call(&scan)[0];
                self.check(condition, claim);
            }
        }
    }

    fn ask(&mut self, fact: &Fact) -> Value<'c> {
        let (b, function) = (self.scope.b, self.scope.function);
        let call = |b: Builder<'c>, name, arguments: &[_]| {
            function.emitter.declarations.call(b, name, arguments, &[b.integer_type(64)])
        };
        match fact {
            Fact::Cache(level, matters) => {
                let points =
                    self.scope.value(&Expr::select(matters.clone(), Expr::index(i64::MAX.into()), Expr::index(0)));
                call(b, "__raise1_room", &[function.constant(level, b.integer_type(32)), points])[0]
            }
            Fact::Threads(work) => {
                let (one, is_offered) = (function.constant(1, b.integer_type(64)), work.clone().convert(Type::Bool));
                let [work, is_offered] = [work, &is_offered].map(|expr| self.scope.value(expr));
                b.choose(is_offered, |b| call(b, "__raise1_offer", &[work]), |_| vec![one])[0]
            }
        }
    }

    fn are_apart(&mut self, extents: &[Extent]) -> Value<'c> {
        let written = |extent: &Extent| Expr::index(extent.written.into());
        let fields = extents.iter().flat_map(|extent| extent.numbers().into_iter().cloned().chain([written(extent)]));
        let fields = fields.map(|field| self.scope.value(&field)).collect_vec();
        let (b, count) = (self.scope.b, self.scope.value(&Expr::index(extents.len() as i128)));
        let table = self.scope.function.table(b, &fields);
        let answer =
            self.scope.function.emitter.declarations.call(b, "__raise1_apart", &[table, count], &[b.integer_type(32)]);
        b.cast("arith.trunci", answer[0], b.integer_type(1))
    }

    /// Declines unless `condition` holds.
    fn check(&mut self, condition: Value<'c>, claim: &str) {
        let from = self.scope.b;
        let claim = names::give(from, self.scope.function.emitter.declarations.string(from, "claim", claim), "claim");
        self.check_with(condition, claim);
    }

    fn check_with(&mut self, condition: Value<'c>, claim: Value<'c>) {
        let from = self.scope.b;
        let (passed, _) = from.append_block(self.region, &[]);
        self.checks.push(Check { from, condition, passed, claim, reserved: self.reserved.len() });
        self.scope.b = passed;
    }

    fn is_not_null(&self, pointer: Value<'c>) -> Value<'c> {
        self.compare_with_null(pointer, Comparison::NotEqual)
    }

    fn compare_with_null(&self, pointer: Value<'c>, comparison: Comparison) -> Value<'c> {
        let b = self.scope.b;
        // `llvm.icmp` numbers equality and inequality as `arith.cmpi` does.
        let predicate = b.i64_attribute(comparison as i64);
        b.op("llvm.icmp").operands(&[pointer, self.null]).attribute("predicate", predicate).value(b.integer_type(1))
    }

    fn check_mathematics(&mut self) {
        let (b, declarations) = (self.scope.b, self.scope.function.emitter.declarations);
        let linked = library_calls(self.plan())
            .into_iter()
            .map(|(function, ty)| self.is_not_null(declarations.address_of_mathematics(b, function, ty)))
            .reduce(|all, next| b.and(all, next));
        if let Some(linked) = linked {
            self.check(linked, "the mathematics library is linked");
        }
    }

    fn argument(&mut self, parameter: Name) -> Value<'c> {
        let function = self.scope.function;
        let value = match parameter {
            Name::Array(array) => self.memref(array),
            Name::Variable(_) => {
                self.scope.b.cast("arith.index_cast", function.lookup(parameter), function.type_of(parameter))
            }
        };
        names::give(self.scope.b, value, function.name(parameter))
    }

    fn memref(&mut self, id: ArrayId) -> Value<'c> {
        let Emitter { plan, declarations, .. } = self.scope.function.emitter;
        let array = &plan.arrays[id.0];
        let pointer = match array.storage {
            Storage::Memory(base) | Storage::Rows(base) => {
                let address = self.scope.function.lookup(Name::Variable(base));
                self.scope.b.cast("llvm.inttoptr", address, self.null.r#type())
            }
            Storage::Device => self.on_device[&id],
            Storage::Temporary | Storage::Local | Storage::Shared => self.reserve(array),
        };
        let b = self.scope.b;
        let layout = Layout::of_parameter(array);
        let first = declarations.memref_at(b, pointer, layout.element);
        if layout.sizes.is_empty() {
            return first;
        }
        layout.cast(b, first, |number| self.scope.computed_index(number))
    }

    fn reserve(&mut self, array: &Array) -> Value<'c> {
        let (b, declarations) = (self.scope.b, self.scope.function.emitter.declarations);
        let block =
            declarations.call(b, "__raise1_reserve", &[self.scope.value(&bytes(array))], &[b.pointer_type()])[0];
        self.check(self.is_not_null(block), &format!("there is memory for the temporary `{}`", array.name));
        self.reserved.push(block);
        block
    }

    /// Ends the block that ran the body, and adds those that decline.
    fn finish(self) {
        self.leave(self.scope.b, self.reserved.len(), None);
        for checks in self.checks.chunk_by(|first, second| first.reserved == second.reserved) {
            let (declined, _) = self.scope.b.append_block(self.region, &[]);
            let claim = declined.block().add_argument(self.null.r#type(), names::location(declined, "failed"));
            self.leave(declined, checks[0].reserved, Some(claim));
            for Check { from, condition, passed, claim, .. } in checks {
                let branch = from.op("cf.cond_br").segments(&[&[*condition], &[], &[*claim]]);
                branch.successors(&[passed.block(), declined.block()]).build();
            }
        }
    }

    fn leave(&self, b: Builder<'c>, reserved: usize, failed_claim: Option<Value<'c>>) {
        let function = self.scope.function;
        for &block in &self.reserved[..reserved] {
            function.emitter.declarations.call(b, "__raise1_release", &[block], &[]);
        }
        let outcome = [self.label, failed_claim.unwrap_or(self.null), self.begin];
        function.emitter.declarations.call(b, "__raise1_end", &outcome, &[]);
        let ran = function.constant(u8::from(failed_claim.is_none()), b.integer_type(32));
        b.op("func.return").operands(&[ran]).build();
    }
}

/// The address of an eight-byte field, such as a slot.
pub(super) fn word<'c>(b: Builder<'c>, base: Value<'c>, position: usize) -> Value<'c> {
    b.op("llvm.getelementptr")
        .operands(&[base])
        .attribute("rawConstantIndices", b.i32_array(&[(position * Slot::SIZE) as i32]))
        .attribute("elem_type", b.type_attribute(b.integer_type(8)))
        .value(b.pointer_type())
}

/// The size of a temporary array. Instead of overflowing, it stops at more than any machine can reserve.
fn bytes(array: &Array) -> Expr {
    const TOO_MANY: i128 = 1 << 62;
    let bytes = array.dimensions.iter().fold(Expr::int(Type::WIDE, array.element.size().into()), |bytes, dimension| {
        let size = Expr::binary(BinaryOp::Max, dimension.size.clone(), Expr::index(0)).convert(Type::WIDE);
        Expr::binary(BinaryOp::Min, Expr::binary(BinaryOp::Mul, bytes, size), Expr::int(Type::WIDE, TOO_MANY))
    });
    bytes.convert(Type::INDEX)
}

/// The functions of the mathematics library that the kernel's object code may refer to.
pub(crate) fn library_calls(plan: &Plan) -> BTreeSet<(MathFunction, Type)> {
    let guard = plan.guard.iter().flat_map(Step::expressions);
    let body = plan::walk(&plan.body).filter(|_| plan.offload.is_none()).flat_map(Node::expressions);
    let mut calls = BTreeSet::new();
    for part in guard.chain(body).chain(plan.results.iter().map(|(_, value)| value)).flat_map(Expr::walk) {
        if let ExprKind::Math(function, _) = part.kind
            && sign_operation(function).is_none()
        {
            calls.insert((function, part.ty));
            if is_exact(function) {
                // LLVM narrows `floor((double)x)` to `floorf(x)`, and that reference must be weak too.
                calls.insert((function, Type::F32));
            }
        }
    }
    calls
}
