//! The program form: typed, structured code with any control flow, free of any source language.
//!
//! Memory is bytes. Fields, rows and elements are all offsets from a pointer, and extraction recovers the dimensions.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Cause, Expr, Span, Type, VarId};

/// One translation unit.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The variables of every function, and the global ones.
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// Whether a program may overflow signed `Add`, `Sub`, `Mul` and `Negate`. If not, analysis assumes that none does.
    pub signed_overflow_wraps: bool,
    /// The variables that only name an integer in memory, each with its load. No front end makes these.
    pub homes: BTreeMap<VarId, Expr>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// For messages. It need not be unique.
    pub name: String,
    /// The type of a scalar, which is read and assigned by name. Anything else is reached only through its address.
    pub ty: Option<Type>,
    /// Whether anything but its function's use of the name can reach it: it is global, static or has its address taken.
    pub shared: bool,
    /// By their offsets, the fields that are reached through it. They guide the model, and change no meaning.
    pub fields: BTreeMap<i128, Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub is_array: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub parameters: Vec<VarId>,
    pub body: Vec<Stmt>,
    /// The parts that the author marked as SCoPs.
    pub marked: Vec<Span>,
    /// The arrays, or the pointers to them, whose values by the author's promise no other function reads.
    pub dead: Vec<VarId>,
    /// Such promises that could not be understood, with the reason.
    pub ignored: Vec<(Span, String)>,
    /// The arrays of static storage that no other code can name.
    pub statics: Vec<VarId>,
    /// Whether a call may be replaced by this body: no other definition can take its place when the program is linked.
    pub inlinable: bool,
}

/// Names a [`StmtKind::Block`] or a [`StmtKind::Label`], uniquely within a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub usize);

#[derive(Clone, Debug)]
pub struct Stmt {
    pub span: Span,
    pub kind: StmtKind,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Starts the life of a local variable, with no value. One whose declaration is outside a site can be named there.
    Declare(VarId),
    Assign {
        variable: VarId,
        value: Expr,
    },
    Store {
        address: Expr,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Loop(Loop),
    /// Code that an `Exit` may leave early. This spells `break`, `continue` and `switch`.
    Block {
        label: Label,
        body: Vec<Stmt>,
    },
    /// Goes to the end of the enclosing block with this label.
    Exit(Label),
    /// One whole source statement. The front end can replace it, or a run of sites that follow each other in one list.
    Site(Vec<Stmt>),
    /// A call of a named function with scalar arguments. A front end may spell a struct as several.
    Call {
        result: Option<VarId>,
        function: String,
        arguments: Vec<Expr>,
    },
    Return(Option<Expr>),
    Label(Label),
    Goto(Label),
    /// Code that the form cannot express. It may use all memory and shared variables, read or assign `variables`, and
    /// run `body` any number of times. If it `jumps`, control may also pass between it and anywhere in the function.
    Opaque {
        cause: Cause,
        variables: Vec<VarId>,
        body: Vec<Stmt>,
        jumps: bool,
    },
}

/// Repeats `header`, the test of `condition`, and `body`, until the test fails.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The side effects of the condition.
    pub header: Vec<Stmt>,
    pub condition: Expr,
    /// Ends with the step of a `for` loop.
    pub body: Vec<Stmt>,
    /// Whether the first test is skipped, as in a `do` loop. The header is then empty.
    pub runs_once: bool,
}

/// A run of sites that one kernel may replace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// A position in [`Program::functions`].
    pub function: usize,
    /// From the start of the first site to the end of the last.
    pub span: Span,
}

impl Program {
    pub fn variable(&self, variable: VarId) -> &Variable {
        &self.variables[variable.0]
    }

    /// Whether a call of this name means the C library's function, because the program does not define it.
    pub(crate) fn is_library(&self, function: &str) -> bool {
        self.functions.iter().all(|defined| defined.name != function)
    }
}

impl Variable {
    /// Appends a scalar that the source does not have.
    pub(crate) fn add(variables: &mut Vec<Self>, name: &str, ty: Type) -> VarId {
        variables.push(Self { name: name.into(), ty: Some(ty), shared: false, fields: BTreeMap::new() });
        VarId(variables.len() - 1)
    }
}

impl Function {
    /// The first label that is still free.
    pub(crate) fn label_count(&self) -> usize {
        let after = |stmt: &Stmt| match stmt.kind {
            StmtKind::Block { label, .. } | StmtKind::Label(label) => label.0 + 1,
            _ => 0,
        };
        walk(&self.body).map(after).max().unwrap_or(0)
    }
}

impl Stmt {
    pub fn is_site(&self) -> bool {
        matches!(self.kind, StmtKind::Site(_))
    }

    /// The variable that this statement itself assigns.
    pub fn target(&self) -> Option<VarId> {
        match self.kind {
            StmtKind::Assign { variable, .. } => Some(variable),
            StmtKind::Call { result, .. } => result,
            _ => None,
        }
    }

    /// The statement lists directly inside this statement.
    pub fn bodies(&self) -> Vec<&[Self]> {
        match &self.kind {
            StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
            StmtKind::Loop(repeated) => vec![&repeated.header, &repeated.body],
            StmtKind::Block { body, .. } | StmtKind::Site(body) | StmtKind::Opaque { body, .. } => vec![body],
            _ => vec![],
        }
    }

    pub(crate) fn manages_memory(&self) -> bool {
        matches!(&self.kind, StmtKind::Call { function, .. } if function == "malloc" || function == "free")
    }

    pub fn bodies_mut(&mut self) -> Vec<&mut Vec<Self>> {
        match &mut self.kind {
            StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
            StmtKind::Loop(repeated) => vec![&mut repeated.header, &mut repeated.body],
            StmtKind::Block { body, .. } | StmtKind::Site(body) | StmtKind::Opaque { body, .. } => vec![body],
            _ => vec![],
        }
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            StmtKind::Assign { value, .. } | StmtKind::Return(Some(value)) => vec![value],
            StmtKind::Store { address, value } => vec![address, value],
            StmtKind::If { condition, .. } | StmtKind::Loop(Loop { condition, .. }) => vec![condition],
            StmtKind::Call { arguments, .. } => arguments.iter_mut().collect(),
            _ => vec![],
        }
    }

    /// The expressions that this statement evaluates itself.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.kind {
            StmtKind::Assign { value, .. } | StmtKind::Return(Some(value)) => vec![value],
            StmtKind::Store { address, value } => vec![address, value],
            StmtKind::If { condition, .. } | StmtKind::Loop(Loop { condition, .. }) => vec![condition],
            StmtKind::Call { arguments, .. } => arguments.iter().collect(),
            _ => vec![],
        }
    }
}

/// The variables that are assigned at any depth.
pub(crate) fn assigned(body: &[Stmt]) -> BTreeSet<VarId> {
    walk(body).filter_map(Stmt::target).collect()
}

/// Every statement in `body` at any depth, in source order.
pub fn walk(body: &[Stmt]) -> impl Iterator<Item = &Stmt> {
    let mut pending: Vec<&Stmt> = body.iter().rev().collect();
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(next.bodies().into_iter().flatten().rev());
        Some(next)
    })
}
