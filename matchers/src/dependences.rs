//! The order that a rewrite must keep, and the check that a tree keeps it.

use std::fmt;

use raise_isl::{Map, NodeKind, Schedule, ScheduleNode, UnionMap, UnionSet};

use crate::access::Accesses;
use crate::build::Band;
use crate::timeline::Timeline;
use crate::{Error, Result};

/// Pairs of instances, of which the first must run before the second. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Dependences(Vec<(Cause, UnionMap)>);

/// Why two instances must keep their order. The text is the array's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A write, then a read.
    Flow(String),
    /// A read, then a write.
    Anti(String),
    /// Two writes.
    Output(String),
    /// The pair was passed to [`Dependences::given`].
    Given,
}

/// Why a new tree would not compute what the old one does. Sets and relations are in isl's notation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("the {cause} from {from} to {to} would {breach}: {pairs}")]
    Dependence { cause: Cause, from: String, to: String, breach: Breach, pairs: String },
    #[error("these instances would no longer run: {0}")]
    Lost(String),
    #[error("these instances did not run before: {0}")]
    Added(String),
    #[error("these instances would run more than once: {0}")]
    Repeated(String),
}

/// How a tree breaks a dependence. A depth counts the band members above the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Breach {
    Loop {
        depth: usize,
    },
    Sequence,
    /// The two are in different children of a set node, or meet at a leaf.
    Unordered,
    Coincident {
        depth: usize,
    },
    Permutable {
        depth: usize,
    },
}

/// The flags that a band deserves.
pub(crate) struct Freedom {
    pub coincident: Vec<bool>,
    pub permutable: bool,
}

impl Dependences {
    /// Every pair of instances that touch one element, at least one by writing it, in the order of `schedule`.
    pub fn of(schedule: &Schedule, accesses: &Accesses) -> Result<Self> {
        let (reads, writes) = (accesses.reads(), accesses.writes());
        let mut arrays = writes.range().universe().sets()?;
        arrays.sort_by_key(raise_isl::Set::label);
        let mut all = Vec::new();
        for array in arrays {
            let [reads, writes] = [&reads, &writes].map(|relation| relation.intersect_range(&array.to_union()));
            let between = |earlier: &UnionMap, later: &UnionMap| earlier.apply_range(&later.reverse());
            all.push((Cause::Flow(array.label()), between(&writes, &reads)));
            all.push((Cause::Anti(array.label()), between(&reads, &writes)));
            all.push((Cause::Output(array.label()), between(&writes, &writes)));
        }
        let conflicts = Self(all);
        let ordered = Timeline::at(&schedule.root())?.forwards(&conflicts.pairs())?;
        Ok(Self(conflicts.0.into_iter().map(|(cause, pairs)| (cause, pairs.intersect(&ordered).coalesce())).collect()))
    }

    /// The dependences of another analysis.
    pub fn given(pairs: &UnionMap) -> Self {
        Self(vec![(Cause::Given, pairs.subtract(&pairs.domain().identity()))])
    }

    /// Lets these `pairs` run in any order, such as the steps of a sum.
    #[must_use]
    pub fn except(&self, pairs: &UnionMap) -> Self {
        Self(self.0.iter().map(|(cause, own)| (cause.clone(), own.subtract(pairs))).collect())
    }

    pub fn pairs(&self) -> UnionMap {
        self.0.iter().fold(UnionMap::empty(), |all, (_, pairs)| all.union(pairs)).coalesce()
    }

    /// The `band`, flagged as permutable and as coincident exactly where these dependences allow.
    pub fn annotate(&self, band: &ScheduleNode) -> Result<Band> {
        let plain = Band::of(band)?;
        let Freedom { coincident, permutable } = self.freedom(band)?;
        Ok(plain.with_permutable(permutable).with_coincident(&coincident))
    }

    pub(crate) fn freedom(&self, band: &ScheduleNode) -> raise_isl::Result<Freedom> {
        let (timeline, depth) = (Timeline::at(band)?, band.depth()?);
        let mut pending = timeline.restrict(&self.pairs());
        for outer in 0..depth {
            pending = pending.subtract(&timeline.order(outer)?.apart);
        }
        let mut freedom = Freedom { coincident: Vec::new(), permutable: true };
        for member in 0..band.members()? {
            let order = timeline.order(depth + member)?;
            freedom.coincident.push(pending.intersect(&order.apart).is_empty()?);
            freedom.permutable &= pending.intersect(&order.backwards).is_empty()?;
        }
        Ok(freedom)
    }

