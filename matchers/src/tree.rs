//! Patterns over schedule trees. A pattern reads like the tree that it matches.
//!
//! ```
//! use raise_isl::Schedule;
//! use raise_matchers::tree::{band, leaf};
//!
//! let schedule = Schedule::parse(r#"{ domain: "{ S[i] }", child: { schedule: "[{ S[i] -> [i] }]" } }"#)?;
//! assert!(band(leaf()).matches(&schedule.root().child(0))?);
//! assert!(!band(band(leaf())).matches(&schedule.root().child(0))?);
//! # Ok::<(), raise_isl::Error>(())
//! ```

use raise_isl::{NodeKind, Result, ScheduleNode};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    kind: NodeKind,
    children: Vec<Self>,
}

pub fn band(child: Pattern) -> Pattern {
    Pattern { kind: NodeKind::Band, children: vec![child] }
}

pub fn leaf() -> Pattern {
    Pattern { kind: NodeKind::Leaf, children: Vec::new() }
}

impl Pattern {
    pub fn matches(&self, node: &ScheduleNode) -> Result<bool> {
        if node.kind()? != self.kind || node.children()? != self.children.len() {
            return Ok(false);
        }
        self.children.iter().enumerate().try_fold(true, |all, (at, child)| Ok(all && child.matches(&node.child(at))?))
    }
}
