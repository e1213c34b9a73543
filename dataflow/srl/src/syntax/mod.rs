//! A program as it is written, which its three forms share.

pub mod lexer;
mod parse;
mod print;

use std::fmt;

use raise_scop::{Span, Type};
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;
pub const MOST_DIMENSIONS: usize = 8;
/// How deep loops and expressions may nest, together. It bounds the recursion of every stage.
pub const MOST_DEPTH: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    #[serde(rename = "srl")]
    pub(crate) version: u32,
    pub(crate) name: String,
    /// What the caller must see to, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) assumptions: Vec<String>,
    pub(crate) inputs: Vec<Declaration>,
    #[serde(default)]
    pub(crate) outputs: Vec<Declaration>,
    pub(crate) body: Vec<Statement>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Ty,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Ty {
    Scalar(Type),
    PointerTo(Type),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Statement {
    pub kind: Kind,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Kind {
    Dim(Dim),
    InputStream(Stream),
    OutputStream(Stream),
    Let(Binding),
    Var(Binding),
    Assign { target: String, value: Expr },
    Require(Expr),
    WhilePresent(Loop),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dim {
    pub name: String,
    pub init: Expr,
    pub step: Expr,
    pub length: Expr,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modifiers: Vec<Modifier>,
}

/// What each step of its dimension adds to a field of an inner one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Modifier {
    pub dim: usize,
    pub field: Field,
    pub by: Expr,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    Init,
    Step,
    Length,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stream {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Ty,
    pub base: String,
    /// The innermost first.
    pub dims: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub name: String,
    /// Checking fills it in.
    #[serde(rename = "type", default)]
    pub ty: Option<Ty>,
    pub value: Expr,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loop {
    /// A stream, with one of its dimensions, or else a dimension.
    pub over: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dim: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<String>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Expr {
    pub form: Form,
    /// Checking fills it in, and holds the program to one that is there.
    #[serde(skip)]
    pub ty: Option<Type>,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Form {
    Name(String),
    /// Also `true`, `false`, `inf` and `nan`.
    Number(String),
    Apply {
        operator: Operator,
        operands: Vec<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Operator {
    Neg,
    Not,
    Abs,
    Sqrt,
    Convert(Type),
    Select,
    Min,
    Max,
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Xor,
    Or,
}

/// With its sign, and how tightly it binds, as in C.
const INFIX: [(Operator, &str, u8); 16] = [
    (Operator::Mul, "*", 9),
    (Operator::Div, "/", 9),
    (Operator::Rem, "%", 9),
    (Operator::Add, "+", 8),
    (Operator::Sub, "-", 8),
    (Operator::Shl, "<<", 7),
    (Operator::Shr, ">>", 7),
    (Operator::Lt, "<", 6),
    (Operator::Le, "<=", 6),
    (Operator::Gt, ">", 6),
    (Operator::Ge, ">=", 6),
    (Operator::Eq, "==", 5),
    (Operator::Ne, "!=", 5),
    (Operator::And, "&", 4),
    (Operator::Xor, "^", 3),
    (Operator::Or, "|", 2),
];

pub const WORDS_FOR_NUMBERS: [&str; 4] = ["true", "false", "inf", "nan"];

pub fn scalar_named(name: &str) -> Option<Type> {
    let aliases = [("int", "i32"), ("float", "f32"), ("double", "f64")];
    Type::named(aliases.iter().find(|it| it.0 == name).map_or(name, |it| it.1))
}

pub fn is_name(text: &str) -> bool {
    text.chars().all(lexer::is_letter)
        && !text.starts_with(|it: char| it.is_ascii_digit())
        && !text.is_empty()
        && !WORDS_FOR_NUMBERS.contains(&text)
}

impl Field {
    pub const ALL: [(Self, &str); 3] = [(Self::Init, "init"), (Self::Step, "step"), (Self::Length, "length")];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|it| it.1 == name).map(|it| it.0)
    }
}

impl Operator {
    pub fn arity(self) -> usize {
        match self {
            Self::Neg | Self::Not | Self::Abs | Self::Sqrt | Self::Convert(_) => 1,
            Self::Select => 3,
            _ => 2,
        }
    }
}

impl From<Operator> for String {
    fn from(operator: Operator) -> Self {
        if let Operator::Convert(ty) = operator { ty.to_string() } else { format!("{operator:?}").to_lowercase() }
    }
}

impl TryFrom<String> for Operator {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let others = [Self::Neg, Self::Not, Self::Abs, Self::Sqrt, Self::Select, Self::Min, Self::Max];
        let named = INFIX.iter().map(|it| it.0).chain(others).find(|&it| String::from(it) == name);
        named.or(scalar_named(&name).map(Self::Convert)).ok_or(format!("`{name}` is no operator, function or type"))
    }
}

impl Ty {
    pub fn value(self) -> Type {
        if let Self::Scalar(ty) = self { ty } else { Type::Pointer }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar(ty) => write!(text, "{ty}"),
            Self::PointerTo(ty) => write!(text, "{ty}*"),
        }
    }
}

impl From<Ty> for String {
    fn from(ty: Ty) -> Self {
        ty.to_string()
    }
}

impl TryFrom<String> for Ty {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let ty = name
            .strip_suffix('*')
            .map_or(scalar_named(&name).map(Self::Scalar), |it| scalar_named(it).map(Self::PointerTo));
        ty.ok_or(format!("`{name}` is no type"))
    }
}

impl Expr {
    pub fn new(form: Form) -> Self {
        Self { form, ty: None, span: Span::default() }
    }

    pub fn name(name: impl Into<String>) -> Self {
        Self::new(Form::Name(name.into()))
    }

    pub fn number(text: impl ToString) -> Self {
        Self::new(Form::Number(text.to_string()))
    }

    pub fn apply(operator: Operator, operands: impl Into<Vec<Self>>) -> Self {
        Self::new(Form::Apply { operator, operands: operands.into() })
    }

    pub fn operands(&self) -> &[Self] {
        if let Form::Apply { operands, .. } = &self.form { operands } else { &[] }
    }

    pub fn mentions(&self, name: &str) -> bool {
        matches!(&self.form, Form::Name(own) if own == name) || self.operands().iter().any(|it| it.mentions(name))
    }

    /// Whether it has no type of its own, and takes that of its place.
    pub fn is_untyped(&self) -> bool {
        match &self.form {
            Form::Name(_) => false,
            Form::Number(text) => !["true", "false"].contains(&text.as_str()),
            Form::Apply { operator: Operator::Select, operands } => operands.iter().skip(1).all(Self::is_untyped),
            Form::Apply { operator: Operator::Convert(_), .. } => false,
            Form::Apply { operator, operands } => {
                crate::check::comparison(*operator).is_none() && operands.iter().all(Self::is_untyped)
            }
        }
    }
}

impl Statement {
    /// Whether it reads or assigns a name, at any depth.
    pub fn mentions(&self, name: &str) -> bool {
        match &self.kind {
            Kind::Let(it) | Kind::Var(it) => it.value.mentions(name),
            Kind::Assign { target, value } => target == name || value.mentions(name),
            Kind::Require(condition) => condition.mentions(name),
            Kind::WhilePresent(it) => it.body.iter().any(|inner| inner.mentions(name)),
            Kind::Dim(it) => [&it.init, &it.step, &it.length]
                .into_iter()
                .chain(it.modifiers.iter().map(|it| &it.by))
                .any(|it| it.mentions(name)),
            Kind::InputStream(_) | Kind::OutputStream(_) => false,
        }
    }
}
