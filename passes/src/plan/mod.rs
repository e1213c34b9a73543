//! The plan of a kernel: plain data that says everything a back end needs.
//!
//! A kernel reads its [`Plan::slots`], takes the steps of its [`Plan::guard`], reserves its temporary arrays, runs its
//! [`Plan::body`], and stores its [`Plan::results`]. If it declines, it has written nothing.

mod call;
mod gpu;
mod lanes;
mod operation;

use raise_scop::{ArrayId, Element, Expr, Remark, Slot, Type, VarId};

pub use self::call::{Argument, Call};
pub use self::gpu::{Cublas, Launch, Matrix, Offload, Resident, Source};
pub use self::lanes::Lanes;
pub use self::operation::{Axis, Constraint, Operation, Pointwise, View};

#[derive(Clone, Debug)]
pub struct Plan {
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub slots: Vec<Slot>,
    /// Calls of the mathematics library that the caller makes, so that its compiler folds them as it would in the loops.
    /// Their variables are those of the program, and their values follow the slots in the frame.
    pub evaluated: Vec<(VarId, Expr)>,
    /// Whether the sizes are worth a call. The caller evaluates this, so its variables are those of the program.
    pub gate: Expr,
    pub guard: Vec<Step>,
    pub body: Vec<Node>,
    /// The final value of each slot that is written, by its position. These may read arrays without dimensions.
    pub results: Vec<(usize, Expr)>,
    /// Why the kernel would be no faster than the original loops. Such a plan is shown, and never linked.
    pub unprofitable: Option<Remark>,
    /// Present if the work is done on the GPU.
    pub offload: Option<Offload>,
}

/// A value that is set once: by a slot, a step of the guard, a node, or an operand of an operation.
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
    /// Defines an index that depends on the machine.
    Ask {
        variable: VarId,
        fact: Fact,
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
    /// Calls a C function that a [`Call`] in the body relies on.
    Prepare {
        function: String,
        arguments: Vec<Expr>,
    },
    /// Declines unless there is a GPU that is worth using. It has the runtime's `flags`, and the `seconds` that the work
    /// should take on one thread and on the GPU.
    ChooseGpu {
        flags: i64,
        seconds: [Expr; 2],
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    /// How many threads may share so many units of work, of about ten microseconds each. It is 1 for none, and 1 until
    /// the process has offered enough to pay for starting them.
    Threads(Expr),
    /// The bytes of the data cache at a level, or a modest guess if the condition fails. Asking takes microseconds.
    Cache(u8, Expr),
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
            Self::Define { .. } | Self::Ask { .. } | Self::Prepare { .. } | Self::ChooseGpu { .. } => None,
            Self::Check { claim, .. } | Self::Apart { claim, .. } | Self::Scan { claim, .. } => Some(claim),
        }
    }

    /// Every expression that the step evaluates.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Define { value: expr, .. }
            | Self::Check { condition: expr, .. }
            | Self::Ask { fact: Fact::Threads(expr) | Fact::Cache(_, expr), .. } => vec![expr],
            Self::Prepare { arguments, .. } => arguments.iter().collect(),
            Self::ChooseGpu { seconds, .. } => seconds.iter().collect(),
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
    /// Dense memory on the GPU. See [`Offload::residents`].
    Device,
    /// Dense memory of a constant size, which the threads of a block share.
    Shared,
}

