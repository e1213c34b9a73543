//! Scalar code. An integer is extended to 64 bits as its type says.

use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Type, UnaryOp, VarId};

use super::assembly::{Register, TEMPORARIES, ZERO};
use super::{Generator, Home};
use crate::Result;

/// That of a move between a float register and an integer one.
pub fn bits_suffix(ty: Type) -> char {
    if ty == Type::F32 { 'w' } else { 'd' }
}

fn float_suffix(ty: Type) -> char {
    if ty == Type::F32 { 's' } else { 'd' }
}

fn depth(expr: &Expr) -> usize {
    expr.operands().into_iter().map(depth).max().map_or(0, |it| it + 1)
}

impl Generator<'_> {
    pub(super) fn temporary(&mut self) -> Result<Register> {
        self.temporaries.pop().ok_or_else(|| {
            self.error("this needs more scalar registers than RISC-V has: give its parts names with `let`")
        })
    }

    pub(super) fn free(&mut self, register: Register) {
        self.temporaries.extend(Some(register).filter(|it| TEMPORARIES.contains(it)));
    }

    pub(super) fn put(&mut self, home: Home, value: Register) {
        match home {
            Home::Register(register) if register == value => {}
            Home::Register(register) => self.code.scalar(format!("mv {register}, {value}")),
            Home::Slot(offset) => self.code.scalar(format!("sd {value}, {offset}(sp)")),
        }
    }

    pub(super) fn variable(&mut self, variable: VarId) -> Result<Register> {
        match self.home(variable) {
            Home::Register(register) => Ok(register),
            Home::Slot(offset) => self.temporary().inspect(|it| self.code.scalar(format!("ld {it}, {offset}(sp)"))),
        }
    }

    /// Has `compute` fill a register, which is a variable's own if it has one.
    pub(super) fn set(&mut self, variable: VarId, compute: impl FnOnce(&mut Self, Register)) -> Result<()> {
        let home = self.home(variable);
        let target = if let Home::Register(register) = home { register } else { self.temporary()? };
        compute(self, target);
        self.put(home, target);
        self.free(target);
        Ok(())
    }

    pub(super) fn assign(&mut self, variable: VarId, value: &Expr) -> Result<()> {
        let home = self.home(variable);
        let value = self.value_in(value, if let Home::Register(register) = home { Some(register) } else { None })?;
        self.put(home, value);
        self.free(value);
        Ok(())
    }

    pub(super) fn extend(&mut self, register: Register, ty: Type) {
        match ty {
            Type::Int { bits: 32, signed: true } => self.code.scalar(format!("sext.w {register}, {register}")),
            Type::Int { bits: bits @ ..64, signed } => {
                self.code.scalar(format!("slli {register}, {register}, {}", 64 - bits));
                self.code.scalar(format!(
                    "sr{}i {register}, {register}, {}",
                    if signed { 'a' } else { 'l' },
                    64 - bits
                ));
            }
            _ => {}
        }
    }

    /// The caller frees the register.
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Register> {
        self.value_in(expr, None)
    }

    fn value_in(&mut self, expr: &Expr, wanted: Option<Register>) -> Result<Register> {
        let immediate = |operand: &Expr| operand.as_int().filter(|it| (-2047..2048).contains(it));
        let (constant, mut operands) = match &expr.kind {
            ExprKind::Variable(variable) => return self.variable(*variable),
            ExprKind::Int(0) | ExprKind::Float(0) => return Ok(ZERO),
            ExprKind::Convert(inner) if expr.ty == Type::INDEX && !inner.ty.is_float() => {
                return self.value_in(inner, wanted);
            }
            ExprKind::Binary(BinaryOp::Add, left, right) if let Some(by) = immediate(right) => {
                (Some(by), vec![(0, &**left)])
            }
            ExprKind::Binary(BinaryOp::Sub, left, right) if let Some(by) = immediate(right) => {
                (Some(-by), vec![(0, &**left)])
            }
            _ => (None, expr.operands().into_iter().enumerate().collect()),
        };
        // The deepest goes first, while most registers are free.
        operands.sort_by_key(|it| std::cmp::Reverse(depth(it.1)));
        let mut sources = [ZERO; 3];
        for (position, operand) in operands {
            sources[position] = self.value(operand)?;
        }
        sources.into_iter().rev().for_each(|it| self.free(it));
        let target = wanted.map_or_else(|| self.temporary(), Ok)?;
        match constant {
            Some(by) => self.code.scalar(format!("addi {target}, {}, {by}", sources[0])),
            None if expr.ty.is_float() && !matches!(expr.kind, ExprKind::Select(..) | ExprKind::Float(_))
                || expr.operands().first().is_some_and(|it| it.ty.is_float()) =>
            {
                self.on_floats(expr, target, sources);
            }
            None => self.on_integers(expr, target, sources),
        }
        if !matches!(expr.kind, ExprKind::Int(_) | ExprKind::Select(..)) {
            self.extend(target, expr.ty);
        }
        Ok(target)
    }

    /// Each sequence reads its sources before it writes its target, which may be one of them.
    fn on_integers(&mut self, expr: &Expr, to: Register, [a, b, c]: [Register; 3]) {
        let unsigned = if expr.operands().first().is_some_and(|it| it.ty.is_signed()) { "" } else { "u" };
        let text = match expr.kind {
            ExprKind::Int(value) => format!("li {to}, {}", value as i64),
            ExprKind::Float(bits) if expr.ty == Type::F32 => {
                format!("li {to}, {:#x}", (f64::from_bits(bits) as f32).to_bits())
            }
            ExprKind::Float(bits) => format!("li {to}, {bits:#x}"),
            ExprKind::Unary(UnaryOp::Negate, _) => format!("neg {to}, {a}"),
            ExprKind::Unary(..) => format!("xori {to}, {a}, {}", if expr.ty == Type::Bool { 1 } else { -1 }),
            ExprKind::Binary(BinaryOp::Shl, ..) => format!("sll {to}, {a}, {b}"),
            ExprKind::Binary(BinaryOp::Shr, ..) => {
                format!("sr{} {to}, {a}, {b}", if unsigned.is_empty() { 'a' } else { 'l' })
            }
            ExprKind::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), ..) => {
                format!("{op:?}{unsigned} {to}, {a}, {b}").to_lowercase()
            }
            ExprKind::Binary(op, ..) => format!("{op:?} {to}, {a}, {b}").to_lowercase(),
            ExprKind::Compare(Comparison::Eq, ..) => format!("xor {to}, {a}, {b}\n\tseqz {to}, {to}"),
            ExprKind::Compare(Comparison::Ne, ..) => format!("xor {to}, {a}, {b}\n\tsnez {to}, {to}"),
            ExprKind::Compare(Comparison::Lt, ..) => format!("slt{unsigned} {to}, {a}, {b}"),
            ExprKind::Compare(Comparison::Gt, ..) => format!("slt{unsigned} {to}, {b}, {a}"),
            ExprKind::Compare(Comparison::Ge, ..) => format!("slt{unsigned} {to}, {a}, {b}\n\txori {to}, {to}, 1"),
            ExprKind::Compare(Comparison::Le, ..) => format!("slt{unsigned} {to}, {b}, {a}\n\txori {to}, {to}, 1"),
            ExprKind::Select(..) => format!("beqz {a}, 1f\n\tmv {to}, {b}\n\tj 2f\n1:\tmv {to}, {c}\n2:"),
            _ => format!("mv {to}, {a}"),
        };
        self.code.scalar(text);
    }

    fn on_floats(&mut self, expr: &Expr, to: Register, sources: [Register; 3]) {
        let (operands, from) = (expr.operands(), expr.operands()[0].ty);
        for (number, source) in sources.iter().enumerate().take(operands.len()).filter(|_| from.is_float()) {
            self.code.scalar(format!("fmv.{}.x ft{number}, {source}", bits_suffix(from)));
        }
        let (suffix, whole) = (float_suffix(from), |ty: Type| if ty.is_signed() || ty.size() < 8 { "l" } else { "lu" });
        self.code.scalar(match &expr.kind {
            ExprKind::Unary(..) => format!("fneg.{suffix} ft0, ft0"),
            ExprKind::Math(function, _) => format!("f{}.{suffix} ft0, ft0", function.name().trim_start_matches('f')),
            ExprKind::Binary(op, ..) => format!("f{op:?}.{suffix} ft0, ft0, ft1").to_lowercase(),
            ExprKind::Compare(Comparison::Ne, ..) => format!("feq.{suffix} {to}, ft0, ft1\n\txori {to}, {to}, 1"),
            ExprKind::Compare(comparison, ..) => format!("f{comparison:?}.{suffix} {to}, ft0, ft1").to_lowercase(),
            _ if !from.is_float() => format!("fcvt.{}.{} ft0, {}", float_suffix(expr.ty), whole(from), sources[0]),
            _ if expr.ty.is_float() => format!("fcvt.{}.{suffix} ft0, ft0", float_suffix(expr.ty)),
            _ => format!("fcvt.{}.{suffix} {to}, ft0, rtz", whole(expr.ty)),
        });
        if expr.ty.is_float() {
            self.code.scalar(format!("fmv.x.{} {to}, ft0", bits_suffix(expr.ty)));
        }
    }
}
