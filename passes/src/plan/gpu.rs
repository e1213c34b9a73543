//! What a plan for the GPU has besides: its body runs on the host, and only queues work for the device.

use raise_blas::{Form, Routine};
use raise_scop::{ArrayId, Element, Expr, VarId};

use super::Node;

/// After the guard, the arrays go to the device. The results come back after the body, or the kernel declines.
#[derive(Clone, Debug)]
pub struct Offload {
    /// The runtime's handle, which the body passes on.
    pub session: VarId,
    /// One for each array with [`Storage::Device`](super::Storage::Device).
    pub residents: Vec<Resident>,
    /// An `int` on the device, if one is needed. Setting it makes the kernel decline.
    pub alarm: Option<ArrayId>,
}

#[derive(Clone, Debug)]
pub struct Resident {
    pub array: ArrayId,
    /// The runtime's bits for how it is used.
    pub access: Expr,
    pub source: Option<Source>,
}

/// The array on the host of which one on the device holds a box.
#[derive(Clone, Debug)]
pub struct Source {
    /// The element that the box starts at.
    pub first: Element,
    /// The first byte that may be touched and the one after the last: addresses, or offsets in each row.
    pub touched: [Expr; 2],
}

/// Runs its body on each thread of each block, on the device. No thread uses what another stores, but in shared arrays.
///
/// The body has definitions, assignments, loops, branches and barriers. Each thread has its own local arrays.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Unique in the plan, but for copies of this launch.
    pub name: String,
    pub blocks: Expr,
    pub threads: i64,
    /// Count from zero.
    pub block: VarId,
    pub thread: VarId,
    pub body: Vec<Node>,
}

/// `c = alpha * a * b + beta * c` on the device, by cuBLAS.
#[derive(Clone, Debug)]
pub struct Cublas {
    pub routine: Routine,
    /// The batch, the rows, the columns and the depth.
    pub sizes: [Expr; 4],
    /// `alpha` and `beta`, as `double`.
    pub factors: [Expr; 2],
    /// `a`, `b` and `c`.
    pub matrices: [Matrix; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub first: Element,
    /// Along the batch, down a column, and along a row.
    pub strides: [Expr; 3],
    pub form: Form,
}

impl Offload {
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let sources = self.residents.iter().flat_map(|resident| &resident.source);
        let places = sources.flat_map(|source| source.first.subscripts.iter().chain(&source.touched));
        places.chain(self.residents.iter().map(|resident| &resident.access))
    }
}

impl Cublas {
    pub(super) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let layouts = self.matrices.iter().flat_map(|matrix| matrix.first.subscripts.iter().chain(&matrix.strides));
        layouts.chain(&self.sizes).chain(&self.factors)
    }
}
