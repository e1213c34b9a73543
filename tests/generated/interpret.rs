//! Decides whether a call is free of undefined behaviour, and finds the memory that it may touch.
//!
//! Indices and addresses are computed exactly. Of data, only bounds are known, so both arms of a test on data run.

use std::collections::{BTreeMap, HashMap};

use crate::tree::{Expr, Form, Nest, Notation, Op, Shape, Stmt, Storage, Type, Var};

const MAX_STEPS: usize = 600_000;
/// No address is further than this many elements from the start of its region.
const MAX_OFFSET: i128 = 1 << 17;
/// So far apart that no index leads from one region to the next.
const REGION_BITS: u32 = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Known(i128),
    /// A multiple of `grain` whose magnitude is at most `most`. If that is infinite, it may be NaN.
    Data {
        most: f64,
        grain: f64,
    },
}

use Value::{Data, Known};

impl Value {
    pub fn address(region: usize, offset: i128) -> Self {
        Known(((region as i128) << REGION_BITS) + offset)
    }

    pub fn float(value: f64) -> Self {
        let grain = [1.0, 0.5, 0.25, 0.125].into_iter().find(|grain| value % grain == 0.0).unwrap_or(0.0);
        Data { most: value.abs().max(grain), grain }
    }

    fn bounds(self) -> (f64, f64) {
        match self {
            Known(value) => ((value as f64).abs().max(1.0), 1.0),
            Data { most, grain } => (most, grain),
        }
    }

    fn known(self) -> Option<i128> {
        if let Known(value) = self { Some(value) } else { None }
    }

    fn or(self, other: Self) -> Self {
        let (a, b) = (self.bounds(), other.bounds());
        if self == other { self } else { Data { most: a.0.max(b.0), grain: a.1.min(b.1) } }
    }
}

/// Where the pointers of a `T **` lead: row `r` starts at `first + (r ^ flip) / share * stride`.
#[derive(Clone, Copy)]
pub struct Table {
    pub first: Value,
    pub stride: i128,
    pub flip: i128,
    pub share: i128,
    /// How many of them the call reads.
    pub rows: i128,
}

#[derive(Clone, Default)]
pub struct Region {
    /// What an element holds before it is written, if it may be read then.
    pub initial: Option<Value>,
    pub length: Option<i128>,
    /// The first and the last element used.
    pub touched: Option<(i128, i128)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Continue,
    Break,
}

/// A method gives `None` if the behaviour may be undefined, or the run takes too long.
#[derive(Clone, Default)]
pub struct Machine {
    pub variables: Vec<Option<Value>>,
    pub regions: Vec<Region>,
    /// By the value of a `T **`.
    pub tables: BTreeMap<usize, Table>,
    /// Whether floating point must be exact in any order of evaluation.
    exact: bool,
    written: HashMap<(u32, i32), Value>,
    /// Whether it depends on data that control gets here.
    uncertain: bool,
    /// Whether it depends on data that the rest of the iteration runs.
    may_have_left: bool,
    steps: usize,
}

fn locate(address: i128) -> Option<(u32, i32)> {
    let region = (address + MAX_OFFSET) >> REGION_BITS;
    let offset = address - (region << REGION_BITS);
    (offset.abs() < MAX_OFFSET).then_some((region as u32, offset as i32))
}

fn limit(ty: Type) -> f64 {
    (1_u128 << (ty.bits() - u32::from(!ty.is_unsigned()))) as f64
}

impl Machine {
    pub fn new(nest: &Nest, exact: bool) -> Self {
        Self { variables: vec![None; nest.variables], exact, ..Self::default() }
    }

    /// Makes an input point to an address.
    pub fn point(&mut self, input: &Var, address: Value) {
        let table = self.tables.get_mut(&input.id).map(|table| table.first = address);
        self.variables[input.id] = Some(if table.is_some() { Known(input.id as i128) } else { address });
    }

    pub fn set(&mut self, address: Value, value: Value) -> Option<()> {
        self.written.insert(locate(address.known()?)?, value);
        Some(())
    }

    pub fn after(mut self, nest: &Nest) -> Option<Self> {
        self.run(&nest.body).map(|_| self)
    }

    pub fn integer(&mut self, expr: &Expr) -> Option<i128> {
        self.value(expr)?.0.known()
    }

