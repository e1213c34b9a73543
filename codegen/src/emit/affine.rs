//! Bounds, conditions and subscripts as affine maps and sets, where MLIR allows it.

use itertools::{Itertools, iproduct};
use melior::ir::Attribute;
use raise_passes::plan::Storage;
use raise_scop::{BinaryOp, Comparison, Element, Expr, ExprKind, Type, UnaryOp};

use super::{
    layout::{Layout, scalar_type},
    scope::{Name, Role, Scope},
};
use crate::builder::{Pending, Value};

const LOADS: [&str; 2] = ["affine.load", "memref.load"];

/// An affine map or an integer set, and what it is applied to.
pub(super) struct Applied<'c> {
    pub attribute: Attribute<'c>,
    /// The dimensions, then the symbols.
    pub operands: Vec<Value<'c>>,
    /// The number of results or constraints.
    pub count: usize,
}

impl<'c> Scope<'_, 'c> {
    /// An [`Type::INDEX`] expression as an `index`.
    pub fn index(&mut self, expr: &Expr) -> Value<'c> {
        let name = match expr.kind {
            ExprKind::Int(_) | ExprKind::Variable(_) => return self.computed_index(expr),
            ExprKind::Binary(BinaryOp::Min, ..) => "affine.min",
            ExprKind::Binary(BinaryOp::Max, ..) => "affine.max",
            _ => "affine.apply",
        };
        let map = match expr.kind {
            ExprKind::Binary(extreme @ (BinaryOp::Min | BinaryOp::Max), ..) => self.bound(expr, extreme),
            _ => self.map(std::slice::from_ref(expr)),
        };
        match map {
            Some(map) => {
                self.b.op(name).operands(&map.operands).attribute("map", map.attribute).value(self.b.index_type())
            }
            None => self.computed_index(expr),
        }
    }

    pub fn load(&mut self, element: &Element) -> Value<'c> {
        let ty = scalar_type(self.b, self.function.emitter.plan.arrays[element.array.0].element);
        let place = self.locate(element);
        self.access(LOADS, &[], place).value(ty)
    }

    pub fn store(&mut self, value: Value<'c>, element: &Element) {
        let place = self.locate(element);
        self.access(["affine.store", "memref.store"], &[value], place).build();
    }

    pub fn prefetch(&mut self, element: &Element) {
        let (b, place) = (self.b, self.locate(element));
        let hints = [("isWrite", "false"), ("localityHint", "3 : i32"), ("isDataCache", "true")];
        let hints = hints.map(|(name, value)| (name, b.parse_attribute(value)));
        self.access(["affine.prefetch", "memref.prefetch"], &[], place).attributes(&hints).build();
    }

    /// The map of a loop's bound, which is the `extreme` (`Min` or `Max`) of the results.
    pub fn bound(&self, bound: &Expr, extreme: BinaryOp) -> Option<Applied<'c>> {
        self.map(&candidates(bound, extreme))
    }

    /// The set in which `condition` holds.
    pub fn set(&self, condition: &Expr) -> Option<Applied<'c>> {
        let mut writer = Writer::new(self);
        let constraints = writer.constraints(condition)?;
        Some(writer.finish("affine_set", ":", &constraints))
    }

    fn map(&self, results: &[Expr]) -> Option<Applied<'c>> {
        let mut writer = Writer::new(self);
        let results: Vec<_> = results.iter().map(|result| writer.expression(result)).collect::<Option<_>>()?;
        Some(writer.finish("affine_map", "->", &results))
    }

    /// The memref that holds an element, and the element's subscripts in it.
    pub fn locate<'e>(&mut self, element: &'e Element) -> (Value<'c>, &'e [Expr]) {
        let (b, emitter) = (self.b, self.function.emitter);
        let (array, memref) = (&emitter.plan.arrays[element.array.0], self.function.lookup(Name::Array(element.array)));
        let (Storage::Rows(_), Some((row, within))) = (&array.storage, element.subscripts.split_at_checked(1)) else {
            return (memref, &element.subscripts);
        };
        let address = self.access(LOADS, &[], (memref, row)).value(b.integer_type(64));
        let first =
            emitter.declarations.memref_at(b, b.cast("llvm.inttoptr", address, b.pointer_type()), array.element);
        (Layout::of(array).cast(b, first, |number| self.index(number)), within)
    }

    fn access(
        &mut self,
        [affine, general]: [&'static str; 2],
        stored: &[Value<'c>],
        (memref, subscripts): (Value<'c>, &[Expr]),
    ) -> Pending<'c> {
        let (op, subscripts) = match self.map(subscripts) {
            Some(map) => (self.b.op(affine).attribute("map", map.attribute), map.operands),
            None => {
                let subscripts = subscripts.iter().map(|subscript| self.index(subscript)).collect();
                (self.b.op(general), subscripts)
            }
        };
        op.operands(stored).operands(&[memref]).operands(&subscripts)
    }
}

/// Expressions whose `extreme` (`Min` or `Max`) is `expr`.
fn candidates(expr: &Expr, extreme: BinaryOp) -> Vec<Expr> {
    match &expr.kind {
        ExprKind::Binary(op, left, right) if *op == extreme => {
            [candidates(left, extreme), candidates(right, extreme)].concat()
        }
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
            candidates(left, extreme).into_iter().map(|left| Expr::binary(*op, left, Expr::clone(right))).collect()
        }
        _ => vec![expr.clone()],
    }
}

