//! The part of C in which nests are written.

use std::ops;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    // In the order of the usual arithmetic conversions.
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    Address,
}

impl Type {
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            _ => 64,
        }
    }

    /// An integer converted to this integer type.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        if self.is_unsigned() { value & ((1 << self.bits()) - 1) } else { value << unused >> unused }
    }

    pub fn common(self, other: Self) -> Self {
        self.max(other).max(Self::I32)
    }
}

/// Where a variable is declared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Parameter,
    Global,
    /// In the structure that a parameter points to.
    Field,

    Local,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Scalar,
    /// `T *`
    Pointer,
    /// `struct { T x, y; } *`
    Pairs,
    /// `T (*)[length]`
    Grid(Expr),
    /// `T **`
    Rows,
}

#[derive(Debug, PartialEq)]
pub struct Variable {
    pub id: usize,
    pub name: String,
    /// Of the scalar, or of the elements.
    pub ty: Type,
    pub shape: Shape,
    pub home: Home,
}

pub type Var = Rc<Variable>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Mask,
    Shift,
    // From here on, the result is a truth value.
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Brackets,
    Star,
    Member(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Int(i64),
    Float(f64, Type),
    Variable(Var),
    /// `v--`
    Decrement(Var),
    Negate(Rc<Expr>),
    Cast(Type, Rc<Expr>),
    Binary(Op, Rc<[Expr; 2]>),
    Select(Rc<[Expr; 3]>),
    /// A function of `<math.h>`, without its suffix.
    Math(&'static str, Type, Rc<Expr>),
    /// The address of a row of a grid or of a table.
    Row(Var, Rc<Expr>),
    /// An address and an index.
    Element(Type, Notation, Rc<[Expr; 2]>),
    /// A call of a function of `harness.h`, and what it computes.
    Helper(String, Vec<Expr>, Rc<Expr>),
}

impl Expr {
    pub fn ty(&self) -> Type {
        match self {
            Self::Int(_) => Type::I32,
            Self::Variable(variable) | Self::Decrement(variable) if variable.shape == Shape::Scalar => variable.ty,
            Self::Variable(_) | Self::Decrement(_) | Self::Row(..) => Type::Address,
            Self::Float(_, ty) | Self::Cast(ty, _) | Self::Math(_, ty, _) | Self::Element(ty, ..) => *ty,
            Self::Negate(operand) => operand.ty().common(Type::I32),
            Self::Binary(op, _) if *op >= Op::Lt => Type::I32,
            Self::Binary(_, operands) => operands[0].ty().common(operands[1].ty()),
            Self::Select(operands) => operands[1].ty().common(operands[2].ty()),
            Self::Helper(_, _, value) => value.ty(),
        }
    }

    /// `self op other`, without the operations that nobody would write.
    pub fn with(&self, op: Op, other: impl Into<Self>) -> Self {
        match (self.clone(), op, other.into()) {
            (Self::Int(left), Op::Add, Self::Int(right)) => Self::Int(left + right),
            (Self::Int(left), Op::Sub, Self::Int(right)) => Self::Int(left - right),
            (Self::Int(left), Op::Mul, Self::Int(right)) => Self::Int(left * right),
            (Self::Int(0), Op::Mul, _) | (_, Op::Mul, Self::Int(0)) => Self::Int(0),
            (Self::Int(0), Op::Add, only) | (Self::Int(1), Op::Mul, only) => only,
            (only, Op::Add | Op::Sub, Self::Int(0)) | (only, Op::Mul, Self::Int(1)) => only,
            (left, Op::Add, Self::Int(right @ ..0)) => left - -right,
            (left, op, right) => Self::Binary(op, Rc::new([left, right])),
        }
    }

    pub fn cast(&self, ty: Type) -> Self {
        if self.ty() == ty { self.clone() } else { Self::Cast(ty, self.clone().into()) }
    }

    pub fn select(&self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        Self::Select(Rc::new([self.clone(), then.into(), otherwise.into()]))
    }

    pub fn index(&self, ty: Type, notation: Notation, index: impl Into<Self>) -> Self {
        Self::Element(ty, notation, Rc::new([self.clone(), index.into()]))
    }

    /// Visits each variable, also those in the types of others.
    pub fn visit(&self, visitor: &mut dyn FnMut(&Var)) {
        if let Self::Variable(variable) | Self::Decrement(variable) | Self::Row(variable, _) = self {
            visitor(variable);
            if let Shape::Grid(length) = &variable.shape {
                length.visit(visitor);
            }
        }
        let operands = match self {
            Self::Int(_) | Self::Float(..) | Self::Variable(_) | Self::Decrement(_) => &[],
            Self::Negate(operand) | Self::Cast(_, operand) | Self::Math(_, _, operand) | Self::Row(_, operand) => {
                std::slice::from_ref(&**operand)
            }
            Self::Binary(_, operands) | Self::Element(_, _, operands) => &operands[..],
            Self::Select(operands) => &operands[..],
            Self::Helper(_, arguments, _) => arguments,
        };
        operands.iter().for_each(|operand| operand.visit(visitor));
    }

    pub fn mentions(&self, variable: &Var) -> bool {
        let mut found = false;
        self.visit(&mut |used| found |= used.id == variable.id);
        found
    }

    /// The value where `variable` is `start`, and what a step of one adds to it, if that is always the same.
    pub fn linear(&self, variable: &Var, start: &Self) -> Option<[Self; 2]> {
        match self {
            _ if !self.mentions(variable) => Some([self.clone(), 0.into()]),
            Self::Variable(_) => Some([start.clone(), 1.into()]),
            Self::Binary(op, operands) => {
                let ([a, da], [b, db]) = (operands[0].linear(variable, start)?, operands[1].linear(variable, start)?);
                let slope = match op {
                    Op::Add | Op::Sub => da.with(*op, db),
                    Op::Mul if da == 0.into() || db == 0.into() => da * &b + db * &a,
                    _ => return None,
                };
                Some([a.with(*op, b), slope])
            }
            _ => None,
        }
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<&Var> for Expr {
    fn from(variable: &Var) -> Self {
        Self::Variable(variable.clone())
    }
}

impl From<&Self> for Expr {
    fn from(expr: &Self) -> Self {
        expr.clone()
    }
}

macro_rules! operators {
    ($operand:ty: $($name:ident $method:ident),*) => {$(
        impl<T: Into<Expr>> ops::$name<T> for $operand {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.with(Op::$name, other)
            }
        }
    )*};
}

operators!(Expr: Add add, Sub sub, Mul mul, Div div, Rem rem);
operators!(&Expr: Add add, Sub sub, Mul mul, Div div, Rem rem);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    For,
    While,
    Do,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Stack,
    Malloc,
    Calloc,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Declare(Var, Expr),
    /// `target = value`, or `target op= value`.
    Assign(Expr, Option<Op>, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop {
        form: Form,
        start: Option<Box<Stmt>>,
        test: Expr,
        advance: Vec<Stmt>,
        body: Vec<Stmt>,
    },
    Continue,
    Break,
    /// With the number of elements, or of rows for a grid.
    Allocate(Var, Storage, Expr),
    Free(Var),
    Call(Rc<Function>),
    /// Makes a value part of the output.
    Keep(Expr),
    Pragma(&'static str),
}

/// A part of a nest that is a function of its own. Variables have the same names on both sides of the call.
#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub owner: String,
    pub inputs: Vec<Var>,
    pub result: Option<Var>,
    pub body: Vec<Stmt>,
}

/// What a caller passes for a variable.
#[derive(Clone, Debug)]
pub enum Role {
    Size,
    /// The address of a size.
    Bound,
    /// The distance between rows of this length.
    Stride(Expr),
    Number,
    /// An array, with the length of its rows.
    Array(Expr),
}

/// The function under test.
#[derive(Default)]
pub struct Nest {
    pub name: String,
    pub inputs: Vec<(Var, Role)>,
    /// How many variables there are.
    pub variables: usize,
    pub parts: Vec<Rc<Function>>,
    pub body: Vec<Stmt>,
}
