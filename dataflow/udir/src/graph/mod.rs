//! The graph: operators in a tree of regions. All the operators of a region fire equally often.

mod operator;
mod tidy;
mod verify;

use std::iter;

use raise_scop::Type;

pub use self::operator::Operator;
use crate::value::Constant;
use crate::{Machine, Place};

pub type NodeId = usize;
pub type RegionId = usize;

/// The function's own region.
pub const ROOT: RegionId = 0;
/// It bounds the recursion of every pass.
pub const MOST_DEPTH: usize = 1000;
/// The bytes of all objects together.
pub const MOST_MEMORY: usize = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    pub(crate) function: String,
    pub(crate) machine: Option<Machine>,
    pub(crate) files: Vec<String>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) objects: Vec<Object>,
    pub(crate) regions: Vec<Region>,
    /// Once it is tidy, each region's are together, and each follows its inputs, but for those that come back.
    pub(crate) nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    /// What a pointer's argument is a list of.
    pub element: Option<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub name: String,
    pub size: usize,
    /// If it outlives the run, the type by which it is shown.
    pub element: Option<Type>,
    /// Its first bytes. The rest are zero.
    pub data: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub kind: Kind,
    pub parent: RegionId,
    pub depth: usize,
}

/// The regions of one construct have consecutive numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Call,
    /// It runs once, and again for as long as its decider is true.
    Loop,
    /// Inside a loop, the steers of the tokens that go round, and of those that leave.
    Again,
    Done,
    Then,
    Else,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub operator: Operator,
    /// Of its first output. Without one, the token only says that something has happened.
    pub ty: Option<Type>,
    pub inputs: Vec<Input>,
    pub region: RegionId,
    pub line: Line,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Line {
    pub file: usize,
    pub number: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    /// It is always there.
    Constant(Constant),
    /// An output of a node.
    Port(NodeId, usize),
}

/// What a region holds directly. A construct goes by its first region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Node(NodeId),
    Construct(RegionId),
}

impl Input {
    /// A token for which nothing need wait.
    pub const READY: Self = Self::truth(false);

    pub const fn truth(value: bool) -> Self {
        Self::Constant(Constant { ty: Type::Bool, bits: value as u64 })
    }

    pub fn int(ty: Type, value: i128) -> Self {
        Self::Constant(Constant::int(ty, value))
    }

    pub fn node(self) -> Option<NodeId> {
        if let Self::Port(node, _) = self { Some(node) } else { None }
    }

    pub fn bits(self) -> Option<u64> {
        if let Self::Constant(constant) = self { Some(constant.bits) } else { None }
    }
}

impl Node {
    /// Another operator, of the same type and in the same place.
    pub fn with(&self, operator: Operator, inputs: impl Into<Vec<Input>>) -> Self {
        Self { operator, inputs: inputs.into(), ..*self }
    }

    pub fn within(self, region: RegionId) -> Self {
        Self { region, ..self }
    }

    pub fn typed(self, ty: Option<Type>) -> Self {
        Self { ty, ..self }
    }
}

impl Graph {
    pub(crate) fn new(function: String) -> Self {
        Self { function, regions: vec![Region { kind: Kind::Function, parent: ROOT, depth: 0 }], ..Self::default() }
    }

    /// The one that it has been lowered to.
    pub fn machine(&self) -> Option<Machine> {
        self.machine
    }

    pub fn function(&self) -> &str {
        &self.function
    }

    /// How many a machine has to hold.
    pub fn operators(&self) -> usize {
        self.nodes.iter().filter(|node| node.operator.is_counted()).count()
    }

    pub(crate) fn add(&mut self, node: Node) -> Input {
        self.nodes.push(node);
        Input::Port(self.nodes.len() - 1, 0)
    }

    /// Adds the regions of a call, a loop or a branch, and gives the first.
    pub(crate) fn open(&mut self, kind: Kind, parent: RegionId) -> RegionId {
        let (first, depth) = (self.regions.len(), self.regions[parent].depth + 1);
        self.regions.push(Region { kind, parent, depth });
        match kind {
            Kind::Then => self.regions.push(Region { kind: Kind::Else, parent, depth }),
            Kind::Loop => self.regions.extend([Kind::Again, Kind::Done].map(|kind| Region {
                kind,
                parent: first,
                depth: depth + 1,
            })),
            _ => {}
        }
        first
    }

    pub(crate) fn kind(&self, region: RegionId) -> Kind {
        self.regions[region].kind
    }

