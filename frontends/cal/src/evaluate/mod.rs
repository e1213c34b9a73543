//! Evaluates checked expressions at compile time.

pub mod operators;

use raise_scop::Span;

use crate::check::tree::{Body, Definitions, Expr, ExprKind, Generator, Role, RoutineId, VariableId};
use crate::syntax::ast::BinaryOp;
use crate::types::Type;
use crate::value::Value;

/// The steps for a value that the compiler needs.
pub const MAX_STEPS: usize = 50_000_000;
/// The steps for a value that the program can also compute itself.
const OPTIONAL_STEPS: usize = 4_000_000;
/// How deep expressions and calls may nest together.
pub const MAX_DEPTH: usize = 20_000;

/// Why an expression has no value now.
#[derive(Clone, Debug)]
pub enum Stuck {
    Variable(VariableId, Span),
    /// It is external, or its body is not checked yet.
    Routine(RoutineId, Span),
    Operator(Span),
    Subscript {
        index: i128,
        length: usize,
        span: Span,
    },
    OutOfSteps,
    TooDeep,
    /// It needs something that has an error.
    Faulty,
}

type Result<T> = std::result::Result<T, Stuck>;

pub struct Evaluator<'t> {
    definitions: &'t Definitions,
    /// Whether the state has its initial values. If not, only constants have any.
    is_at_start: bool,
    steps_left: usize,
    depth: usize,
    /// The innermost is last.
    locals: Vec<(VariableId, Value)>,
}

impl<'t> Evaluator<'t> {
    /// For what is the same whenever the program computes it.
    pub fn folding(definitions: &'t Definitions) -> Self {
        Self { definitions, is_at_start: false, steps_left: OPTIONAL_STEPS, depth: 0, locals: Vec::new() }
    }

    /// For the initial value of state.
    pub fn at_start(definitions: &'t Definitions) -> Self {
        Self { is_at_start: true, ..Self::folding(definitions) }
    }

    /// For sizes, rates and arguments.
    pub fn required(definitions: &'t Definitions) -> Self {
        Self { steps_left: MAX_STEPS, ..Self::at_start(definitions) }
    }

