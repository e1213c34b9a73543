//! Builds nodes and rings from a description, and resizes rings while nothing runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use raise_policy::{graph, sizes};

use crate::boundary::Boundary;
use crate::channel::{End, Party, Ring, Side};
use crate::description::{Description, Kind, PortType, Terminal};
use crate::error::Result;
use crate::gpu::{self, Gpu};
use crate::natives::Natives;
use crate::node::{Body, Mode, Node};
use crate::profile;

pub struct Network {
    /// In topological order, as far as cycles allow.
    pub nodes: Vec<Node>,
    pub labels: Vec<Label>,
    /// The nodes of the instances, and then those of the network's inputs and outputs.
    pub declared: Vec<usize>,
    /// For each node, one that stands for all those on a cycle with it.
    pub components: Vec<usize>,
    pub natives: Natives,
    pub gpu: Gpu,
    /// The channels that have grown to end a deadlock, each with the bytes that it held before.
    pub grown: BTreeMap<Channel, usize>,
    default_bytes: usize,
}

pub struct Label {
    /// Inputs first. The network's own ports have none.
    pub ports: Vec<String>,
    pub partition: Option<usize>,
}

/// A channel, by the input at which it ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel {
    pub node: usize,
    pub port: usize,
}

/// The ports of a node that has yet to be made.
struct Shape<'a> {
    inputs: &'a [PortType],
    outputs: &'a [PortType],
    on_gpu: Option<&'a Kind>,
}

impl Shape<'_> {
    fn side(&self, port: usize) -> Side {
        self.on_gpu.map_or(Side::Cpu, |kind| if kind.resident.contains(&port) { Side::Gpu } else { Side::Both })
    }
}

impl Network {
    /// `boundaries` serve the network's inputs and then its outputs. Every actor has initialised when this returns.
    pub fn new(description: &mut Description, boundaries: Vec<Boundary>, natives: Natives) -> Result<Self> {
        let gpu = Gpu::start(description);
        let shapes = shapes(description);
        let (instances, inputs) = (description.instances.len(), description.inputs.list.len());
        let locate = |terminal: Terminal, own: usize| match terminal.instance {
            Some(instance) => (instance, terminal.port),
            None => (own + terminal.port, 0),
        };
        let mut successors = vec![Vec::new(); shapes.len()];
        let mut readers: Vec<Vec<Vec<_>>> = shapes.iter().map(|shape| vec![Vec::new(); shape.outputs.len()]).collect();
        for link in &description.links {
            let ((writer, output), (reader, input)) =
                (locate(link.from, instances), locate(link.to, instances + inputs));
            successors[writer].push(reader);
            readers[writer][output].push((reader, input, link.capacity));
        }
        let mut declared = vec![0; shapes.len()];
        for (rank, vertex) in graph::topological_order(&successors).into_iter().enumerate() {
            declared[vertex] = rank;
        }
        let default_bytes = sizes::default_bytes(description.links.len());
        let ends = connect(&shapes, readers, &declared, default_bytes)?;

        let mut boundaries = boundaries.into_iter();
        let mut made = Vec::with_capacity(shapes.len());
        for (vertex, (shape, ends)) in shapes.iter().zip(ends).enumerate() {
            let mut ports: Vec<_> = shape.inputs.iter().chain(shape.outputs).map(|port| port.name.clone()).collect();
            if let Some(instance) = description.instances.get(vertex) {
                let kind = &description.kinds[instance.kind];
                let mut node = Node::new(instance.name.clone(), Body::of(kind, shape.on_gpu)?, ends, kind.is_serial)?;
                if description.may_exit && kind.is_serial && node.is_source() {
                    node.mode = Mode::Paced;
                } else if kind.is_silent && node.is_source() && node.is_sink() {
                    node.mode = Mode::Stopped;
                }
                let label = Label { ports, partition: instance.partition };
                made.push((declared[vertex], (node, label)));
            } else if let Some(boundary) = boundaries.next() {
                let node = Node::new(ports.remove(0), Body::Boundary(Box::new(boundary)), ends, true)?;
                made.push((declared[vertex], (node, Label { ports, partition: None })));
            }
        }
        made.sort_unstable_by_key(|&(rank, _)| rank);
        let (nodes, labels) = made.into_iter().map(|(_, both)| both).unzip();
        let (components, grown) = Default::default();
        let mut network = Self { nodes, labels, declared, components, natives, gpu, grown, default_bytes };
        network.components = graph::components(&network.successors());
        profile::start(&network)?;
        for &index in &network.declared[..instances] {
            network.nodes[index].call(index, &network.natives);
            profile::note_call(index, &network.nodes[index], 0);
            network.nodes[index].has_fired = false;
        }
        gpu::move_in(&mut network, description);
        profile::note_initialised();
        Ok(network)
    }

