//! An actor: its ports, its state, its actions and the order in which they are tried.

use std::collections::BTreeMap;

use raise_scop::program::Program;
use raise_scop::{Span, Type, VarId};

#[derive(Clone, Debug, Default)]
pub struct Actor {
    /// Qualified. Specialisations of one declaration have the same.
    pub name: String,
    pub span: Span,
    /// The name of each, and its value as the source would spell it. They are only for display.
    pub parameters: Vec<(String, String)>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// The guards, the bodies, and every function that they call. The names of its functions are unique, and none is
    /// that of an external. Signed overflow wraps.
    ///
    /// Control is structured: there is no `Block`, `Exit`, `Label`, `Goto` or `Opaque`, and a `Return` is the last
    /// statement of its function. Each loop that the optimiser should see is alone in a `Site`, whose span contains
    /// the loop's, and is that of no other site in the function. The address of a scalar is never taken.
    pub program: Program,
    /// Every variable that is no local scalar. Those that are state or constant are `shared` in the program.
    pub memory: BTreeMap<VarId, Memory>,
    /// The C functions that the program calls, other than the runtime's.
    pub externals: Vec<External>,
    /// A function without parameters that runs first, and sets the state that has no constant contents.
    pub setup: Option<usize>,
    /// The first of these whose guard holds fires once, before any other action. They have no inputs.
    pub initialisers: Vec<Action>,
    pub actions: Vec<Action>,
    /// For each [burst](Firings::Burst), the actions that it fires. All are positions in `actions`.
    pub bursts: BTreeMap<usize, Vec<usize>>,
    /// The actor starts in the first. There is at least one.
    pub states: Vec<State>,
    /// The same actor with the same state, and its firings [grouped for the GPU](Actor::add_gpu_version).
    pub gpu_version: Option<Box<Actor>>,
}

#[derive(Clone, Debug)]
pub struct Port {
    /// Unique among the inputs or the outputs, and without control characters.
    pub name: String,
    pub span: Span,
    /// How a token lies in the channel, which the port that writes it decides. Never [`Type::Bool`].
    pub token: Type,
}

/// A scalar of the state, which the program names, or an array, which it reaches through its address.
#[derive(Clone, Debug)]
pub struct Memory {
    /// Never [`Type::Bool`].
    pub element: Type,
    /// In elements.
    pub length: usize,
    pub lifetime: Lifetime,
    /// Its first bytes, in little-endian order. The rest are zero. A local array has none, and starts undefined.
    pub contents: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Each instance has its own.
    State,
    /// An array that is never written, such as a table or the bytes of a string.
    Constant,
    /// An array on the stack of the function that declares it.
    Local,
}

#[derive(Clone, Debug)]
pub struct External {
    pub name: String,
    pub span: Span,
    /// Whether the platform is expected to have it, and not the user.
    pub is_native: bool,
}

/// Tokens are read and written where they lie: a function receives, for each rate, the address of the first.
#[derive(Clone, Debug)]
pub struct Action {
    /// Unique within the actor.
    pub name: String,
    pub span: Span,
    /// At most one for each port.
    pub inputs: Vec<Rate>,
    pub outputs: Vec<Rate>,
    /// A position among the program's functions. It takes the inputs, returns a truth value, and changes no state.
    pub guard: Option<usize>,
    /// Likewise. It takes the inputs, which it never writes, and then the outputs. No other function calls it.
    pub body: usize,
    pub firings: Firings,
}

/// What one call of an action's body does. A front end gives [`Self::One`], and [`Actor::group_firings`] the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Firings {
    One,
    /// The body takes one more parameter, an index, and fires so many times.
    Repeated,
    /// It does what the other actions of its state would do next. So it is passed over if it lacks tokens or room, and
    /// channels need not hold its rates.
    Burst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub port: usize,
    /// At least 1.
    pub tokens: usize,
}

#[derive(Clone, Debug)]
pub struct State {
    pub name: String,
    /// In order of priority. The first whose tokens are there and whose guard holds is taken, once it has room.
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    /// A position in [`Actor::actions`].
    pub action: usize,
    /// A position in [`Actor::states`].
    pub next: usize,
}
