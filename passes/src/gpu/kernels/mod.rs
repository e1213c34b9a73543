//! The nodes that queue a job. Grids and blocks have one dimension, and each kernel takes its indices apart itself.

mod loops;
mod product;
mod reduction;
mod tiles;

use raise_scop::{ArrayId, Element, Expr, ExprKind, Role, Type, VarId};

pub use self::product::Sides;
use super::memory::Memory;
use super::space::Range;
use super::{Job, Method};
use crate::number::{self, Number};
use crate::operations::Instance;
use crate::plan::{Launch, Loop, Node, Storage};
use crate::prelude::Prelude;
use crate::{Cause, Result};

/// In each block.
const THREADS: i64 = 256;

pub struct Kernels<'a> {
    prelude: &'a mut Prelude,
    memory: &'a mut Memory,
    block: VarId,
    thread: VarId,
    /// What the host does for the current job.
    queued: Vec<Node>,
    launches: usize,
}

impl<'a> Kernels<'a> {
    pub fn new(prelude: &'a mut Prelude, memory: &'a mut Memory) -> Self {
        let [block, thread] =
            ["block", "thread"].map(|name| prelude.scop.variables.add(name, Type::INDEX, Role::Counter));
        Self { prelude, memory, block, thread, queued: Vec::new(), launches: 0 }
    }

    pub fn of(&mut self, job: &Job) -> Result<Vec<Node>> {
        match &job.method {
            Method::Loops => self.loops(job)?,
            Method::Product(sides) => self.product(&job.statements[0], job.depth, sides)?,
            Method::Reduction => self.reduction(&job.statements[0], job.depth)?,
            Method::Cublas(call) => self.queued.push(Node::Cublas(call.laid_out(self.memory).into())),
            Method::Products(_) => return Err(Cause::Failed("a sum of products has not become calls".into())),
        }
        self.memory.relocate(&mut self.queued);
        Ok(std::mem::take(&mut self.queued))
    }

    fn launch(&mut self, kind: &str, blocks: Number, threads: i64, body: Vec<Node>) {
        let (name, block, thread) = (format!("{kind}{}", self.launches), self.block, self.thread);
        self.launches += 1;
        self.queued.push(Node::Launch(Launch { name, blocks: blocks.0, threads, block, thread, body }.into()));
    }

    fn define(&mut self, hint: &str, value: Number, nodes: &mut Vec<Node>) -> Number {
        number::define(&mut self.prelude.scop, hint, value, nodes)
    }

    /// Has the host compute a number that all threads need.
    fn on_host(&mut self, hint: &str, value: impl Into<Number>) -> Number {
        number::define(&mut self.prelude.scop, hint, value.into(), &mut self.queued)
    }

    /// The same ranges, with their extents computed by the host.
    fn sized(&mut self, mut ranges: Vec<Range>) -> Vec<Range> {
        ranges.iter_mut().for_each(|range| range.extent = self.on_host("extent", range.extent.clone()).0);
        ranges
    }

    /// The index along each side of a box, of which the last moves fastest. The first has no limit.
    fn split(&mut self, mut flat: Number, extents: &[Number], nodes: &mut Vec<Node>) -> Vec<Number> {
        let mut indices = Vec::new();
        for extent in extents.iter().skip(1).rev() {
            let whole = self.define("index", flat, nodes);
            flat = self.define("index", whole.clone() / extent, nodes);
            indices.insert(0, self.define("index", whole - flat.clone() * extent, nodes));
        }
        indices.splice(0..0, extents.first().map(|_| flat));
        indices
    }

    /// The counters at a flat index into a box.
    fn point(&mut self, flat: Number, ranges: &[Range], nodes: &mut Vec<Node>) -> Instance {
        let extents: Vec<Number> = ranges.iter().map(|range| range.extent.clone().into()).collect();
        let mut point = Instance::new();
        for (range, index) in ranges.iter().zip(self.split(flat, &extents, nodes)) {
            let name = self.prelude.scop.variables.name(range.counter).to_owned();
            point.insert(range.counter, self.define(&name, range.at(index), nodes).0);
        }
        point
    }

    /// A loop whose body `fill` writes for the value of its counter.
    fn repeat(&mut self, bounds: [Number; 2], step: i64, fill: impl FnOnce(&mut Self, Number, &mut Vec<Node>)) -> Node {
        let (counter, mut body) = (self.prelude.scop.variables.add("step", Type::INDEX, Role::Counter), Vec::new());
        fill(self, counter.into(), &mut body);
        Node::For(Loop::serial(counter, bounds, step, body))
    }

    fn array(&mut self, name: &str, ty: Type, storage: Storage, sizes: &[i64]) -> Scratch {
        let sizes = sizes.iter().map(|size| Number::from(*size).0).collect();
        Scratch { array: self.memory.add(self.prelude, name, ty, storage, sizes), ty }
    }
}

/// An array that only kernels know.
#[derive(Clone, Copy)]
struct Scratch {
    array: ArrayId,
    ty: Type,
}

impl Scratch {
    fn at(self, subscripts: impl IntoIterator<Item = Number>) -> Element {
        Element { array: self.array, subscripts: subscripts.into_iter().map(Expr::from).collect() }
    }

    fn read(self, subscripts: impl IntoIterator<Item = Number>) -> Expr {
        Expr::new(self.ty, ExprKind::Element(self.at(subscripts)))
    }

    fn set(self, subscripts: impl IntoIterator<Item = Number>, value: Expr) -> Node {
        Node::Assign { target: self.at(subscripts), value }
    }
}

/// Like [`Node::when`], but without a branch that is always taken.
fn when(condition: Expr, then: Vec<Node>) -> Vec<Node> {
    if condition == Expr::truth(true) { then } else { vec![Node::when(condition, then)] }
}

fn below(index: &Number, limit: impl Into<Number>) -> Expr {
    (limit.into() - 1).at_least(index)
}
