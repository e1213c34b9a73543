//! Lowers expressions for their scalar values, or for their effects alone.

use raise_clang::{BinaryOperator, Constant, Cursor, Kind, UnaryOperator};
use raise_scop::program::{Stmt, StmtKind};
use raise_scop::{BinaryOp, Expr, ExprKind, Remark, Span, Type, UnaryOp};

use super::syntax::{self, Class, INT};
use super::{Lowered, Lowerer, arithmetic, cxx, extents, unsupported};

/// The effects of an operand that may not be evaluated, and its value.
type Arm = (Vec<Stmt>, Expr);

impl<'a> Lowerer<'a> {
    /// Reads an expression. This fails only if its type is not a scalar; otherwise an opaque statement computes it.
    pub(super) fn value(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        let node = syntax::unwrapped(node);
        let ty = syntax::scalar_type(node)?;
        Ok(match self.attempt(node, |this| this.scalar(node, ty)) {
            Ok(value) => arithmetic::convert(value, ty),
            Err(remark) => {
                let result = self.temporary(remark.span, ty);
                self.opaque(node, remark, Some(result));
                Expr::variable(ty, result)
            }
        })
    }

    pub(super) fn integer(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        Some(self.value(node)?).filter(|value| value.ty.is_integer()).ok_or_else(|| syntax::unsupported_type(node))
    }

    pub(super) fn condition(&mut self, node: Cursor<'a>) -> Expr {
        arithmetic::truth(self.value(node).unwrap_or_else(|remark| {
            let result = self.temporary(remark.span, INT);
            self.opaque(node, remark, Some(result));
            Expr::variable(INT, result)
        }))
    }

    /// Evaluates an expression whose value is not used.
    pub(super) fn effect(&mut self, node: Cursor<'a>) {
        let node = syntax::unwrapped(node);
        self.or_opaque(node, |this| this.discard(node));
    }

    fn discard(&mut self, node: Cursor<'a>) -> Lowered<()> {
        let (span, class) = (syntax::span(node), Class::of_value(node));
        match (node.kind(), node.binary_operator(), &node.children()[..]) {
            _ if super::assignment::is_assignment(node) => self.assignment(node)?,
            (Kind::Cast | Kind::Unexposed, _, &[.., operand])
                if class == Class::Void && (node.kind() == Kind::Cast || syntax::converted(node).is_some()) =>
            {
                self.effect(operand);
            }
            (Kind::Binary, BinaryOperator::Comma, &[first, second]) => {
                [first, second].into_iter().for_each(|it| self.effect(it))
            }
            (Kind::Binary, operator @ (BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr), &[left, right]) => {
                let left = self.condition(left);
                let condition = if operator == BinaryOperator::LogicalAnd { left } else { arithmetic::not(left) };
                let then = self.statements(|this| this.effect(right));
                self.emit(span, StmtKind::If { condition, then, otherwise: Vec::new() });
            }
            (Kind::Conditional, _, &[condition, then, otherwise]) => {
                let condition = self.condition(condition);
                let [then, otherwise] = [then, otherwise].map(|arm| self.statements(|this| this.effect(arm)));
                self.emit(span, StmtKind::If { condition, then, otherwise });
            }
            (Kind::StatementExpression, ..) => {
                self.statement_expression(node, |this, last| last.into_iter().for_each(|it| this.effect(it)))?
            }
            _ if self.leaves(node.ty()).is_some() => match syntax::converted(node) {
                Some(inner) => self.effect(inner),
                None => drop(self.record(node)?),
            },
            _ if self.is_large_record(node.ty()) => drop(self.record_address(node)?),
            (Kind::Call, ..) if self.bulk_call(node)? => {}
            (Kind::Call, ..) => {
                // A mathematical function may set `errno`.
                if let Some(value @ Expr { kind: ExprKind::Math(..), .. }) = self.call(node, false)? {
                    self.pin(span, value);
                }
            }
            _ if matches!(class, Class::Complex(_)) => drop(self.complex(node)?),
            _ if class == Class::Void => return Err(self.unknown_expression(node)),
            _ => drop(self.scalar(node, syntax::scalar_type(node)?)?),
        }
        Ok(())
    }

