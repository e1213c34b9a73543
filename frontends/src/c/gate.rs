//! Prints an expression as GNU C and C++ that means the same under every standard and flag.

use raise_scop::{BinaryOp, Expr, ExprKind, Source, Type, UnaryOp};

use super::Error;

pub fn type_name(ty: Type) -> Result<String, Error> {
    let name = match ty {
        Type::Bool => "int",
        Type::F32 => "float",
        Type::F64 => "double",
        Type::Pointer => "char *",
        Type::Int { bits, signed } => {
            let name = match bits {
                8 => "char",
                16 => "short",
                32 => "int",
                64 => "long",
                128 => "__int128",
                _ => return Err(Error::Splice(format!("C has no type {ty}"))),
            };
            return Ok(format!("{} {name}", if signed { "signed" } else { "unsigned" }));
        }
    };
    Ok(name.into())
}

/// The expression in parentheses. `spell` gives the text of a variable's value or address.
pub fn print(expr: &Expr, spell: &impl Fn(Source) -> Result<String, Error>) -> Result<String, Error> {
    print_at(expr, spell, 0)
}

/// Temporaries carry the depth in their names, so that those of an operand hide none that it needs.
fn print_at(expr: &Expr, spell: &impl Fn(Source) -> Result<String, Error>, depth: usize) -> Result<String, Error> {
    let part = |operand: &Expr| print_at(operand, spell, depth + 1);
    let ty = type_name(expr.ty)?;
    let text = match &expr.kind {
        ExprKind::Int(value) => integer(*value),
        ExprKind::Float(bits) => float(f64::from_bits(*bits)),
        ExprKind::Variable(variable) => spell(Source::Value(*variable))?,
        ExprKind::Address(variable) => spell(Source::Address(*variable))?,
        ExprKind::Load(address) => {
            let alias = format!("__raise_t{depth}");
            format!("({{ typedef {ty} {alias} __attribute__((__may_alias__)); *({alias} *){}; }})", part(address)?)
        }
        ExprKind::Element(_) => return Err(Error::Splice("its gate reads an array of the kernel".into())),
        ExprKind::Unary(UnaryOp::Not, operand) if expr.ty == Type::Bool => format!("!{}", part(operand)?),
        ExprKind::Unary(UnaryOp::Not, operand) => format!("~{}", part(operand)?),
        ExprKind::Unary(UnaryOp::Negate, operand) => format!("-{}{}", wrapping(expr.ty), part(operand)?),
        ExprKind::Binary(op, left, right) => binary(*op, expr.ty, &part(left)?, &part(right)?, depth)?,
        ExprKind::Compare(comparison, left, right) => {
            let cast = if left.ty == Type::Pointer { "(unsigned long)" } else { "" };
            format!("{cast}{} {comparison} {cast}{}", part(left)?, part(right)?)
        }
        ExprKind::Convert(operand) if expr.ty == Type::Bool => format!("{} != 0", part(operand)?),
        ExprKind::Convert(operand) if operand.ty == Type::Pointer => format!("(unsigned long){}", part(operand)?),
        ExprKind::Convert(operand) => part(operand)?,
        ExprKind::Select(condition, then, otherwise) => {
            format!("{} ? {} : {}", part(condition)?, part(then)?, part(otherwise)?)
        }
        ExprKind::Math(function, arguments) => {
            let arguments = arguments.iter().map(part).collect::<Result<Vec<_>, _>>()?.join(", ");
            format!("__builtin_{}({arguments})", function.symbol(expr.ty))
        }
    };
    Ok(format!("(({ty})({text}))"))
}

fn binary(op: BinaryOp, ty: Type, left: &str, right: &str, depth: usize) -> Result<String, Error> {
    let (a, b, name) = (format!("__raise_a{depth}"), format!("__raise_b{depth}"), type_name(ty)?);
    let plain = |sign| format!("{left} {sign} {right}");
    let wrapped = |sign| format!("{cast}{left} {sign} {cast}{right}", cast = wrapping(ty));
    let named = |value: String| format!("({{ {name} {a} = {left}; {name} {b} = {right}; {value}; }})");
    Ok(match op {
        BinaryOp::Add => wrapped("+"),
        BinaryOp::Sub => wrapped("-"),
        BinaryOp::Mul => wrapped("*"),
        BinaryOp::Shl => wrapped("<<"),
        BinaryOp::Shr => plain(">>"),
        BinaryOp::Div => plain("/"),
        BinaryOp::Rem => plain("%"),
        BinaryOp::And => plain("&"),
        BinaryOp::Or => plain("|"),
        BinaryOp::Xor => plain("^"),
        BinaryOp::FloorDiv => named(format!("{a} / {b} - ({a} % {b} < 0)")),
        BinaryOp::FloorMod => named(format!("{a} % {b} + ({a} % {b} < 0 ? {b} : 0)")),
        BinaryOp::Min => named(format!("{a} < {b} ? {a} : {b}")),
        BinaryOp::Max => named(format!("{a} > {b} ? {a} : {b}")),
    })
}

/// The cast under which C's arithmetic on a type wraps.
fn wrapping(ty: Type) -> &'static str {
    match ty {
        Type::F32 | Type::F64 => "",
        Type::Int { bits: 65.., .. } => "(unsigned __int128)",
        Type::Int { bits: 33.., .. } | Type::Pointer => "(unsigned long)",
        Type::Int { .. } | Type::Bool => "(unsigned)",
    }
}

fn integer(value: i128) -> String {
    if value.unsigned_abs() <= i64::MAX as u128 {
        format!("{value}L")
    } else {
        format!("(unsigned __int128){}UL << 64 | {}UL", (value >> 64) as u64, value as u64)
    }
}

/// In decimal, which reads back exactly, because C89 has no hexadecimal form.
fn float(value: f64) -> String {
    match value {
        f64::INFINITY => "__builtin_inf()".into(),
        f64::NEG_INFINITY => "-__builtin_inf()".into(),
        _ if value.is_nan() => "__builtin_nan(\"\")".into(),
        _ => format!("{value:e}"),
    }
}
