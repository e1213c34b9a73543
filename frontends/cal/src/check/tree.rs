//! The checked tree: names are resolved, constants are folded, and every conversion is explicit.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use raise_scop::Span;

use crate::syntax::ast::{BinaryOp, Linkage, UnaryOp};
use crate::types::Type;
use crate::value::Value;

/// A variable comes after all those that its initial value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RoutineId(pub usize);

/// All that has been checked so far.
#[derive(Default)]
pub struct Definitions {
    pub variables: Vec<Variable>,
    pub routines: Vec<Routine>,
}

pub struct Variable {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub role: Role,
    pub is_assignable: bool,
    /// What it starts with. State without one starts at zero.
    pub value: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It outlives a firing: it is an actor's, or a global constant.
    State,
    /// An actor's parameter that was given no value.
    Unknown,
    /// It is declared in an action, a routine or a block.
    Local,
    /// A routine's parameter. A list is passed by reference.
    Parameter,
    /// A pattern or a generator gives it its value.
    Bound,
}

/// A function or a procedure, for one choice of the types that its declaration leaves open.
pub struct Routine {
    pub name: String,
    pub span: Span,
    pub linkage: Linkage,
    pub parameters: Vec<VariableId>,
    pub result: Option<Type>,
    pub body: Body,
}

