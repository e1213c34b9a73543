//! The SCoP's expressions as those of SRL.

use raise_scop::{BinaryOp, Comparison, Element, Expr, ExprKind, Type, UnaryOp, VarId};

use super::function::Model;
use super::rewrites::is_in_memory;
use crate::Result;
use crate::syntax::{self, Operator};

/// Spells a variable or an element.
type Leaf<'a> = &'a mut dyn FnMut(&Expr) -> std::result::Result<syntax::Expr, String>;

/// An index, for messages.
pub fn show(expr: &Expr, name: &dyn Fn(VarId) -> String) -> String {
    let leaf: Leaf = &mut |leaf| Ok(syntax::Expr::name(leaf.variables().map(name).collect::<String>()));
    translate(expr, true, leaf).map_or_else(|_| "some".into(), |it| it.to_string())
}

fn translate(expr: &Expr, is_in_dim: bool, leaf: Leaf) -> std::result::Result<syntax::Expr, String> {
    let operator = match &expr.kind {
        ExprKind::Int(value) if expr.ty == Type::Bool => return Ok(syntax::Expr::number(*value != 0)),
        ExprKind::Int(_) if expr.ty == Type::Pointer => return Err("a pointer is used as data".into()),
        ExprKind::Int(value) => return Ok(syntax::Expr::number(value)),
        ExprKind::Float(bits) => {
            let value = f64::from_bits(*bits);
            let text = if expr.ty == Type::F32 { format!("{:?}", value as f32) } else { format!("{value:?}") };
            return Ok(syntax::Expr::number(text.to_lowercase()));
        }
        ExprKind::Convert(inner)
            if is_in_dim && expr.ty == Type::INDEX && inner.ty.is_integer() && inner.operands().is_empty() =>
        {
            return translate(inner, is_in_dim, leaf);
        }
        ExprKind::Variable(_) | ExprKind::Element(_) => return leaf(expr),
        ExprKind::Load(_) | ExprKind::Address(_) => {
            return Err("a bound, an address or a test that the loops do not change is loaded from memory".into());
        }
        ExprKind::Binary(BinaryOp::FloorDiv | BinaryOp::FloorMod, ..) => {
            return translate(&without_floor(expr), is_in_dim, leaf);
        }
        ExprKind::Math(function, operands) => match function.name() {
            "sqrt" => Operator::Sqrt,
            "fabs" => Operator::Abs,
            name @ ("fmin" | "fmax") => {
                return translate(&extreme(name == "fmin", &operands[0], &operands[1]), is_in_dim, leaf);
            }
            name => return Err(format!("SRL has no function `{name}`")),
        },
        ExprKind::Unary(op, _) => {
            if *op == UnaryOp::Not {
                Operator::Not
            } else {
                Operator::Neg
            }
        }
        ExprKind::Binary(op, ..) => format!("{op:?}").to_lowercase().try_into()?,
        ExprKind::Compare(comparison, ..) => format!("{comparison:?}").to_lowercase().try_into()?,
        ExprKind::Convert(_) => Operator::Convert(expr.ty),
        ExprKind::Select(..) => Operator::Select,
    };
    let sources = expr.operands();
    let mut operands =
        sources.iter().map(|it| translate(it, is_in_dim, leaf)).collect::<std::result::Result<Vec<_>, _>>()?;
    // Here nothing else says of which type bare numbers are.
    if matches!(expr.kind, ExprKind::Compare(..) | ExprKind::Convert(_))
        && operands.iter().all(syntax::Expr::is_untyped)
    {
        operands[0] = syntax::Expr::apply(Operator::Convert(sources[0].ty), [operands[0].clone()]);
    }
    Ok(syntax::Expr::apply(operator, operands))
}

fn without_floor(expr: &Expr) -> Expr {
    let [dividend, divisor] = [0, 1].map(|position| expr.operands()[position].clone());
    let binary = |op, left: &Expr, right: &Expr| Expr::binary(op, left.clone(), right.clone());
    let is_negative = Expr::compare(Comparison::Lt, dividend.clone(), Expr::zero(expr.ty));
    let lowered = binary(BinaryOp::Sub, &dividend, &Expr::int(expr.ty, divisor.as_int().unwrap_or(1) - 1));
    let quotient = binary(BinaryOp::Div, &Expr::select(is_negative, lowered, dividend.clone()), &divisor);
    let is_remainder = matches!(expr.kind, ExprKind::Binary(BinaryOp::FloorMod, ..));
    if is_remainder { binary(BinaryOp::Sub, &dividend, &binary(BinaryOp::Mul, &quotient, &divisor)) } else { quotient }
}

/// As `fmin` and `fmax`, which pass over a NaN.
fn extreme(is_least: bool, first: &Expr, second: &Expr) -> Expr {
    let beats = Expr::compare(if is_least { Comparison::Lt } else { Comparison::Gt }, second.clone(), first.clone());
    let is_nan = Expr::compare(Comparison::Ne, first.clone(), first.clone());
    Expr::select(Expr::binary(BinaryOp::Or, beats, is_nan), second.clone(), first.clone())
}

impl Model {
    /// One that reads no memory.
    pub fn value(&mut self, expr: &Expr) -> Result<syntax::Expr> {
        self.value_with(expr, false, &[])
    }

    /// `streams` names the elements in memory.
    pub fn value_with(&mut self, expr: &Expr, is_in_dim: bool, streams: &[(&Element, String)]) -> Result<syntax::Expr> {
        let mut expr = expr.clone();
        expr.replace(&mut |part| match &part.kind {
            ExprKind::Variable(variable) => self.values.get(variable).cloned(),
            ExprKind::Element(_) => Some(part.clone()),
            _ => None,
        });
        // A test that was kept in a byte is a truth value again.
        expr.replace(&mut |part| match &part.kind {
            ExprKind::Convert(inner)
                if part.ty == Type::Bool
                    && inner
                        .elements()
                        .any(|it| inner.operands().is_empty() && self.scalar_type(it.array) == Type::Bool) =>
            {
                Some(Expr::new(Type::Bool, inner.kind.clone()))
            }
            _ => None,
        });
        let leaf: Leaf = &mut |leaf| match &leaf.kind {
            ExprKind::Element(element) if let Some((_, name)) = streams.iter().find(|it| it.0 == element) => {
                Ok(syntax::Expr::name(name))
            }
            ExprKind::Element(element) if is_in_memory(&self.scop, element) => {
                Err("a bound, an address or a test that the loops do not change is loaded from memory".into())
            }
            ExprKind::Element(element) => {
                let (name, is_same) =
                    (syntax::Expr::name(self.scalar(element)), self.scalar_type(element.array) == leaf.ty);
                Ok(if is_same { name } else { syntax::Expr::apply(Operator::Convert(leaf.ty), [name]) })
            }
            _ => leaf
                .variables()
                .find_map(|it| self.names.get(&it))
                .map(syntax::Expr::name)
                .ok_or("a value is not known".into()),
        };
        translate(&expr, is_in_dim, leaf).map_err(|cause| self.refusal(cause))
    }

    pub fn scalar(&mut self, element: &Element) -> String {
        let hint = self.scop.array(element.array).name.clone();
        let name = self.scalars.get(&element.array).cloned().unwrap_or_else(|| self.fresh(&hint));
        self.scalars.insert(element.array, name.clone());
        name
    }
}
