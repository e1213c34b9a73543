//! Weights as EXDF (actions), SXDF (scheduling) and CXDF (communication).

use std::collections::HashMap;
use std::fmt::Write;

use itertools::Itertools;
use quick_xml::escape::escape;
use raise_mapping::xml::{Element, Value, Xml};
use raise_mapping::{Problem, suggestion};

use super::{Costs, Platform, Weights};
use crate::mapping::{PROLOGUE, names};
use crate::model::{Model, Node};
use crate::{Error, Result};

/// In kilohertz. At this rate a clock cycle is a nanosecond.
const FREQUENCY: f64 = 1e6;
/// A larger weight is a mistake, and sums of such would not be finite.
const MOST: f64 = 1e18;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum File {
    Actions(Side),
    Scheduling(Side),
    Communication,
}

type Checked<T> = std::result::Result<T, Problem>;

impl File {
    /// In the order in which they are read.
    pub const ALL: [Self; 5] = [
        Self::Actions(Side::Cpu),
        Self::Scheduling(Side::Cpu),
        Self::Communication,
        Self::Actions(Side::Gpu),
        Self::Scheduling(Side::Gpu),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Actions(Side::Cpu) => "weights.exdf",
            Self::Scheduling(Side::Cpu) => "weights.sxdf",
            Self::Communication => "weights.cxdf",
            Self::Actions(Side::Gpu) => "weights-gpu.exdf",
            Self::Scheduling(Side::Gpu) => "weights-gpu.sxdf",
        }
    }
}

impl Weights {
    /// Weights to read files into.
    pub fn blank(model: &Model) -> Self {
        Self::new(model, model.nodes.iter().map(Costs::blank).collect())
    }

