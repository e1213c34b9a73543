//! Typed expressions without side effects, shared by programs, SCoPs and plans.

use crate::Type;

/// A position in the variable table of the program, SCoP or plan that holds the expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VarId(pub usize);

/// A position in the array table of a SCoP or plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayId(pub usize);

/// An expression. Every conversion is explicit, so the operands of an operator have one type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ExprKind {
    /// An integer, a truth value or an absolute address, within the range of its type.
    Int(i128),
    /// The bits of an `f64` that the expression's type holds exactly.
    Float(u64),
    Variable(VarId),
    /// Where a variable is in memory. Only programs have these.
    Address(VarId),
    /// The value at an address.
    Load(Box<Expr>),
    /// The value of an array element. Only SCoPs and plans have these.
    Element(Element),
    Unary(UnaryOp, Box<Expr>),
    /// Both operands have the result's type, except that `Add` moves a pointer by [`Type::INDEX`] bytes.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// A conversion as in C: integers wrap, floating point rounds toward zero to an integer, and non-zero is true.
    Convert(Box<Expr>),
    /// A condition and two arms. Only the chosen arm is evaluated, so the other may be unsafe to evaluate.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    /// A function of the C mathematics library, whose arguments have the result's type.
    Math(MathFunction, Vec<Expr>),
}

/// An element of an array, with one [`Type::INDEX`] subscript for each dimension.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Element {
    pub array: ArrayId,
    pub subscripts: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnaryOp {
    Negate,
    /// Inverts every bit of an integer or a truth value.
    Not,
}

/// Integer operators wrap. `Div`, `Rem`, `Shr`, `Min` and `Max` take their signedness from the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// On integers, rounds toward zero.
    Div,
    /// The remainder of `Div` on integers.
    Rem,
    /// Division of a signed integer by a positive constant, rounding down.
    FloorDiv,
    /// The remainder of `FloorDiv`, which is never negative.
    FloorMod,
    /// Integers only.
    Min,
    /// Integers only.
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

/// With a NaN operand, only `Ne` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A function of `math.h` that maps floating-point values to one of the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MathFunction {
    name: &'static str,
    arity: usize,
}

impl MathFunction {
    /// The function whose `double` version has this name.
    pub fn named(name: &str) -> Option<Self> {
        const BY_ARITY: [&str; 3] = [
            "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor j0 j1 log log10 log1p \
             log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc y0 y1",
            "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
            "fma",
        ];
        let find = |(names, arity): (&'static str, usize)| {
            names.split(' ').find(|known| *known == name).map(|name| Self { name, arity })
        };
        BY_ARITY.into_iter().zip(1..).find_map(find)
    }

    /// The name of the `double` version.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The name of the version for `ty`.
    pub fn symbol(self, ty: Type) -> String {
        format!("{}{}", self.name, if ty == Type::F32 { "f" } else { "" })
    }

    /// Whether it takes more than an instruction or two.
    pub fn is_costly(self) -> bool {
        !"ceil copysign fabs fdim floor fma fmax fmin nearbyint rint round trunc"
            .split(' ')
            .any(|cheap| cheap == self.name)
    }

    pub fn arity(self) -> usize {
        self.arity
    }
}

impl Element {
    /// Whether a subscript reads a variable.
    pub fn mentions(&self, variable: VarId) -> bool {
        self.subscripts.iter().flat_map(Expr::variables).any(|used| used == variable)
    }
}

impl Expr {
    pub fn new(ty: Type, kind: ExprKind) -> Self {
        Self { ty, kind }
    }

    pub fn int(ty: Type, value: i128) -> Self {
        Self::new(ty, ExprKind::Int(value))
    }

    pub fn index(value: i128) -> Self {
        Self::int(Type::INDEX, value)
    }

    pub fn truth(value: bool) -> Self {
        Self::int(Type::Bool, value.into())
    }

    pub fn float(ty: Type, value: f64) -> Self {
        Self::new(ty, ExprKind::Float(value.to_bits()))
    }

    pub fn zero(ty: Type) -> Self {
        if ty.is_float() { Self::float(ty, 0.0) } else { Self::int(ty, 0) }
    }

    pub fn variable(ty: Type, variable: VarId) -> Self {
        Self::new(ty, ExprKind::Variable(variable))
    }

    pub fn load(ty: Type, address: Self) -> Self {
        Self::new(ty, ExprKind::Load(address.into()))
    }

