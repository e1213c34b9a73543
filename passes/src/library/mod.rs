//! Offers the operations of a finished plan to a BLAS library, through the runtime's `raise_blas`.
//!
//! Whether an operation is a case of a routine is settled here. Whether the library is there, and whether the strides
//! and factors of one call suit it, is asked at run time.

mod product;
mod terms;

use raise_blas::AUTOMATIC;
pub use raise_blas::Library;
use raise_scop::{Expr, Type};

use self::product::{Matrix, Product};
use crate::FloatMode;
use crate::plan::{Argument, Call, Node, Operation, Plan, Step};

const LOAD: &str = "__raise1_blas_load";
const ACCEPTS: &str = "__raise1_blas_accepts";
const COMPUTE: &str = "__raise1_blas";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// A library only where it was measured to be faster.
    Automatic,
    Always(Library),
}

impl Choice {
    fn argument(self) -> Expr {
        Expr::index(match self {
            Self::Automatic => AUTOMATIC.into(),
            Self::Always(library) => library as i128,
        })
    }
}

/// Gives a call to each operation that is a routine and has none. No library promises the bits of the strict mode.
pub fn offer(plan: &mut Plan, choice: Choice, mode: FloatMode) {
    let mut offer = Offer { choice, workers_call: false };
    if mode == FloatMode::Relaxed && plan.unprofitable.is_none() {
        offer.nodes(&mut plan.body, false);
    }
    if offer.workers_call {
        plan.guard.push(Step::Prepare { function: LOAD.into(), arguments: vec![choice.argument()] });
    }
}

/// The routine, such as `dgemm`, that [`offer`] found an operation to be.
pub fn routine(operation: &Operation) -> Option<&str> {
    let call = operation.call.as_ref().filter(|call| call.function == COMPUTE)?;
    call.arguments.iter().find_map(|argument| match argument {
        Argument::Text(name) => Some(name.as_str()),
        _ => None,
    })
}

struct Offer {
    choice: Choice,
    /// Whether a call is inside a parallel loop. The library must then be loaded first.
    workers_call: bool,
}

impl Offer {
    fn nodes(&mut self, nodes: &mut [Node], on_workers: bool) {
        for node in nodes {
            match node {
                Node::For(repeated) => self.nodes(&mut repeated.body, on_workers || repeated.parallel.is_some()),
                Node::If { then, otherwise, .. } => {
                    self.nodes(then, on_workers);
                    self.nodes(otherwise, on_workers);
                }
                Node::Raised(operation) if operation.call.is_none() => {
                    operation.call = Product::of(operation).and_then(|product| self.call(product, on_workers));
                }
                Node::Raised(_) | Node::Assign { .. } => {}
            }
        }
    }

    fn call(&mut self, product: Product, on_workers: bool) -> Option<Call> {
        let Product { routine, sizes, alpha, overwrites, matrices, condition } = product;
        if self.choice == Choice::Automatic && (on_workers || !routine.is_ever_preferred()) {
            return None;
        }
        self.workers_call |= on_workers;
        let name = Argument::Text(routine.name().to_string_lossy().into());
        let factors = [alpha.convert(Type::F64), Expr::float(Type::F64, if overwrites { 0.0 } else { 1.0 })];
        let mut arguments = vec![Argument::Value(self.choice.argument()), name];
        arguments.extend(sizes.into_iter().chain(factors).map(Argument::Value));
        for Matrix { first, strides, form } in matrices {
            arguments.push(Argument::Address(first));
            arguments.extend(strides.into_iter().chain([Expr::index(form as i128)]).map(Argument::Value));
        }
        Some(Call {
            function: COMPUTE.into(),
            arguments,
            condition,
            consent: Some(ACCEPTS.into()),
            includes_start: overwrites,
        })
    }
}