    /// There is none for a GPU that runs nothing.
    pub fn text(&self, file: File, model: &Model) -> Option<String> {
        let (File::Actions(side) | File::Scheduling(side)) = file else { return Some(self.communication(model)) };
        if side == Side::Gpu && self.gpu.iter().all(Option::is_none) {
            return None;
        }
        let mut text = format!("{PROLOGUE}<network name=\"{}\">\n", escape(&model.network));
        for (number, node) in model.nodes.iter().enumerate() {
            let costs = if side == Side::Cpu { Some(&self.cpu[number]) } else { self.gpu[number].as_ref() };
            let Some(costs) = costs else { continue };
            writeln!(text, r#"  <actor id="{}" frequency="{FREQUENCY}">"#, escape(label(node))).ok();
            for (position, action) in node.own_actions() {
                let name = escape(&action.name);
                let (element, weight) = match file {
                    File::Actions(_) => (format!(r#"action id="{name}""#), costs.actions[position]),
                    _ => (format!(r#"scheduling source="" target="{name}""#), costs.call),
                };
                writeln!(text, r#"    <{element} clockcycles="{weight}"/>"#).ok();
            }
            text += "  </actor>\n";
        }
        Some(text + "</network>\n")
    }

    fn communication(&self, model: &Model) -> String {
        let prices = Platform::DEFAULTS.map(|(term, name, _)| format!(r#"{name}="{}""#, self.platform.price(term)));
        let (network, prices) = (escape(&model.network), prices.join(" "));
        let mut text = format!("{PROLOGUE}<communication network=\"{network}\">\n  <platform {prices}/>\n");
        for (link, costs) in model.links.iter().zip(&self.links) {
            let ([source, from], [target, to]) = (names(model, link.from), names(model, link.to));
            let ends =
                format!(r#"source-actor="{source}" source-port="{from}" target-actor="{target}" target-port="{to}""#);
            writeln!(text, "  <buffer {ends}>\n    <memory level=\"RAM\">").ok();
            for (verb, cost) in ["read", "write"].iter().zip(costs) {
                writeln!(text, r#"      <{verb} type="hit" percentage="1" latency="{cost}" frequency="{FREQUENCY}"/>"#)
                    .ok();
            }
            text += "    </memory>\n  </buffer>\n";
        }
        text + "</communication>\n"
    }

    pub fn read(&mut self, file: File, text: &str, model: &Model) -> Result<()> {
        let read = Xml::parse(text, 0).and_then(|xml| {
            let (root, expected) = (xml.root(), if file == File::Communication { "communication" } else { "network" });
            match file {
                _ if !root.is(expected) => Err(Problem::new(root.span(), format!("the root must be `{expected}`"))),
                File::Communication => self.read_communication(root, model),
                File::Actions(side) | File::Scheduling(side) => self.read_actors(root, file, side, model),
            }
        });
        read.map_err(|Problem { span, message, help, .. }| Error::Weights {
            line: text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1,
            message: help.map_or(message.clone(), |help| format!("{message} ({help})")),
        })
    }

    fn read_actors(&mut self, root: Element, file: File, side: Side, model: &Model) -> Checked<()> {
        let nodes = Names::of("actor", model.nodes.iter().map(label).enumerate());
        let mut is_missing =
            model.nodes.iter().map(|node| !node.is_boundary() && !node.actions.is_empty()).collect_vec();
        for actor in root.all("actor") {
            let number = nodes.find(&actor.require(&["id"])?)?;
            let (node, cycle) = (&model.nodes[number], cycle(actor)?);
            let actions = Names::of("action", node.own_actions().map(|(at, action)| (at, action.name.clone())));
            let weight = |element: Element| Ok(number_in(element.require(&["clockcycles"])?)? * cycle);
            let costs = match side {
                Side::Cpu => &mut self.cpu[number],
                Side::Gpu => self.gpu[number].get_or_insert_with(|| Costs::blank(node)),
            };
            let given = actor.all("action").map(|it| Ok((actions.find(&it.require(&["id"])?)?, weight(it)?)));
            let given: HashMap<_, _> = given.collect::<Checked<_>>()?;
            if !given.is_empty() {
                // Other tools leave out an action that did not fire for them.
                let mean = given.values().copied().sorted_by(f64::total_cmp).sum::<f64>() / given.len() as f64;
                node.own_actions().for_each(|(at, _)| costs.actions[at] = given.get(&at).copied().unwrap_or(mean));
                is_missing[number] = false;
            }
            // By the action that is chosen after another, or by none if the scheduler has just been called.
            let choices = actor.all("scheduling").map(|choice| {
                let target = actions.find(&choice.require(&["target"])?)?;
                Ok((choice.require(&["source"]).is_ok().then_some(target), weight(choice)?))
            });
            for (target, weights) in choices.process_results(|choices| choices.into_group_map())? {
                let mean = weights[0] + weights.iter().map(|it| it - weights[0]).sum::<f64>() / weights.len() as f64;
                *target.map_or(&mut costs.call, |target| &mut costs.actions[target]) += mean;
            }
        }
        match is_missing.iter().position(|&it| it).filter(|_| file == File::Actions(Side::Cpu)) {
            Some(node) => {
                Err(Problem::new(root.span(), format!("there are no weights for `{}`", model.nodes[node].name)))
            }
            None => Ok(()),
        }
    }

    fn read_communication(&mut self, root: Element, model: &Model) -> Checked<()> {
        for (platform, (term, name, _)) in
            root.all("platform").flat_map(|it| Platform::DEFAULTS.map(|price| (it, price)))
        {
            if let Some(value) = platform.attribute(name) {
                self.platform.0[term as usize] = number_in(value)?;
            }
        }
        let links = Names::of("channel", (0..model.links.len()).map(|link| (link, model.link_name(link))));
        for buffer in root.all("buffer") {
            let end = |[actor, port]: [&str; 2]| {
                let port = buffer.require(&[port])?.text;
                Ok(buffer.require(&[actor]).map_or(port.clone(), |actor| format!("{}.{port}", actor.text)))
            };
            let (from, to) = (end(["source-actor", "source-port"])?, end(["target-actor", "target-port"])?);
            let link = links.find(&Value { text: format!("{from} -> {to}"), span: buffer.span() })?;
            for (cost, verb) in self.links[link].iter_mut().zip(["read", "write"]) {
                let mut accesses = buffer.all("memory").flat_map(|memory| memory.all(verb)).map(|access| {
                    let share = access.attribute("percentage").map_or(Ok(1.0), number_in)?;
                    Ok((share, share * number_in(access.require(&["latency"])?)? * cycle(access)?))
                });
                let (shares, sum) = accesses.fold_ok((0.0, 0.0), |(a, b), (share, cost)| (a + share, b + cost))?;
                *cost = if shares > 0.0 { sum / shares } else { *cost };
            }
        }
        Ok(())
    }
}

impl Costs {
    fn blank(node: &Node) -> Self {
        Self { actions: vec![0.0; node.actions.len()], call: 0.0 }
    }
}

/// One of the network's own ports may have the name of an instance, or of another port.
fn label(node: &Node) -> String {
    if node.is_boundary() { format!("{}:{}", ["input", "output"][node.inputs], node.name) } else { node.name.clone() }
}

/// Things by their names. Other tools write an underscore for each dot.
struct Names(&'static str, HashMap<String, usize>);

impl Names {
    fn of(kind: &'static str, names: impl Iterator<Item = (usize, String)>) -> Self {
        let own = names.map(|(number, name)| (name, number)).collect_vec();
        let flat = own.iter().map(|(name, number)| (name.replace('.', "_"), *number)).collect_vec();
        Self(kind, flat.into_iter().chain(own).collect())
    }

    fn find(&self, Value { text, span }: &Value) -> Checked<usize> {
        let unknown = || Problem {
            help: suggestion(text, self.1.keys()),
            ..Problem::new(span.clone(), format!("there is no {} `{text}`", self.0))
        };
        self.1.get(text).or_else(|| self.1.get(&text.replace('.', "_"))).copied().ok_or_else(unknown)
    }
}

fn number_in(Value { text, span }: Value) -> Checked<f64> {
    let number = text.trim().parse().ok().filter(|it| (0.0..=MOST).contains(it));
    number.ok_or_else(|| Problem::new(span, format!("`{text}` is no number from 0 to {MOST:e}")))
}

/// The nanoseconds of an element's clock cycle.
fn cycle(element: Element) -> Checked<f64> {
    let frequency = element.attribute("frequency").map_or(Ok(FREQUENCY), number_in)?;
    if frequency < 1.0 {
        Err(Problem::new(element.span(), "the frequency is under 1 kHz"))
    } else {
        Ok(FREQUENCY / frequency)
    }
}
