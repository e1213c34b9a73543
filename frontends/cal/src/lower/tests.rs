use std::collections::HashMap;

use fastrand::Rng;
use raise_dpn::{Actor, Lifetime};
use raise_scop::program::{Function, Loop, Stmt, StmtKind, walk};
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Span, Type, UnaryOp, VarId};

use crate::check::tests::compile;
use crate::check::tree::{self, RoutineId};
use crate::evaluate::Evaluator;
use crate::types::{self, Integer, Wrapping};
use crate::value::Value;

/// Runs code on integers, and panics at whatever LLVM leaves undefined.
struct Machine(HashMap<VarId, i128>);

impl Machine {
    fn run(&mut self, body: &[Stmt]) -> Option<i128> {
        for stmt in body {
            match &stmt.kind {
                StmtKind::Declare(variable) => _ = self.0.remove(variable),
                StmtKind::Assign { variable, value } => _ = self.0.insert(*variable, self.value(value)),
                StmtKind::If { condition, then, otherwise } => {
                    self.run(if self.value(condition) == 1 { then } else { otherwise });
                }
                StmtKind::Loop(Loop { condition, body, .. }) => {
                    while self.value(condition) == 1 {
                        self.run(body);
                    }
                }
                StmtKind::Return(Some(value)) => return Some(self.value(value)),
                other => panic!("{other:?}"),
            }
        }
        None
    }

    fn value(&self, expr: &Expr) -> i128 {
        let (low, high) = expr.ty.range().unwrap();
        let whole = match &expr.kind {
            ExprKind::Int(value) if (low..=high).contains(value) => *value,
            ExprKind::Variable(variable) => self.0[variable],
            ExprKind::Convert(operand) => self.value(operand),
            ExprKind::Unary(UnaryOp::Negate, operand) => -self.value(operand),
            ExprKind::Unary(UnaryOp::Not, operand) => !self.value(operand),
            ExprKind::Select(test, then, otherwise) if then.ty == otherwise.ty => {
                self.value(if self.value(test) == 1 { then } else { otherwise })
            }
            ExprKind::Compare(comparison, left, right) if left.ty == right.ty => {
                let order = self.value(left).cmp(&self.value(right));
                i128::from(match comparison {
                    Comparison::Eq => order.is_eq(),
                    Comparison::Ne => order.is_ne(),
                    Comparison::Lt => order.is_lt(),
                    Comparison::Le => order.is_le(),
                    Comparison::Gt => order.is_gt(),
                    Comparison::Ge => order.is_ge(),
                })
            }
            ExprKind::Binary(op, left, right) if left.ty == right.ty => {
                let (left, right) = (self.value(left), self.value(right));
                let is_count = (0..8 * i128::from(expr.ty.size())).contains(&right);
                match op {
                    BinaryOp::Add => left + right,
                    BinaryOp::Sub => left - right,
                    BinaryOp::Mul => left.wrapping_mul(right),
                    BinaryOp::Div if left / right <= high => left / right,
                    BinaryOp::Rem if left / right <= high => left % right,
                    BinaryOp::Min => left.min(right),
                    BinaryOp::And => left & right,
                    BinaryOp::Or => left | right,
                    BinaryOp::Xor => left ^ right,
                    BinaryOp::Shl if is_count => left << right,
                    BinaryOp::Shr if is_count => left >> right,
                    _ => panic!("{left} {op:?} {right} in {}", expr.ty),
                }
            }
            _ => panic!("{expr:?}"),
        };
        (whole.wrapping_sub(low) & high.wrapping_sub(low)).wrapping_add(low)
    }
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn integer_type(random: &mut Rng) -> types::Type {
    let bits = pick(random, &[1, 3, 5, 8, 9, 16, 24, 31, 32, 32, 33, 63, 64]);
    types::Type::Int(Integer { bits, is_signed: random.bool() })
}

fn expression(random: &mut Rng, depth: u32) -> String {
    let [a, b, c] = [0; 3].map(|_| if depth == 0 { String::new() } else { expression(random, depth - 1) });
    match random.u32(..if depth == 0 { 3 } else { 13 }) {
        0 | 1 => pick(random, &["a", "b", "c"]).into(),
        2 => pick(random, &[0, 1, 2, 3, 7, 16, 31, 32, 64, 255, u32::MAX.into(), u64::MAX]).to_string(),
        3 => format!("({}{a})", pick(random, &["-", "~"])),
        4 => format!("({a} as {})", integer_type(random)),
        5 => format!("(if {a} {} {b} then {c} else {a} end)", pick(random, &["<", "<=", "=", "!=", ">", ">="])),
        _ => format!("({a} {} {b})", pick(random, &["+", "-", "*", "/", "mod", "&", "|", "^", "<<", ">>", ">>", "**"])),
    }
}

fn function<'a>(actor: &'a Actor, name: &str) -> &'a Function {
    actor.program.functions.iter().find(|function| function.name == name).unwrap()
}

