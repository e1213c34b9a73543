//! What things cost, in nanoseconds.

pub mod files;

use crate::model::Model;

/// What a byte costs its reader and its writer if they are on different threads, until that is measured.
const BYTE_COSTS: [f64; 2] = [0.1, 0.1];

#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// One for each node.
    pub cpu: Vec<Costs>,
    /// Likewise, if it can run there.
    pub gpu: Vec<Option<Costs>>,
    /// For each link, what reading and writing a token cost on top of the actions, if it joins two threads.
    pub links: Vec<[f64; 2]>,
    pub platform: Platform,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Costs {
    /// A firing of each action, with choosing it.
    pub actions: Vec<f64>,
    /// A call by the scheduler, however many firings it makes.
    pub call: f64,
}

/// The parts of a time. A measured run says by how much each is off.
#[derive(Clone, Copy)]
pub enum Term {
    /// Firings and calls, as on one thread.
    Work,
    Read,
    Write,
    /// The part by which work is slower when there are several threads, and further when another is busy.
    Threaded,
    Crowded,
    /// A call's use of a port whose peer is on another thread.
    Transfer,
    /// A byte through a ring, for each time that it has doubled beyond the usual size.
    Spill,
    /// The first use of a byte of such a ring.
    Fault,
    /// Getting an idle thread to work, and further one that sleeps.
    Wake,
    Sleep,
    /// Starting and ending the process, each further thread, and the GPU.
    Start,
    Hire,
    StartGpu,
}

pub const TERMS: usize = Term::StartGpu as usize + 1;
pub type Terms = [f64; TERMS];

/// The price of each term. The first three are priced by the other weights, and are 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Platform(pub Terms);

impl Platform {
    /// The names in files, and the prices until they are measured.
    const DEFAULTS: [(Term, &str, f64); TERMS - 3] = [
        (Term::Threaded, "threaded", 0.03),
        (Term::Crowded, "crowded", 0.1),
        (Term::Transfer, "transfer", 100.0),
        (Term::Spill, "spill", 0.01),
        (Term::Fault, "fault", 0.3),
        (Term::Wake, "wake", 300.0),
        (Term::Sleep, "sleep", 3e4),
        (Term::Start, "start", 1e6),
        (Term::Hire, "thread-start", 1e5),
        (Term::StartGpu, "gpu-start", 3e8),
    ];

    #[inline]
    pub fn price(&self, term: Term) -> f64 {
        self.0[term as usize]
    }
}

impl Weights {
    /// With the usual communication, and no GPU.
    pub fn new(model: &Model, cpu: Vec<Costs>) -> Self {
        let per_token = |link: &crate::model::Link| BYTE_COSTS.map(|it| it * model.port(link.from).token_bytes as f64);
        let mut platform = Platform([1.0; TERMS]);
        Platform::DEFAULTS.iter().for_each(|&(term, _, price)| platform.0[term as usize] = price);
        Self { gpu: vec![None; cpu.len()], cpu, links: model.links.iter().map(per_token).collect(), platform }
    }

    /// Multiplies each term of every time.
    pub(crate) fn rescale(&mut self, factors: &[f64]) {
        let work = factors[Term::Work as usize];
        self.cpu.iter_mut().for_each(|costs| costs.scale(work));
        for [read, write] in &mut self.links {
            (*read, *write) = (*read * factors[Term::Read as usize], *write * factors[Term::Write as usize]);
        }
        for (term, ..) in Platform::DEFAULTS {
            let is_relative = matches!(term, Term::Threaded | Term::Crowded);
            self.platform.0[term as usize] *= factors[term as usize] / if is_relative { work } else { 1.0 };
        }
    }
}

impl Costs {
    pub(crate) fn scale(&mut self, factor: f64) {
        self.actions.iter_mut().chain([&mut self.call]).for_each(|cost| *cost *= factor);
    }
}
