//! What the passes did to a nest, or nearly did, in words for its author.

use itertools::Itertools;
use raise_matchers::Obstacle;
use raise_scop::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub span: Span,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    NearMiss { description: String, reason: Reason },
    Reordered { dropped: Vec<String>, saving: Saving },
    CouldReorder { kept: Vec<String>, saving: Saving },
    Ignored { reason: String },
    Folded { dropped: String },
    Swept { matrix: String, operations: usize },
    Staged { copies_pivots: bool },
    Jammed { lag: i64 },
    Tiled { band: Vec<String>, is_wavefront: bool },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Own(Obstacle),
    /// Another statement uses the output too early.
    Interrupts {
        other: Span,
        array: String,
        writes: bool,
    },
    /// Another statement writes an input in between.
    Changes {
        other: Span,
        array: String,
    },
    Memory,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Saving {
    /// The multiplications as written, and in the best order.
    Known([u128; 2]),
    /// A formula for those as written.
    Unknown(String),
}

impl Note {
    /// A stable name for tools.
    pub fn code(&self) -> &'static str {
        match self.kind {
            Kind::NearMiss { .. } => "near-miss",
            Kind::Reordered { .. } => "reordered",
            Kind::CouldReorder { .. } => "could-reorder",
            Kind::Ignored { .. } => "bad-pragma",
            Kind::Folded { .. } => "folded",
            Kind::Swept { .. } => "fused",
            Kind::Staged { .. } => "blocked",
            Kind::Jammed { .. } => "lockstep",
            Kind::Tiled { .. } => "tiled",
        }
    }

    /// Whether it concerns several operations.
    pub(crate) fn is_algebra(&self) -> bool {
        !matches!(self.kind, Kind::NearMiss { .. } | Kind::Staged { .. } | Kind::Jammed { .. } | Kind::Tiled { .. })
    }

    /// Whether it reports what a kernel does, and not what it might do.
    pub fn is_rewrite(&self) -> bool {
        !matches!(self.kind, Kind::NearMiss { .. } | Kind::CouldReorder { .. } | Kind::Ignored { .. })
    }

    /// `line` gives the number of the line where a span starts.
    pub fn message(&self, mut line: impl FnMut(Span) -> usize) -> String {
        let list = |names: &[String]| names.iter().map(|name| format!("`{name}`")).join(" and ");
        match &self.kind {
            Kind::NearMiss { description, reason } => {
                let reason = match reason {
                    Reason::Own(obstacle) => obstacle.to_string(),
                    Reason::Interrupts { other, array, writes } => {
                        let verb = if *writes { "writes" } else { "reads" };
                        format!("line {} {verb} `{array}` before the sum ends", line(*other))
                    }
                    Reason::Changes { other, array } => format!("line {} changes `{array}` meanwhile", line(*other)),
                    Reason::Memory => "that would take a temporary larger than the program's arrays".into(),
                };
                format!("this would be {description}, but {reason}")
            }
            Kind::Reordered { dropped, saving } => {
                format!("without {}, the chain of products takes {saving}", list(dropped))
            }
            Kind::CouldReorder { kept, saving } => {
                format!("without {}, the chain of products would take {saving}", list(kept))
            }
            Kind::Ignored { reason } => format!("this pragma promises nothing: {reason}"),
            Kind::Folded { dropped } => format!("the copy into `{dropped}` is folded into its users"),
            Kind::Swept { matrix, operations } => {
                format!("{operations} operations share one sweep over `{matrix}`, if it is large")
            }
            Kind::Staged { copies_pivots } => {
                let how = if *copies_pivots { ", of copies of the pivot rows and columns" } else { "" };
                format!("this feeds on its own results, but in blocks most of it is a product{how}")
            }
            Kind::Jammed { lag: 0 } => "several iterations of an outer loop run in lockstep, as a vector".into(),
            Kind::Jammed { lag } => {
                format!("several rows run in lockstep, as a vector, each {lag} behind the one before")
            }
            Kind::Tiled { band, is_wavefront } => {
                let order = if *is_wavefront { "as a wavefront" } else { "in parallel" };
                format!("the loops are cut along {} into tiles, which run {order}", list(band))
            }
        }
    }

    /// The edit that would help, if there is one.
    pub fn help(&self) -> Option<String> {
        let Kind::CouldReorder { kept, .. } = &self.kind else { return None };
        Some(format!(
            "if nothing needs the values afterwards, write `#pragma raise dead({})` in this function",
            kept.join(", ")
        ))
    }
}

impl std::fmt::Display for Saving {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let grouped =
            |count: &u128| count.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",");
        match self {
            Self::Known([written, best]) => {
                write!(f, "{} multiplications instead of {}", grouped(best), grouped(written))
            }
            Self::Unknown(written) => {
                write!(f, "the fewest multiplications that its sizes allow, instead of {written}")
            }
        }
    }
}
