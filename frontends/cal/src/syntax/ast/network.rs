//! Networks, their entities and their connections.

use raise_scop::Span;

use super::{Declaration, Expr, Generator, Name, Path, Port, Type, Variable};

/// From NL or XDF.
#[derive(Clone, Debug)]
pub struct Network {
    pub name: Name,
    pub type_parameters: Vec<Name>,
    pub parameters: Vec<Variable>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Constants, functions and procedures.
    pub declarations: Vec<Declaration>,
    pub entities: Vec<(Name, Entity)>,
    pub structure: Vec<Structure>,
}

#[derive(Clone, Debug)]
pub enum Entity {
    Instance(Instance),
    If(Expr, Box<Entity>, Box<Entity>),
    List(Vec<Entity>, Vec<Generator>),
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub class: Path,
    pub arguments: Vec<(Name, Argument)>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Value(Expr),
    Type(Type),
}

#[derive(Clone, Debug)]
pub enum Structure {
    Connection(Box<Connection>),
    If(Vec<(Expr, Vec<Structure>)>, Vec<Structure>),
    Foreach(Vec<Generator>, Vec<Structure>),
}

#[derive(Clone, Debug)]
pub struct Connection {
    pub from: Endpoint,
    pub to: Endpoint,
    /// The `bufferSize` attribute.
    pub capacity: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    /// With its position in lists of entities. Without one, the port is the network's own.
    pub entity: Option<(Name, Vec<Expr>)>,
    pub port: Name,
    /// In an array of ports.
    pub index: Option<Expr>,
}
