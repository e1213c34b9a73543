//! The place of each node and the size of each buffer, and their files.

use std::fmt::Write;

use itertools::Itertools;
use quick_xml::escape::escape;
use raise_dpn::Network;
use raise_mapping::MAX_CAPACITY;
use raise_policy::MOST_GPU_THREADS;

use crate::model::{Model, Terminal};

pub(crate) const PROLOGUE: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Core(usize),
    Gpu,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mapping {
    /// One for each node.
    pub places: Vec<Place>,
    /// For each link, in tokens. Without one, the runtime decides.
    pub sizes: Vec<Option<u64>>,
}

impl Mapping {
    /// What the network's attributes and mapping files say. Where they place nothing, that is one thread.
    pub fn given(network: &Network, model: &Model) -> Self {
        let place = |it: &raise_dpn::Instance| it.on_gpu.map_or(Place::Core(it.partition.unwrap_or(0)), |_| Place::Gpu);
        let places = network.instances.iter().map(place).pad_using(model.nodes.len(), |_| Place::Core(0)).collect();
        Self { places, sizes: network.links.iter().map(|link| link.capacity.map(|it| it as u64)).collect() }
    }

    /// The same sizes with other places, as a program would take them from a file: pinned nodes are on the main thread,
    /// which has an instance if any core has. Cores are numbered as they first appear, so equal mappings are equal.
    pub fn placed(&self, model: &Model, place: impl FnMut(usize) -> Place) -> Self {
        let mut places = (0..model.nodes.len()).map(place).collect_vec();
        let pinned = || model.nodes.iter().positions(|node| node.is_pinned);
        pinned().for_each(|node| places[node] = Place::Core(0));
        let instances = || places.iter().zip(&model.nodes).filter(|it| !it.1.is_boundary()).map(|it| *it.0);
        let main = instances().find(|&place| place == Place::Core(0) && pinned().next().is_some());
        let order = main.into_iter().chain(instances()).filter(|&it| it != Place::Gpu).unique().collect_vec();
        for (place, _) in places.iter_mut().zip(&model.nodes).filter(|(_, node)| !node.is_boundary()) {
            *place = order.iter().position(|it| it == place).map_or(Place::Gpu, Place::Core);
        }
        Self { places, sizes: self.sizes.clone() }
    }

    pub fn cores(&self) -> usize {
        self.places.iter().map(|place| if let Place::Core(core) = place { core + 1 } else { 0 }).fold(1, usize::max)
    }

    pub fn uses_gpu(&self) -> bool {
        self.places.contains(&Place::Gpu)
    }

    /// The thread of each node. `order` is the network's.
    pub(crate) fn threads(&self, order: &[usize]) -> Vec<usize> {
        let (mut threads, mut guests) = (vec![0; order.len()], (self.cores()..self.cores() + MOST_GPU_THREADS).cycle());
        for &node in order {
            threads[node] = if let Place::Core(core) = self.places[node] { core } else { guests.next().unwrap_or(0) };
        }
        threads
    }

    pub fn xcf(&self, model: &Model) -> String {
        let mut text = format!("{PROLOGUE}<Configuration>\n  <Partitioning>\n");
        let instances = self.places.iter().zip(&model.nodes).filter(|(_, node)| !node.is_boundary());
        for (place, members) in &instances.sorted_by_key(|(place, _)| *place).chunk_by(|(place, _)| *place) {
            let id = if let Place::Core(core) = place { core.to_string() } else { "gpu".into() };
            let members =
                members.map(|(_, node)| format!("      <Instance id=\"{}\"/>\n", escape(&node.name))).join("");
            write!(text, "    <Partition id=\"{id}\">\n{members}    </Partition>\n").ok();
        }
        text + "  </Partitioning>\n</Configuration>\n"
    }

    pub fn bxdf(&self, model: &Model) -> String {
        let mut text = format!("{PROLOGUE}<bxdf network=\"{}\">\n", escape(&model.network));
        for (link, size) in model.links.iter().zip(&self.sizes).filter_map(|(link, size)| Some((link, (*size)?))) {
            let ([source, from], [target, to]) = (names(model, link.from), names(model, link.to));
            let ends = format!(r#"source="{source}" source-port="{from}" target="{target}" target-port="{to}""#);
            writeln!(text, r#"  <connection {ends} size="{}"/>"#, size.min(MAX_CAPACITY as u64)).ok();
        }
        text + "</bxdf>\n"
    }
}

/// Those of an instance and its port, escaped. The network's own ports have no instance.
pub(crate) fn names(model: &Model, end: Terminal) -> [String; 2] {
    let node = &model.nodes[end.0];
    [if node.is_boundary() { "" } else { &node.name }, &model.port(end).name].map(|name| escape(name).into())
}
