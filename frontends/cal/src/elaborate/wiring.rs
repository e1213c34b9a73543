//! Connections across the levels of a hierarchy, and the channels that they add up to.

use raise_dpn::End;
use raise_scop::Span;

/// Each port of each actor and network is a pin, and each pin is fed by at most one other.
#[derive(Default)]
pub struct Wiring {
    pins: Vec<Pin>,
}

#[derive(Clone, Copy)]
enum Pin {
    Open,
    /// An actor's output, or an input of the whole.
    Source(End),
    Fed(Wire),
}

#[derive(Clone, Copy)]
pub struct Wire {
    pub from: usize,
    pub capacity: Option<usize>,
    pub span: Span,
}

impl Wiring {
    pub fn len(&self) -> usize {
        self.pins.len()
    }

    /// Adds pins that may be fed, and returns the first.
    pub fn open(&mut self, count: usize) -> usize {
        self.pins.resize(self.len() + count, Pin::Open);
        self.len() - count
    }

    /// Adds pins that tokens come from, and returns the first.
    pub fn sources(&mut self, instance: Option<usize>, count: usize) -> usize {
        self.pins.extend((0..count).map(|port| Pin::Source(End { instance, port })));
        self.len() - count
    }

    /// Returns the wire that fed the pin before.
    pub fn feed(&mut self, pin: usize, wire: Wire) -> Option<Wire> {
        if let Pin::Fed(earlier) = std::mem::replace(&mut self.pins[pin], Pin::Fed(wire)) {
            Some(earlier)
        } else {
            None
        }
    }

    /// The source that feeds a pin, and the last wire, with the greatest capacity on the way. A source feeds
    /// itself by a wire at `span`.
    pub fn trace(&mut self, mut pin: usize, span: Span) -> Option<(End, Wire)> {
        // Opening the pins on the way ends a loop of wires. Tying them to the source then keeps all later ways short.
        let mut way = Vec::new();
        while let Pin::Fed(wire) = self.pins[pin] {
            self.pins[pin] = Pin::Open;
            way.push((pin, wire));
            pin = wire.from;
        }
        let Pin::Source(source) = self.pins[pin] else { return None };
        let mut whole = Wire { from: pin, capacity: None, span };
        for (fed, wire) in way.into_iter().rev() {
            whole = Wire { from: pin, capacity: wire.capacity.max(whole.capacity), span: wire.span };
            self.pins[fed] = Pin::Fed(whole);
        }
        Some((source, whole))
    }
}
