//! Reads actors and networks from their operations, and checks every reference.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use melior::ir::attribute::{ArrayAttribute, FlatSymbolRefAttribute, IntegerAttribute, StringAttribute, TypeAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Type, ValueLike};

use super::OWNER;
use crate::Error;
use crate::builder::{self, BlockRef, Builder, Op};
use crate::lower::{code, edit};

type Result<T> = std::result::Result<T, Error>;

pub struct Actor<'c> {
    pub operation: Op<'c>,
    pub symbol: &'c str,
    pub name: &'c str,
    pub stack: i64,
    pub is_serial: bool,
    pub is_silent: bool,
    pub is_tentative: bool,
    pub resident: Vec<i64>,
    pub setup: Option<&'c str>,
    /// The inputs, and then the outputs.
    pub ports: Vec<Port<'c>>,
    pub variables: Vec<Variable<'c>>,
    pub actions: Vec<Action<'c>>,
    /// For each, the positions of its actions and of the states that they lead to.
    pub states: Vec<Vec<(usize, usize)>>,
    pub functions: Vec<Op<'c>>,
}

pub struct Port<'c> {
    pub name: &'c str,
    pub is_input: bool,
    pub token: Type<'c>,
}

pub struct Variable<'c> {
    pub name: &'c str,
    pub element: Type<'c>,
    pub length: Option<i64>,
    pub value: Option<Attribute<'c>>,
}

pub struct Action<'c> {
    pub name: &'c str,
    pub is_initialiser: bool,
    pub repeats: bool,
    pub is_burst: bool,
    /// The position of each port and its tokens, in the order of the body's arguments.
    pub rates: Vec<(usize, i64)>,
    pub guard: Option<BlockRef<'c>>,
    pub body: BlockRef<'c>,
}

pub struct Network<'c> {
    pub operation: Op<'c>,
    pub name: &'c str,
    pub ports: Vec<Port<'c>>,
    pub instances: Vec<Instance<'c>>,
    pub links: Vec<Link<'c>>,
}

pub struct Instance<'c> {
    pub name: &'c str,
    pub actor: &'c str,
    pub partition: Option<i64>,
    pub is_on_gpu: bool,
    /// The actor that it runs there, or why there is none.
    pub version: Option<&'c str>,
    pub refusal: Option<&'c str>,
}

pub struct Link<'c> {
    /// At each end, the position of the instance, if there is one, and the name of the port.
    pub ends: [(Option<usize>, &'c str); 2],
    pub size: Option<i64>,
}

/// The bytes of a token or an element.
pub fn bytes(ty: Type) -> i64 {
    code::bytes(ty).unwrap_or(size_of::<u64>() as i64)
}

fn invalid(message: String) -> Error {
    Error::Invalid { stage: "emitting", diagnostics: message }
}

fn ensure(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(invalid(message())) }
}

fn attribute<'c, T: TryFrom<Attribute<'c>>>(operation: Op<'c>, name: &str) -> Result<T> {
    let value = operation.attribute(name).ok().and_then(|value| T::try_from(value).ok());
    value.ok_or_else(|| invalid(format!("`{}` needs the attribute `{name}`", edit::name(operation))))
}

fn string<'c>(operation: Op<'c>, name: &str) -> Result<&'c str> {
    attribute(operation, name).map(|value: StringAttribute| value.value())
}

pub fn reference<'c>(operation: Op<'c>, name: &str) -> Result<&'c str> {
    attribute(operation, name).map(|value: FlatSymbolRefAttribute| value.value())
}

fn references<'c>(operation: Op<'c>, name: &str) -> Result<Vec<&'c str>> {
    let array: ArrayAttribute = attribute(operation, name)?;
    let element = |at| Some(FlatSymbolRefAttribute::try_from(array.element(at).ok()?).ok()?.value());
    (0..array.len()).map(element).collect::<Option<_>>().ok_or_else(|| invalid(format!("`{name}` must list symbols")))
}

fn integer(operation: Op, name: &str) -> Option<i64> {
    attribute(operation, name).map(|value: IntegerAttribute| value.value()).ok()
}

fn integers(operation: Op, name: &str) -> Vec<i64> {
    let Ok(array) = attribute::<ArrayAttribute>(operation, name) else { return Vec::new() };
    (0..array.len()).filter_map(|at| Some(IntegerAttribute::try_from(array.element(at).ok()?).ok()?.value())).collect()
}

/// The operations of one kind in the region of another.
fn inside<'c>(parent: Op<'c>, kind: &str) -> Vec<Op<'c>> {
    edit::blocks(parent).into_iter().flat_map(edit::children).filter(|&operation| edit::is(operation, kind)).collect()
}

/// The positions of some things by their names.
struct Table<'c> {
    kind: &'static str,
    positions: HashMap<&'c str, usize>,
}

