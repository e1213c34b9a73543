//! Runs an actor's code with only some of its integers known.

use std::collections::{BTreeMap, HashMap};

use raise_scop::program::{Function, Program, Stmt, StmtKind};
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Type, UnaryOp, VarId};

/// The statements that one call may run, with those of its callees. Past that, nothing is known.
const FUEL: usize = 1000;

/// What a variable that is missing holds is unknown.
pub type Known = BTreeMap<VarId, i128>;

pub struct Machine<'a> {
    functions: HashMap<&'a str, &'a Function>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { functions: program.functions.iter().map(|function| (function.name.as_str(), function)).collect() }
    }

    /// Calls a function whose arguments are unknown, and gives its result.
    pub fn run(&self, function: &Function, known: &mut Known) -> Option<i128> {
        self.call(function, &[], known, &mut { FUEL })
    }

    fn call(&self, function: &Function, arguments: &[Expr], known: &mut Known, fuel: &mut usize) -> Option<i128> {
        let values: Vec<_> = arguments.iter().map(|argument| value(argument, known)).collect();
        for (position, &parameter) in function.parameters.iter().enumerate() {
            set(known, parameter, values.get(position).copied().flatten());
        }
        self.list(&function.body, known, fuel);
        let result = match function.body.last().map(|last| &last.kind) {
            Some(StmtKind::Return(Some(result))) => value(result, known),
            _ => None,
        };
        // In a recursion, the caller has the same variables.
        locals(function).for_each(|local| set(known, local, None));
        result
    }

    fn list(&self, body: &[Stmt], known: &mut Known, fuel: &mut usize) {
        for stmt in body {
            let Some(left) = fuel.checked_sub(1) else { return known.clear() };
            *fuel = left;
            match &stmt.kind {
                StmtKind::Declare(variable) => set(known, *variable, None),
                StmtKind::Assign { variable, value: new } => set(known, *variable, value(new, known)),
                StmtKind::If { condition, then, otherwise } => match value(condition, known) {
                    Some(holds) => self.list(if holds == 0 { otherwise } else { then }, known, fuel),
                    None => {
                        let mut other = known.clone();
                        self.list(then, known, fuel);
                        self.list(otherwise, &mut other, fuel);
                        known.retain(|variable, value| other.get(variable) == Some(value));
                    }
                },
                StmtKind::Call { result, function, arguments } => {
                    let callee = self.functions.get(function.as_str());
                    let returned = callee.and_then(|callee| self.call(callee, arguments, known, fuel));
                    result.iter().for_each(|&result| set(known, result, returned));
                }
                StmtKind::Store { .. } | StmtKind::Return(_) => {}
                _ => known.clear(),
            }
        }
    }
}

fn locals(function: &Function) -> impl Iterator<Item = VarId> {
    let declared = raise_scop::program::walk(&function.body).filter_map(|stmt| match stmt.kind {
        StmtKind::Declare(variable) => Some(variable),
        _ => None,
    });
    declared.chain(function.parameters.iter().copied())
}

pub fn set(known: &mut Known, variable: VarId, value: Option<i128>) {
    match value {
        Some(value) => known.insert(variable, value),
        None => known.remove(&variable),
    };
}

pub fn value(expr: &Expr, known: &Known) -> Option<i128> {
    let ((low, high), of) = (expr.ty.range()?, |operand| value(operand, known));
    let exact = match &expr.kind {
        ExprKind::Int(value) => *value,
        ExprKind::Variable(variable) => *known.get(variable)?,
        ExprKind::Unary(UnaryOp::Negate, operand) => of(operand)?.wrapping_neg(),
        ExprKind::Unary(UnaryOp::Not, operand) => !of(operand)?,
        ExprKind::Binary(op, left, right) => binary(*op, of(left)?, of(right)?, 8 * i128::from(expr.ty.size()))?,
        ExprKind::Compare(comparison, left, right) => compare(*comparison, of(left)?, of(right)?).into(),
        ExprKind::Convert(operand) if expr.ty == Type::Bool => (of(operand)? != 0).into(),
        ExprKind::Convert(operand) => of(operand)?,
        ExprKind::Select(test, then, otherwise) => match of(test) {
            Some(holds) => of(if holds == 0 { otherwise } else { then })?,
            None => of(then).filter(|&value| of(otherwise) == Some(value))?,
        },
        _ => return None,
    };
    Some((exact.wrapping_sub(low) & high.wrapping_sub(low)).wrapping_add(low))
}

fn binary(op: BinaryOp, left: i128, right: i128, bits: i128) -> Option<i128> {
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div if right > 0 => left / right,
        BinaryOp::Rem if right > 0 => left % right,
        BinaryOp::Min => left.min(right),
        BinaryOp::Max => left.max(right),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl if (0..bits).contains(&right) => left << right,
        BinaryOp::Shr if (0..bits).contains(&right) => left >> right,
        _ => return None,
    })
}

fn compare(comparison: Comparison, left: i128, right: i128) -> bool {
    match comparison {
        Comparison::Eq => left == right,
        Comparison::Ne => left != right,
        Comparison::Lt => left < right,
        Comparison::Le => left <= right,
        Comparison::Gt => left > right,
        Comparison::Ge => left >= right,
    }
}

#[test]
fn values_wrap_at_every_width() {
    for (bits, signed) in [(8, false), (8, true), (64, false), (64, true), (128, true)] {
        let ty = Type::Int { bits, signed };
        let (low, high) = ty.range().unwrap();
        let after = Expr::binary(BinaryOp::Add, Expr::variable(ty, VarId(0)), Expr::int(ty, 1));
        assert_eq!(value(&after, &Known::from([(VarId(0), high)])), Some(low));
        assert_eq!(value(&after, &Known::new()), None);
    }
}
