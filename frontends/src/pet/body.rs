//! pet's statements and isl's expressions, as C.

use std::collections::BTreeSet;

use itertools::Itertools;
use raise_isl::ast::{Expression, Operator};
use raise_isl::{PwAff, Set};
use raise_pet::{Expr, Tree};
use raise_scop::Cause;

use super::unsupported;

type Result<T> = std::result::Result<T, Cause>;

/// The text that stands for each of some of isl's names.
pub type Names = [(String, String)];

pub struct Printer {
    /// The type of an affine value.
    pub integer: &'static str,
    /// Whether a subscript may choose between values, which pet confuses where one of them is negative.
    pub chooses_subscripts: bool,
    /// The parameters that the text uses so far.
    pub parameters: BTreeSet<String>,
}

impl Printer {
    /// One instance of a statement, given the value of each iterator.
    pub fn tree(&mut self, tree: &Tree, iterators: &[String]) -> Result<String> {
        Ok(match tree {
            Tree::Expr(expr) => format!("{};", self.expr(expr, iterators)?),
            Tree::Kill(_) => String::new(),
            Tree::Block(trees) => trees.iter().map(|tree| self.tree(tree, iterators)).collect::<Result<_>>()?,
            Tree::If { condition, then, otherwise } => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                self.expr(condition, iterators)?,
                self.tree(then, iterators)?,
                otherwise.as_ref().map_or(Ok(String::new()), |tree| self.tree(tree, iterators))?
            ),
            Tree::Dynamic => return Err(unsupported("a loop, a jump or a declaration that depends on data")),
        })
    }

    fn exprs(&mut self, exprs: &[Expr], iterators: &[String]) -> Result<Vec<String>> {
        exprs.iter().map(|expr| self.expr(expr, iterators)).collect()
    }

    fn expr(&mut self, expr: &Expr, iterators: &[String]) -> Result<String> {
        Ok(match expr {
            Expr::Integer(digits) if digits.parse::<i32>().is_ok() => format!("({digits})"),
            Expr::Integer(digits) => return Err(unsupported(format!("the type of `{digits}`"))),
            Expr::Float(spelling) => spelling.clone(),
            Expr::Affine { function, arguments } if arguments.is_empty() => {
                let value = self.function(function, iterators, &[])?;
                format!("(({}){value})", self.integer)
            }
            Expr::Affine { .. } => return Err(unsupported("an affine function of data")),
            Expr::Access(access) => {
                let arguments = self.exprs(&access.arguments, iterators)?;
                let mut parts = Vec::new();
                for part in &access.path {
                    let subscript =
                        |function: &String| Ok(format!("[{}]", self.function(function, iterators, &arguments)?));
                    parts.push(part.name.clone() + &part.subscripts.iter().map(subscript).collect::<Result<String>>()?);
                }
                parts.join(".")
            }
            Expr::Operation { operator, operands } => match (&**operator, &self.exprs(operands, iterators)?[..]) {
                ("?:", [condition, then, otherwise]) => format!("({condition} ? {then} : {otherwise})"),
                (_, [left, right]) => format!("({left} {operator} {right})"),
                (_, [operand]) if operator != "assume" => format!("({operator} {operand})"),
                _ => return Err(unsupported(format!("this use of `{operator}`"))),
            },
            Expr::Postfix { operator, operand } => format!("({}{operator})", self.expr(operand, iterators)?),
            Expr::Cast { ty, operand } => format!("(({ty}){})", self.expr(operand, iterators)?),
            Expr::Call { function, arguments } => {
                format!("{function}({})", self.exprs(arguments, iterators)?.join(", "))
            }
        })
    }

    fn function(&mut self, function: &str, iterators: &[String], arguments: &[String]) -> Result<String> {
        let expression = PwAff::parse(function)?.to_expression(&Set::universe())?;
        // pet's context makes sure that a subscript is defined, unless it depends on arguments. Then the function is
        // used beyond where it is defined, so it must be the same everywhere.
        if !arguments.is_empty() && (self.chooses_subscripts || !is_linear(&expression)) {
            return Err(unsupported("a subscript that divides or chooses, and is not affine,"));
        }
        let values = iterators.iter().cloned().chain(arguments.iter().map(|argument| format!("((long){argument})")));
        self.affine(&expression, &(0..).map(raise_pet::input).zip(values).collect_vec())
    }

    /// An expression that is computed as `long`.
    pub fn affine(&mut self, expression: &Expression, names: &Names) -> Result<String> {
        let (operator, operands) = match expression {
            Expression::Integer(value) if value.unsigned_abs() < 1 << 63 => return Ok(format!("({value}L)")),
            Expression::Integer(_) => return Err(unsupported("a bound beyond 64 bits")),
            Expression::Name(name) => {
                let known = names.iter().rfind(|(known, _)| known == name).map(|(_, text)| text.clone());
                return Ok(known.unwrap_or_else(|| {
                    self.parameters.insert(name.clone());
                    format!("((long){name})")
                }));
            }
            Expression::Operation(operator, operands) => (operator, operands),
        };
        let texts = operands.iter().map(|operand| self.affine(operand, names)).collect::<Result<Vec<_>>>()?;
        let infix = |symbol| format!("({})", texts.join(symbol));
        let extreme = |test| texts.iter().cloned().tree_reduce(|a, b| format!("({a} {test} {b} ? {a} : {b})"));
        Ok(match (operator, &texts[..], &operands[..]) {
            (Operator::And, ..) => infix(" && "),
            (Operator::Or, ..) => infix(" || "),
            (Operator::Add, ..) => infix(" + "),
            (Operator::Sub, ..) => infix(" - "),
            (Operator::Mul, ..) => infix(" * "),
            (Operator::Eq, ..) => infix(" == "),
            (Operator::Le, ..) => infix(" <= "),
            (Operator::Lt, ..) => infix(" < "),
            (Operator::Ge, ..) => infix(" >= "),
            (Operator::Gt, ..) => infix(" > "),
            (Operator::Min, ..) => extreme("<").unwrap_or_default(),
            (Operator::Max, ..) => extreme(">").unwrap_or_default(),
            (Operator::Negate, [a], _) => format!("(-{a})"),
            (Operator::Select, [test, a, b], _) => format!("({test} ? {a} : {b})"),
            (Operator::FloorDiv, [a, _], [_, Expression::Integer(d)]) if d.count_ones() == 1 => {
                format!("({a} >> {})", d.trailing_zeros())
            }
            (Operator::FloorMod, [a, _], [_, Expression::Integer(d)]) if d.count_ones() == 1 => {
                format!("({a} & {})", d - 1)
            }
            (Operator::FloorDiv, [a, d], _) => format!("({a} < 0 ? ({a} - {d} + 1) / {d} : {a} / {d})"),
            (Operator::FloorMod, [a, d], _) => format!("({a} < 0 ? ({a} + 1) % {d} + {d} - 1 : {a} % {d})"),
            _ => return Err(Cause::Failed(format!("cannot use {expression:?}"))),
        })
    }
}

fn is_linear(expression: &Expression) -> bool {
    match expression {
        Expression::Operation(Operator::Add | Operator::Sub | Operator::Mul | Operator::Negate, operands) => {
            operands.iter().all(is_linear)
        }
        Expression::Operation(..) => false,
        Expression::Integer(_) | Expression::Name(_) => true,
    }
}
