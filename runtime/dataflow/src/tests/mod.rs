//! Whole networks of actors written by hand, which keep to the same contract as generated ones.

mod actors;
mod endings;
mod interface;
mod natives;
mod random;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{CString, OsString, c_void};
use std::fmt::Display;

use crate::description::Description;
use crate::{Actor, Port, program};

/// An actor's `run`, with its state inside.
type Behaviour = Box<dyn FnMut(&mut [Port]) -> i32 + Send>;
/// With the number of its ports.
type Instance = (Behaviour, usize);

thread_local! {
    /// Instances initialise in the order of their declaration, on the thread that builds the network.
    static UNCLAIMED: RefCell<VecDeque<*mut Instance>> = const { RefCell::new(VecDeque::new()) };
}

unsafe extern "C" fn run(state: *mut c_void, ports: *mut Port) -> i32 {
    // SAFETY: the state holds a pointer, to an instance of a plan that outlives the network.
    unsafe {
        let instance = &mut *state.cast::<*mut Instance>();
        if instance.is_null() {
            *instance = UNCLAIMED.with_borrow_mut(VecDeque::pop_front).unwrap();
        }
        let (behaviour, count) = &mut **instance;
        behaviour(std::slice::from_raw_parts_mut(ports, *count))
    }
}

/// An actor whose tokens are `u32`. Its inputs are `in0` and so on, and its outputs `out0`.
struct Model {
    /// The window of each.
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    /// More lines for its description.
    traits: String,
    behaviour: Behaviour,
}

impl Model {
    fn with(self, line: &str) -> Self {
        Self { traits: format!("{}{line}\n", self.traits), ..self }
    }
}

#[derive(Default)]
struct Plan {
    lines: String,
    names: Vec<String>,
    descriptions: Vec<CString>,
    instances: Vec<Instance>,
    /// Deals the instances out to partitions in turn, unless it is empty.
    partitions: Vec<usize>,
    may_exit: bool,
}

fn optional(field: Option<impl Display>) -> String {
    field.map_or("-".into(), |field| field.to_string())
}

impl Plan {
    fn add(&mut self, name: &str, model: Model) -> &mut Self {
        let number = self.names.len();
        let partition = number.checked_rem(self.partitions.len()).map(|turn| self.partitions[turn]);
        self.lines += &format!("instance\t{name}\t{number}\t{}\n", optional(partition));
        let mut text = format!("name\t{name}\nstate\t8\n{}", model.traits);
        for (side, windows) in [("in", &model.inputs), ("out", &model.outputs)] {
            text.extend(
                windows.iter().enumerate().map(|(port, window)| format!("{side}put\t{side}{port}\t4\t{window}\n")),
            );
        }
        self.descriptions.push(CString::new(text).unwrap());
        self.instances.push((model.behaviour, model.inputs.len() + model.outputs.len()));
        self.names.push(name.into());
        self
    }

    /// `side` is `input` or `output`.
    fn port(&mut self, side: &str, name: &str) -> &mut Self {
        self.lines += &format!("{side}\t{name}\t4\n");
        self
    }

    /// An end is spelled `instance.port`, or only `port` if it is the network's.
    fn sized_link(&mut self, from: &str, to: &str, capacity: Option<usize>) -> &mut Self {
        let [from, to] = [from, to].map(|end| match end.split_once('.') {
            Some((name, port)) => format!("{}\t{port}", self.names.iter().rposition(|other| other == name).unwrap()),
            None => format!("-\t{end}"),
        });
        self.lines += &format!("link\t{from}\t{to}\t{}\n", optional(capacity));
        self
    }

    fn link(&mut self, from: &str, to: &str) -> &mut Self {
        self.sized_link(from, to, None)
    }

    /// What generated code would pass. One network may be made of it, on this thread.
    fn compile(&mut self) -> (CString, Vec<Actor>) {
        UNCLAIMED.set(self.instances.iter_mut().map(|instance| &raw mut *instance).collect());
        let actors = self.descriptions.iter().map(|text| Actor { description: text.as_ptr(), run });
        (CString::new(format!("name\ttest\n{}", self.lines)).unwrap(), actors.collect())
    }

    /// Runs it as a program, and gives the message of any failure.
    fn run(&mut self, arguments: &[&str]) -> Result<(), String> {
        let (network, actors) = self.compile();
        // SAFETY: `compile` has described these actors.
        let description = unsafe { Description::read(network.as_ptr(), actors.as_ptr()) };
        let arguments: Vec<OsString> = ["program"].iter().chain(arguments).map(OsString::from).collect();
        let result = description.and_then(|it| program::run(Description { may_exit: self.may_exit, ..it }, &arguments));
        result.map_err(|error| error.to_string())
    }
}

fn bytes(tokens: impl IntoIterator<Item = u32>) -> Vec<u8> {
    tokens.into_iter().flat_map(u32::to_le_bytes).collect()
}