    fn successors(&self) -> Vec<Vec<usize>> {
        let mut successors = vec![Vec::new(); self.nodes.len()];
        self.channels().for_each(|(writer, channel)| successors[writer].push(channel.node));
        successors
    }

    /// Every channel, with the node that writes to it.
    pub fn channels(&self) -> impl Iterator<Item = (usize, Channel)> {
        self.nodes.iter().enumerate().flat_map(|(node, Node { ends, .. })| {
            let inputs = ends.iter().take_while(|end| end.reader.is_some()).enumerate();
            inputs.filter_map(move |(port, end)| Some((end.ring.writer.node()?, Channel { node, port })))
        })
    }

    pub fn end(&self, channel: Channel) -> &End {
        &self.nodes[channel.node].ends[channel.port]
    }

    pub fn reader(&self, channel: Channel) -> Party {
        let end = self.end(channel);
        end.ring.readers[end.reader.unwrap_or(0)].party
    }

    /// As in `source.Out -> filter.In`.
    pub fn name(&self, channel: Channel) -> String {
        let port = |party: Party| {
            let Some(node) = party.node.map(|node| node as usize) else { return "nothing".into() };
            let (name, port) = (&self.nodes[node].name, self.labels[node].ports.get(party.port as usize));
            port.map_or(name.clone(), |port| format!("{name}.{port}"))
        };
        format!("{} -> {}", port(self.end(channel).ring.writer.party), port(self.reader(channel)))
    }

    pub fn can_grow(&self, channel: Channel) -> bool {
        let reader = self.reader(channel);
        !reader.is_fixed && reader.capacity <= sizes::GROWTH_LIMIT / 2
    }

    pub fn double(&mut self, channels: &[Channel]) -> Result<()> {
        for &channel in channels {
            let capacity = self.reader(channel).capacity;
            self.grown.entry(channel).or_insert(capacity);
        }
        self.widen(channels.iter().map(|&channel| (channel, 2 * self.reader(channel).capacity)).collect())
    }

    /// Prepares the channels for nodes that run on the given threads.
    pub fn spread(&mut self, threads: &[usize]) -> Result<()> {
        let crossing = self.channels().filter(|&(writer, channel)| threads[writer] != threads[channel.node]);
        let longer = crossing.filter_map(|(_, channel)| {
            let token = self.end(channel).ring.token;
            let capacity = sizes::crossing(self.default_bytes, token) * token;
            (self.can_grow(channel) && self.reader(channel).capacity < capacity).then_some((channel, capacity))
        });
        self.widen(longer.collect())?;
        for (node, &thread) in self.nodes.iter_mut().zip(threads) {
            for end in &mut node.ends {
                end.set_crossing(end.peers().iter().filter_map(|peer| peer.node()).any(|peer| threads[peer] != thread));
            }
        }
        Ok(())
    }

    fn widen(&mut self, capacities: Vec<(Channel, usize)>) -> Result<()> {
        let mut by_writer: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (channel, capacity) in capacities {
            let end = self.end(channel);
            if let (Some(node), Some(reader)) = (end.ring.writer.node(), end.reader) {
                by_writer.entry((node, end.ring.writer.party.port as usize)).or_default().push((reader, capacity));
            }
        }
        for ((node, port), capacities) in by_writer {
            let ring = Arc::new(self.nodes[node].ends[port].ring.widened(&capacities)?);
            for mark in ring.readers.iter().chain([&ring.writer]) {
                if let Some(node) = mark.node() {
                    self.nodes[node].ends[mark.party.port as usize].move_to(ring.clone());
                }
            }
        }
        gpu::equip(self);
        Ok(())
    }

    /// Whether an actor that is no source has exited, which asks for the whole program to end.
    pub fn is_closing(&self) -> bool {
        self.nodes.iter().any(|node| node.mode == Mode::Exited && !node.is_source())
    }

    /// After such an exit, stops the sources and the cycles that nothing feeds, so that the rest runs dry.
    pub fn follow_exits(&mut self) {
        if !self.natives.take_exit() || !self.is_closing() {
            return;
        }
        let mut runs_dry = vec![false; self.nodes.len()];
        for (writer, channel) in self.channels() {
            runs_dry[self.components[channel.node]] |= self.components[writer] != self.components[channel.node];
        }
        for (node, &component) in self.nodes.iter().zip(&self.components) {
            runs_dry[component] |= node.mode == Mode::Exited;
        }
        for (node, &component) in self.nodes.iter_mut().zip(&self.components) {
            if !runs_dry[component] {
                node.mode = Mode::Stopped;
            }
        }
    }
}

