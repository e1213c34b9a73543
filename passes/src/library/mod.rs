//! Offers the operations of a finished plan to a BLAS library, through the runtime's `raise_blas`.
//!
//! Whether an operation is a case of a routine is settled here. Whether the library is there, and whether the strides
//! and factors of one call suit it, is asked at run time.

mod complex;
mod product;
mod terms;

use raise_blas::AUTOMATIC;
pub use raise_blas::Library;
use raise_scop::{Expr, Type};

use self::product::Product;
pub(crate) use self::product::numbers;
use crate::cost::reaches;
use crate::plan::{Argument, Array, Call, Matrix, Node, Operation, Plan, Step};
use crate::{FloatMode, Options};

const LOAD: &str = "__raise1_blas_load";
const ACCEPTS: &str = "__raise1_blas_accepts";
const COMPUTE: &str = "__raise1_blas";

/// With fewer multiplications, getting into a library takes longer than they do.
const CALL_WORK: i128 = 2048;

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
pub fn offer(plan: &mut Plan, choice: Choice, options: Options) {
    let mut offer = Offer { arrays: &plan.arrays, choice, always: options.always, workers_call: false };
    if options.float_mode == FloatMode::Relaxed && plan.unprofitable.is_none() {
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

struct Offer<'a> {
    arrays: &'a [Array],
    choice: Choice,
    /// Whether even the smallest operation goes to a library that was asked for.
    always: bool,
    /// Whether a call is inside a parallel loop. The library must then be loaded first.
    workers_call: bool,
}

impl Offer<'_> {
    fn nodes(&mut self, mut nodes: &mut [Node], on_workers: bool) {
        while let Some(node) = nodes.split_off_first_mut() {
            match node {
                Node::For(repeated) => self.nodes(&mut repeated.body, on_workers || repeated.parallel.is_some()),
                Node::If { then, otherwise, .. } => {
                    self.nodes(then, on_workers);
                    self.nodes(otherwise, on_workers);
                }
                Node::Raised(operation) if operation.call.is_none() => {
                    let next = nodes.first().and_then(Node::operation).filter(|next| next.call.is_none());
                    let pair = next.and_then(|next| complex::product([operation, next], self.arrays));
                    if let Some(call) = pair.and_then(|product| self.call(product, on_workers)) {
                        operation.call = Some(Call { includes_next: true, ..call });
                        nodes.split_off_first_mut();
                    } else {
                        operation.call = Product::of(operation).and_then(|product| self.call(product, on_workers));
                    }
                }
                _ => {}
            }
        }
    }

    fn call(&mut self, product: Product, on_workers: bool) -> Option<Call> {
        let Product { routine, sizes, alpha, overwrites, matrices, condition } = product;
        let is_large = match self.choice {
            Choice::Automatic if on_workers => return None,
            Choice::Automatic => reaches(&sizes, routine.least_preferred_work()?.into()),
            Choice::Always(_) if self.always => Expr::truth(true),
            Choice::Always(_) => reaches(&sizes[1..], CALL_WORK),
        };
        if is_large == Expr::truth(false) {
            return None;
        }
        self.workers_call |= on_workers;
        let name = Argument::Text(routine.name().to_string_lossy().into());
        let beta = Expr::float(Type::F64, if overwrites { 0.0 } else { 1.0 });
        let factors = alpha.map(|part| part.convert(Type::F64)).into_iter().chain([beta]);
        let mut arguments = vec![Argument::Value(self.choice.argument()), name];
        arguments.extend(sizes.into_iter().chain(factors).map(Argument::Value));
        for Matrix { first, strides, form } in matrices {
            arguments.push(Argument::Address(first));
            arguments.extend(strides.into_iter().chain([Expr::index(form as i128)]).map(Argument::Value));
        }
        Some(Call {
            function: COMPUTE.into(),
            arguments,
            condition: is_large.and(condition),
            consent: Some(ACCEPTS.into()),
            includes_start: overwrites,
            includes_next: false,
        })
    }
}
