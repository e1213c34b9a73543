//! The rings of a replay, as the runtime would make them. All sizes are in tokens.

use std::ops::Range;

use itertools::Itertools;
use raise_policy::{graph, sizes, windows};

use crate::mapping::{Mapping, Place};
use crate::model::{Model, Terminal};
use crate::weights::Weights;

/// What no mapping changes.
pub struct Wiring {
    /// The nodes in the runtime's order, and the place of each in it.
    pub order: Vec<usize>,
    pub ranks: Vec<usize>,
    /// For each node, one that stands for all those on a cycle with it.
    pub components: Vec<usize>,
    /// The ports of all nodes are numbered in one row.
    pub ends: Vec<Range<usize>>,
    /// For each link, the windows of its writer and its reader.
    windows: Vec<[usize; 2]>,
    blank: Vec<End>,
}

/// One port's hold on a ring.
#[derive(Clone, Default)]
pub struct End {
    pub node: usize,
    pub token_bytes: u64,
    pub window: u64,
    /// For an input that is used, its link.
    pub link: Option<usize>,
    pub is_input: bool,
    /// The ends at the other side.
    pub peers: Vec<usize>,
    /// For an input, how far the writer may be ahead of it.
    pub capacity: u64,
    pub ring: u64,
    /// How far a call may reach past the end of the ring, and how much it may move.
    pub overhang: u64,
    pub stride: u64,
    /// The size that the weights were measured with, and how many times the ring is doubled beyond it.
    pub usual: u64,
    pub doublings: f64,
    /// What a token costs, if a peer is on another thread.
    pub crossing: Option<f64>,
    pub is_waiting: bool,
}

impl Wiring {
    pub fn new(model: &Model) -> Self {
        let mut successors = vec![Vec::new(); model.nodes.len()];
        model.links.iter().for_each(|link| successors[link.from.0].push(link.to.0));
        let (order, mut ranks) = (graph::topological_order(&successors), vec![0; model.nodes.len()]);
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let (mut blank, mut ends) = (Vec::new(), Vec::new());
        for (number, node) in model.nodes.iter().enumerate() {
            ends.push(blank.len()..blank.len() + node.ports.len());
            blank.extend(node.ports.iter().enumerate().map(|(position, port)| End {
                node: number,
                token_bytes: port.token_bytes as u64,
                window: node.window(position),
                is_input: position < node.inputs,
                ..End::default()
            }));
        }
        let mut wiring =
            Self { order, ranks, components: graph::components(&successors), ends, windows: Vec::new(), blank };
        for (number, link) in model.links.iter().enumerate() {
            let (writer, reader) = (wiring.end(link.from), wiring.end(link.to));
            wiring.windows.push([writer, reader].map(|end| wiring.blank[end].window as usize));
            // An input that no action uses holds up nobody.
            if wiring.blank[reader].window > 0 {
                (wiring.blank[reader].link, wiring.blank[reader].peers) = (Some(number), vec![writer]);
                wiring.blank[writer].peers.push(reader);
            }
        }
        wiring.blank.iter_mut().for_each(|end| end.window = end.window.max(1));
        wiring
    }

    pub fn end(&self, (node, port): Terminal) -> usize {
        self.ends[node].start + port
    }

    /// The capacity of each link when the run starts.
    pub fn capacities(&self, model: &Model, mapping: &Mapping) -> Vec<u64> {
        let (threads, gpu_bytes) = (mapping.threads(&self.order), gpu_bytes(model, mapping));
        let default_bytes = sizes::default_bytes(model.links.len());
        let capacity = |((link, &[written, read]), size): ((&crate::model::Link, &[usize; 2]), &Option<u64>)| {
            let (token, nodes) = (model.port(link.from).token_bytes, [link.from.0, link.to.0]);
            let bytes =
                if nodes.iter().any(|&it| mapping.places[it] == Place::Gpu) { gpu_bytes } else { default_bytes };
            let tokens = sizes::capacity(written, read, size.map(|it| it as usize), bytes / token);
            let is_widened = size.is_none() && threads[nodes[0]] != threads[nodes[1]];
            tokens.max(if is_widened { sizes::crossing(default_bytes, token) } else { 0 }) as u64
        };
        model.links.iter().zip(&self.windows).zip(&mapping.sizes).map(capacity).collect()
    }

    pub fn connect(&self, model: &Model, weights: &Weights, mapping: &Mapping, threads: &[usize]) -> Vec<End> {
        let (mut ends, gpu_bytes) = (self.blank.clone(), gpu_bytes(model, mapping));
        for (number, (link, capacity)) in model.links.iter().zip(self.capacities(model, mapping)).enumerate() {
            let (writer, reader, [read, write]) = (self.end(link.from), self.end(link.to), weights.links[number]);
            ends[reader].capacity = capacity;
            if threads[link.from.0] != threads[link.to.0] && ends[reader].link.is_some() {
                ends[reader].crossing = Some(read);
                ends[writer].crossing = Some(write.max(ends[writer].crossing.unwrap_or(0.0)));
            }
        }
        for end in &mut ends {
            let on_gpu = (mapping.places[end.node] == Place::Gpu).then_some(gpu_bytes);
            let usual = on_gpu.unwrap_or(sizes::default_bytes(model.links.len())) as u64 / end.token_bytes;
            end.usual = usual.max(4 * end.window);
            (end.ring, end.stride) =
                (end.window.max(sizes::discarded_bytes(on_gpu) as u64 / end.token_bytes), u64::MAX);
        }
        for writer in self.blank.iter().positions(|end| !end.is_input && !end.peers.is_empty()) {
            fit_ring(&mut ends, writer);
        }
        ends
    }
}

fn gpu_bytes(model: &Model, mapping: &Mapping) -> usize {
    let guests = model.nodes.iter().zip(&mapping.places).filter(|(_, place)| **place == Place::Gpu);
    sizes::gpu_bytes(guests.map(|(node, _)| node.ports.len()).sum())
}

/// Sizes a ring for the capacities of its readers.
pub fn fit_ring(ends: &mut [End], writer: usize) {
    let readers = ends[writer].peers.clone();
    let most = |of: fn(&End) -> u64| readers.iter().map(|&reader| of(&ends[reader])).fold(1, u64::max);
    let (ring, read) = (most(|end| end.capacity), most(|end| end.window));
    for number in readers.into_iter().chain([writer]) {
        let end = &mut ends[number];
        (end.ring, end.overhang) = (ring, read.max(end.window) - 1);
        end.stride = end.crossing.map_or(u64::MAX, |_| windows::stride(ring as usize, end.window as usize) as u64);
        end.doublings = (ring as f64 / end.usual as f64).log2().max(0.0);
    }
}