    fn scalar(&mut self, node: Cursor<'a>, ty: Type) -> Lowered<Expr> {
        match node.kind() {
            _ if super::assignment::is_assignment(node) => self.assigned_value(node),
            Kind::Literal => constant(node, ty),
            Kind::NullPointer => Ok(arithmetic::zero(ty)),
            Kind::This => self.this(node),
            Kind::Name => self.named_constant(node).map_or_else(|| self.name(node, ty), Ok),
            Kind::Subscript | Kind::Member => self.read(node),
            Kind::StringLiteral | Kind::CompoundLiteral if self.settings.is_whole => self.read(node),
            Kind::Unary => self.unary(node),
            Kind::Binary => self.binary(node),
            Kind::Cast => self.explicit_cast(node, ty),
            Kind::Unexposed => self.unexposed(node, ty),
            Kind::Measure => constant(node, ty).or_else(|_| self.variable_size(node)),
            Kind::Call => self.call(node, true)?.ok_or_else(|| syntax::unsupported_type(node)),
            Kind::Conditional => {
                let [condition, then, otherwise] = syntax::operands(node)?;
                let condition = self.condition(condition);
                let (then, otherwise) = (self.arm(then, ty)?, self.arm(otherwise, ty)?);
                Ok(self.choose(syntax::span(node), condition, then, otherwise))
            }
            Kind::StatementExpression => self.statement_expression(node, |this, last| {
                let last = last.ok_or_else(|| this.unknown_expression(node))?;
                let value = this.value(last)?;
                // The other operands of the enclosing expression may run before this value is used.
                Ok(this.pin(syntax::span(last), value))
            })?,
            Kind::InitialiserList => match node.children()[..] {
                [] => Ok(arithmetic::zero(ty)),
                [only] => self.conversion(node, only, ty),
                _ => Err(self.unknown_expression(node)),
            },
            _ => Err(self.unknown_expression(node)),
        }
    }

    fn name(&mut self, node: Cursor<'a>, ty: Type) -> Lowered<Expr> {
        match node.referenced() {
            Some(declaration) if declaration.kind() == Kind::Enumerator => constant(node, ty),
            Some(declaration) if syntax::is_variable(&declaration) => {
                let value = self.read(node)?;
                Ok(self.binding(declaration).constant.unwrap_or(value))
            }
            _ => self.function_address(node),
        }
    }

    fn read(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        self.place(node)?.read().ok_or_else(|| syntax::unsupported_type(node))
    }

    fn unary(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        let [operand] = syntax::operands(node)?;
        match node.unary_operator() {
            UnaryOperator::Dereference => self.read(node),
            UnaryOperator::AddressOf => self.place(operand)?.address().ok_or_else(|| syntax::unsupported_type(operand)),
            UnaryOperator::Plus => self.value(operand),
            UnaryOperator::Minus => Ok(arithmetic::unary(UnaryOp::Negate, self.value(operand)?)),
            UnaryOperator::Complement => Ok(arithmetic::unary(UnaryOp::Not, self.value(operand)?)),
            UnaryOperator::Not => Ok(arithmetic::not(self.condition(operand))),
            UnaryOperator::Real => self.complex(operand).map(|[real, _]| real),
            UnaryOperator::Imaginary => self.complex(operand).map(|[_, imaginary]| imaginary),
            _ => Err(self.unknown_expression(node)),
        }
    }

    fn binary(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        let ([left, right], operator) = (syntax::operands(node)?, node.binary_operator());
        if operator == BinaryOperator::Comma {
            self.effect(left);
            return self.value(right);
        } else if matches!(operator, BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr) {
            let (condition, second) = (self.condition(left), self.capture(|this| this.condition(right)));
            let decided = (Vec::new(), Expr::truth(operator == BinaryOperator::LogicalOr));
            let (then, otherwise) =
                if operator == BinaryOperator::LogicalAnd { (second, decided) } else { (decided, second) };
            return Ok(self.choose(syntax::span(node), condition, then, otherwise));
        }
        let a = self.value(left)?;
        let (a, b) = match operator {
            BinaryOperator::Shl | BinaryOperator::Shr => self.after(syntax::span(node), a, |this| this.value(right)),
            _ => (a, self.value(right)),
        };
        let b = b?;
        if let Some(comparison) = arithmetic::comparison(operator).filter(|_| a.ty == b.ty) {
            return Ok(arithmetic::compare(comparison, a, b));
        }
        let op = arithmetic::operation(operator).ok_or_else(|| self.unknown_expression(node))?;
        match (a.ty, b.ty) {
            (Type::Pointer, Type::Pointer) => {
                let [a, b] = [a, b].map(|pointer| arithmetic::convert(pointer, Type::INDEX));
                Ok(arithmetic::binary(BinaryOp::Div, arithmetic::binary(op, a, b), self.element_size(left)?))
            }
            (Type::Pointer, _) => self.displace(left, a, op, b),
            (_, Type::Pointer) => self.displace(right, b, op, a),
            _ => Ok(arithmetic::apply(op, a, b)),
        }
    }

    fn arm(&mut self, node: Cursor<'a>, ty: Type) -> Lowered<Arm> {
        let (effects, value) = self.capture(|this| this.value(node));
        Ok((effects, arithmetic::convert(value?, ty)))
    }

