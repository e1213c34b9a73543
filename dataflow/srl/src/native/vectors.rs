//! Loops whose iterations are lanes, and accesses to memory.

use itertools::Itertools;
use raise_scop::{BinaryOp, Comparison, Expr, Polynomial, Type, VarId};

use super::{Emitter, INDEX, Value, scalar_type};
use crate::kernel::{Fold, Loop, Reduction, Step, coefficient};

/// A fixed vector has so many bytes of its widest type, and a scalable one so many for each 64 bits of a register.
const FIXED_BYTES: u32 = 64;
const SCALABLE_BYTES: u32 = 16;
const DESCRIPTOR: &str = "!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>";

/// One iteration of a vector loop.
pub struct Lanes {
    index: VarId,
    /// The index of the first lane, and the numbers of all.
    first: Value,
    iota: Value,
    mask: Option<Value>,
    /// Whether each step that is no constant is known to be one.
    is_contiguous: bool,
}

impl Emitter<'_> {
    /// Gives what the variables that it reduces into hold afterwards.
    pub(super) fn in_vectors(
        &mut self,
        repeated: &Loop,
        reductions: &[Reduction],
        before: &[Value],
        count: Value,
    ) -> Vec<Value> {
        let streams = repeated.body.iter().filter_map(Step::stream).map(|it| &self.kernel.streams[it]).collect_vec();
        let widest = streams.iter().map(|it| it.ty.size()).fold(4, u32::max);
        let lanes = if self.vectors.are_scalable { SCALABLE_BYTES } else { FIXED_BYTES } / widest;
        self.shape = if self.vectors.are_scalable { format!("[{lanes}]") } else { lanes.to_string() };
        let [zero, mut width] = [0, lanes.into()].map(|it| self.expression(&Expr::index(it)));
        if self.vectors.are_scalable {
            let scale = self.other("vector.vscale");
            let scale = self.define(INDEX, false, &format!("arith.index_cast {scale} : index to i64"));
            width = self.binary(BinaryOp::Mul, width, scale);
        }
        let numbers = self.other(&format!("vector.step : vector<{}xindex>", self.shape));
        let iota = self.define(
            INDEX,
            true,
            &format!("arith.index_cast {numbers} : vector<{0}xindex> to vector<{0}xi64>", self.shape),
        );
        let count = self.binary(BinaryOp::Max, count, zero.clone());
        let rest = self.binary(BinaryOp::Rem, count.clone(), width.clone());
        let (whole, has_rest) =
            (self.binary(BinaryOp::Sub, count, rest.clone()), self.compare(Comparison::Ne, rest.clone(), zero.clone()));

        let start = |(reduction, before): (&Reduction, &Value)| {
            let is_sum = matches!(reduction.fold, Fold::Add | Fold::Subtract);
            let first = if is_sum { self.expression(&Expr::nothing(before.ty)) } else { before.clone() };
            self.broadcast(first)
        };
        let partial = reductions.iter().zip(before).map(start).collect_vec();
        let run = |this: &mut Self, is_contiguous| {
            let lanes = |first, mask| Lanes { index: repeated.index, first, iota: iota.clone(), mask, is_contiguous };
            let partial = this.repeat([&zero, &whole, &width], &partial, |this, first, inside| {
                this.iteration(repeated, &lanes(first, None), inside)
            });
            this.branch(&has_rest, &partial, |this, has_rest| {
                let narrow =
                    |this: &mut Self, value: &Value| this.convert(value.clone(), Type::Int { bits: 32, signed: true });
                let (numbers, rest) = (narrow(this, &iota), narrow(this, &rest));
                let mask = this.compare(Comparison::Lt, numbers, rest);
                if has_rest {
                    this.iteration(repeated, &lanes(whole.clone(), Some(mask)), partial.clone())
                } else {
                    partial.clone()
                }
            })
        };
        let steps =
            streams.iter().map(|it| coefficient(&it.offset, repeated.index)).filter(|it| it.as_constant().is_none());
        let are_ones = steps.map(|it| Expr::compare(Comparison::Eq, it.to_expr(), Expr::index(1))).unique();
        let partial = match are_ones.reduce(|a, b| Expr::binary(BinaryOp::And, a, b)).map(|it| self.expression(&it)) {
            Some(is_contiguous) => self.branch(&is_contiguous, &partial, run),
            None => run(self, false),
        };
        itertools::izip!(reductions, before, partial)
            .map(|(reduction, before, partial)| self.reduce(reduction.fold, before, &partial))
            .collect()
    }

    /// Each lane folds its terms into its own part of a reduction.
    fn iteration(&mut self, repeated: &Loop, lanes: &Lanes, partial: Vec<Value>) -> Vec<Value> {
        let (variables, index) =
            (repeated.carried(), self.binary(BinaryOp::Add, lanes.first.clone(), lanes.iota.clone()));
        self.values.extend(variables.iter().copied().zip(partial.clone()).chain([(repeated.index, index)]));
        self.steps(&repeated.body, Some(lanes));
        let next = |(variable, old): (&VarId, Value)| match (self.values[variable].clone(), lanes.mask.clone()) {
            (new, Some(mask)) => self.apply("arith.select", old.ty, &[mask, new, old]),
            (new, None) => new,
        };
        variables.iter().zip(partial).map(next).collect()
    }

    fn reduce(&mut self, fold: Fold, before: &Value, partial: &Value) -> Value {
        let (ty, types) = (before.ty, format!("{} into {}", self.type_of(partial), scalar_type(before.ty)));
        let suffix = if ty.is_float() {
            "imumf"
        } else if ty.is_signed() {
            "si"
        } else {
            "ui"
        };
        let operation = match fold {
            Fold::Add | Fold::Subtract => format!(
                "<add>, {}, {}{}",
                partial.name,
                before.name,
                if ty.is_float() { " fastmath<reassoc>" } else { "" }
            ),
            Fold::Least => format!("<min{suffix}>, {}", partial.name),
            Fold::Greatest => format!("<max{suffix}>, {}", partial.name),
        };
        self.define(ty, false, &format!("vector.reduction {operation} : {types}"))
    }

    /// The memory from a stream's current element on, as an operand with its subscript, and as a type.
    fn view(&mut self, stream: usize, lanes: Option<&Lanes>) -> (String, String) {
        let (stream, data) = (&self.kernel.streams[stream], self.values.clone());
        self.values.extend(lanes.map(|it| (it.index, it.first.clone())));
        let (offset, element) = (self.expression(&stream.offset.to_expr()).name, scalar_type(stream.ty));
        self.values = data;
        let address = self.other(&format!(
            "llvm.getelementptr {}[{offset}] : (!llvm.ptr, i64) -> !llvm.ptr, {element}",
            self.values[&stream.base].name
        ));
        let (blank, ty) = (self.other(&format!("llvm.mlir.zero : {DESCRIPTOR}")), format!("memref<?x{element}>"));
        let descriptor = self.other(&format!("llvm.insertvalue {address}, {blank}[1] : {DESCRIPTOR}"));
        let memory = self.other(&format!("builtin.unrealized_conversion_cast {descriptor} : {DESCRIPTOR} to {ty}"));
        (format!("{memory}[{}]", self.other("arith.constant 0 : index")), ty)
    }

    /// Writes a value, or else reads one.
    pub(super) fn access(&mut self, number: usize, written: Option<Value>, lanes: Option<&Lanes>) -> Option<Value> {
        let (stream, (place, memory)) = (&self.kernel.streams[number], self.view(number, lanes));
        let step = lanes.map_or(Polynomial::default(), |it| coefficient(&stream.offset, it.index));
        let Some(lanes) = lanes.filter(|_| !step.is_zero() || written.is_some()) else {
            let Some(Value { name, .. }) = written else {
                return Some(self.define(stream.ty, false, &format!("memref.load {place} : {memory}")));
            };
            self.line(&format!("memref.store {name}, {place} : {memory}"));
            return None;
        };
        let (is_read, vector) = (written.is_none(), self.type_name(stream.ty, true));
        let data = written.unwrap_or_else(|| self.expression(&Expr::zero(stream.ty)));
        let (data, all) = (self.broadcast(data).name, self.expression(&Expr::truth(true)));
        let mask = self.broadcast(lanes.mask.clone().unwrap_or(all));
        let (masked, types) = (format!("{}, {data}", mask.name), format!("{}, {vector}", self.type_of(&mask)));
        let operation =
            match (step.as_constant().map_or(lanes.is_contiguous, |it| it == 1), lanes.mask.is_some(), is_read) {
                (true, false, true) => format!("vector.load {place} : {memory}, {vector}"),
                (true, false, false) => format!("vector.store {data}, {place} : {memory}, {vector}"),
                (true, true, true) => format!("vector.maskedload {place}, {masked} : {memory}, {types} into {vector}"),
                (true, true, false) => format!("vector.maskedstore {place}, {masked} : {memory}, {types}"),
                (false, ..) => {
                    let step = self.expression(&step.to_expr());
                    let offsets = self.binary(BinaryOp::Mul, lanes.iota.clone(), step);
                    let operands =
                        format!("{place}[{}], {masked} : {memory}, {}, {types}", offsets.name, self.type_of(&offsets));
                    if is_read {
                        format!("vector.gather {operands} into {vector}")
                    } else {
                        format!("vector.scatter {operands}")
                    }
                }
            };
        if is_read {
            return Some(self.define(stream.ty, true, &operation));
        }
        self.line(&operation);
        None
    }
}