/// The instances, and then a node that writes each input of the network, and one that reads each output.
fn shapes(description: &Description) -> Vec<Shape<'_>> {
    let kinds = description.instances.iter().map(|it| (&description.kinds[it.kind], description.kind_on_gpu(it)));
    (kinds.map(|(kind, on_gpu)| Shape { inputs: &kind.inputs.list, outputs: &kind.outputs.list, on_gpu }))
        .chain(description.inputs.list.chunks(1).map(|outputs| Shape { inputs: &[], outputs, on_gpu: None }))
        .chain(description.outputs.list.chunks(1).map(|inputs| Shape { inputs, outputs: &[], on_gpu: None }))
        .collect()
}

/// A shape, one of its inputs, and the capacity that the user gave.
type Target = (usize, usize, Option<usize>);

/// Makes a ring for each output and each unconnected input, and gives every shape its ends.
fn connect(
    shapes: &[Shape],
    targets: Vec<Vec<Vec<Target>>>,
    ranks: &[usize],
    default_bytes: usize,
) -> Result<Vec<Vec<End>>> {
    let party = |shape: usize, port: usize, of: &PortType, tokens: usize, is_fixed: bool| Party {
        node: Some(ranks[shape] as u32),
        port: port as u32,
        window: of.window.saturating_mul(of.token),
        capacity: tokens.saturating_mul(of.token),
        is_fixed,
        side: shapes[shape].side(port),
    };
    let gpu_ports: usize =
        shapes.iter().filter(|it| it.on_gpu.is_some()).map(|it| it.inputs.len() + it.outputs.len()).sum();
    let gpu_bytes = sizes::gpu_bytes(gpu_ports);
    let mut inputs: Vec<Vec<_>> = shapes.iter().map(|shape| shape.inputs.iter().map(|_| None).collect()).collect();
    let mut outputs = Vec::with_capacity(shapes.len());
    for (writer, (shape, targets)) in shapes.iter().zip(targets).enumerate() {
        let mut ends = Vec::with_capacity(targets.len());
        // An input that no action uses would only hold up the writer. A source that nobody reads may be held, though.
        let is_used = |&(reader, input, _): &Target| shapes[reader].inputs[input].window > 0;
        let has_work = !shape.inputs.is_empty() || targets.iter().flatten().any(is_used);
        for (port, (output, mut targets)) in shape.outputs.iter().zip(targets).enumerate() {
            if has_work {
                targets.retain(is_used);
            }
            let readers: Vec<Party> = (targets.iter())
                .map(|&(reader, port, given)| {
                    let input = &shapes[reader].inputs[port];
                    let bytes = shape.on_gpu.or(shapes[reader].on_gpu).map_or(default_bytes, |_| gpu_bytes);
                    let tokens = sizes::capacity(output.window, input.window, given, bytes / output.token);
                    party(reader, port, input, tokens, given.is_some())
                })
                .collect();
            let discarded = sizes::discarded_bytes(shape.on_gpu.map(|_| gpu_bytes));
            let least = if readers.is_empty() { output.window.max(discarded / output.token) } else { 0 };
            let writer = party(writer, shape.inputs.len() + port, output, least, true);
            let ring = Arc::new(Ring::new(output.token, writer, &readers)?);
            for (index, &(reader, port, _)) in targets.iter().enumerate() {
                inputs[reader][port] = Some(End::new(ring.clone(), Some(index)));
            }
            ends.push(End::new(ring, None));
        }
        outputs.push(ends);
    }
    let unconnected = |shape: usize, port: usize| {
        let input = &shapes[shape].inputs[port];
        let reader = Party { window: 0, ..party(shape, port, input, 1, true) };
        Ok(End::new(Arc::new(Ring::new(input.token, Party { node: None, ..reader }, &[reader])?), Some(0)))
    };
    (inputs.into_iter().zip(outputs).enumerate())
        .map(|(shape, (inputs, outputs))| {
            let inputs =
                inputs.into_iter().enumerate().map(|(port, end)| end.map_or_else(|| unconnected(shape, port), Ok));
            inputs.chain(outputs.into_iter().map(Ok)).collect()
        })
        .collect()
}