    fn run(&mut self, body: &[Stmt]) -> Option<Flow> {
        self.steps = Some(self.steps + 1 + body.len()).filter(|steps| *steps < MAX_STEPS)?;
        for stmt in body {
            match self.statement(stmt)? {
                Flow::Next => {}
                exit => return Some(exit),
            }
        }
        Some(Flow::Next)
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<Flow> {
        match stmt {
            Stmt::Declare(variable, value) => {
                let value = self.value(value)?;
                self.variables[variable.id] = Some(self.convert(value, Expr::from(variable).ty())?);
            }
            Stmt::Assign(target, op, value) => {
                let mut value = self.value(value)?;
                if let Some(op) = op {
                    let old = self.value(target)?;
                    value = self.binary(*op, old, value)?;
                }
                self.store(target, self.convert(value, target.ty())?)?;
            }
            Stmt::If(test, then, otherwise) => match self.value(test)?.0 {
                Known(truth) => return self.run(if truth != 0 { then } else { otherwise }),
                Data { .. } => {
                    let before = std::mem::replace(&mut self.uncertain, true);
                    let flows = [self.run(then)?, self.run(otherwise)?];
                    (!flows.contains(&Flow::Break)).then_some(())?;
                    self.may_have_left |= flows.contains(&Flow::Continue);
                    self.uncertain = before;
                }
            },
            Stmt::Loop { form, start, test, advance, body } => {
                if let Some(start) = start {
                    self.statement(start)?;
                }
                let (outer, mut runs) = (self.may_have_left, *form == Form::Do);
                while std::mem::take(&mut runs) || self.integer(test)? != 0 {
                    if self.run(body)? == Flow::Break {
                        (self.may_have_left == outer).then_some(())?;
                        break;
                    }
                    self.may_have_left = outer;
                    self.run(advance)?;
                }
            }
            Stmt::Continue => return Some(Flow::Continue),
            Stmt::Break => return Some(Flow::Break),
            Stmt::Allocate(array, storage, count) => {
                let least = i128::from(*storage == Storage::Stack);
                let count = self.integer(count).filter(|count| (least..MAX_OFFSET).contains(count))?;
                let row = if let Shape::Grid(length) = &array.shape { self.integer(length)? } else { 1 };
                let length = Some(((1..MAX_OFFSET).contains(&row) && count * row < MAX_OFFSET).then_some(count * row)?);
                let initial = (*storage == Storage::Calloc).then_some(Value::float(0.0));
                self.variables[array.id] = Some(Value::address(self.regions.len(), 0));
                self.regions.push(Region { initial, length, touched: None });
            }
            Stmt::Call(function) => return self.run(&function.body),
            Stmt::Keep(value) => drop(self.value(value)?),
            Stmt::Free(_) | Stmt::Pragma(_) => {}
        }
        Some(Flow::Next)
    }

    fn store(&mut self, target: &Expr, value: Value) -> Option<()> {
        let uncertain = self.uncertain || self.may_have_left;
        match target {
            Expr::Variable(variable) => {
                let slot = &mut self.variables[variable.id];
                *slot = if uncertain { slot.map(|old| old.or(value)) } else { Some(value) };
            }
            Expr::Element(_, notation, operands) => {
                let cell = self.cell(operands)?;
                // The members of a pair share one cell.
                if !uncertain && !matches!(notation, Notation::Member(_)) {
                    self.written.insert(cell, value);
                } else if let Some(old) = self.load(cell) {
                    self.written.insert(cell, old.or(value));
                }
            }
            _ => unreachable!("{target} is assigned"),
        }
        Some(())
    }

    fn cell(&mut self, [base, index]: &[Expr; 2]) -> Option<(u32, i32)> {
        let within = |length, index| (0..length).contains(&index).then_some(());
        let index = self.integer(index)?;
        if let Expr::Row(array, _) = base
            && let Shape::Grid(length) = &array.shape
        {
            within(self.integer(length)?, index)?;
        }
        let cell = locate(self.integer(base)? + index)?;
        let (region, offset) = (&mut self.regions[cell.0 as usize], i128::from(cell.1));
        region.length.map_or(Some(()), |length| within(length, offset))?;
        let (first, last) = region.touched.unwrap_or((offset, offset));
        region.touched = Some((first.min(offset), last.max(offset)));
        Some(cell)
    }

    fn load(&self, cell: (u32, i32)) -> Option<Value> {
        self.written.get(&cell).copied().or(self.regions[cell.0 as usize].initial)
    }

    fn value(&mut self, expr: &Expr) -> Option<(Value, Type)> {
        let value = match expr {
            Expr::Int(value) => Known((*value).into()),
            Expr::Float(value, _) => Value::float(*value),
            Expr::Variable(variable) => self.variables[variable.id]?,
            Expr::Decrement(variable) => {
                let old = self.variables[variable.id]?;
                self.statement(&Stmt::Assign(variable.into(), Some(Op::Sub), 1.into()))?;
                old
            }
            Expr::Negate(operand) => {
                let operand = self.value(operand)?;
                return self.binary(Op::Sub, (Known(0), Type::I32), operand);
            }
            Expr::Cast(ty, operand) => self.converted(operand, *ty)?,
            Expr::Binary(op @ (Op::And | Op::Or), operands) => match self.value(&operands[0])?.0 {
                Known(truth) if (truth != 0) == (*op == Op::Or) => Known((truth != 0).into()),
                Known(_) => self.value(&operands[1])?.0,
                data => data.or(self.value(&operands[1])?.0),
            },
            Expr::Binary(op, operands) => {
                let (left, right) = (self.value(&operands[0])?, self.value(&operands[1])?);
                return self.binary(*op, left, right);
            }
            Expr::Select(operands) => match self.value(&operands[0])?.0 {
                Known(truth) => self.converted(&operands[if truth != 0 { 1 } else { 2 }], expr.ty())?,
                Data { .. } => self.converted(&operands[1], expr.ty())?.or(self.converted(&operands[2], expr.ty())?),
            },
            Expr::Math("fabs", ty, operand) => self.converted(operand, *ty)?,
            Expr::Math(_, ty, operand) => self.value(operand).and(self.rounded(f64::INFINITY, 0.0, *ty))?,
            Expr::Row(array, row) => {
                let row = self.integer(row).filter(|row| (0..MAX_OFFSET).contains(row))?;
                let first = self.variables[array.id]?.known()?;
                if let Shape::Grid(length) = &array.shape {
                    Known(first + row * self.integer(length)?)
                } else {
                    let table = self.tables.get_mut(&(first as usize))?;
                    table.rows = table.rows.max(row + 1);
                    Known(table.first.known()? + (row ^ table.flip) / table.share * table.stride)
                }
            }
            Expr::Element(_, _, operands) => self.cell(operands).and_then(|cell| self.load(cell))?,
            Expr::Helper(_, _, value) => return self.value(value),
        };
        Some((value, expr.ty()))
    }

    fn converted(&mut self, expr: &Expr, ty: Type) -> Option<Value> {
        self.value(expr).and_then(|value| self.convert(value, ty))
    }

    fn convert(&self, (value, from): (Value, Type), to: Type) -> Option<Value> {
        match value {
            _ if from == to => Some(value),
            Known(value) if !to.is_float() => Some(Known(to.wrap(value))),
            _ => {
                let (most, grain) = value.bounds();
                if to.is_float() {
                    self.rounded(most, grain, to)
                } else if from.is_float() {
                    (!to.is_unsigned() && most + 1.0 < limit(to)).then_some(Data { most, grain: 1.0 })
                } else {
                    let most = if to.is_unsigned() && !from.is_unsigned() { limit(to) } else { most.min(limit(to)) };
                    Some(Data { most, grain: 1.0 })
                }
            }
        }
    }

    fn rounded(&self, most: f64, grain: f64, ty: Type) -> Option<Value> {
        let digits = if ty == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        let is_exact = most < grain * (1_u64 << (digits - 1)) as f64 && (1e-15..1e15).contains(&grain);
        (is_exact || !self.exact).then_some(Data { most: if most < 1e30 { most } else { f64::INFINITY }, grain })
    }

    fn binary(&self, op: Op, left: (Value, Type), right: (Value, Type)) -> Option<(Value, Type)> {
        let ty = left.1.common(right.1);
        if ty == Type::Address && op >= Op::Lt {
            return Some((Known(integer_result(op, left.0.known()?, right.0.known()?)?), Type::I32));
        } else if ty == Type::Address {
            let address = left.0.known()? + right.0.known()? * if op == Op::Sub { -1 } else { 1 };
            return locate(address).map(|_| (Known(address), ty));
        }
        let (a, b) = (self.convert(left, ty)?, self.convert(right, ty)?);
        if let (Known(a), Known(b)) = (a, b) {
            let result = integer_result(op, a, b)?;
            let ty = if op >= Op::Lt { Type::I32 } else { ty };
            return (ty.is_unsigned() || ty.wrap(result) == result).then_some((Known(ty.wrap(result)), ty));
        }
        let divisor = right.0.known().filter(|divisor| *divisor > 0).map(|divisor| divisor as u128);
        let (a, b) = (a.bounds(), b.bounds());
        let (most, grain) = match (op, divisor) {
            _ if op >= Op::Lt => return Some((Data { most: 1.0, grain: 1.0 }, Type::I32)),
            (Op::Add | Op::Sub, _) => (a.0 + b.0, a.1.min(b.1)),
            (Op::Mul, _) => (a.0 * b.0, a.1 * b.1),
            (_, Some(divisor)) if ty.is_float() => (a.0 / b.0, if divisor.is_power_of_two() { a.1 / b.0 } else { 0.0 }),
            (_, None) if ty.is_float() => (f64::INFINITY, 0.0),
            _ => divisor.map(|_| (a.0.max(b.0), 1.0))?,
        };
        let value = match ty {
            _ if ty.is_float() => self.rounded(most, grain, ty)?,
            _ if ty.is_unsigned() => Data { most: if op == Op::Sub { limit(ty) } else { most.min(limit(ty)) }, grain },
            _ => (most < limit(ty)).then_some(Data { most, grain })?,
        };
        Some((value, ty))
    }
}

fn integer_result(op: Op, a: i128, b: i128) -> Option<i128> {
    Some(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::Div => a.checked_div(b)?,
        Op::Rem => a.checked_rem(b)?,
        Op::Mask => a & b,
        Op::Shift => a >> b,
        Op::Lt => (a < b).into(),
        Op::Le => (a <= b).into(),
        Op::Gt => (a > b).into(),
        Op::Ge => (a >= b).into(),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::And | Op::Or => unreachable!("these do not evaluate both operands"),
    })
}
