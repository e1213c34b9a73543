//! Reads what generated code says about a network: lines of fields, separated by tabs.
//!
//! | In | Line | Meaning |
//! |---|---|---|
//! | Both | `name NAME` | |
//! | An actor | `state BYTES`, `stack BYTES` | Its variables, and its local arrays |
//! | | `serial` | It calls externals |
//! | | `silent` | It calls none, and never prints |
//! | | `input NAME TOKEN_BYTES WINDOW`, `output …` | The window is the most tokens that one firing takes |
//! | | `tentative` | It is a version for the GPU that abandons the call if a kernel declines |
//! | | `resident PORT` | Only the GPU touches the tokens of this port. Ports are numbered, inputs first |
//! | A network | `input NAME TOKEN_BYTES`, `output …` | Its own ports |
//! | | `instance NAME ACTOR PARTITION` | Actors are numbered, and `-` is no partition |
//! | | `gpu` | The instance before is mapped to the GPU |
//! | | `version ACTOR`, `refusal TEXT` | Its actor's version for the GPU, which has the same state, or why there is none |
//! | | `link INSTANCE PORT INSTANCE PORT CAPACITY` | Instances are numbered, and `-` is the network, or no capacity |

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, Result};
use crate::{Actor, EXPECTS_EXIT, Run};

#[derive(Default)]
pub struct Description {
    pub name: String,
    pub inputs: Ports,
    pub outputs: Ports,
    pub kinds: Vec<Kind>,
    pub instances: Vec<Instance>,
    pub links: Vec<Link>,
    /// Whether an external may end the process successfully.
    pub may_exit: bool,
}

/// What the instances of one actor share.
pub struct Kind {
    pub run: Run,
    pub state: usize,
    pub stack: usize,
    pub is_serial: bool,
    pub is_silent: bool,
    pub is_tentative: bool,
    pub resident: Vec<usize>,
    pub inputs: Ports,
    pub outputs: Ports,
}

#[derive(Default)]
pub struct Ports {
    pub list: Vec<PortType>,
    positions: HashMap<String, usize>,
}

#[derive(Clone)]
pub struct PortType {
    pub name: String,
    pub token: usize,
    pub window: usize,
}

pub struct Instance {
    pub name: String,
    pub kind: usize,
    pub partition: Option<usize>,
    pub is_on_gpu: bool,
    /// The kind that it has there, or why it cannot go.
    pub version: std::result::Result<usize, Cow<'static, str>>,
}

pub struct Link {
    pub from: Terminal,
    pub to: Terminal,
    pub capacity: Option<usize>,
}

/// A port of an instance, or else of the network.
#[derive(Clone, Copy)]
pub struct Terminal {
    pub instance: Option<usize>,
    pub port: usize,
}

impl Description {
    /// # Safety
    /// `network` is a string, and `actors` holds every actor that it names.
    pub unsafe fn read(network: *const c_char, actors: *const Actor) -> Result<Self> {
        let mut description = Self { may_exit: EXPECTS_EXIT.load(Relaxed), ..Self::default() };
        // SAFETY: the caller's promise.
        let text = unsafe { CStr::from_ptr(network) }.to_string_lossy();
        each_line(&text, |fields| description.declare(fields))?;
        let kinds = description.instances.iter().flat_map(|it| it.version.iter().chain([&it.kind]));
        let count = kinds.max().map_or(0, |last| last + 1);
        for index in 0..count {
            // SAFETY: the caller's promise.
            let (text, run) = unsafe { (CStr::from_ptr((*actors.add(index)).description), (*actors.add(index)).run) };
            description.kinds.push(Kind::parse(&text.to_string_lossy(), run)?);
        }
        each_line(&text, |fields| description.connect(fields))?;
        Ok(description)
    }

