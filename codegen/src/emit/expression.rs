//! Expressions, as `arith` operations.

use melior::ir::ValueLike;
use raise_scop::{Comparison, Expr, ExprKind, MathFunction, Type, UnaryOp};

use super::operators::{self, sign_operation};
use super::scope::{Name, Scope};
use crate::builder::Value;

/// What stands for a function in code that runs on vectors.
fn vector_operation(function: MathFunction) -> Option<&'static str> {
    match function.name() {
        "fma" => Some("math.fma"),
        "fmin" => Some("arith.minnumf"),
        "fmax" => Some("arith.maxnumf"),
        _ => None,
    }
}

impl<'c> Scope<'_, 'c> {
    pub fn value(&mut self, expr: &Expr) -> Value<'c> {
        if let Some(&value) = self.known.get(expr) {
            return value;
        }
        let value = self.compute(expr);
        self.known.insert(expr.clone(), value);
        value
    }

    /// An [`Type::INDEX`] expression as an `index`, without the affine dialect.
    pub fn computed_index(&mut self, expr: &Expr) -> Value<'c> {
        let value = match expr.kind {
            ExprKind::Int(value) => self.function.constant(value, self.b.index_type()),
            ExprKind::Variable(variable) => self.function.lookup(Name::Variable(variable)),
            _ => self.value(expr),
        };
        self.b.cast("arith.index_cast", value, self.b.index_type())
    }

    /// Loads the elements that `expr` reads whichever arms it chooses. An arm that reads only those needs no branch.
    pub fn load_unconditional(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Element(_) => _ = self.value(expr),
            ExprKind::Select(condition, ..) => self.load_unconditional(condition),
            _ => expr.operands().into_iter().for_each(|operand| self.load_unconditional(operand)),
        }
    }

    /// Whether evaluating `expr` here can neither trap nor set `errno`. It may give poison, which a selection drops.
    pub fn can_speculate(&self, expr: &Expr) -> bool {
        let harmless = match &expr.kind {
            _ if self.known.contains_key(expr) => return true,
            ExprKind::Element(element) => self.function.is_scalar(element.array),
            _ => operators::is_harmless(expr),
        };
        harmless && expr.operands().into_iter().all(|operand| self.can_speculate(operand))
    }

    fn compute(&mut self, expr: &Expr) -> Value<'c> {
        let (b, ty) = (self.b, self.type_like(expr, expr.ty));
        match &expr.kind {
            ExprKind::Variable(_) if self.is_vector(expr) => b.cast("arith.extsi", self.lane_numbers(), ty),
            ExprKind::Element(element) if self.is_vector(expr) => self.load_lanes(element),
            ExprKind::Int(value) => self.function.constant(value, ty),
            ExprKind::Float(bits) => self.function.constant(operators::float_literal(*bits, expr.ty), ty),
            ExprKind::Variable(variable) => {
                b.cast("arith.index_cast", self.function.lookup(Name::Variable(*variable)), ty)
            }
            ExprKind::Address(_) => unreachable!("a plan holds no addresses of variables"),
            ExprKind::Load(address) => {
                let pointer = b.cast("llvm.inttoptr", self.value(address), b.pointer_type());
                // The value may be a member of a packed structure.
                b.op("llvm.load").operands(&[pointer]).attribute("alignment", b.i64_attribute(1)).value(ty)
            }
            ExprKind::Element(element) => self.load_shared(element),
            ExprKind::Unary(UnaryOp::Negate, operand) if expr.ty.is_float() => {
                b.op("arith.negf").operands(&[self.value(operand)]).value(ty)
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                b.sub(self.value_like(expr, &Expr::zero(expr.ty)), self.value(operand))
            }
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let ones = self.value_like(expr, &Expr::int(expr.ty, if expr.ty == Type::Bool { 1 } else { -1 }));
                b.binary("arith.xori", self.value(operand), ones)
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value_like(expr, left), self.value_like(expr, right));
                operators::binary(b, *op, expr.ty, self.function.emitter.mode, [left, right])
            }
            ExprKind::Compare(comparison, left, right) => self.compare(expr, *comparison, [left, right]),
            ExprKind::Convert(operand) => self.convert(operand, expr.ty),
            ExprKind::Select(condition, then, otherwise) => self.select(expr, condition, [then, otherwise]),
            ExprKind::Math(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.value_like(expr, argument)).collect();
                if self.function.emitter.is_on_device {
                    return self.call_on_device(expr, *function, &arguments);
                }
                let is_instruction = self.eager || self.vectors.is_some();
                match sign_operation(*function).or(vector_operation(*function).filter(|_| is_instruction)) {
                    Some(name) => b.op(name).operands(&arguments).value(ty),
                    None => self.function.emitter.declarations.call_mathematics(b, *function, expr.ty, &arguments),
                }
            }
        }
    }

    fn compare(&mut self, whole: &Expr, comparison: Comparison, sides: [&Expr; 2]) -> Value<'c> {
        let operands = sides.map(|side| self.value_like(whole, side));
        operators::compare(self.b, comparison, sides[0].ty, operands).value(self.type_like(whole, Type::Bool))
    }

    fn convert(&mut self, operand: &Expr, to: Type) -> Value<'c> {
        let (from, ty) = (operand.ty, self.type_like(operand, to));
        if to == Type::Bool {
            return self.compare(operand, Comparison::Ne, [operand, &Expr::zero(from)]);
        }
        if let ExprKind::Variable(variable) = operand.kind
            && !self.is_vector(operand)
            && let value = self.function.lookup(Name::Variable(variable))
            && value.r#type() == self.b.index_type()
            && !to.is_float()
        {
            return self.b.cast("arith.index_cast", value, ty);
        }
        self.b.cast(operators::conversion(from, to), self.value(operand), ty)
    }

    fn select(&mut self, whole: &Expr, test: &Expr, arms: [&Expr; 2]) -> Value<'c> {
        let (b, condition) = (self.b, self.value(test));
        if self.eager || arms.iter().all(|arm| self.can_speculate(arm)) {
            return b.select(condition, self.value_like(whole, arms[0]), self.value_like(whole, arms[1]));
        }
        let arm = |mut scope: Self, arm| {
            scope.load_unconditional(arm);
            scope.value_like(whole, arm)
        };
        if self.is_vector(test) {
            let [holds, fails] = self.on_either_side(condition);
            return b.select(condition, arm(holds, arms[0]), arm(fails, arms[1]));
        }
        b.choose(condition, |inside| vec![arm(self.at(inside), arms[0])], |inside| vec![arm(self.at(inside), arms[1])])
            [0]
    }
}
