//! UDIR: dataflow graphs of any code. `docs/udir.md` states the operators, the machines and the formats.
//!
//! [`translate`] makes a [`Graph`] of a function, a [`Machine`] lowers it, and [`simulate`] runs the result.

mod error;
mod graph;
mod machines;
mod memory;
mod simulate;
mod text;
mod translate;
mod value;

pub use error::{Error, Place, Result};
pub use graph::Graph;
pub use machines::Machine;
pub use memory::Ordering;
pub use simulate::{Latency, Outcome, Settings, simulate};
pub use translate::{Source, translate};
pub use value::Constant;
