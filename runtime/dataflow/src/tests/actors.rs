//! The actors of the tests.

use std::slice;
use std::sync::{Arc, Mutex};

use super::Model;
use crate::Port;

impl Port {
    /// Whether so many tokens, or room for them, are there. If not, the actor waits for them.
    pub(super) fn has(&mut self, tokens: usize) -> bool {
        let has = self.end.addr() - self.cursor.addr() >= 4 * tokens;
        if !has {
            self.wanted = tokens as i64;
        }
        has
    }

    /// Moves past a window that `has` found.
    pub(super) fn take<'a>(&mut self, tokens: usize) -> &'a mut [u32] {
        // SAFETY: the runtime shows these tokens for the length of the call. Inputs are only read.
        let window = unsafe { slice::from_raw_parts_mut(self.cursor.cast(), tokens) };
        self.cursor = self.cursor.wrapping_add(4 * tokens);
        window
    }
}

/// Its first call does nothing.
pub fn model(inputs: &[usize], outputs: &[usize], mut fire: impl FnMut(&mut [Port]) -> bool + Send + 'static) -> Model {
    let mut has_started = false;
    let behaviour = Box::new(move |ports: &mut [Port]| {
        if !std::mem::replace(&mut has_started, true) {
            return 1;
        }
        while fire(ports) {}
        0
    });
    Model { inputs: inputs.into(), outputs: outputs.into(), traits: String::new(), behaviour }
}

/// Sends 0, 1 and so on.
pub fn counter(count: u32) -> Model {
    let mut next = 0;
    model(&[], &[1], move |ports| {
        let fires = next < count && ports[0].has(1);
        if fires {
            ports[0].take(1)[0] = next;
            next += 1;
        }
        fires
    })
}

/// Passes on so many tokens, and then never reads again.
pub fn head(mut count: usize) -> Model {
    model(&[1], &[1], move |ports| {
        let fires = count > 0 && ports.iter_mut().all(|port| port.has(1));
        if fires {
            ports[1].take(1)[0] = ports[0].take(1)[0];
            count -= 1;
        }
        fires
    })
}

pub fn relay() -> Model {
    head(usize::MAX)
}

/// Passes on the last of every so many tokens.
pub fn decimator(period: usize) -> Model {
    let mut seen = 0;
    model(&[1], &[1], move |ports| {
        let fires = ports.iter_mut().all(|port| port.has(1));
        if fires {
            let token = ports[0].take(1)[0];
            seen += 1;
            if seen % period == 0 {
                ports[1].take(1)[0] = token;
            }
        }
        fires
    })
}

pub fn adder() -> Model {
    model(&[1, 1], &[1], |ports| {
        let fires = ports.iter_mut().all(|port| port.has(1));
        if fires {
            ports[2].take(1)[0] = ports[0].take(1)[0].wrapping_add(ports[1].take(1)[0]);
        }
        fires
    })
}

/// Starts by sending some zeros on its first output.
pub fn primed(model: Model, zeros: usize) -> Model {
    let Model { inputs, mut outputs, traits, mut behaviour } = model;
    let (port, mut zeros) = (inputs.len(), Some(zeros));
    outputs[0] = outputs[0].max(zeros.unwrap());
    let behaviour = Box::new(move |ports: &mut [Port]| {
        if let Some(zeros) = zeros.take() {
            assert!(ports[port].has(zeros));
            ports[port].take(zeros).fill(0);
        }
        behaviour(ports)
    });
    Model { inputs, outputs, traits, behaviour }
}

/// The tokens that a sink has read.
#[derive(Clone, Default)]
pub struct Tape(Arc<Mutex<Vec<u32>>>);

impl Tape {
    pub fn sink(&self) -> Model {
        let tape = self.clone();
        model(&[1], &[], move |ports| {
            let mut tokens = tape.0.lock().unwrap();
            while ports[0].has(1) {
                tokens.push(ports[0].take(1)[0]);
            }
            false
        })
    }

    pub fn push(&self, token: u32) {
        self.0.lock().unwrap().push(token);
    }

    pub fn tokens(&self) -> Vec<u32> {
        self.0.lock().unwrap().clone()
    }
}
