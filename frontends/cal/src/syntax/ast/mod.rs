//! The syntax tree of both dialects. Names are as written, and nothing is checked.
//!
//! No tree is higher than [`super::MAX_HEIGHT`], so recursion over one is safe.

mod network;

use std::fmt;

use itertools::Itertools;
pub use network::{Argument, Connection, Endpoint, Entity, Instance, Network, Structure};
use raise_scop::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// RVC-CAL, and the expressions of XDF.
    Orcc,
    /// CAL with NL.
    Tycho,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// Names between dots. There is at least one.
#[derive(Clone, Debug)]
pub struct Path {
    pub parts: Vec<String>,
    pub span: Span,
}

impl Path {
    /// The name, if it is not qualified.
    pub fn simple(&self) -> Option<&str> {
        (self.parts.len() == 1).then(|| self.last())
    }

    pub fn last(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }
}

impl From<Name> for Path {
    fn from(name: Name) -> Self {
        Self { parts: vec![name.text], span: name.span }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().format(".").fmt(f)
    }
}

/// A package's unit, a namespace's declarations, or an XDF network.
#[derive(Clone, Debug)]
pub struct File {
    pub dialect: Dialect,
    /// The package or the namespace.
    pub package: Option<Path>,
    /// The unit that the declarations are members of.
    pub unit: Option<Name>,
    pub imports: Vec<Import>,
    pub declarations: Vec<Declaration>,
    /// The positions of those that other namespaces do not see, in order.
    pub private: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Import {
    pub path: Path,
    /// Whether it imports every member of the path, and not the path itself.
    pub is_group: bool,
    pub alias: Option<Name>,
}

#[derive(Clone, Debug)]
pub enum Declaration {
    /// A constant, however it is written.
    Variable(Variable),
    Function(Function),
    Procedure(Procedure),
    Alias(Alias),
    Actor(Box<Actor>),
    Network(Box<Network>),
}

impl Declaration {
    pub fn name(&self) -> &Name {
        match self {
            Self::Variable(variable) => &variable.name,
            Self::Function(function) => &function.name,
            Self::Procedure(procedure) => &procedure.name,
            Self::Alias(alias) => &alias.name,
            Self::Actor(actor) => &actor.name,
            Self::Network(network) => &network.name,
        }
    }

    /// Those of an actor or a network.
    pub fn parameters(&self) -> &[Variable] {
        match self {
            Self::Actor(actor) => &actor.parameters,
            Self::Network(network) => &network.parameters,
            _ => &[],
        }
    }

    /// Likewise.
    pub fn type_parameters(&self) -> &[Name] {
        match self {
            Self::Actor(actor) => &actor.type_parameters,
            Self::Network(network) => &network.type_parameters,
            _ => &[],
        }
    }

