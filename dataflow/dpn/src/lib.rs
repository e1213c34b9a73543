//! Dataflow process networks, free of any source language.
//!
//! A [`Network`] is flat, and each of its [`Actor`]s is specialised for the values of its parameters. The code of an
//! actor is a program in the shared form, so the passes that optimise C apply to it as they are.

mod accesses;
mod actor;
mod branches;
mod bursts;
mod code;
mod counters;
mod delays;
mod dot;
mod firings;
mod formulas;
mod gpu;
mod known;
mod network;
mod tracing;

pub use actor::{Action, Actor, External, Firings, Lifetime, Memory, Port, Rate, State, Transition};
pub use network::{End, Instance, Link, Network};
pub use tracing::Footprint;
