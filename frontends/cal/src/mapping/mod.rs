//! XCF and BXDF: the thread of each instance, and the size of each buffer.

mod spelling;

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;
use raise_dpn::{End, Network};
use raise_scop::Span;
use spelling::Spelling;

use crate::diagnostic::{Diagnostic, Reported};
use crate::library::{self, Library};
use crate::syntax::ast::Name;
use crate::syntax::xml::{Element, Xml};

/// In tokens.
pub const MAX_CAPACITY: usize = 1 << 30;

const SOURCE: &[&str] = &["source", "source-actor", "src"];
const SOURCE_PORT: &[&str] = &["source-port", "src-port"];
const TARGET: &[&str] = &["target", "target-actor", "dst"];
const TARGET_PORT: &[&str] = &["target-port", "dst-port"];

struct Mapper<'a> {
    library: &'a Library,
    network: &'a mut Network,
    /// The link that ends at each port of each instance.
    links: HashMap<(Option<usize>, String), usize>,
    /// The thread of each partition that has instances.
    threads: HashMap<String, usize>,
    /// Where each instance was given a thread.
    placed: HashMap<usize, Span>,
    /// The first `Partitioning` that has instances.
    partitioning: Option<Span>,
    default_size: Option<usize>,
}

/// Where two files size one buffer, the later counts.
pub fn apply(files: &[PathBuf], network: &mut Network, library: &Library) -> Result<(), Reported> {
    if files.is_empty() {
        return Ok(());
    }
    let ends = network.links.iter().map(|link| (link.to.instance, network.target(link).name.clone()));
    let (links, (threads, placed)) = (ends.zip(0..).collect(), Default::default());
    let mut mapper = Mapper { library, network, links, threads, placed, partitioning: None, default_size: None };
    for file in files {
        let text = library::read(file).map_err(|error| library.unreadable(file, &error))?;
        let xml = Xml::parse(&text, library.add_text(file, &text));
        xml.and_then(|xml| mapper.file(xml.root())).map_err(|error| library.report(error))?;
    }
    mapper.finish()
}

impl Mapper<'_> {
    fn file(&mut self, root: Element) -> Result<(), Diagnostic> {
        if !root.is("Configuration") && !root.is("bxdf") {
            return Err(Diagnostic::error(
                root.span(),
                "the root of a mapping is a `Configuration` or a `bxdf` element",
            ));
        }
        if let Some(text) = root.attribute("default-size") {
            self.default_size = Some(size(&text)?);
        }
        let partitions = root.all("Partitioning").flat_map(|it| it.all("Partition").map(move |inner| (it, inner)));
        let instances = partitions.flat_map(|(outer, it)| it.all("Instance").map(move |inner| (outer, it, inner)));
        let connections = root.children().chain(root.all("Connections").flat_map(Element::children));
        let connections = connections.filter(|it| it.is("Connection") || it.is("fifo-connection"));
        // Other connections place variables in memories.
        let (instances, connections) =
            (instances.collect_vec(), connections.filter(|it| it.attribute("var").is_none()).collect_vec());

        let ends = connections.iter().flat_map(|it| [SOURCE, TARGET].map(|end| it.require(end)));
        let names = instances.iter().map(|(.., it)| it.require(&["id"])).chain(ends).flatten().collect_vec();
        let spelling = Spelling::that_fits(self.network, &names);
        let library = self.library;
        for (partitioning, partition, instance) in instances.into_iter().take_while(|_| !library.is_full()) {
            self.partitioning.get_or_insert(partitioning.span());
            library.report_all(self.place(partition, instance, &spelling).err());
        }
        for connection in connections.into_iter().take_while(|_| !library.is_full()) {
            library.report_all(self.resize(connection, &spelling).err());
        }
        Ok(())
    }

    fn place(&mut self, partition: Element, instance: Element, spelling: &Spelling) -> Result<(), Diagnostic> {
        let (id, name) = (partition.require(&["id"])?, instance.require(&["id"])?);
        let instance = spelling.find(&name)?;
        if let Some(first) = self.placed.insert(instance, name.span) {
            return Err(Diagnostic::error(name.span, format!("`{name}` is mapped twice")).label(first, "first here"));
        }
        let next = self.threads.len();
        self.network.instances[instance].partition = Some(*self.threads.entry(id.text).or_insert(next));
        Ok(())
    }

    fn resize(&mut self, connection: Element, spelling: &Spelling) -> Result<(), Diagnostic> {
        // Without an instance, the port is the network's own.
        let instance = |end| connection.require(end).ok().map(|name| spelling.find(&name)).transpose();
        let (source, source_port) = (instance(SOURCE)?, connection.require(SOURCE_PORT)?);
        let (target, target_port) = (instance(TARGET)?, connection.require(TARGET_PORT)?);
        let describe = |instance: Option<usize>, port: &str| match instance {
            Some(instance) => format!("`{}.{port}`", self.network.instances[instance].name),
            None => format!("`{port}`"),
        };
        let missing = || {
            let (from, to) = (describe(source, &source_port.text), describe(target, &target_port.text));
            Diagnostic::error(connection.span(), format!("no channel leads from {from} to {to}"))
        };
        let position = *self.links.get(&(target, target_port.text.clone())).ok_or_else(missing)?;
        let link = &self.network.links[position];
        let (End { instance, .. }, port) = (link.from, &self.network.source(link).name);
        if instance != source || *port != source_port.text {
            return Err(missing().help(format!("the one that ends there starts at {}", describe(instance, port))));
        }
        if let Some(text) = connection.attribute("size") {
            self.network.links[position].capacity = Some(size(&text)?);
        }
        Ok(())
    }

    fn finish(self) -> Result<(), Reported> {
        for link in &mut self.network.links {
            link.capacity = link.capacity.or(self.default_size);
        }
        let unplaced = self.network.instances.iter().filter(|instance| instance.partition.is_none()).collect_vec();
        let Some(span) = self.partitioning.filter(|_| !unplaced.is_empty()) else { return Ok(()) };
        let (shown, rest) = unplaced.split_at(unplaced.len().min(8));
        let names = shown.iter().map(|instance| format!("`{}`", instance.name)).join(", ");
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        Err(self.library.report(Diagnostic::error(span, format!("no partition has {names}{more}"))))
    }
}

fn size(text: &Name) -> Result<usize, Diagnostic> {
    text.text.trim().parse().ok().filter(|size| (1..=MAX_CAPACITY).contains(size)).ok_or_else(|| {
        Diagnostic::error(text.span, format!("the size of a buffer must be a number from 1 to {MAX_CAPACITY}"))
    })
}