impl<'c> Table<'c> {
    fn new(kind: &'static str, names: impl IntoIterator<Item = (usize, &'c str)>) -> Result<Self> {
        let mut positions = HashMap::new();
        for (position, name) in names {
            ensure(positions.insert(name, position).is_none(), || format!("there is more than one {kind} `{name}`"))?;
        }
        Ok(Self { kind, positions })
    }

    fn of_ports(ports: &[Port<'c>], is_input: bool) -> Result<Self> {
        let own = ports.iter().enumerate().filter(|(_, port)| port.is_input == is_input);
        Self::new(if is_input { "input" } else { "output" }, own.map(|(position, port)| (position, port.name)))
    }

    fn find(&self, name: &str) -> Result<usize> {
        self.positions.get(name).copied().ok_or_else(|| invalid(format!("there is no {} `{name}`", self.kind)))
    }
}

pub fn module(b: Builder<'_>) -> Result<(Vec<Actor<'_>>, Vec<Network<'_>>)> {
    let operations = edit::children(b.block());
    let mut functions = operations.iter().filter_map(|&it| Some((reference(it, OWNER).ok()?, it))).into_group_map();
    let of_kind = |kind| operations.iter().copied().filter(move |&operation| edit::is(operation, kind));
    let own = |operation| actor(b, operation, functions.remove(string(operation, "sym_name")?).unwrap_or_default());
    let actors: Vec<_> = of_kind("dpn.actor").map(own).try_collect()?;
    ensure(functions.is_empty(), || format!("there is no actor `{}`", functions.keys().sorted().join("`, `")))?;
    let networks = of_kind("dpn.network").map(|operation| network(operation, &actors)).try_collect()?;
    Ok((actors, networks))
}

fn ports(parent: Op<'_>) -> Result<Vec<Port<'_>>> {
    let port = |operation| {
        let token = attribute::<TypeAttribute>(operation, "type")?.value();
        Ok(Port { name: string(operation, "sym_name")?, is_input: string(operation, "direction")? == "input", token })
    };
    let mut ports: Vec<Port> = inside(parent, "dpn.port").into_iter().map(port).collect::<Result<_>>()?;
    ports.sort_by_key(|port| !port.is_input);
    Ok(ports)
}

fn actor<'c>(b: Builder<'c>, operation: Op<'c>, functions: Vec<Op<'c>>) -> Result<Actor<'c>> {
    let (symbol, ports) = (string(operation, "sym_name")?, ports(operation)?);
    let variable = |it: Op<'c>| {
        let element = attribute::<TypeAttribute>(it, "type")?.value();
        Ok(Variable {
            name: string(it, "sym_name")?,
            element,
            length: integer(it, "length"),
            value: it.attribute("value").ok(),
        })
    };
    let variables: Vec<_> = inside(operation, "dpn.variable").into_iter().map(variable).collect::<Result<_>>()?;
    let tables = [Table::of_ports(&ports, true)?, Table::of_ports(&ports, false)?];
    let actions: Vec<_> = inside(operation, "dpn.action").into_iter().map(|it| action(b, it, &tables)).try_collect()?;

    let states = inside(operation, "dpn.state");
    ensure(!states.is_empty(), || format!("`{symbol}` has no state"))?;
    let state_names: Vec<_> = states.iter().map(|&state| string(state, "sym_name")).try_collect()?;
    let state_table = Table::new("state", state_names.into_iter().enumerate())?;
    let ordinary = actions.iter().enumerate().filter(|(_, action)| !action.is_initialiser);
    let action_table = Table::new("action", ordinary.map(|(position, action)| (position, action.name)))?;
    let transitions = |state| {
        let (actions, next) = (references(state, "actions")?, references(state, "next")?);
        ensure(actions.len() == next.len(), || "each action of a state needs a next state".into())?;
        actions
            .into_iter()
            .zip(next)
            .map(|(action, next)| Ok((action_table.find(action)?, state_table.find(next)?)))
            .collect()
    };
    let actor = Actor {
        operation,
        symbol,
        name: string(operation, "name")?,
        stack: integer(operation, "stack").unwrap_or(0),
        is_serial: operation.has_attribute("serial"),
        is_silent: operation.has_attribute("silent"),
        is_tentative: operation.has_attribute("tentative"),
        resident: integers(operation, "resident"),
        setup: reference(operation, "setup").ok(),
        states: states.into_iter().map(transitions).collect::<Result<_>>()?,
        ports,
        variables,
        actions,
        functions,
    };
    check_code(&actor).map(|()| actor)
}