    pub fn unary(op: UnaryOp, operand: Self) -> Self {
        Self::new(operand.ty, ExprKind::Unary(op, operand.into()))
    }

    pub fn binary(op: BinaryOp, left: Self, right: Self) -> Self {
        Self::new(left.ty, ExprKind::Binary(op, left.into(), right.into()))
    }

    pub fn compare(comparison: Comparison, left: Self, right: Self) -> Self {
        Self::new(Type::Bool, ExprKind::Compare(comparison, left.into(), right.into()))
    }

    pub fn select(condition: Self, then: Self, otherwise: Self) -> Self {
        match condition.as_int() {
            Some(0) => otherwise,
            Some(_) => then,
            None => Self::new(then.ty, ExprKind::Select(condition.into(), then.into(), otherwise.into())),
        }
    }

    /// `self && other`.
    pub fn and(self, other: Self) -> Self {
        if other == Self::truth(true) { self } else { Self::select(self, other, Self::truth(false)) }
    }

    /// `self || other`.
    pub fn or(self, other: Self) -> Self {
        if other == Self::truth(false) { self } else { Self::select(self, Self::truth(true), other) }
    }

    /// This value as `ty`. A constant that both types hold exactly stays a constant.
    pub fn convert(self, ty: Type) -> Self {
        const EXACT_IN_F32: u128 = 1 << f32::MANTISSA_DIGITS;
        match self.as_int() {
            _ if self.ty == ty => self,
            Some(value) if ty.range().is_some_and(|(low, high)| (low..=high).contains(&value)) => Self::int(ty, value),
            Some(value) if ty.is_float() && value.unsigned_abs() <= EXACT_IN_F32 => Self::float(ty, value as f64),
            _ => Self::new(ty, ExprKind::Convert(self.into())),
        }
    }

    /// The expression inside any conversions.
    pub fn unconverted(&self) -> &Self {
        if let ExprKind::Convert(operand) = &self.kind { operand.unconverted() } else { self }
    }

    pub fn as_int(&self) -> Option<i128> {
        match self.kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The direct operands, subscripts included.
    pub fn operands(&self) -> Vec<&Self> {
        match &self.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Variable(_) | ExprKind::Address(_) => vec![],
            ExprKind::Load(a) | ExprKind::Unary(_, a) | ExprKind::Convert(a) => vec![a],
            ExprKind::Binary(_, a, b) | ExprKind::Compare(_, a, b) => vec![a, b],
            ExprKind::Select(a, b, c) => vec![a, b, c],
            ExprKind::Element(Element { subscripts: all, .. }) | ExprKind::Math(_, all) => all.iter().collect(),
        }
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Variable(_) | ExprKind::Address(_) => vec![],
            ExprKind::Load(a) | ExprKind::Unary(_, a) | ExprKind::Convert(a) => vec![a],
            ExprKind::Binary(_, a, b) | ExprKind::Compare(_, a, b) => vec![a, b],
            ExprKind::Select(a, b, c) => vec![a, b, c],
            ExprKind::Element(Element { subscripts: all, .. }) | ExprKind::Math(_, all) => all.iter_mut().collect(),
        }
    }

    /// This expression and all those inside it, each before its operands.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands().into_iter().rev());
            Some(next)
        })
    }

    /// The variables whose values are read, with repeats.
    pub fn variables(&self) -> impl Iterator<Item = VarId> {
        self.walk().filter_map(|part| match part.kind {
            ExprKind::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    pub(crate) fn has_load(&self) -> bool {
        self.walk().any(|part| matches!(part.kind, ExprKind::Load(_)))
    }

    /// The array elements that are read, with repeats.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.walk().filter_map(|part| match &part.kind {
            ExprKind::Element(element) => Some(element),
            _ => None,
        })
    }

    /// Replaces each outermost part for which `replacement` has an answer.
    pub fn replace(&mut self, replacement: &mut impl FnMut(&Self) -> Option<Self>) {
        match replacement(self) {
            Some(new) => *self = new,
            None => self.operands_mut().into_iter().for_each(|operand| operand.replace(replacement)),
        }
    }

    /// A copy in which each variable that `value` knows is replaced.
    pub fn substitute(&self, mut value: impl FnMut(VarId) -> Option<Self>) -> Self {
        let mut copy = self.clone();
        copy.replace(&mut |part| match part.kind {
            ExprKind::Variable(variable) => value(variable),
            _ => None,
        });
        copy
    }
}
