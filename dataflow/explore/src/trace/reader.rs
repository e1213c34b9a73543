//! The file of a trace, read as a stream: a line with its version, a line with its model, a record for each call,
//! and a checksum.

use std::io::{self, BufRead, Read, Seek, Write};

use itertools::Itertools;

use crate::model::Model;
use crate::{Checksum, Error, Result};

const SIGNATURE: &str = "raise trace ";
pub(crate) const VERSION: &str = "1";
const MOST_MODEL_BYTES: u64 = 1 << 30;
/// Of tokens at a port, and of firings. Sums and differences of such numbers cannot overflow.
const MOST: u64 = 1 << 48;

/// What comes before the records, which the program adds.
pub fn header(model: &Model) -> String {
    format!("{SIGNATURE}{VERSION}\n{}\n", serde_json::to_string(model).expect("a model is plain data"))
}

/// Adds what comes after them.
pub fn seal(mut file: impl Read + Write + Seek) -> io::Result<()> {
    let mut sum = Checksum::default();
    file.rewind()?;
    io::copy(&mut file, &mut sum)?;
    file.write_all(&sum.bytes())
}

/// One call of a node.
#[derive(Default)]
pub struct Record {
    pub node: usize,
    /// Only their ratios mean anything.
    pub ticks: u64,
    /// Actions, each with how many times in a row it fired.
    pub runs: Vec<(usize, u64)>,
}

/// It gives only records that could have happened: no token is read before it is written.
pub struct Reader<R> {
    input: R,
    sum: Checksum,
    pub model: Model,
    pub firings: u64,
    /// By node and port.
    tokens: Vec<Vec<u64>>,
    /// For each input, the port that writes to it.
    writers: Vec<Vec<Option<(usize, usize)>>>,
}

impl<R: BufRead> Reader<R> {
    pub fn new(mut input: R) -> Result<Self> {
        let mut line = |most: u64| {
            let mut line = Vec::new();
            input.by_ref().take(most).read_until(b'\n', &mut line).map(|_| line)
        };
        let first = String::from_utf8_lossy(&line(32)?).into_owned();
        match first.strip_prefix(SIGNATURE).map(|rest| rest.strip_suffix('\n')) {
            Some(Some(VERSION)) => {}
            Some(Some(other)) if other.parse::<u32>().is_ok() => return Err(Error::TraceVersion(other.into())),
            _ if format!("{SIGNATURE}{VERSION}").starts_with(&first) => return Err(Error::Truncated { firings: 0 }),
            _ => return Err(Error::NotATrace),
        }
        let second = line(MOST_MODEL_BYTES)?;
        if !second.ends_with(b"\n") {
            return Err(Error::Truncated { firings: 0 });
        }
        let model: Model =
            serde_json::from_slice(&second).map_err(|it| Error::Damaged(format!("its network: {it}")))?;
        if !model.is_sound() {
            return Err(Error::Damaged("its network refers to what it does not have".into()));
        }
        let tokens = model.nodes.iter().map(|node| vec![0; node.ports.len()]).collect();
        let mut writers = model.nodes.iter().map(|node| vec![None; node.inputs]).collect_vec();
        model.links.iter().for_each(|link| writers[link.to.0][link.to.1] = Some(link.from));
        let sum = Checksum::of(&[first.as_bytes(), &second].concat());
        Ok(Self { input, sum, model, firings: 0, tokens, writers })
    }

    /// Fills in the next record, and says whether there was one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Some(node) = (self.number()? as usize).checked_sub(1) else { return self.end().map(|()| false) };
        (record.node, record.ticks) = (node, self.number()?);
        record.runs.clear();
        for _ in 0..self.number()? {
            let code = self.number()?;
            record.runs.push(((code >> 1) as usize, if code & 1 == 1 { self.number()? } else { 1 }));
        }
        self.account(record).map_err(|cause| self.damaged(cause))?;
        Ok(true)
    }

    fn end(&mut self) -> Result<()> {
        let (expected, mut rest) = (self.sum.bytes(), Vec::new());
        self.input.by_ref().take(expected.len() as u64 + 1).read_to_end(&mut rest)?;
        match rest.split_first_chunk() {
            None => Err(Error::Truncated { firings: self.firings }),
            Some((sum, _)) if *sum != expected => Err(Error::Damaged("its checksum is wrong".into())),
            Some((_, [])) => Ok(()),
            Some(_) => Err(self.damaged("data follows its end")),
        }
    }

    fn account(&mut self, Record { node, runs, .. }: &Record) -> std::result::Result<(), &'static str> {
        let own = self.model.nodes.get(*node).ok_or("a record names no actor")?;
        let grown = |sum: u64, each: u64, times: u64| {
            Some(sum.saturating_add(each.saturating_mul(times))).filter(|&it| it <= MOST).ok_or("a count is too large")
        };
        let written = |tokens: &[Vec<u64>], port: usize| self.writers[*node][port].map_or(0, |it| tokens[it.0][it.1]);
        for &(action, times) in runs {
            let action = own.actions.get(action).ok_or("a record names no action")?;
            for &(port, tokens) in &action.rates {
                self.tokens[*node][port] = grown(self.tokens[*node][port], tokens, times)?;
                if port < own.inputs && self.tokens[*node][port] > written(&self.tokens, port) {
                    return Err("a token is read before it is written");
                }
            }
            self.firings = grown(self.firings, action.parts.len().max(1) as u64, times)?;
        }
        Ok(())
    }

    /// In LEB128.
    fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..63).step_by(7) {
            let byte = *self.input.fill_buf()?.first().ok_or(Error::Truncated { firings: self.firings })?;
            self.input.consume(1);
            self.sum.add(&[byte]);
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(self.damaged("a number does not end"))
    }

    fn damaged(&self, cause: &str) -> Error {
        Error::Damaged(format!("after {} firings, {cause}", self.firings))
    }
}
