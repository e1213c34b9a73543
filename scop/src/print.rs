//! The model as text.

use std::fmt;

use itertools::Itertools;

use crate::{Assumption, BinaryOp, Comparison, Element, Expr, ExprKind, Origin, Scop, UnaryOp};

impl Scop {
    /// An expression of this SCoP, much as C would spell it.
    pub fn show(&self, expr: &Expr) -> String {
        let operand = |operand: &Expr| match operand.kind {
            ExprKind::Binary(op, ..) if operator(op).is_some() => format!("({})", self.show(operand)),
            ExprKind::Compare(..) | ExprKind::Select(..) => format!("({})", self.show(operand)),
            _ => self.show(operand),
        };
        match &expr.kind {
            ExprKind::Int(value) => value.to_string(),
            ExprKind::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
            ExprKind::Variable(variable) => self.variables.name(*variable).into(),
            ExprKind::Address(variable) => format!("&{}", self.variables.name(*variable)),
            ExprKind::Load(address) => format!("load_{}({})", expr.ty, self.show(address)),
            ExprKind::Element(element) => self.show_element(element),
            ExprKind::Unary(UnaryOp::Negate, a) => format!("-{}", operand(a)),
            ExprKind::Unary(UnaryOp::Not, a) => format!("~{}", operand(a)),
            ExprKind::Binary(op, a, b) => match operator(*op) {
                Some(symbol) => format!("{} {symbol} {}", operand(a), operand(b)),
                None => format!("{}({}, {})", format!("{op:?}").to_lowercase(), self.show(a), self.show(b)),
            },
            ExprKind::Compare(comparison, a, b) => format!("{} {comparison} {}", operand(a), operand(b)),
            ExprKind::Convert(a) => format!("{}({})", expr.ty, self.show(a)),
            ExprKind::Select(a, b, c) if **c == Expr::truth(false) => format!("{} && {}", operand(a), operand(b)),
            ExprKind::Select(a, b, c) if **b == Expr::truth(true) => format!("{} || {}", operand(a), operand(c)),
            ExprKind::Select(a, b, c) => format!("{} ? {} : {}", operand(a), operand(b), operand(c)),
            ExprKind::Math(function, arguments) => format!("{}({})", function.name(), self.show_all(arguments)),
        }
    }

    fn show_all(&self, list: &[Expr]) -> String {
        list.iter().map(|expr| self.show(expr)).join(", ")
    }

    fn show_element(&self, element: &Element) -> String {
        format!("{}[{}]", self.array(element.array).name, self.show_all(&element.subscripts))
    }

    /// What an assumption says, in words.
    pub fn claim(&self, assumption: &Assumption) -> String {
        let name = |array| &self.array(array).name;
        match assumption {
            Assumption::Holds { claim, .. } => claim.clone(),
            Assumption::Fits { ty, .. } => format!("an index of type {ty} does not wrap around"),
            Assumption::Starts { array, value, .. } => format!("`{}` starts as {}", name(*array), self.show(value)),
            Assumption::Injective(array) => format!("the rows of `{}` do not overlap", name(*array)),
            Assumption::Disjoint(a, b) => format!("`{}` and `{}` do not overlap", name(*a), name(*b)),
            Assumption::Excludes(array, cell) => {
                format!("the elements of `{}` do not overlap `{}`", name(*array), cell.name)
            }
            Assumption::Apart(a, b) => format!("`{}` and `{}` do not overlap", a.name, b.name),
        }
    }
}

fn operator(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        BinaryOp::Shl => "<<",
        BinaryOp::Shr => ">>",
        BinaryOp::FloorDiv | BinaryOp::FloorMod | BinaryOp::Min | BinaryOp::Max => return None,
    })
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        })
    }
}

impl fmt::Display for Scop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for definition in &self.definitions {
            writeln!(f, "let {} = {}", self.variables.name(definition.variable), self.show(&definition.value))?;
        }
        for array in &self.arrays {
            let kind = match array.origin {
                Origin::Memory(_) => "array",
                Origin::Rows(_) => "rows",
                Origin::Owned { .. } => "local",
            };
            writeln!(f, "{kind} {}: {}, strides [{}]", array.name, array.element, self.show_all(&array.strides))?;
        }
        for assumption in &self.assumptions {
            match assumption {
                Assumption::Holds { condition, claim } => writeln!(f, "assume {claim}: {}", self.show(condition))?,
                _ => writeln!(f, "assume {}", self.claim(assumption))?,
            }
        }
        for statement in &self.statements {
            writeln!(
                f,
                "{}: {} = {}",
                statement.name(),
                self.show_element(&statement.target),
                self.show(&statement.value)
            )?;
            writeln!(f, "  domain {}", self.domain(statement).drop_unused_params())?;
            let reads = self.reads(statement).into_iter().map(|access| ("reads", access));
            for (verb, access) in reads.chain([("writes", self.write(statement))]) {
                match self.relation(&access) {
                    Ok(relation) => {
                        writeln!(f, "  {verb} {}", relation.gist_domain(&self.domain(statement)).drop_unused_params())?
                    }
                    Err(error) => writeln!(f, "  {verb} <{error}>")?,
                }
            }
        }
        self.results.iter().try_for_each(|(slot, value)| {
            writeln!(f, "result {} = {}", self.variables.name(self.slots[*slot].variable), self.show(value))
        })
    }
}
