//! The arguments of a run, from their text.

use itertools::Itertools;
use raise_scop::Type;

use super::memory::Memory;
use crate::graph::{MOST_MEMORY, Parameter};
use crate::value::Constant;
use crate::{Error, Graph, Result};

/// Each list becomes an object of its own.
pub fn pass(graph: &Graph, arguments: &[String], memory: &mut Memory) -> Result<Vec<u64>> {
    let Graph { function, parameters, .. } = graph;
    if function == "main" && arguments.is_empty() {
        // As if it were started with no arguments and no name.
        let empty =
            |it: &Parameter| if it.ty == Type::Pointer { memory.add(it.name.clone(), None, vec![0; 8]) } else { 0 };
        return Ok(parameters.iter().map(empty).collect());
    } else if arguments.len() != parameters.len() {
        let names = parameters.iter().map(|it| format!("`{}`", it.name)).pad_using(1, |_| "nothing".into()).join(", ");
        return Err(Error::Arguments(format!(
            "`{function}` takes {names}, but the arguments number {}",
            arguments.len()
        )));
    }
    let argument = |(Parameter { name, ty, element }, text): (&Parameter, &String)| {
        let (text, element) = (text.trim(), element.unwrap_or(Type::Bool.in_memory()));
        let (value, expected) = match ty {
            Type::Pointer if text == "0" => return Ok(0),
            Type::Pointer => {
                // It may hide a global variable that a callee uses.
                let suffix = if graph.objects.iter().any(|it| it.name == *name) { ".argument" } else { "" };
                let address = list(element, text).map(|bytes| memory.add(name.clone() + suffix, Some(element), bytes));
                (address, format!("a list of {element}, such as [1, 2] or [0; 100], of at most 1 GiB"))
            }
            _ => (Constant::parse(*ty, text).map(|it| it.bits), format!("a number of type {ty}")),
        };
        value.ok_or_else(|| Error::Arguments(format!("the argument for `{name}` must be {expected}")))
    };
    parameters.iter().zip(arguments).map(argument).collect()
}

fn list(ty: Type, text: &str) -> Option<Vec<u8>> {
    let inside = text.strip_prefix('[')?.strip_suffix(']')?;
    let (items, times) = inside.split_once(';').unwrap_or((inside, "1"));
    let (times, mut bytes) = (times.trim().parse::<usize>().ok()?, Vec::new());
    for item in items.trim().split_terminator(',') {
        bytes.extend(&Constant::parse(ty, item.trim())?.bits.to_le_bytes()[..ty.size() as usize]);
    }
    (bytes.len().checked_mul(times)? <= MOST_MEMORY).then(|| bytes.repeat(times))
}