    pub fn value(&mut self, expr: &Expr) -> Result<Value> {
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            return Err(Stuck::TooDeep);
        }
        self.depth += 1;
        let value = self.compute(expr);
        self.depth -= 1;
        value
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stuck::OutOfSteps)?;
        Ok(())
    }

    fn compute(&mut self, expr: &Expr) -> Result<Value> {
        match &expr.kind {
            ExprKind::Constant(value) => Ok(value.clone()),
            ExprKind::Variable(variable) => self.variable(*variable, expr.span),
            ExprKind::Index(list, index) => self.element(list, index),
            ExprKind::Call(routine, arguments) => self.call(*routine, arguments, expr.span),
            ExprKind::Unary(op, operand) => {
                operators::unary(*op, &self.value(operand)?, &expr.ty).ok_or(Stuck::Operator(expr.span))
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, expr),
            ExprKind::Convert(operand) => self.converted(operand, &expr.ty),
            ExprKind::Text(operand) => {
                self.spend(operand.ty.count().unwrap_or(0))?;
                Ok(Value::String(self.value(operand)?.text().into()))
            }
            ExprKind::Range(low, high) => {
                let (low, high) = (self.integer(low)?, self.integer(high)?);
                self.spend(usize::try_from((high - low + 1).max(0)).unwrap_or(usize::MAX))?;
                Ok(Value::list((low..=high).map(Value::Int).collect()))
            }
            ExprKind::If(condition, then, otherwise) => {
                let chosen = if self.holds(condition)? { then } else { otherwise };
                self.value(chosen)
            }
            ExprKind::List(elements, generators) => self.list(elements, generators, &expr.ty),
            ExprKind::Let(variables, body) => self.with_variables(variables, body),
        }
    }

    fn integer(&mut self, expr: &Expr) -> Result<i128> {
        self.value(expr)?.as_int().ok_or(Stuck::Faulty)
    }

    fn holds(&mut self, condition: &Expr) -> Result<bool> {
        Ok(self.value(condition)? == Value::Bool(true))
    }

    fn variable(&mut self, id: VariableId, span: Span) -> Result<Value> {
        if let Some((_, value)) = self.locals.iter().rfind(|(local, _)| *local == id) {
            return Ok(value.clone());
        }
        let variable = &self.definitions[id];
        let has_initial_value = !variable.is_assignable || (self.is_at_start && variable.role == Role::State);
        match &variable.value {
            Some(Expr { kind: ExprKind::Constant(value), .. }) if has_initial_value => Ok(value.clone()),
            Some(value) if has_initial_value && self.is_at_start && variable.role == Role::State => {
                let value = self.value(value)?;
                self.locals.push((id, value.clone()));
                Ok(value)
            }
            _ => Err(Stuck::Variable(id, span)),
        }
    }

    fn element(&mut self, list: &Expr, subscript: &Expr) -> Result<Value> {
        let (list, index) = (self.value(list)?, self.integer(subscript)?);
        let position = usize::try_from(index).unwrap_or(usize::MAX);
        let (element, length) = match &list {
            Value::List(list) => (list.get(position).cloned(), list.len()),
            Value::String(text) => (text.as_bytes().get(position).map(|byte| Value::Int((*byte).into())), text.len()),
            _ => return Err(Stuck::Faulty),
        };
        element.ok_or(Stuck::Subscript { index, length, span: subscript.span })
    }

    fn converted(&mut self, expr: &Expr, ty: &Type) -> Result<Value> {
        let value = self.value(expr)?;
        if ty.holds(&expr.ty) {
            return Ok(value);
        } else if ty.is_list() && value.uniform().is_none_or(|only| !only.is_zero()) {
            self.spend(value.ty().count().unwrap_or(0))?;
        }
        Ok(value.convert(ty))
    }

    fn call(&mut self, id: RoutineId, arguments: &[Expr], span: Span) -> Result<Value> {
        let definitions = self.definitions;
        let body = match &definitions[id].body {
            Body::Value(body) => body,
            Body::Faulty => return Err(Stuck::Faulty),
            _ => return Err(Stuck::Routine(id, span)),
        };
        let mut values = Vec::with_capacity(arguments.len());
        for (&parameter, argument) in definitions[id].parameters.iter().zip(arguments) {
            let ty = argument.ty.with_scalar(definitions[parameter].ty.scalar());
            values.push((parameter, self.converted(argument, &ty)?));
        }
        let outer = std::mem::replace(&mut self.locals, values);
        let result = self.value(body);
        self.locals = outer;
        result
    }

    fn with_variables(&mut self, variables: &[VariableId], body: &Expr) -> Result<Value> {
        let (definitions, outer) = (self.definitions, self.locals.len());
        for &id in variables {
            let value = match &definitions[id].value {
                Some(value) => self.value(value)?,
                None => Value::zero(&definitions[id].ty),
            };
            self.locals.push((id, value));
        }
        let result = self.value(body);
        self.locals.truncate(outer);
        result
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, whole: &Expr) -> Result<Value> {
        let left = self.value(left)?;
        if matches!((op, &left), (BinaryOp::And, Value::Bool(false)) | (BinaryOp::Or, Value::Bool(true))) {
            return Ok(left);
        }
        let right = self.value(right)?;
        match (&left, &right) {
            (Value::List(left), Value::List(right)) => {
                self.spend(left.len() + right.len())?;
                return Ok(Value::list(left.iter().chain(right.iter()).cloned().collect()));
            }
            (Value::String(left), Value::String(right)) => self.spend(left.len() + right.len())?,
            _ => {}
        }
        operators::binary(op, &left, &right, &whole.ty).ok_or(Stuck::Operator(whole.span))
    }

    fn list(&mut self, elements: &[Expr], generators: &[Generator], ty: &Type) -> Result<Value> {
        if let ([only], Type::List(_, Some(length))) = (elements, ty)
            && let Some(value) = only.constant()
        {
            return Ok(Value::repeating(vec![value.clone()], *length));
        } else if matches!(ty, Type::List(_, Some(length)) if *length > self.steps_left) {
            return Err(Stuck::OutOfSteps);
        }
        let mut values = Vec::new();
        self.generate(elements, generators, &mut values)?;
        Ok(Value::list(values))
    }

    fn generate(&mut self, elements: &[Expr], generators: &[Generator], values: &mut Vec<Value>) -> Result<()> {
        let Some((generator, inner)) = generators.split_first() else {
            return elements.iter().try_for_each(|element| self.value(element).map(|value| values.push(value)));
        };
        let iterate = |this: &mut Self, value: &Value| {
            let outer = this.locals.len();
            this.spend(1)?;
            this.locals.push((generator.variable, value.convert(&this.definitions[generator.variable].ty)));
            if generator.filters.iter().try_fold(true, |all, filter| Ok(all && this.holds(filter)?))? {
                this.generate(elements, inner, values)?;
            }
            this.locals.truncate(outer);
            Ok(())
        };
        self.for_each(&generator.collection, iterate)
    }

    fn for_each(&mut self, collection: &Expr, mut visit: impl FnMut(&mut Self, &Value) -> Result<()>) -> Result<()> {
        if let ExprKind::Range(low, high) = &collection.kind {
            return (self.integer(low)?..=self.integer(high)?).try_for_each(|index| visit(self, &Value::Int(index)));
        }
        let Value::List(list) = self.value(collection)? else { return Err(Stuck::Faulty) };
        list.iter().try_for_each(|element| visit(self, element))
    }
}
