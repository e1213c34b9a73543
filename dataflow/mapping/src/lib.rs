//! XCF and BXDF: the place of each instance, and the size of each buffer.
//!
//! The compiler reads them for `--config`, and a program for `-m`. So this knows a network only by its names.

mod problem;
mod spelling;
pub mod xml;

use std::collections::HashMap;

use itertools::Itertools;

pub use self::problem::{Problem, Span, suggestion};
use self::spelling::Spelling;
use self::xml::{Element, Value, Xml};

/// In tokens.
pub const MAX_CAPACITY: usize = 1 << 30;
const MOST_PROBLEMS: usize = 100;

const SOURCE: &[&str] = &["source", "source-actor", "src"];
const SOURCE_PORT: &[&str] = &["source-port", "src-port"];
const TARGET: &[&str] = &["target", "target-actor", "dst"];
const TARGET_PORT: &[&str] = &["target-port", "dst-port"];

/// The position of an instance, or none for the network itself, and the name of a port.
pub type Terminal<'a> = (Option<usize>, &'a str);

/// What some files say. Where two size one buffer, the later counts.
pub struct Mapping {
    /// One for each instance, or none at all.
    pub places: Vec<Place>,
    /// One for each link.
    pub sizes: Vec<Option<usize>>,
    /// For the links that have no other.
    pub default_size: Option<usize>,
}

#[derive(Clone)]
pub struct Place {
    /// Counted from zero, among those that have instances.
    pub partition: usize,
    pub is_gpu: bool,
    /// That of the instance's name.
    pub span: Span,
}

pub struct Reader<'a> {
    instances: &'a [&'a str],
    /// By the port at which it ends, the position of each link and where it starts.
    links: HashMap<Terminal<'a>, (usize, Terminal<'a>)>,
    partitions: HashMap<String, usize>,
    /// The first `Partitioning` that has instances.
    partitioning: Option<Span>,
    places: Vec<Option<Place>>,
    sizes: Vec<Option<usize>>,
    default_size: Option<usize>,
    problems: Vec<Problem>,
    /// Whether a file could not be read at all, so that instances are missing for no reason of their own.
    is_broken: bool,
}

impl<'a> Reader<'a> {
    /// Each link is its source and its target.
    pub fn new(instances: &'a [&'a str], links: impl Iterator<Item = [Terminal<'a>; 2]>) -> Self {
        let links = links.enumerate().map(|(position, [from, to])| (to, (position, from))).collect_vec();
        let (places, sizes) = (vec![None; instances.len()], vec![None; links.len()]);
        let (partitions, partitioning, default_size, problems, is_broken) = Default::default();
        let links = links.into_iter().collect();
        Self { instances, links, partitions, partitioning, places, sizes, default_size, problems, is_broken }
    }

    /// Spans count from `offset`.
    pub fn read(&mut self, text: &str, offset: usize) {
        if let Err(problem) = Xml::parse(text, offset).and_then(|xml| self.file(xml.root())) {
            self.problems.push(problem);
            self.is_broken = true;
        }
    }

    pub fn finish(mut self) -> Result<Mapping, Vec<Problem>> {
        let unplaced = self.instances.iter().zip(&self.places).filter(|(_, place)| place.is_none()).collect_vec();
        if let Some(span) = self.partitioning.filter(|_| !unplaced.is_empty() && !self.is_broken) {
            let (shown, rest) = unplaced.split_at(unplaced.len().min(8));
            let names = shown.iter().map(|(name, _)| format!("`{name}`")).join(", ");
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            self.problems.push(Problem::new(span, format!("no partition has {names}{more}")));
        }
        let places = self.places.into_iter().flatten().collect();
        let mapping = Mapping { places, sizes: self.sizes, default_size: self.default_size };
        if self.problems.is_empty() { Ok(mapping) } else { Err(self.problems) }
    }

    fn file(&mut self, root: Element) -> Result<(), Problem> {
        if !root.is("Configuration") && !root.is("bxdf") {
            return Err(Problem::new(root.span(), "the root of a mapping is a `Configuration` or a `bxdf` element"));
        }
        if let Some(text) = root.attribute("default-size") {
            self.default_size = Some(size(text)?);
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
        let spelling = Spelling::that_fits(self.instances, &names);
        for (partitioning, partition, instance) in instances {
            self.partitioning.get_or_insert(partitioning.span());
            self.attempt(|this| this.place(partition, instance, &spelling));
        }
        for connection in connections {
            self.attempt(|this| this.resize(connection, &spelling));
        }
        Ok(())
    }

    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<(), Problem>) {
        if self.problems.len() < MOST_PROBLEMS {
            let outcome = step(self);
            self.problems.extend(outcome.err());
        }
    }

    fn place(&mut self, partition: Element, instance: Element, spelling: &Spelling) -> Result<(), Problem> {
        let (id, name) = (partition.require(&["id"])?, instance.require(&["id"])?);
        let place = &mut self.places[spelling.find(&name)?];
        if let Some(first) = place {
            let problem = Problem::new(name.span, format!("`{}` is mapped twice", name.text));
            return Err(Problem { first: Some(first.span.clone()), ..problem });
        }
        let (is_gpu, next) = (is_gpu(partition), self.partitions.len());
        *place = Some(Place { partition: *self.partitions.entry(id.text).or_insert(next), is_gpu, span: name.span });
        Ok(())
    }

    fn resize(&mut self, connection: Element, spelling: &Spelling) -> Result<(), Problem> {
        // Without an instance, the port is the network's own.
        let instance = |end| connection.require(end).ok().map(|name| spelling.find(&name)).transpose();
        let (source, source_port) = (instance(SOURCE)?, connection.require(SOURCE_PORT)?);
        let (target, target_port) = (instance(TARGET)?, connection.require(TARGET_PORT)?);
        let (from, to) = ((source, source_port.text.as_str()), (target, target_port.text.as_str()));
        let describe = |(instance, port): Terminal| match instance {
            Some(instance) => format!("`{}.{port}`", self.instances[instance]),
            None => format!("`{port}`"),
        };
        let missing =
            || Problem::new(connection.span(), format!("no channel leads from {} to {}", describe(from), describe(to)));
        let &(position, start) = self.links.get(&to).ok_or_else(missing)?;
        if start != from {
            return Err(missing().help(format!("the one that ends there starts at {}", describe(start))));
        }
        if let Some(text) = connection.attribute("size") {
            self.sizes[position] = Some(size(text)?);
        }
        Ok(())
    }
}

/// Exelixi's CUDA back end calls the GPU's partition `PG`. Others have a word for it, as in `gpu0` or `nvidia-cuda`.
fn is_gpu(partition: Element) -> bool {
    let is_word = |word: &str| ["gpu", "cuda"].iter().any(|own| word.eq_ignore_ascii_case(own));
    let mut values = ["id", "pe", "code-generator"].into_iter().filter_map(|name| partition.attribute(name));
    partition.attribute("id").is_some_and(|id| id.text.eq_ignore_ascii_case("PG"))
        || values.any(|value| value.text.split(|c: char| !c.is_alphabetic()).any(is_word))
}

fn size(Value { text, span }: Value) -> Result<usize, Problem> {
    let size = text.trim().parse().ok().filter(|size| (1..=MAX_CAPACITY).contains(size));
    size.ok_or_else(|| Problem::new(span, format!("the size of a buffer must be a number from 1 to {MAX_CAPACITY}")))
}
