//! Design-space exploration of dataflow networks. `docs/explore.md` states what it does.
//!
//! A [`Trace`] says what fired, and [`Weights`] what that costs. An [`Estimator`] replays the two under any [`Mapping`],
//! and an [`Exploration`] searches for the best. Building and running the program are left to a [`Runner`].

mod calibration;
mod checksum;
mod contest;
mod error;
mod exploration;
pub mod findings;
mod mapping;
pub mod model;
mod replay;
pub mod runner;
mod search;
pub mod show;
mod squares;
mod survey;
pub mod trace;
pub mod weights;

pub use calibration::Calibration;
pub use checksum::Checksum;
pub use error::{Error, Result};
pub use exploration::{Advice, Exploration, Plan, Stage};
pub use mapping::{Mapping, Place};
pub use replay::Estimator;
pub use runner::Runner;
pub use search::{Evaluation, Moves};
pub use trace::Trace;
pub use weights::Weights;

#[cfg(test)]
mod tests;
