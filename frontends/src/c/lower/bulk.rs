//! Lowers `memset`, `memcpy`, `calloc` and `= {0}` on a row of numbers as the loops that they mean.

use raise_clang::{Constant, Cursor, Kind, Type as CType, TypeKind};
use raise_scop::program::{Loop, Stmt, StmtKind};
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Span, Type};

use super::syntax::{self, Class};
use super::{Lowered, Lowerer, arithmetic, call};

/// More elements of a flat array are likely several rows, which one loop would hide from the recovery of dimensions.
const LONGEST_ROW: i128 = 4096;
const SIZE: Type = Type::Int { bits: 64, signed: false };

/// What a pointer points at: a number, or a fixed array of numbers.
#[derive(PartialEq)]
struct Unit {
    lengths: Vec<u64>,
    scalar: Type,
}

impl Unit {
    fn of(ty: CType) -> Option<Self> {
        match ty.kind() {
            _ if ty.is_volatile() || ty.has_address_space() || ty.alignment() < ty.canonical().alignment() => None,
            TypeKind::Array { element, length } => {
                let inner = Self::of(element)?;
                Some(Self { lengths: [vec![length.filter(|&it| it > 0)?], inner.lengths].concat(), ..inner })
            }
            _ => {
                Class::of(ty).scalar().filter(|&ty| ty != Type::Pointer).map(|scalar| Self { lengths: vec![], scalar })
            }
        }
    }

    /// Of an argument before it became `void *`. A variable that is copied to change its type is no row.
    fn behind(argument: Cursor) -> Option<Self> {
        let pointer = syntax::innermost(argument);
        let is_variable = pointer.kind() == Kind::Unary
            && pointer.children().iter().all(|it| it.kind() == Kind::Name && Class::of(it.ty()).scalar().is_some())
            && pointer.unary_operator() == raise_clang::UnaryOperator::AddressOf;
        Self::of(syntax::target(pointer.ty()).filter(|_| !is_variable)?)
    }

    fn size(&self) -> i128 {
        self.lengths.iter().fold(self.scalar.size().into(), |size, &length| size * i128::from(length))
    }

    /// Whether so many bytes look like one dimension of units, and not like a product of several.
    fn is_row(&self, bytes: &Expr) -> bool {
        let (mut pending, mut constant, mut others) = (vec![bytes], 1i128, 0);
        while let Some(factor) = pending.pop() {
            match &factor.kind {
                ExprKind::Int(value) => constant = constant.saturating_mul(*value),
                ExprKind::Binary(BinaryOp::Mul, ..) | ExprKind::Convert(_) => pending.extend(factor.operands()),
                _ => others += 1,
            }
        }
        others == 0 && constant <= LONGEST_ROW * self.size() || others == 1 && constant <= self.size()
    }
}

fn is_zero(node: Cursor) -> bool {
    let node = syntax::innermost(node);
    match (node.kind(), node.kind() == Kind::Literal) {
        (Kind::InitialiserList, _) => node.children().into_iter().all(is_zero),
        (_, is_literal) => is_literal && matches!(node.evaluate(), Some(Constant::Int(0) | Constant::Float(0.0))),
    }
}

impl<'a> Lowerer<'a> {
    fn library_name(&self, node: Cursor<'a>) -> Option<String> {
        self.standard_name(call::callee(node)?).filter(|_| !self.settings.is_whole)
    }

    /// Lowers a call whose value is not used, if it clears or copies a row.
    pub(super) fn bulk_call(&mut self, node: Cursor<'a>) -> Lowered<bool> {
        let (Some(function), &[target, second, bytes]) = (self.library_name(node), &node.parameters()[..]) else {
            return Ok(false);
        };
        let is_plain = |unit: &Unit| match &*function {
            "memset" => is_zero(second),
            "memcpy" => Unit::behind(second).as_ref() == Some(unit),
            _ => false,
        };
        let Some(unit) = Unit::behind(target).filter(is_plain) else { return Ok(false) };
        let (span, values) = (syntax::span(node), [self.value(target)?, self.value(second)?, self.integer(bytes)?]);
        if unit.is_row(&values[2]) {
            self.fill(span, function, &unit, values);
        } else {
            self.emit(span, StmtKind::Call { result: None, function, arguments: values.into() });
        }
        Ok(true)
    }

