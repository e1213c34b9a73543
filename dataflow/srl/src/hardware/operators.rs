//! Operators as combinational logic. Each result is a wire of its own type, so that no width is left to a context.

use itertools::Itertools;
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Type, UnaryOp};

use super::Design;

/// An address has 32.
pub fn bits(ty: Type) -> u32 {
    match ty {
        Type::Bool => 1,
        Type::Pointer => 32,
        _ => 8 * ty.size(),
    }
}

pub fn declared(ty: Type) -> String {
    if ty == Type::Bool {
        "logic".into()
    } else {
        format!("logic {}[{}:0]", if ty.is_signed() { "signed " } else { "" }, bits(ty) - 1)
    }
}

impl Design<'_> {
    pub(super) fn signal(&mut self, ty: Type) -> String {
        self.wires += 1;
        self.item(&format!("{} w{};", declared(ty), self.wires));
        format!("w{}", self.wires)
    }

    /// A value that depends only on registers which hold still while it is used.
    pub(super) fn steady(&mut self, expr: &Expr) -> String {
        if let ExprKind::Variable(variable) = expr.kind {
            return self.kernel.signal(variable);
        }
        let operands = expr.operands().into_iter().map(|it| self.steady(it)).collect_vec();
        self.operator(expr, &operands)
    }

    /// The outermost operator of an expression, on some wires.
    pub(super) fn operator(&mut self, expr: &Expr, operands: &[String]) -> String {
        let ([a, b, c], width) = ([0, 1, 2].map(|it| operands.get(it).map_or("", String::as_str)), bits(expr.ty));
        let from = expr.operands().first().map_or(expr.ty, |it| it.ty);
        let text = match (&expr.kind, from.is_float()) {
            (&ExprKind::Int(value), _) => format!("{width}'h{:x}", value as u64 & u64::MAX >> (64 - width)),
            (&ExprKind::Float(bits), _) => format!("32'h{:x}", (f64::from_bits(bits) as f32).to_bits()),
            (ExprKind::Select(..), _) => format!("{a} ? {b} : {c}"),
            (ExprKind::Math(..), _) => format!("{a} & 32'h7fffffff"),
            (ExprKind::Unary(..), true) => format!("{a} ^ 32'h80000000"),
            (ExprKind::Unary(op, _), false) => format!("{}{a}", if *op == UnaryOp::Not { '~' } else { '-' }),
            (ExprKind::Binary(BinaryOp::Sub, ..), true) => format!("float_add({a}, {b} ^ 32'h80000000)"),
            (ExprKind::Binary(op, ..), true) => format!("float_{}({a}, {b})", format!("{op:?}").to_lowercase()),
            (ExprKind::Binary(op, ..), false) => format!("{a} {} {b}", sign(*op)),
            (ExprKind::Compare(comparison, ..), is_float) => compare(*comparison, is_float, a, b),
            (_, true) => format!("{width}'(integer_of({a}))"),
            _ if expr.ty.is_float() => format!("float_of(1'b{}, 64'({a}))", u8::from(from.is_signed())),
            _ => format!("{width}'({a})"),
        };
        let wire = self.signal(expr.ty);
        self.item(&format!("assign {wire} = {text};"));
        wire
    }
}

fn sign(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        BinaryOp::Shl => "<<",
        _ => ">>>",
    }
}

fn compare(comparison: Comparison, is_float: bool, a: &str, b: &str) -> String {
    let equal = if is_float { format!("float_eq({a}, {b})") } else { format!("({a} == {b})") };
    let less = |a, b| if is_float { format!("float_lt({a}, {b})") } else { format!("{a} < {b}") };
    match comparison {
        Comparison::Eq => equal,
        Comparison::Ne => format!("!{equal}"),
        Comparison::Lt => less(a, b),
        Comparison::Gt => less(b, a),
        Comparison::Le => format!("{} || {equal}", less(a, b)),
        Comparison::Ge => format!("{} || {equal}", less(b, a)),
    }
}
