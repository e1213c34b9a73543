//! The program form as compact text. Sites are in braces, and `tmp` variables are numbered in order of appearance.

use std::cell::RefCell;

use itertools::Itertools;
use raise_scop::program::{Function, Program, Stmt, StmtKind};
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, UnaryOp, VarId};

pub struct Printer<'a> {
    program: &'a Program,
    seen: RefCell<Vec<VarId>>,
}

impl<'a> Printer<'a> {
    pub fn function(program: &'a Program, function: &Function) -> String {
        let printer = Self { program, seen: RefCell::default() };
        function.parameters.iter().for_each(|&parameter| drop(printer.name(parameter)));
        printer.list(&function.body).join("\n")
    }

    /// Variables with one name get a prime each, and shared ones an `@`.
    fn name(&self, id: VarId) -> String {
        let (variable, mut seen) = (self.program.variable(id), self.seen.borrow_mut());
        if !seen.contains(&id) {
            seen.push(id);
        }
        let earlier = seen.iter().take_while(|&&other| other != id);
        let count = earlier.filter(|&&other| self.program.variable(other).name == variable.name).count();
        match variable.name.as_str() {
            "tmp" => format!("t{count}"),
            name if name.contains(' ') => format!("<{name}>"),
            name => format!(
                "{}{name}{}",
                if variable.shared && variable.ty.is_some() { "@" } else { "" },
                "'".repeat(count)
            ),
        }
    }

    fn list(&self, body: &[Stmt]) -> Vec<String> {
        body.iter().flat_map(|statement| self.statement(statement)).collect()
    }

    fn nest(&self, head: String, body: &[Stmt]) -> Vec<String> {
        std::iter::once(head).chain(self.list(body).into_iter().map(|line| format!("  {line}"))).collect()
    }

    fn statement(&self, statement: &Stmt) -> Vec<String> {
        let line = match &statement.kind {
            StmtKind::Declare(variable) => format!("let {}", self.name(*variable)),
            StmtKind::Assign { variable, value } => {
                assert_eq!(self.program.variable(*variable).ty, Some(value.ty));
                format!("{} = {}", self.name(*variable), self.expr(value))
            }
            StmtKind::Store { address, value } => {
                format!("{}[{}] = {}", value.ty, self.expr(address), self.expr(value))
            }
            StmtKind::If { condition, then, otherwise } => {
                let mut lines = self.nest(format!("if {}", self.expr(condition)), then);
                lines.extend(if otherwise.is_empty() { Vec::new() } else { self.nest("else".into(), otherwise) });
                return lines;
            }
            StmtKind::Loop(repeated) => {
                let header: String = self.list(&repeated.header).iter().map(|line| format!("{line}; ")).collect();
                let keyword = if repeated.runs_once { "do while" } else { "while" };
                return self.nest(format!("{keyword} {header}{}", self.expr(&repeated.condition)), &repeated.body);
            }
            StmtKind::Block { label, body } => return self.nest(format!("block {}", label.0), body),
            StmtKind::Exit(label) => format!("exit {}", label.0),
            StmtKind::Site(body) if body.iter().all(|inner| inner.bodies().iter().all(|it| it.is_empty())) => {
                format!("{{ {} }}", self.list(body).join("; "))
            }
            StmtKind::Site(body) => return [self.nest("{".into(), body), vec!["}".into()]].concat(),
            StmtKind::Call { result, function, arguments } => {
                let result = result.map_or(String::new(), |result| format!("{} = ", self.name(result)));
                format!("{result}call {function}({})", arguments.iter().map(|it| self.expr(it)).join(", "))
            }
            StmtKind::Return(value) => {
                value.iter().fold("return".into(), |word, it| format!("{word} {}", self.expr(it)))
            }
            StmtKind::Label(label) => format!("label {}", label.0),
            StmtKind::Goto(label) => format!("goto {}", label.0),
            StmtKind::Opaque { cause, variables, body, jumps } => {
                let variables = variables.iter().map(|&variable| self.name(variable)).join(", ");
                return self.nest(format!("opaque({variables}){}: {cause}", if *jumps { " jumps" } else { "" }), body);
            }
        };
        vec![line]
    }

    fn operand(&self, expr: &Expr) -> String {
        match expr.kind {
            ExprKind::Binary(..) | ExprKind::Compare(..) | ExprKind::Select(..) => format!("({})", self.expr(expr)),
            _ => self.expr(expr),
        }
    }

    /// Also checks that the types of operands agree.
    fn expr(&self, expr: &Expr) -> String {
        use raise_scop::Type;
        match &expr.kind {
            ExprKind::Int(value) => value.to_string(),
            ExprKind::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
            ExprKind::Variable(variable) => {
                assert_eq!(self.program.variable(*variable).ty, Some(expr.ty));
                self.name(*variable)
            }
            ExprKind::Address(variable) => format!("&{}", self.name(*variable)),
            ExprKind::Load(address) => format!("{}[{}]", expr.ty, self.expr(address)),
            ExprKind::Element(_) => unreachable!("programs have no elements"),
            ExprKind::Unary(op, a) => format!("{}{}", if *op == UnaryOp::Not { "!" } else { "-" }, self.operand(a)),
            ExprKind::Binary(op, a, b) => {
                assert_eq!((a.ty, b.ty), (expr.ty, if expr.ty == Type::Pointer { Type::INDEX } else { expr.ty }));
                use BinaryOp::{Add, Div, Mul, Sub};
                let sign = [(Add, "+"), (Sub, "-"), (Mul, "*"), (Div, "/")].into_iter().find(|known| known.0 == *op);
                let sign = sign.map_or(format!("{op:?}").to_lowercase(), |known| known.1.into());
                format!("{} {sign} {}", self.operand(a), self.operand(b))
            }
            ExprKind::Compare(comparison, a, b) => {
                assert_eq!(a.ty, b.ty);
                use Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
                let position = [Eq, Ne, Lt, Le, Gt, Ge].iter().position(|known| known == comparison).unwrap();
                format!("{} {} {}", self.operand(a), ["==", "!=", "<", "<=", ">", ">="][position], self.operand(b))
            }
            ExprKind::Convert(a) => format!("{}({})", expr.ty, self.expr(a)),
            ExprKind::Select(a, b, c) => {
                assert_eq!((a.ty, b.ty, c.ty), (Type::Bool, expr.ty, expr.ty));
                format!("{} ? {} : {}", self.operand(a), self.operand(b), self.operand(c))
            }
            ExprKind::Math(function, all) => {
                format!("{}({})", function.name(), all.iter().map(|it| self.expr(it)).join(", "))
            }
        }
    }
}