    /// The value of a conversion, if it says what the memory from a `calloc` holds.
    pub(super) fn cleared_allocation(&mut self, node: Cursor<'a>, operand: Cursor<'a>) -> Lowered<Option<Expr>> {
        let (call, span) = (syntax::unwrapped(operand), syntax::span(operand));
        let is_calloc = call.kind() == Kind::Call && self.library_name(call).as_deref() == Some("calloc");
        let Some(unit) = syntax::target(node.ty()).filter(|_| is_calloc).and_then(Unit::of) else { return Ok(None) };
        let &[count, size] = &call.parameters()[..] else { return Ok(None) };
        let [count, size] = [self.integer(count)?, self.integer(size)?].map(|it| arithmetic::convert(it, SIZE));
        let bytes = arithmetic::binary(BinaryOp::Mul, count.clone(), size.clone());
        let result = self.temporary(span, Type::Pointer);
        let memory = Expr::variable(Type::Pointer, result);
        let allocate =
            |function: &str, arguments| StmtKind::Call { result: Some(result), function: function.into(), arguments };
        if unit.is_row(&bytes) {
            self.emit(span, allocate("malloc", vec![bytes.clone()]));
            let values = [memory.clone(), Expr::zero(syntax::INT), bytes];
            let then = self.statements(|this| this.fill(span, "memset".into(), &unit, values));
            self.emit(span, StmtKind::If { condition: arithmetic::truth(memory.clone()), then, otherwise: Vec::new() });
        } else {
            self.emit(span, allocate("calloc", vec![count, size]));
        }
        Ok(Some(memory))
    }

    /// Initialises an array, if the list has only zeros.
    pub(super) fn clear_array(&mut self, array: CType, address: &Expr, list: Cursor<'a>) -> bool {
        let unit = syntax::target(array).and_then(Unit::of).filter(|_| list.kind() == Kind::InitialiserList);
        let Some((unit, bytes)) = unit.zip(array.size()).filter(|_| is_zero(list)) else { return false };
        let values = [address.clone(), Expr::zero(syntax::INT), Expr::int(SIZE, bytes.into())];
        self.fill(syntax::span(list), "memset".into(), &unit, values);
        true
    }

    /// Emits `memcpy`, or `memset` with zero: as loops for a whole number of units, and otherwise as the call.
    fn fill(&mut self, span: Span, function: String, unit: &Unit, arguments: [Expr; 3]) {
        let arguments = arguments.map(|argument| self.pin(span, argument));
        let [target, source, bytes] = &arguments;
        let in_units = |op| arithmetic::binary(op, bytes.clone(), Expr::int(bytes.ty, unit.size()));
        let condition = arithmetic::compare(Comparison::Eq, in_units(BinaryOp::Rem), Expr::zero(bytes.ty));
        let count = arithmetic::convert(in_units(BinaryOp::Div), Type::INDEX);
        let lengths: Vec<_> =
            std::iter::once(count).chain(unit.lengths.iter().map(|&it| Expr::index(it.into()))).collect();
        let then = self.statements(|this| {
            this.each_element(span, &lengths, Expr::index(0), |element| {
                let offset = Expr::binary(BinaryOp::Mul, element, Expr::index(unit.scalar.size().into()));
                let at = |base: &Expr| arithmetic::advance(base.clone(), offset.clone());
                let is_copy = source.ty == Type::Pointer;
                let value = if is_copy { Expr::load(unit.scalar, at(source)) } else { Expr::zero(unit.scalar) };
                StmtKind::Store { address: at(target), value }
            })
        });
        let call = Stmt { span, kind: StmtKind::Call { result: None, function, arguments: arguments.into() } };
        let otherwise = if condition == Expr::truth(true) { Vec::new() } else { vec![call] };
        self.emit(span, StmtKind::If { condition, then, otherwise });
    }

    /// Emits a loop for each length around a statement, which is given the number of an element.
    fn each_element(&mut self, span: Span, lengths: &[Expr], outer: Expr, statement: impl FnOnce(Expr) -> StmtKind) {
        let Some((length, inner)) = lengths.split_first() else { return self.emit(span, statement(outer)) };
        let variable = self.temporary(span, Type::INDEX);
        let counter = Expr::variable(Type::INDEX, variable);
        let start = if outer.as_int() == Some(0) { outer } else { Expr::binary(BinaryOp::Mul, outer, length.clone()) };
        self.emit(span, StmtKind::Assign { variable, value: Expr::index(0) });
        let body = self.statements(|this| {
            this.each_element(span, inner, Expr::binary(BinaryOp::Add, start, counter.clone()), statement);
            let value = Expr::binary(BinaryOp::Add, counter.clone(), Expr::index(1));
            this.emit(span, StmtKind::Assign { variable, value });
        });
        let condition = Expr::compare(Comparison::Lt, counter, length.clone());
        self.emit(span, StmtKind::Loop(Loop { header: Vec::new(), condition, body, runs_once: false }));
    }
}