    fn choose(&mut self, span: Span, condition: Expr, then: Arm, otherwise: Arm) -> Expr {
        if then.0.is_empty() && otherwise.0.is_empty() {
            return Expr::select(condition, then.1, otherwise.1);
        }
        let (ty, variable) = (then.1.ty, self.temporary(span, then.1.ty));
        let [then, otherwise] = [then, otherwise].map(|(mut effects, value)| {
            effects.push(Stmt { span, kind: StmtKind::Assign { variable, value } });
            effects
        });
        self.emit(span, StmtKind::If { condition, then, otherwise });
        Expr::variable(ty, variable)
    }

    fn explicit_cast(&mut self, node: Cursor<'a>, ty: Type) -> Lowered<Expr> {
        let operand = node.children().pop().ok_or_else(|| self.unknown_expression(node))?;
        if self.settings.is_cxx {
            cxx::check_cast(node, operand)?;
        }
        if extents::extent_count(node.ty()) > 0 {
            let is_inferred = self.infers_type(Span { start: node.extent().start, end: operand.extent().start });
            let extents = self.declared_extents(node, is_inferred);
            self.function.cast_extents.insert(node, extents);
        }
        self.conversion(node, operand, ty)
    }

    fn conversion(&mut self, node: Cursor<'a>, operand: Cursor<'a>, ty: Type) -> Lowered<Expr> {
        let class = Class::of_value(node);
        self.check_conversion(node, operand)?;
        match Class::of_value(operand) {
            _ if let Some(memory) = self.cleared_allocation(node, operand)? => Ok(memory),
            Class::Other if syntax::unwrapped(operand).kind() == Kind::NullPointer => Ok(arithmetic::zero(ty)),
            Class::Complex(_) if class != Class::Flag => {
                self.complex(operand).map(|[real, _]| arithmetic::cast(real, class))
            }
            // gcc's `float.h` spells the limits of `double` as `long double`.
            Class::Other if is_literal(operand) => constant(node, ty),
            _ => Ok(arithmetic::cast(self.value(operand)?, class)),
        }
    }

    fn unexposed(&mut self, node: Cursor<'a>, ty: Type) -> Lowered<Expr> {
        if let Some(operand) = syntax::converted(node) {
            return self.conversion(node, operand, ty);
        }
        let span = syntax::span(node);
        match (self.source.spelling_at(span.start), &node.children()[..]) {
            // `a ?: b` lists its first operand as the shared value, the condition and the first arm.
            (_, &[shared, condition, _, otherwise]) if shared.extent() == condition.extent() => {
                let (value, otherwise) = (self.value(shared)?, self.arm(otherwise, ty)?);
                let value = self.repeatable(span, value);
                let then = (Vec::new(), arithmetic::convert(value.clone(), ty));
                Ok(self.choose(span, arithmetic::truth(value), then, otherwise))
            }
            (b"__builtin_offsetof" | b"__builtin_types_compatible_p", _) => constant(node, ty),
            _ => Err(self.unknown_expression(node)),
        }
    }

    /// `sizeof` of an expression that is a variable-length array, and so is evaluated.
    fn variable_size(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        match node.children()[..] {
            [operand] if operand.is_expression() && operand.extent().end == node.extent().end => {
                self.place(operand)?;
                self.size(operand.ty(), operand)
            }
            _ => Err(unsupported(node, "the size of a variable-length type")),
        }
    }

    pub(super) fn unknown_expression(&self, node: Cursor<'a>) -> Remark {
        let first = String::from_utf8_lossy(self.source.spelling_at(node.extent().start));
        match node.kind() {
            Kind::StringLiteral => unsupported(node, "a string literal"),
            Kind::CompoundLiteral => unsupported(node, "a compound literal"),
            Kind::Lambda => unsupported(node, "a lambda"),
            Kind::LabelAddress => unsupported(node, "the address of a label"),
            Kind::Unexposed if ["__atomic", "__c11_atomic"].iter().any(|start| first.starts_with(start)) => {
                Remark { span: syntax::span(node), cause: raise_scop::Cause::Volatile }
            }
            Kind::Unexposed | Kind::Generic if first.starts_with('_') => {
                unsupported(node, format!("this use of `{first}`"))
            }
            _ if matches!(Class::of(node.ty()), Class::Record | Class::Other) => syntax::unsupported_type(node),
            _ => unsupported(node, "this form of expression"),
        }
    }
}

/// clang's value for a node that every compiler folds alike.
pub fn constant(node: Cursor, ty: Type) -> Lowered<Expr> {
    match node.evaluate() {
        Some(Constant::Int(value)) if ty.is_integer() => Ok(arithmetic::wrap(ty, value)),
        Some(Constant::Float(value)) if ty.is_float() => Ok(Expr::float(ty, value)),
        _ => Err(unsupported(node, "this constant")),
    }
}

fn is_literal(node: Cursor) -> bool {
    let node = syntax::unwrapped(node);
    let is_literal = |node| syntax::unwrapped(node).kind() == Kind::Literal;
    is_literal(node) || node.unary_operator() == UnaryOperator::Minus && node.children().into_iter().all(is_literal)
}