pub enum Body {
    Value(Expr),
    Statements(Vec<Stmt>),
    External,
    BeingChecked,
    Faulty,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Constant(Value),
    Variable(VariableId),
    /// Of a list or a string.
    Index(Box<Expr>, Box<Expr>),
    /// A list among the arguments may be shorter than its parameter, and have other scalars.
    Call(RoutineId, Vec<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// The operands are two integers, or have the same type. `Add` also joins strings, and lists of any lengths.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// As [`Value::convert`] does it.
    Convert(Box<Expr>),
    /// A scalar as a string.
    Text(Box<Expr>),
    Range(Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    List(Vec<Expr>, Vec<Generator>),
    Let(Vec<VariableId>, Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct Generator {
    /// It takes each element, converted to its type.
    pub variable: VariableId,
    pub collection: Expr,
    pub filters: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// The target is a variable under any subscripts. A shorter list leaves the rest of it as it is.
    Assign(Expr, Expr),
    Call(RoutineId, Vec<Expr>),
    /// One piece of text after another.
    Print(Vec<Expr>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    Foreach(Vec<Generator>, Vec<Stmt>),
    Block(Vec<VariableId>, Vec<Stmt>),
}

pub struct Actor {
    pub parameters: Vec<VariableId>,
    pub inputs: Vec<Type>,
    pub outputs: Vec<Type>,
    pub state: Vec<VariableId>,
    /// The variables whose initial values a repeat count takes, each with the count.
    pub in_rates: Vec<(VariableId, Span)>,
    pub initialisers: Vec<Action>,
    pub actions: Vec<Action>,
}

pub struct Action {
    pub name: String,
    pub span: Span,
    pub inputs: Vec<Pattern<VariableId>>,
    /// With `repeat`, each is a list of at least that length, whose elements are yet to be converted.
    pub outputs: Vec<Pattern<Expr>>,
    pub variables: Vec<VariableId>,
    pub guard: Option<Expr>,
    pub body: Vec<Stmt>,
}

pub struct Pattern<Token> {
    pub port: usize,
    pub tokens: Vec<Token>,
    pub repeat: Option<usize>,
}

impl<Token> Pattern<Token> {
    pub fn rate(&self) -> usize {
        self.tokens.len() * self.repeat.unwrap_or(1)
    }
}

impl Index<VariableId> for Definitions {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }
}

impl Index<RoutineId> for Definitions {
    type Output = Routine;

    fn index(&self, id: RoutineId) -> &Routine {
        &self.routines[id.0]
    }
}

impl IndexMut<RoutineId> for Definitions {
    fn index_mut(&mut self, id: RoutineId) -> &mut Routine {
        &mut self.routines[id.0]
    }
}

impl Variable {
    /// Its initial value, if that is known now.
    pub fn initial(&self) -> Option<&Value> {
        self.value.as_ref()?.constant()
    }
}

impl Expr {
    pub fn of(value: Value, span: Span) -> Self {
        Self { ty: value.ty(), kind: ExprKind::Constant(value), span }
    }

    pub fn constant(&self) -> Option<&Value> {
        if let ExprKind::Constant(value) = &self.kind { Some(value) } else { None }
    }

    pub fn as_int(&self) -> Option<i128> {
        self.constant()?.as_int()
    }

    pub fn unconverted(&self) -> &Self {
        if let ExprKind::Convert(operand) = &self.kind { operand.unconverted() } else { self }
    }

    /// The variable that this is, or is a part of.
    pub fn root(&self) -> Option<VariableId> {
        match &self.kind {
            ExprKind::Variable(variable) => Some(*variable),
            ExprKind::Index(list, _) => list.root(),
            _ => None,
        }
    }

    /// The expressions directly inside, but not the values of a `let`.
    pub fn operands(&self) -> Vec<&Self> {
        match &self.kind {
            ExprKind::Constant(_) | ExprKind::Variable(_) => vec![],
            ExprKind::Unary(_, a) | ExprKind::Convert(a) | ExprKind::Text(a) | ExprKind::Let(_, a) => vec![a],
            ExprKind::Index(a, b) | ExprKind::Binary(_, a, b) | ExprKind::Range(a, b) => vec![a, b],
            ExprKind::If(a, b, c) => vec![a, b, c],
            ExprKind::Call(_, arguments) => arguments.iter().collect(),
            ExprKind::List(elements, generators) => {
                generators.iter().flat_map(Generator::expressions).chain(elements).collect()
            }
        }
    }
}

impl Generator {
    fn expressions(&self) -> impl Iterator<Item = &Expr> {
        std::iter::once(&self.collection).chain(&self.filters)
    }
}

/// Every statement at any depth.
pub fn statements(body: &[Stmt]) -> impl Iterator<Item = &Stmt> {
    let mut pending: Vec<&Stmt> = body.iter().collect();
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        match &next.kind {
            StmtKind::If(_, then, otherwise) => pending.extend(then.iter().chain(otherwise)),
            StmtKind::While(_, body) | StmtKind::Foreach(_, body) | StmtKind::Block(_, body) => pending.extend(body),
            StmtKind::Assign(..) | StmtKind::Call(..) | StmtKind::Print(_) => {}
        }
        Some(next)
    })
}

impl Definitions {
    pub fn values<'t>(&'t self, variables: &'t [VariableId]) -> impl Iterator<Item = &'t Expr> {
        variables.iter().filter_map(|variable| self[*variable].value.as_ref())
    }

    /// These expressions, and all those inside them.
    pub fn walk<'t>(&'t self, roots: impl IntoIterator<Item = &'t Expr>) -> impl Iterator<Item = &'t Expr> {
        let mut pending: Vec<&Expr> = roots.into_iter().collect();
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands());
            if let ExprKind::Let(variables, _) = &next.kind {
                pending.extend(self.values(variables));
            }
            Some(next)
        })
    }

    /// The outermost expressions of the statements at any depth.
    pub fn expressions<'t>(&'t self, body: &'t [Stmt]) -> impl Iterator<Item = &'t Expr> {
        statements(body).flat_map(|stmt| match &stmt.kind {
            StmtKind::Assign(target, value) => vec![target, value],
            StmtKind::Call(_, all) | StmtKind::Print(all) => all.iter().collect(),
            StmtKind::If(condition, ..) | StmtKind::While(condition, _) => vec![condition],
            StmtKind::Foreach(generators, _) => generators.iter().flat_map(Generator::expressions).collect(),
            StmtKind::Block(variables, _) => self.values(variables).collect(),
        })
    }

    /// The variables that these expressions name themselves.
    pub fn named<'t>(&'t self, roots: impl IntoIterator<Item = &'t Expr>) -> BTreeSet<VariableId> {
        self.walk(roots).filter_map(Expr::root).collect()
    }
}
