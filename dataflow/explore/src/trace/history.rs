//! The firings of one node, in a form through which a call can leap, however many it covers.

use crate::model::Node;

/// The steps from one mark to the next.
const BLOCK: usize = 8;

#[derive(Clone, Copy)]
struct Step {
    action: u16,
    times: u16,
}

pub struct History {
    steps: Vec<Step>,
    /// Before each block, the totals so far.
    marks: Vec<u64>,
    /// The tokens at each port, and then the firings.
    totals: Vec<u64>,
    /// How often each action fired. Bursts count for themselves only.
    pub counts: Vec<u64>,
}

/// A history under some weights.
#[derive(Clone)]
pub struct Work {
    actions: Vec<f64>,
    marks: Vec<f64>,
    pub total: f64,
}

impl History {
    pub fn new(node: &Node) -> Self {
        let (totals, counts) = (vec![0; node.ports.len() + 1], vec![0; node.actions.len()]);
        Self { steps: Vec::new(), marks: Vec::new(), totals, counts }
    }

    pub fn push(&mut self, node: &Node, action: usize, mut times: u64) {
        self.counts[action] += times;
        while times > 0 {
            if self.steps.last().is_none_or(|last| usize::from(last.action) != action || last.times == u16::MAX) {
                if self.steps.len().is_multiple_of(BLOCK) {
                    self.marks.extend(&self.totals);
                }
                self.steps.push(Step { action: action as u16, times: 0 });
            }
            let last = self.steps.last_mut().expect("there is a step");
            let added = times.min((u16::MAX - last.times).into());
            (last.times, times) = (last.times + added as u16, times - added);
            node.actions[action].rates.iter().for_each(|&(port, tokens)| self.totals[port] += tokens * added);
            self.totals[node.ports.len()] += node.parts(&action).len() as u64 * added;
        }
    }

    pub fn tokens(&self, port: usize) -> u64 {
        self.totals[port]
    }

    pub fn firings(&self) -> u64 {
        self.totals[self.totals.len() - 1]
    }

    /// `weights` has one for each action. Those of bursts are ignored.
    pub fn work(&self, node: &Node, weights: &[f64]) -> Work {
        let weight = |action: usize| node.parts(&action).iter().map(|&part| weights[part]).sum();
        let mut work = Work { actions: (0..weights.len()).map(weight).collect(), marks: Vec::new(), total: 0.0 };
        for block in self.steps.chunks(BLOCK) {
            work.marks.push(work.total);
            work.total +=
                block.iter().map(|it| work.actions[usize::from(it.action)] * f64::from(it.times)).sum::<f64>();
        }
        work
    }

    #[inline]
    fn mark(&self, block: usize) -> Option<&[u64]> {
        self.marks.get(block * self.totals.len()..(block + 1) * self.totals.len())
    }
}

/// How far a replay has come in a history.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    step: usize,
    /// How often the step's action has fired, and how many parts of it since.
    times: u64,
    part: usize,
    pub firings: u64,
    pub work: f64,
}

impl Cursor {
    /// Fires for as long as each port's position stays within its limit. Gives the port that stops it, with the tokens
    /// that it wants there, or nothing at the end.
    #[inline]
    pub fn advance(
        &mut self,
        (node, history, work): (&Node, &History, &Work),
        positions: &mut [u64],
        limits: &[u64],
    ) -> Option<(usize, u64)> {
        let lacking = |rates: &[(usize, u64)], positions: &[u64]| {
            rates.iter().copied().find(|&(port, tokens)| positions[port] + tokens > limits[port])
        };
        loop {
            if self.step.is_multiple_of(BLOCK) && self.times == 0 && self.part == 0 {
                self.leap(history, work, positions, limits);
            }
            let step = history.steps.get(self.step)?;
            let (number, action) = (usize::from(step.action), &node.actions[usize::from(step.action)]);
            if self.part == 0 {
                let times = action.rates.iter().fold(u64::from(step.times) - self.times, |times, &(port, tokens)| {
                    let room = limits[port] - positions[port];
                    if tokens * times <= room { times } else { room / tokens }
                });
                self.fire(node, work, number, times, positions);
                self.times += times;
            }
            if self.times < u64::from(step.times) {
                if action.parts.is_empty() {
                    return lacking(&action.rates, positions);
                }
                while let Some(&part) = action.parts.get(self.part) {
                    if let Some(wanted) = lacking(&node.actions[part].rates, positions) {
                        return Some(wanted);
                    }
                    self.fire(node, work, part, 1, positions);
                    self.part += 1;
                }
                (self.times, self.part) = (self.times + 1, 0);
            }
            if self.times == u64::from(step.times) {
                (self.step, self.times) = (self.step + 1, 0);
            }
        }
    }

    #[inline]
    fn fire(&mut self, node: &Node, work: &Work, action: usize, times: u64, positions: &mut [u64]) {
        node.actions[action].rates.iter().for_each(|&(port, tokens)| positions[port] += tokens * times);
        self.firings += node.actions[action].parts.len().max(1) as u64 * times;
        self.work += work.actions[action] * times as f64;
    }

    /// From the start of a block to that of the last which is within the limits.
    #[inline]
    fn leap(&mut self, history: &History, work: &Work, positions: &mut [u64], limits: &[u64]) {
        let fits = |block| history.mark(block).is_some_and(|mark| mark.iter().zip(limits).all(|(at, most)| at <= most));
        let (mut block, mut stride) = (self.step / BLOCK, 1);
        while fits(block + stride) {
            (block, stride) = (block + stride, stride * 2);
        }
        while stride > 1 {
            stride /= 2;
            block += if fits(block + stride) { stride } else { 0 };
        }
        if let Some((&firings, tokens)) = history.mark(block).and_then(<[u64]>::split_last) {
            positions.copy_from_slice(tokens);
            (self.step, self.firings, self.work) = (block * BLOCK, firings, work.marks[block]);
        }
    }
}
