//! One kernel at one size: every contender's program is built, checked and timed.

use std::fmt;
use std::time::Duration;

use indicatif::ProgressBar;

use crate::contender::{Contender, Role};
use crate::judge::Judge;
use crate::report::{Cell, Check, Failure, Row};
use crate::settings::Size;
use crate::suite::{Case, Origin};
use crate::workshop::{Program, Run, Workshop};

const REFERENCE_LIMIT: Duration = Duration::from_secs(3600);

pub struct Trial<'a> {
    case: Case<'a>,
    entries: Vec<Entry<'a>>,
}

/// One contender's part in a trial.
pub struct Entry<'a> {
    case: Case<'a>,
    contender: &'a Contender,
    /// Absent if the build failed, or if the contender has nothing for this kernel.
    program: Option<Program>,
    /// It computes on other data than the reference, and has been checked in another way.
    is_yardstick: bool,
    failure: Option<Failure>,
    check: Option<Check>,
    samples: Vec<f64>,
    spent: Duration,
    peak_bytes: u64,
}

impl<'a> Trial<'a> {
    pub fn new(case: Case<'a>, contenders: &'a [Contender]) -> Self {
        Self { case, entries: contenders.iter().map(|contender| Entry::new(case, contender)).collect() }
    }

    pub fn entries(&mut self) -> &mut [Entry<'a>] {
        &mut self.entries
    }

    pub fn run(mut self, workshop: &'a Workshop, progress: &ProgressBar) -> Row {
        progress.set_message(format!("{}: reference", self.case));
        let mut row = Row::new(&self.case.kernel.name, self.case.size);
        match self.judge(workshop) {
            Ok(judge) => {
                row.reference_peak_bytes = Some(judge.reference().results.peak_bytes);
                // Taking turns spreads a disturbance of the machine over all of them.
                while self.entries.iter().any(|entry| entry.is_due(workshop)) {
                    for entry in self.entries.iter_mut().filter(|entry| entry.is_due(workshop)) {
                        progress.set_message(entry.to_string());
                        entry.failure = entry.run(workshop, &judge).err();
                    }
                }
            }
            Err(failure) => {
                for entry in self.entries.iter_mut().filter(|entry| entry.program.is_some()) {
                    entry.failure.get_or_insert_with(|| failure.of_reference());
                }
            }
        }
        self.entries.into_iter().filter_map(Entry::finish).for_each(|(name, cell)| row.add(name, cell));
        row
    }

    /// Runs clang's program for the reference, which counts as its first sample. If clang could not build the kernel,
    /// the compiler that `raise-cc` wraps stands in.
    fn judge(&mut self, workshop: &'a Workshop) -> Result<Judge<'a>, Failure> {
        let limit = workshop.settings.timeout.unwrap_or(REFERENCE_LIMIT);
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.contender.role == Role::Reference)
            && let Some(program) = &entry.program
        {
            let run = workshop.run(program, limit).inspect_err(|failure| entry.failure = Some(failure.clone()))?;
            entry.count(&run);
            return Ok(Judge::new(workshop, self.case, entry.contender.clone(), run));
        }
        let plain = Contender::plain(workshop.tools);
        let run = workshop.run(&workshop.build(self.case, &plain)?, limit)?;
        Ok(Judge::new(workshop, self.case, plain, run))
    }
}

impl<'a> Entry<'a> {
    fn new(case: Case<'a>, contender: &'a Contender) -> Self {
        let (samples, spent) = (Vec::new(), Duration::ZERO);
        Self {
            case,
            contender,
            program: None,
            is_yardstick: false,
            failure: None,
            check: None,
            samples,
            spent,
            peak_bytes: 0,
        }
    }

    pub fn build(&mut self, workshop: &Workshop) {
        let built = match self.contender.role {
            Role::ByHand => self.build_by_hand(workshop),
            _ => workshop.build(self.case, self.contender).map(Some),
        };
        match built {
            Ok(program) => self.program = program,
            Err(failure) => self.failure = Some(failure),
        }
    }

    fn build_by_hand(&mut self, workshop: &Workshop) -> Result<Option<Program>, Failure> {
        let kernel = match &self.case.kernel.origin {
            Origin::Suite { namesake: Some(namesake), .. } => {
                self.is_yardstick = true;
                namesake
            }
            _ => self.case.kernel,
        };
        let Origin::Builtin(builtin) = kernel.origin else { return Ok(None) };
        if !builtin.can_go_by_hand() || (self.is_yardstick && !workshop.has_shape_of(self.case, builtin)) {
            return Ok(None);
        }
        if self.is_yardstick {
            // A reference for its own data would take as long as the suite's, so it is checked at a small size.
            let small = Case { kernel, size: Size::Small };
            let run = |contender| workshop.run(&workshop.build(small, contender)?, REFERENCE_LIMIT);
            let reference = Contender::reference(workshop.tools);
            let judge = Judge::new(workshop, small, reference.clone(), run(&reference)?);
            judge.check(self.contender, &run(self.contender)?.results, None)?;
            self.check = Some(Check::SmallSize);
        }
        workshop.build(Case { kernel, ..self.case }, self.contender).map(Some)
    }

    fn is_due(&self, workshop: &Workshop) -> bool {
        let can_run = self.contender.is_listed && self.program.is_some() && self.failure.is_none();
        can_run && workshop.settings.wants_another(self.samples.len(), self.spent)
    }

    fn run(&mut self, workshop: &Workshop, judge: &Judge) -> Result<(), Failure> {
        let Some(program) = &self.program else { return Ok(()) };
        let run = workshop.run(program, judge.limit())?;
        if !self.is_yardstick {
            self.check = Some(judge.check(self.contender, &run.results, self.check)?);
        }
        self.count(&run);
        Ok(())
    }

    fn count(&mut self, run: &Run) {
        self.samples.push(run.seconds);
        self.spent += run.elapsed;
        self.peak_bytes = self.peak_bytes.max(run.results.peak_bytes);
    }

    fn finish(self) -> Option<(String, Cell)> {
        let Self { contender, program, failure, check, samples, peak_bytes, .. } = self;
        if !contender.is_listed || (program.is_none() && failure.is_none()) {
            return None;
        }
        let mut cell = match failure {
            Some(failure) => Cell::failed(&failure),
            None => Cell::timed(samples, peak_bytes, check),
        };
        cell.is_ours = contender.is_ours();
        if let Some(Program { compile, warning, .. }) = program {
            cell.compile = Some(compile);
            cell.message = cell.message.or(warning);
        }
        Some((contender.name.clone(), cell))
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.case, self.contender.name)
    }
}