    /// The entities that a network may have instances of.
    pub fn classes(&self) -> Vec<&Path> {
        let Self::Network(network) = self else { return Vec::new() };
        let (mut classes, mut pending) = (Vec::new(), network.entities.iter().map(|(_, it)| it).collect_vec());
        while let Some(entity) = pending.pop() {
            match entity {
                Entity::Instance(instance) => classes.push(&instance.class),
                Entity::If(_, first, second) => pending.extend([&**first, second]),
                Entity::List(elements, _) => pending.extend(elements),
            }
        }
        classes
    }
}

/// A construct that is read but not compiled. It is an error where a program reaches it.
#[derive(Clone, Copy, Debug)]
pub struct Unsupported {
    /// In the plural, as in "tuples".
    pub what: &'static str,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Bool,
    Int {
        is_signed: bool,
        size: Option<Box<Expr>>,
    },
    /// Of 16, 32 or 64 bits.
    Float(u32),
    String,
    Char,
    /// Also `int a[2][3]`, which is a list of two lists of three.
    List {
        element: Box<Type>,
        size: Option<Box<Expr>>,
    },
    /// An alias.
    Named(Name),
    Unsupported(Unsupported),
}

/// Also a parameter, whose value is its default.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub ty: Option<Type>,
    pub value: Option<Expr>,
    /// Whether its value follows `=`, and not `:=`.
    pub is_constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Defined,
    /// `@native`.
    Native,
    /// `external`.
    External,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub span: Span,
    pub linkage: Linkage,
    pub parameters: Vec<Variable>,
    pub result: Option<Type>,
    pub variables: Vec<Variable>,
    pub body: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Procedure {
    pub name: Name,
    pub span: Span,
    pub linkage: Linkage,
    pub parameters: Vec<Variable>,
    pub variables: Vec<Variable>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Bool(bool),
    /// Never negative in CAL, where the sign is an operator.
    Int(i128),
    Float(f64),
    Char(char),
    /// With its escapes replaced.
    String(String),
    Variable(Path),
    /// The value that a variable had before the action fired.
    Old(Name),
    Index(Box<Expr>, Box<Expr>),
    Call(Path, Vec<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Both ends are included.
    Range(Box<Expr>, Box<Expr>),
    /// The condition and the value of `if` and each `elsif`, and the value of `else`.
    If(Vec<(Expr, Expr)>, Box<Expr>),
    /// The elements are repeated for each value of the generators, of which the last changes fastest.
    List(Vec<Expr>, Vec<Generator>),
    Let(Vec<Variable>, Box<Expr>),
    Cast(Box<Expr>, Box<Type>),
    Unsupported(Unsupported),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    Not,
    Complement,
    Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    /// `/`.
    Divide,
    /// `div`.
    IntDivide,
    /// `mod` or `%`.
    Modulo,
    Power,
}

/// `for int i in collection, filter`.
#[derive(Clone, Debug)]
pub struct Generator {
    pub name: Name,
    pub ty: Option<Type>,
    pub collection: Expr,
    pub filters: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Assign(Place, Expr),
    Call(Path, Vec<Expr>),
    /// The condition and the body of `if` and each `elsif`, and the body of `else`.
    If(Vec<(Expr, Vec<Stmt>)>, Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    /// There is at least one generator, and the first is outermost.
    Foreach(Vec<Generator>, Vec<Stmt>),
    Block(Vec<Variable>, Vec<Stmt>),
    /// Only in a process description.
    Read(Pattern<Place>),
    /// Likewise.
    Write(Pattern<Expr>),
    Unsupported(Unsupported),
}

#[derive(Clone, Debug)]
pub struct Place {
    pub variable: Path,
    pub indices: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub name: Name,
    pub ty: Option<Type>,
    /// The length of an array of ports.
    pub count: Option<Expr>,
}

/// [`crate::rewrite`] rewrites arrays of ports, generators of actions and the process before an actor is checked.
#[derive(Clone, Debug)]
pub struct Actor {
    pub name: Name,
    pub span: Span,
    pub linkage: Linkage,
    pub type_parameters: Vec<Name>,
    pub parameters: Vec<Variable>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub procedures: Vec<Procedure>,
    pub initialisers: Vec<Action>,
    pub actions: Vec<Action>,
    pub schedule: Option<Schedule>,
    /// Chains of tags, each from high to low.
    pub priorities: Vec<Vec<Path>>,
    pub process: Option<Process>,
    pub unsupported: Vec<Unsupported>,
}

#[derive(Clone, Debug, Default)]
pub struct Action {
    pub tag: Option<Path>,
    pub span: Span,
    /// Those of the `foreach ... generate` around it, outermost first.
    pub generators: Vec<Generator>,
    /// A token named `_` is ignored.
    pub inputs: Vec<Pattern<Name>>,
    pub outputs: Vec<Pattern<Expr>>,
    pub guards: Vec<Expr>,
    pub variables: Vec<Variable>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Pattern<Token> {
    /// The parser fills it in where the source goes by position.
    pub port: Name,
    /// In an array of ports.
    pub index: Option<Box<Expr>>,
    pub tokens: Vec<Token>,
    pub repeat: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Schedule {
    Fsm { initial: Name, transitions: Vec<Transition> },
    Regexp(Regexp, Span),
}

#[derive(Clone, Debug)]
pub struct Transition {
    pub from: Name,
    pub tag: Path,
    pub to: Name,
}

#[derive(Clone, Debug)]
pub enum Regexp {
    Tag(Path),
    Sequence(Vec<Regexp>),
    Choice(Vec<Regexp>),
    Star(Box<Regexp>),
    Optional(Box<Regexp>),
}

#[derive(Clone, Debug)]
pub struct Process {
    pub repeats: bool,
    pub body: Vec<Stmt>,
    pub span: Span,
}
