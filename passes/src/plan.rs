//! The plan of a kernel: plain data that says everything a back end needs.
//!
//! A kernel reads its [`Plan::slots`], takes the steps of its [`Plan::guard`], reserves its temporary arrays, runs its
//! [`Plan::body`], and stores its [`Plan::results`]. If it declines, it does so before the body and writes nothing.

use raise_scop::{ArrayId, Element, Expr, Remark, Slot, Span, Type, VarId};

#[derive(Clone, Debug)]
pub struct Plan {
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub slots: Vec<Slot>,
    /// Whether the sizes are worth a call. The caller evaluates this, so its variables are those of the program.
    pub gate: Expr,
    pub guard: Vec<Step>,
    pub body: Vec<Node>,
    /// The final value of each slot that is written, by its position. These may read arrays without dimensions.
    pub results: Vec<(usize, Expr)>,
    /// Why the kernel would be no faster than the original loops. Such a plan is shown, and never linked.
    pub unprofitable: Option<Remark>,
}

/// A value that is set once: by a slot, a step of the guard, a loop, or an operand of an operation.
#[derive(Clone, Debug)]
pub struct Variable {
    /// A unique identifier.
    pub name: String,
    pub ty: Type,
}

/// Steps run in order: a definition may be safe to evaluate only after the checks before it.
#[derive(Clone, Debug)]
pub enum Step {
    Define {
        variable: VarId,
        value: Expr,
    },
    /// Declines unless `condition` holds. `claim` says what is checked, as in "`a` and `c` do not overlap".
    Check {
        condition: Expr,
        claim: String,
    },
    /// Declines if a row that is written overlaps another.
    Apart {
        extents: Vec<Extent>,
        claim: String,
    },
    /// Runs nodes that write only scalars, and declines unless `condition`, which may read those, then holds.
    Scan {
        body: Vec<Node>,
        condition: Expr,
        claim: String,
    },
}

/// Some rows of equal length. All numbers are indices.
#[derive(Clone, Debug)]
pub struct Extent {
    /// The address of the first row pointer, or zero for one row at address zero.
    pub table: Expr,
    pub rows: Expr,
    /// From one row pointer to the next, in pointers.
    pub step: Expr,
    /// The first byte of each row that may be touched, and the one after the last.
    pub bytes: [Expr; 2],
    pub written: bool,
}

impl Step {
    /// What the step checks.
    pub fn claim(&self) -> Option<&str> {
        match self {
            Self::Define { .. } => None,
            Self::Check { claim, .. } | Self::Apart { claim, .. } | Self::Scan { claim, .. } => Some(claim),
        }
    }

    /// Every expression that the step evaluates.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Define { value: expr, .. } | Self::Check { condition: expr, .. } => vec![expr],
            Self::Apart { extents, .. } => extents.iter().flat_map(Extent::numbers).collect(),
            Self::Scan { body, condition, .. } => walk(body).flat_map(Node::expressions).chain([condition]).collect(),
        }
    }
}

impl Extent {
    /// In the order of the runtime's structure.
    pub fn numbers(&self) -> [&Expr; 5] {
        [&self.table, &self.rows, &self.step, &self.bytes[0], &self.bytes[1]]
    }
}

/// After the guard, an array that is written shares no memory with any other.
#[derive(Clone, Debug)]
pub struct Array {
    /// A unique identifier.
    pub name: String,
    pub element: Type,
    pub storage: Storage,
    /// Outermost first.
    pub dimensions: Vec<Dimension>,
}

/// Both expressions are constants or variables that the guard defines.
#[derive(Clone, Debug)]
pub struct Dimension {
    /// One more than the greatest subscript.
    pub size: Expr,
    /// In elements. It may be zero or negative, and so may the subscripts of the program's own memory.
    pub stride: Expr,
}

