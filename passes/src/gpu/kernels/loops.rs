//! A thread for each independent iteration. Neighbouring threads walk along rows, so that their accesses coalesce.

use itertools::Itertools;
use raise_scop::Statement;

use super::{Kernels, THREADS};
use crate::gpu::Job;
use crate::gpu::space::{Range, rows_walked, volume};
use crate::number::Number;
use crate::plan::Node;
use crate::{Result, nodes};

impl Kernels<'_> {
    pub(super) fn loops(&mut self, job: &Job) -> Result<()> {
        let range = |at: usize| {
            Range::within(&self.prelude.scop, &job.statements, job.depth, job.threads[at], &job.threads[..at])
        };
        let ranges = (0..job.threads.len()).map(range).try_collect()?;
        let ranges = self.sized(ranges);
        let by_rows = ranges.iter().cloned().sorted_by_key(|it| rows_walked(&job.statements, it.counter)).collect_vec();
        if self.in_tiles(job, &by_rows)? {
            return Ok(());
        }
        let (mut body, extents) = (Vec::new(), by_rows.iter().map(|it| it.extent.clone().into()).collect_vec());
        let flat = Number::from(self.block) * THREADS + self.thread;
        let indices = self.split(flat, &extents, &mut body);
        // A least value may need the counters of the loops around it.
        let own =
            by_rows.iter().zip(indices).sorted_by_key(|(it, _)| job.threads.iter().position(|c| *c == it.counter));
        body.extend(own.map(|(range, index)| Node::Define { variable: range.counter, value: range.at(index).0 }));
        body.extend(self.of_one_thread(job, job.statements.clone())?);
        match job.is_serial() {
            true => self.launch("serial", 1.into(), 1, body),
            false => self.launch("loops", volume(&ranges).div_ceil(THREADS), THREADS, body),
        }
        Ok(())
    }

    /// The other loops of a job's statements. They test whether the thread's counters are in their domains.
    pub(super) fn of_one_thread(&mut self, job: &Job, mut statements: Vec<Statement>) -> Result<Vec<Node>> {
        for statement in &mut statements {
            statement.loops.drain(..job.depth);
            statement.loops.retain(|counter| !job.threads.contains(&counter.variable));
        }
        let known = job.existence(&self.prelude.scop).simple_hull();
        nodes::plain(self.prelude, statements, &known)
    }
}