/// Writes expressions in MLIR's affine notation, and collects their operands.
struct Writer<'s, 'a, 'c> {
    scope: &'s Scope<'a, 'c>,
    dimensions: Vec<Value<'c>>,
    symbols: Vec<Value<'c>>,
}

impl<'s, 'a, 'c> Writer<'s, 'a, 'c> {
    fn new(scope: &'s Scope<'a, 'c>) -> Self {
        Self { scope, dimensions: Vec::new(), symbols: Vec::new() }
    }

    fn expression(&mut self, expr: &Expr) -> Option<String> {
        let function = self.scope.function;
        Some(match &expr.kind {
            _ if expr.ty != Type::INDEX => return None,
            // MLIR reads a minus sign apart from the digits, so it cannot read the least value.
            ExprKind::Int(value) if *value > i64::MIN.into() => format!("({value})"),
            ExprKind::Variable(variable) if function.role(*variable) == Role::Dimension => {
                format!("d{}", position(&mut self.dimensions, function.lookup(Name::Variable(*variable))))
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => format!("(-{})", self.expression(operand)?),
            ExprKind::Binary(op, left, right) if let Some(operator) = self.operator(*op, left, right) => {
                format!("({} {operator} {})", self.expression(left)?, self.expression(right)?)
            }
            _ if self.is_invariant(expr) => format!("s{}", position(&mut self.symbols, function.symbol(expr))),
            _ => return None,
        })
    }

    fn operator(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<&'static str> {
        match op {
            BinaryOp::Add => Some("+"),
            BinaryOp::Sub => Some("-"),
            BinaryOp::Mul if self.is_invariant(left) || self.is_invariant(right) => Some("*"),
            BinaryOp::FloorDiv => Some("floordiv"),
            BinaryOp::FloorMod => Some("mod"),
            _ => None,
        }
    }

    /// Whether `expr` can be evaluated once, at the start of the function.
    fn is_invariant(&self, expr: &Expr) -> bool {
        let function = self.scope.function;
        expr.variables().all(|variable| function.role(variable) == Role::Symbol)
            && expr.elements().next().is_none()
            && function.scope().can_speculate(expr)
    }

    fn constraints(&mut self, condition: &Expr) -> Option<Vec<String>> {
        match &condition.kind {
            ExprKind::Select(first, second, otherwise) if **otherwise == Expr::truth(false) => {
                Some([self.constraints(first)?, self.constraints(second)?].concat())
            }
            ExprKind::Compare(comparison, left, right) => match comparison {
                Comparison::Eq => Some(vec![format!("{} == {}", self.expression(left)?, self.expression(right)?)]),
                Comparison::Ne => None,
                Comparison::Lt => self.inequalities(left, 1, right),
                Comparison::Le => self.inequalities(left, 0, right),
                Comparison::Gt => self.inequalities(right, 1, left),
                Comparison::Ge => self.inequalities(right, 0, left),
            },
            _ => None,
        }
    }

    /// The constraints that say `less + margin <= greater`.
    fn inequalities(&mut self, less: &Expr, margin: u8, greater: &Expr) -> Option<Vec<String>> {
        iproduct!(candidates(less, BinaryOp::Max), candidates(greater, BinaryOp::Min))
            .map(|(less, greater)| {
                Some(format!("{} >= {} + {margin}", self.expression(&greater)?, self.expression(&less)?))
            })
            .collect()
    }

    fn finish(self, keyword: &str, separator: &str, items: &[String]) -> Applied<'c> {
        let list = |letter: char, values: &[Value]| (0..values.len()).map(|n| format!("{letter}{n}")).join(", ");
        let (dimensions, symbols) = (list('d', &self.dimensions), list('s', &self.symbols));
        let text = format!("{keyword}<({dimensions})[{symbols}] {separator} ({})>", items.join(", "));
        let operands = [self.dimensions, self.symbols].concat();
        Applied { attribute: self.scope.b.parse_attribute(&text), operands, count: items.len() }
    }
}

/// Where `value` is in `values`, to which it is added if it is new.
fn position<'c>(values: &mut Vec<Value<'c>>, value: Value<'c>) -> usize {
    values.iter().position(|&other| other == value).unwrap_or_else(|| {
        values.push(value);
        values.len() - 1
    })
}