#[derive(Clone, Debug)]
pub enum Storage {
    /// The program's memory, with the address of the element whose subscripts are all zero.
    Memory(VarId),
    /// The program's memory, with the address of a table of row pointers. An element has one subscript more than the
    /// array has dimensions: the first picks the row.
    Rows(VarId),
    /// Dense memory that the kernel reserves, with no initial value.
    Temporary,
    /// Dense memory of a small constant size on the stack, with no initial value. Without dimensions, it is a scalar.
    Local,
}

/// Bounds, conditions and subscripts are [`Type::INDEX`] expressions, and nearly always affine.
#[derive(Clone, Debug)]
pub enum Node {
    For(Loop),
    If { condition: Expr, then: Vec<Node>, otherwise: Vec<Node> },
    Assign { target: Element, value: Expr },
    Raised(Operation),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub counter: VarId,
    pub lower: Expr,
    /// Exclusive.
    pub upper: Expr,
    /// Positive.
    pub step: i64,
    pub parallel: Option<Parallel>,
    pub body: Vec<Node>,
}

/// The iterations of a loop are independent.
#[derive(Clone, Debug)]
pub struct Parallel {
    /// Whether there is enough work for threads: a constant or a variable that the guard defines.
    pub worthwhile: Expr,
    /// The local arrays of which each iteration has its own copy. Nothing outside the loop uses them.
    pub private: Vec<ArrayId>,
}

/// A computation that a tactic matched: `output = body`, at every point of a box of indices.
///
/// No input overlaps the output, and the output has one element for each point of the indices that it has axes for.
/// The other indices are reductions, in increasing order.
#[derive(Clone, Debug)]
pub struct Operation {
    /// The tactic's name, such as `gemm`.
    pub tactic: String,
    /// What the tactic computes, such as "a matrix product".
    pub description: String,
    /// The source statement.
    pub span: Span,
    /// Index `n` runs from 0 up to `extents[n]`, which is positive.
    pub extents: Vec<Expr>,
    pub inputs: Vec<View>,
    pub output: View,
    /// The new output element, from each view's `value` and variables set outside. It reads no memory.
    pub body: Expr,
}

/// A strided window on an array, or on one row of it if it has row pointers.
#[derive(Clone, Debug)]
pub struct View {
    /// The element at which all indices are zero.
    pub origin: Element,
    /// In memory order as far as it is known, so an axis with a stride of one comes last.
    pub axes: Vec<Axis>,
    /// Stands for the current element in the operation's body.
    pub value: VarId,
}

#[derive(Clone, Debug)]
pub struct Axis {
    /// A position in [`Operation::extents`].
    pub index: usize,
    /// In elements, and of either sign.
    pub stride: Expr,
}

impl Node {
    /// The expressions that this node evaluates itself.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::For(repeated) => {
                let worthwhile = repeated.parallel.iter().map(|parallel| &parallel.worthwhile);
                worthwhile.chain([&repeated.lower, &repeated.upper]).collect()
            }
            Self::If { condition, .. } => vec![condition],
            Self::Assign { target, value } => target.subscripts.iter().chain([value]).collect(),
            Self::Raised(operation) => {
                let views = operation.inputs.iter().chain([&operation.output]);
                let layout =
                    views.flat_map(|view| view.axes.iter().map(|axis| &axis.stride).chain(&view.origin.subscripts));
                layout.chain(&operation.extents).chain([&operation.body]).collect()
            }
        }
    }
}

/// Every node in `nodes` at any depth, in program order.
pub fn walk(nodes: &[Node]) -> impl Iterator<Item = &Node> {
    let mut pending: Vec<&Node> = nodes.iter().rev().collect();
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        match next {
            Node::For(repeated) => pending.extend(repeated.body.iter().rev()),
            Node::If { then, otherwise, .. } => pending.extend(then.iter().chain(otherwise).rev()),
            Node::Assign { .. } | Node::Raised(_) => {}
        }
        Some(next)
    })
}