    /// What an instance runs on the GPU, if it is there.
    pub fn kind_on_gpu(&self, instance: &Instance) -> Option<&Kind> {
        instance.version.as_ref().ok().filter(|_| instance.is_on_gpu).map(|&kind| &self.kinds[kind])
    }

    fn declare(&mut self, fields: &[&str]) -> Option<()> {
        match *fields {
            ["name", name] => self.name = name.into(),
            ["input", name, token] => self.inputs.add(name, token, "1")?,
            ["output", name, token] => self.outputs.add(name, token, "1")?,
            ["instance", name, kind, partition] => {
                let (kind, partition) = (kind.parse().ok()?, optional(partition)?);
                let version = Err("the network was built without --target=cuda".into());
                self.instances.push(Instance { name: name.into(), kind, partition, is_on_gpu: false, version });
            }
            ["gpu"] => self.instances.last_mut()?.is_on_gpu = true,
            ["version", kind] => self.instances.last_mut()?.version = Ok(kind.parse().ok()?),
            ["refusal", reason] => self.instances.last_mut()?.version = Err(reason.to_owned().into()),
            ["link", _, _, _, _, _] => {}
            _ => return None,
        }
        Some(())
    }

    fn connect(&mut self, fields: &[&str]) -> Option<()> {
        if let ["link", writer, output, reader, input, capacity] = *fields {
            let (from, written) = self.terminal(writer, output, &self.inputs, |kind| &kind.outputs)?;
            let (to, read) = self.terminal(reader, input, &self.outputs, |kind| &kind.inputs)?;
            self.links.push((written == read).then_some(Link { from, to, capacity: optional(capacity)? })?);
        }
        Some(())
    }

    /// Finds a port, and the size of its tokens.
    fn terminal(
        &self,
        instance: &str,
        name: &str,
        own: &Ports,
        side: fn(&Kind) -> &Ports,
    ) -> Option<(Terminal, usize)> {
        let instance = optional(instance)?;
        let ports = match instance {
            Some(instance) => side(&self.kinds[self.instances.get(instance)?.kind]),
            None => own,
        };
        let port = *ports.positions.get(name)?;
        Some((Terminal { instance, port }, ports.list[port].token))
    }
}

impl Kind {
    fn parse(text: &str, run: Run) -> Result<Self> {
        let (state, stack, is_serial, is_silent, is_tentative, resident, inputs, outputs) = Default::default();
        let mut kind = Self { run, state, stack, is_serial, is_silent, is_tentative, resident, inputs, outputs };
        each_line(text, |fields| {
            match *fields {
                ["name", _] => {}
                ["state", bytes] => kind.state = bytes.parse().ok()?,
                ["stack", bytes] => kind.stack = bytes.parse().ok()?,
                ["silent"] => kind.is_silent = true,
                ["tentative"] => kind.is_tentative = true,
                ["resident", port] => kind.resident.push(port.parse().ok()?),
                ["serial"] => kind.is_serial = true,
                ["input", name, token, window] => kind.inputs.add(name, token, window)?,
                ["output", name, token, window] => kind.outputs.add(name, token, window)?,
                _ => return None,
            }
            Some(())
        })?;
        Ok(kind)
    }
}

impl Ports {
    fn add(&mut self, name: &str, token: &str, window: &str) -> Option<()> {
        let token = token.parse().ok().filter(|&token| token > 0)?;
        self.positions.insert(name.into(), self.list.len());
        self.list.push(PortType { name: name.into(), token, window: window.parse().ok()? });
        Some(())
    }
}

fn each_line(text: &str, mut accept: impl FnMut(&[&str]) -> Option<()>) -> Result<()> {
    text.lines().filter(|line| !line.is_empty()).try_for_each(|line| {
        accept(&line.split('\t').collect::<Vec<_>>()).ok_or_else(|| Error::Description(line.into()))
    })
}

fn optional(field: &str) -> Option<Option<usize>> {
    if field == "-" { Some(None) } else { field.parse().ok().map(Some) }
}