#[test]
fn lowered_arithmetic_is_defined_and_agrees_with_folding() {
    let mut random = Rng::with_seed(1);
    for _ in 0..400 {
        let ([a, b, c, result], body) = ([0; 4].map(|_| integer_type(&mut random)), expression(&mut random, 3));
        let text = format!(
            "namespace n: actor A() int I ==> int O :
               function f({a} a, {b} b, {c} c) --> {result} : {body} end
               action I:[x] ==> O:[f(x, x, x)] end
             end end"
        );
        let compiled = compile(&text, Wrapping::Declared);
        let actor = compiled.actor.unwrap_or_else(|| panic!("{text}: {:?}", compiled.diagnostics));
        let (lowered, span) = (function(&actor, "f"), Span::default());
        for _ in 0..30 {
            let values = [&a, &b, &c].map(|ty| {
                let types::Type::Int(ty) = ty else { unreachable!() };
                let [small, any] = [random.i128(-70..70), random.i128(..)];
                ty.wrap(pick(&mut random, &[ty.low(), ty.high(), -1, 0, small, small, any]))
            });
            let arguments = values.map(|value| tree::Expr::of(Value::Int(value), span));
            let call =
                tree::Expr { kind: tree::ExprKind::Call(RoutineId(0), arguments.into()), ty: result.clone(), span };
            let folded = Evaluator::folding(&compiled.definitions).value(&call).unwrap();
            let computed = Machine(lowered.parameters.iter().copied().zip(values).collect()).run(&lowered.body);
            assert_eq!(computed, folded.as_int(), "{text} for {values:?}");
        }
    }
}

#[test]
fn a_product_is_computed_in_the_channels_and_in_32_bits() {
    let text = "package p; actor A() int A, int(size=16) B ==> int C :
        action A:[a] repeat 256, B:[b] repeat 256 ==> C:[c] repeat 256 var int c[256] do
          foreach int i in 0 .. 15 do foreach int j in 0 .. 15 do foreach int k in 0 .. 15 do
            c[16 * i + j] := c[16 * i + j] + a[16 * i + k] * b[16 * k + j];
          end end end
        end
      end";
    let actor = compile(text, Wrapping::Declared).actor.unwrap();
    let body = &function(&actor, "action").body;
    assert!(actor.memory.is_empty());
    assert_eq!(walk(body).filter(|stmt| stmt.is_site()).count(), 3);
    let stored = walk(body).filter_map(|stmt| match &stmt.kind {
        StmtKind::Store { value, .. } => Some(value),
        _ => None,
    });
    let sum = stored.last().unwrap();
    assert!(matches!(sum.kind, ExprKind::Binary(BinaryOp::Add, ..)));
    assert_eq!(sum.ty, Type::Int { bits: 32, signed: true });
}

#[test]
fn state_that_is_never_written_is_a_constant() {
    let text = "package p; actor A() int I ==> int O :
        int(size=16) table[3] := [1, -2, 0]; int scale := 3; bool seen[2] := [true, false]; int unused := 1;
        procedure mark(bool flags[2]) begin flags[1] := true; end
        action I:[i] ==> O:[scale * table[i]] do mark(seen); end
      end";
    let actor = compile(text, Wrapping::Declared).actor.unwrap();
    let memory =
        actor.memory.iter().map(|(id, it)| (&*actor.program.variable(*id).name, it.lifetime, &it.contents[..]));
    let expected: [(_, _, &[u8]); 2] =
        [("table", Lifetime::Constant, &[1, 0, 0xfe, 0xff]), ("seen", Lifetime::State, &[1])];
    assert_eq!(memory.collect::<Vec<_>>(), expected);
}