/// Bounds, conditions and subscripts are [`Type::INDEX`] expressions, and nearly always affine.
#[derive(Clone, Debug)]
pub enum Node {
    For(Loop),
    If {
        condition: Expr,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Assign {
        target: Element,
        value: Expr,
    },
    Raised(Box<Operation>),
    /// Sets an index for the nodes that follow it in the same list.
    Define {
        variable: VarId,
        value: Expr,
    },
    Lanes(Lanes),
    /// Asks for an element to be brought to the cache. It need not exist, but a pointer to its row must.
    Prefetch(Element),
    Launch(Box<Launch>),
    Cublas(Box<Cublas>),
    /// Waits for all threads of the block.
    Barrier,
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

/// The iterations of a loop may run on several threads.
#[derive(Clone, Debug)]
pub struct Parallel {
    /// Whether there is enough work for threads: a constant or a variable that the guard defines.
    pub worthwhile: Expr,
    /// The local arrays of which each iteration has its own copy. Nothing outside the loop uses them.
    pub private: Vec<ArrayId>,
    /// Is set to a number below [`Fact::Threads`], which no two iterations that run at once have in common.
    pub worker: Option<VarId>,
    /// If not, the iterations are independent. If so, the body is some definitions and one loop, and an iteration of the
    /// two depends only on those in which neither counter is greater. The private arrays are that loop's.
    pub is_wavefront: bool,
}

impl Loop {
    pub(crate) fn serial(counter: VarId, [lower, upper]: [impl Into<Expr>; 2], step: i64, body: Vec<Node>) -> Self {
        Self { counter, lower: lower.into(), upper: upper.into(), step, parallel: None, body }
    }
}

impl Node {
    pub(crate) fn when(condition: Expr, then: Vec<Self>) -> Self {
        let then = if condition == Expr::truth(false) { Vec::new() } else { then };
        Self::If { condition, then, otherwise: Vec::new() }
    }

    pub fn operation(&self) -> Option<&Operation> {
        if let Self::Raised(operation) = self { Some(operation) } else { None }
    }

    pub fn call(&self) -> Option<&Call> {
        self.operation()?.call.as_ref()
    }

    /// The expressions that this node evaluates itself.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::For(repeated) => {
                let worthwhile = repeated.parallel.iter().map(|parallel| &parallel.worthwhile);
                worthwhile.chain([&repeated.lower, &repeated.upper]).collect()
            }
            Self::If { condition, .. } => vec![condition],
            Self::Assign { target, value } => target.subscripts.iter().chain([value]).collect(),
            Self::Raised(operation) => operation.expressions(),
            Self::Define { value, .. } => vec![value],
            Self::Prefetch(element) => element.subscripts.iter().collect(),
            Self::Lanes(lanes) => lanes.active.iter().collect(),
            Self::Launch(launch) => vec![&launch.blocks],
            Self::Cublas(call) => call.expressions().collect(),
            Self::Barrier => Vec::new(),
        }
    }

    /// The lists of nodes directly inside.
    pub fn bodies(&self) -> Vec<&[Self]> {
        match self {
            Self::For(Loop { body, .. }) | Self::Lanes(Lanes { body, .. }) => vec![body],
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::Launch(launch) => vec![&launch.body],
            Self::Assign { .. } | Self::Raised(_) | Self::Define { .. } | Self::Prefetch(_) => Vec::new(),
            Self::Cublas(_) | Self::Barrier => Vec::new(),
        }
    }

    pub(crate) fn bodies_mut(&mut self) -> Vec<&mut Vec<Self>> {
        match self {
            Self::For(Loop { body, .. }) | Self::Lanes(Lanes { body, .. }) => vec![body],
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::Launch(launch) => vec![&mut launch.body],
            Self::Assign { .. } | Self::Raised(_) | Self::Define { .. } | Self::Prefetch(_) => Vec::new(),
            Self::Cublas(_) | Self::Barrier => Vec::new(),
        }
    }

    /// The target of an assignment, and then each element that it reads.
    pub(crate) fn elements(&self) -> Vec<&Element> {
        let Self::Assign { target, value } = self else { return Vec::new() };
        std::iter::once(target).chain(value.elements()).collect()
    }

    /// Edits the elements of assignments and the origins of views, at any depth.
    pub(crate) fn edit_elements(&mut self, edit: &mut impl FnMut(&mut Element)) {
        match self {
            Self::Assign { target, value } => {
                edit(target);
                value.edit_elements(edit);
            }
            Self::Prefetch(element) => edit(element),
            Self::Cublas(call) => call.matrices.iter_mut().for_each(|matrix| edit(&mut matrix.first)),
            Self::Raised(operation) => operation.views_mut().for_each(|view| edit(&mut view.origin)),
            _ => self.bodies_mut().into_iter().flatten().for_each(|node| node.edit_elements(edit)),
        }
    }
}

/// Every node in `nodes` at any depth, in program order.
pub fn walk(nodes: &[Node]) -> impl Iterator<Item = &Node> {
    let mut pending: Vec<&Node> = nodes.iter().rev().collect();
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(next.bodies().into_iter().flatten().rev());
        Some(next)
    })
}