    pub(crate) fn parent(&self, region: RegionId) -> RegionId {
        self.regions[region].parent
    }

    /// The first region of the construct that a region is part of.
    pub(crate) fn construct(&self, region: RegionId) -> RegionId {
        match self.kind(region) {
            Kind::Else | Kind::Again => region - 1,
            Kind::Done => region - 2,
            _ => region,
        }
    }

    /// All the regions of a construct.
    pub(crate) fn parts(&self, construct: RegionId) -> std::ops::Range<RegionId> {
        let others = (construct + 1..self.regions.len()).take_while(|&it| self.construct(it) == construct);
        construct..construct + 1 + others.count()
    }

    /// The steer that leads into a region, if one does.
    pub(crate) fn steer_into(&self, region: RegionId) -> Option<Operator> {
        match self.kind(region) {
            Kind::Then | Kind::Again => Some(Operator::Steer(true)),
            Kind::Else | Kind::Done => Some(Operator::Steer(false)),
            _ => None,
        }
    }

    /// A region and those around it, from the inside.
    pub(crate) fn ancestors(&self, region: RegionId) -> impl Iterator<Item = RegionId> {
        iter::successors(Some(region), |&inner| (inner != ROOT).then(|| self.parent(inner)))
    }

    pub(crate) fn is_inside(&self, inner: RegionId, outer: RegionId) -> bool {
        self.ancestors(inner).any(|it| it == outer)
    }

    /// The region directly inside `outer` that holds a node, unless `outer` itself does.
    pub(crate) fn part_holding(&self, node: NodeId, outer: RegionId) -> Option<RegionId> {
        self.ancestors(self.nodes[node].region).take_while(|&it| it != outer).last()
    }

    /// The innermost loop, call or function around a region.
    pub(crate) fn context(&self, region: RegionId) -> RegionId {
        self.ancestors(region).find(|&it| self.steer_into(it).is_none()).unwrap_or(ROOT)
    }

    pub(crate) fn source(&self, input: Input) -> Option<&Node> {
        input.node().map(|node| &self.nodes[node])
    }

    pub(crate) fn region_of(&self, input: Input) -> RegionId {
        self.source(input).map_or(ROOT, |node| node.region)
    }

    pub(crate) fn type_of(&self, input: Input) -> Option<Type> {
        match input {
            Input::Constant(constant) => Some(constant.ty),
            Input::Port(node, 0) => self.nodes[node].ty,
            Input::Port(..) => Some(Type::Bool),
        }
    }

    /// The construct that an `exit` or a `merge` takes its values from.
    pub(crate) fn left_by(&self, node: &Node) -> Option<RegionId> {
        let constructs = node.inputs.iter().map(|&input| self.construct(self.region_of(input)));
        let mut inner = constructs.filter(|&it| it != ROOT && self.parent(it) == node.region);
        inner.next_back()
    }

    /// The region from which an operator of UDIR must get an input.
    pub(crate) fn home(&self, node: &Node, position: usize) -> RegionId {
        let inner = || self.left_by(node).unwrap_or(node.region);
        match (node.operator, position) {
            (Operator::Enter, 0) | (Operator::Stream, 0 | 1) | (Operator::Counter(_) | Operator::Steer(_), _) => {
                self.parent(node.region)
            }
            (Operator::Enter, 2) => node.region + 1,
            (Operator::Merge, 1 | 2) => inner() + position - 1,
            (Operator::Exit, _) if self.kind(inner()) == Kind::Loop => inner() + 2,
            (Operator::Exit, _) => inner(),
            _ => node.region,
        }
    }

    /// The items of each region, in the order of their first nodes.
    pub(crate) fn outline(&self) -> Vec<Vec<Item>> {
        let (mut items, mut is_listed) = (vec![Vec::new(); self.regions.len()], vec![false; self.regions.len()]);
        for (id, node) in self.nodes.iter().enumerate() {
            items[node.region].push(Item::Node(id));
            let mut construct = self.construct(node.region);
            while construct != ROOT && !std::mem::replace(&mut is_listed[construct], true) {
                items[self.parent(construct)].push(Item::Construct(construct));
                construct = self.construct(self.parent(construct));
            }
        }
        items
    }

    pub(crate) fn place(&self, line: Line) -> Place {
        Place { file: self.files.get(line.file).cloned().unwrap_or_default(), line: line.number }
    }

    /// As in "`%7 = load`".
    pub(crate) fn name(&self, node: NodeId) -> String {
        format!("`%{node} = {}`", self.nodes[node].operator)
    }
}