fn action<'c>(b: Builder<'c>, operation: Op<'c>, [inputs, outputs]: &[Table<'c>; 2]) -> Result<Action<'c>> {
    let (name, repeats) = (string(operation, "sym_name")?, operation.has_attribute("repeats"));
    let rates = |kind, table: &Table| {
        let rate = |it| Ok((table.find(reference(it, "port")?)?, integer(it, "tokens").unwrap_or(0)));
        inside(operation, kind).into_iter().map(rate).collect::<Result<Vec<_>>>()
    };
    let (inputs, outputs) = (rates("dpn.action_input", inputs)?, rates("dpn.action_output", outputs)?);
    let rates = [&inputs[..], &outputs].concat();
    let is_plain = rates.iter().map(|(port, _)| port).all_unique() && rates.iter().all(|(_, tokens)| *tokens > 0);
    ensure(is_plain, || format!("`{name}` must take some tokens at each of its ports, and name each once"))?;

    let code = |kind, last, parameters: Vec<Type<'c>>| {
        let blocks = inside(operation, kind).into_iter().flat_map(edit::blocks);
        let block = blocks.at_most_one().map_err(|_| invalid(format!("`{name}` has more than one `{kind}`")))?;
        let ends_well = |block| edit::children(block).into_iter().nth_back(1).is_some_and(|it| edit::is(it, last));
        let fits =
            block.is_none_or(|block| builder::types(&builder::arguments(block)) == parameters && ends_well(block));
        ensure(fits, || format!("the `{kind}` of `{name}` must take its windows, and end in `{last}`")).map(|()| block)
    };
    let guard = code("dpn.action_guard", "dpn.yield", vec![b.pointer_type(); inputs.len()])?;
    let parameters = rates.iter().map(|_| b.pointer_type()).chain(repeats.then(|| b.integer_type(64)));
    let body = code("dpn.action_body", "dpn.terminate", parameters.collect())?;
    let body = body.ok_or_else(|| invalid(format!("`{name}` has no body")))?;
    let [is_initialiser, is_burst] = ["initializer", "burst"].map(|flag| operation.has_attribute(flag));
    Ok(Action { name, is_initialiser, repeats, is_burst, rates, guard, body })
}

/// Checks the uses of the state and the calls.
fn check_code(actor: &Actor) -> Result<()> {
    let variables = Table::new("variable", actor.variables.iter().map(|variable| variable.name).enumerate())?;
    let functions = Table::new("function", actor.functions.iter().filter_map(|&it| edit::symbol(it)).enumerate())?;
    actor.setup.map(|setup| functions.find(setup)).transpose()?;
    let blocks = actor.functions.iter().chain([&actor.operation]).flat_map(|&it| edit::blocks(it));
    for operation in blocks.flat_map(edit::descendants) {
        match edit::name(operation).as_str() {
            "dpn.call" => _ = functions.find(reference(operation, "callee")?)?,
            "dpn.address" => _ = variables.find(reference(operation, "variable")?)?,
            "dpn.dereference" | "dpn.store" => {
                let variable = &actor.variables[variables.find(reference(operation, "variable")?)?];
                let mut values = operation.operands().chain(builder::results(operation));
                let fits = variable.length.is_none() && values.all(|value| value.r#type() == variable.element);
                ensure(fits, || format!("`{}` is no scalar of the type with which it is used", variable.name))?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// An instance's actor may be in another module, and its ports are then not checked.
fn network<'c>(operation: Op<'c>, actors: &[Actor<'c>]) -> Result<Network<'c>> {
    let instance = |it: Op<'c>| {
        Ok(Instance {
            name: string(it, "sym_name")?,
            actor: reference(it, "actor")?,
            partition: integer(it, "partition"),
            is_on_gpu: it.has_attribute("gpu"),
            version: reference(it, "version").ok(),
            refusal: string(it, "refusal").ok(),
        })
    };
    let instances: Vec<_> = inside(operation, "dpn.actor_instance").into_iter().map(instance).collect::<Result<_>>()?;
    let (table, ports) = (Table::new("instance", instances.iter().map(|it| it.name).enumerate())?, ports(operation)?);
    let actors: HashMap<_, _> = actors.iter().map(|actor| (actor.symbol, actor)).collect();

    // The network's own inputs are what its links read from.
    let end = |link, side, is_target: bool| {
        let (instance, name, known) = match references(link, side)?[..] {
            [port] => (None, port, Some((&ports, !is_target))),
            [instance, port] => {
                let instance = table.find(instance)?;
                (Some(instance), port, actors.get(instances[instance].actor).map(|actor| (&actor.ports, is_target)))
            }
            _ => return Err(invalid("an end of a link must be a port".into())),
        };
        let token = |(ports, is_input): (&Vec<Port<'c>>, bool)| {
            let port = ports.iter().find(|port| port.name == name && port.is_input == is_input);
            port.map(|port| port.token).ok_or_else(|| invalid(format!("a link cannot go {side} the port `{name}`")))
        };
        Ok(((instance, name), known.map(token).transpose()?))
    };
    let (mut links, mut fed) = (Vec::new(), HashSet::new());
    for link in inside(operation, "dpn.link") {
        let ((from, written), (to, read)) = (end(link, "from", false)?, end(link, "to", true)?);
        ensure(written.zip(read).is_none_or(|(a, b)| a == b), || {
            format!("`{}` and `{}` differ in type", from.1, to.1)
        })?;
        ensure(fed.insert(to), || format!("more than one link ends at `{}`", to.1))?;
        links.push(Link { ends: [from, to], size: integer(link, "size") });
    }
    Ok(Network { operation, name: string(operation, "name")?, ports, instances, links })
}
