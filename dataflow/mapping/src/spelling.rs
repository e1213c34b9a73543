//! The names that each tool gives the instances of a flattened network.

use std::collections::HashMap;

use itertools::Itertools;

use crate::xml::Value;
use crate::{Problem, suggestion};

/// The instances that each name stands for.
pub struct Spelling(HashMap<String, Vec<usize>>);

impl Spelling {
    /// One name may mean different instances to different tools, so a file is read in one spelling throughout.
    pub fn that_fits(instances: &[&str], names: &[Value]) -> Self {
        let own = instances.iter().map(|&name| name.to_owned()).collect_vec();
        let without_subscripts = own.iter().map(|name| name.replace('[', "_").replace(']', "")).collect_vec();
        let orcc = without_subscripts.iter().map(|name| name.replace('.', "_")).collect();
        let tycho = numbered(&without_subscripts);
        let [own, others @ ..] = [own, orcc, tycho].map(|all| Self(all.into_iter().zip(0..).into_group_map()));
        let hits = |spelling: &Self| names.iter().filter(|name| spelling.0.contains_key(&name.text)).count();
        others.into_iter().fold(own, |best, other| if hits(&other) > hits(&best) { other } else { best })
    }

    pub fn find(&self, Value { text: name, span }: &Value) -> Result<usize, Problem> {
        // StreamBlocks adds this to a name that is a keyword of C++ or of a hardware language.
        let unreserved = || self.0.get(name.strip_suffix("_r")?);
        match self.0.get(name).or_else(unreserved).map(Vec::as_slice) {
            Some(&[instance]) => Ok(instance),
            Some(_) => Err(Problem::new(span.clone(), format!("`{name}` names several instances"))
                .help("put dots between the names of networks and instances, throughout this file")),
            None => Err(Problem {
                help: suggestion(name, self.0.keys()),
                ..Problem::new(span.clone(), format!("the network has no instance `{name}`"))
            }),
        }
    }
}

/// Tycho and StreamBlocks keep only the last part of a path, and number a name that is taken: `add`, `add_0`, `add_1`.
/// The members of a network, networks among them, all take their names before any member inside them does.
fn numbered(paths: &[String]) -> Vec<String> {
    // For each name that is taken, the number that is tried next.
    let mut taken = HashMap::<String, usize>::new();
    let mut names = vec![String::new(); paths.len()];
    let mut networks = vec![paths.iter().map(String::as_str).enumerate().collect_vec()];
    while let Some(network) = networks.pop() {
        let split = network.into_iter().map(|(instance, path)| match path.split_once('.') {
            Some((member, rest)) => (instance, member, Some(rest)),
            None => (instance, path, None),
        });
        let outer = networks.len();
        for (member, leaves) in &split.chunk_by(|&(_, member, _)| member) {
            let mut name = member.to_owned();
            while taken.contains_key(&name) {
                let number = taken.entry(member.to_owned()).or_default();
                name = format!("{member}_{number}");
                *number += 1;
            }
            let mut inside = Vec::new();
            for (instance, _, rest) in leaves {
                match rest {
                    Some(rest) => inside.push((instance, rest)),
                    None => names[instance].clone_from(&name),
                }
            }
            taken.insert(name, 0);
            networks.push(inside);
        }
        networks[outer..].reverse();
    }
    names
}