    /// Checks that `new` runs each instance of `old` once, in an order that keeps these dependences, and that the flags
    /// of its bands are true. It may add instances only of new statements, through extension nodes.
    pub fn check(&self, old: &Schedule, new: &Schedule) -> Result<()> {
        let (old, new) = (Timeline::at(&old.root())?, Timeline::at(&new.root())?);
        check_instances(&old, &new)?;
        self.check_order(&new, &self.pairs())
    }

    /// No node above `timeline` orders the `pending` pairs.
    fn check_order(&self, timeline: &Timeline, pending: &UnionMap) -> Result<()> {
        let mut pending = timeline.restrict(pending);
        if pending.is_empty()? {
            return Ok(());
        }
        match timeline.node.kind()? {
            NodeKind::Leaf => self.refuse(&pending, Breach::Unordered)?,
            NodeKind::Band => pending = self.check_band(timeline, &pending)?,
            kind @ (NodeKind::Sequence | NodeKind::Set) => {
                let mut earlier = UnionSet::empty();
                for child in &timeline.children {
                    let backwards = pending.intersect_domain(&child.instances).intersect_range(&earlier);
                    let forwards = pending.intersect_domain(&earlier).intersect_range(&child.instances);
                    match kind {
                        NodeKind::Sequence => self.refuse(&backwards, Breach::Sequence)?,
                        _ => self.refuse(&backwards.union(&forwards), Breach::Unordered)?,
                    }
                    earlier = earlier.union(&child.instances);
                }
            }
            _ => {}
        }
        timeline.children.iter().try_for_each(|child| self.check_order(child, &pending))
    }

    /// Returns the pairs that the band leaves to the nodes below it.
    fn check_band(&self, timeline: &Timeline, arriving: &UnionMap) -> Result<UnionMap> {
        let (band, mut pending) = (&timeline.node, arriving.clone());
        for member in 0..band.members()? {
            let depth = band.depth()? + member;
            let order = timeline.order(depth)?;
            self.refuse(&pending.intersect(&order.backwards), Breach::Loop { depth })?;
            if band.is_coincident(member)? {
                self.refuse(&arriving.intersect(&order.apart), Breach::Coincident { depth })?;
            }
            if band.is_permutable()? {
                self.refuse(&arriving.intersect(&order.backwards), Breach::Permutable { depth })?;
            }
            pending = pending.subtract(&order.apart).coalesce();
        }
        Ok(pending)
    }

    /// Fails with the first dependence among the `broken` pairs.
    fn refuse(&self, broken: &UnionMap, breach: Breach) -> Result<()> {
        if broken.is_empty()? {
            return Ok(());
        }
        for (cause, pairs) in &self.0 {
            let mut parts = pairs.intersect(broken).coalesce().maps()?;
            parts.sort_by_cached_key(Map::to_string);
            for part in parts {
                if !part.is_empty()? {
                    let (from, to) = (part.domain().label(), part.range().label());
                    let (cause, pairs) = (cause.clone(), part.to_string());
                    return Err(Refusal::Dependence { cause, from, to, breach, pairs }.into());
                }
            }
        }
        Ok(())
    }
}

fn check_instances(old: &Timeline, new: &Timeline) -> Result<()> {
    let mut extended = UnionSet::empty();
    for part in new.parts() {
        if part.node.kind()? == NodeKind::Extension {
            extended = extended.union(&part.node.extension().range());
        }
    }
    let new_statements = extended.subtract(&old.instances.universe());
    let refuse = |instances: UnionSet, refusal: fn(String) -> Refusal| {
        if instances.is_empty()? { Ok(()) } else { Err(Error::from(refusal(instances.coalesce().to_string()))) }
    };
    refuse(old.instances.subtract(&new.instances), Refusal::Lost)?;
    refuse(new.instances.subtract(&old.instances).subtract(&new_statements), Refusal::Added)?;
    refuse(new.repeated()?.subtract(&old.repeated()?).intersect(&old.instances), Refusal::Repeated)
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flow(array) => write!(f, "flow dependence on {array}"),
            Self::Anti(array) => write!(f, "anti dependence on {array}"),
            Self::Output(array) => write!(f, "output dependence on {array}"),
            Self::Given => write!(f, "dependence"),
        }
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loop { depth } => write!(f, "run backwards in the loop at depth {depth}"),
            Self::Sequence => write!(f, "run backwards in a sequence"),
            Self::Unordered => write!(f, "have no order"),
            Self::Coincident { depth } => write!(f, "cross the loop at depth {depth}, which is flagged as coincident"),
            Self::Permutable { depth } => {
                write!(f, "run backwards in the loop at depth {depth}, whose band is flagged as permutable")
            }
        }
    }
}
