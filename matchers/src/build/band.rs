//! The loops of a band, apart from any tree.

use std::fmt;

use itertools::Itertools;
use raise_isl::{NodeKind, ScheduleNode, UnionPwAff, UnionSet};

use crate::{Error, Result};

/// Nested loops, the outermost first.
///
/// An operation keeps each flag that it cannot have made false. It drops the options, which refer to the old loops.
#[derive(Clone, Debug)]
#[must_use]
pub struct Band {
    members: Vec<Member>,
    permutable: bool,
    options: Option<UnionSet>,
}

#[derive(Clone, Debug)]
struct Member {
    time: UnionPwAff,
    coincident: bool,
}

impl Band {
    /// A loop for each of the `times`, which gives each instance its iteration.
    pub fn new(times: impl IntoIterator<Item = UnionPwAff>) -> Self {
        let members = times.into_iter().map(|time| Member { time, coincident: false }).collect();
        Self { members, permutable: false, options: None }
    }

    /// Reads isl's notation, such as `[{ S[i, j] -> [i] }, { S[i, j] -> [j] }]`.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self::new(UnionPwAff::parse_band(text)?))
    }

    /// The loops of a band node, with its flags and options.
    pub fn of(node: &ScheduleNode) -> Result<Self> {
        if node.kind()? != NodeKind::Band {
            return Err(Error::unfit("a band", format!("{node:?}")));
        }
        let coincident: Vec<bool> = (0..node.members()?).map(|member| node.is_coincident(member)).try_collect()?;
        let band = Self::new(node.times()?).with_permutable(node.is_permutable()?).with_coincident(&coincident);
        Ok(if node.options().is_empty()? { band } else { band.with_options(node.options()) })
    }

    pub fn times(&self) -> Vec<UnionPwAff> {
        self.members.iter().map(|member| member.time.clone()).collect()
    }

    /// Claims that no dependence which reaches the band runs backwards in any of its loops.
    pub fn with_permutable(self, permutable: bool) -> Self {
        Self { permutable, ..self }
    }

    /// Claims, for each loop from the outermost, that no dependence which reaches the band crosses it.
    pub fn with_coincident(mut self, flags: &[bool]) -> Self {
        self.members.iter_mut().enumerate().for_each(|(at, member)| member.coincident = flags.get(at) == Some(&true));
        self
    }

    /// Sets the options for isl's loop generator, such as `{ unroll[0] }`.
    pub fn with_options(self, options: UnionSet) -> Self {
        Self { options: Some(options), ..self }
    }

    /// The first `count` loops, and the others.
    pub fn split(&self, count: usize) -> Result<(Self, Self)> {
        self.needs(count)?;
        let (outer, inner) = self.members.split_at(count);
        Ok((self.with_members(outer.to_vec()), self.with_members(inner.to_vec())))
    }

    /// These loops, and then those of the `inner` band.
    pub fn merge(&self, inner: &Self) -> Self {
        let inner = inner.moved_out_of(self);
        let permutable = self.is_parallel() && inner.permutable;
        self.with_members([&self.members[..], &inner.members].concat()).with_permutable(permutable)
    }

    /// Reorders the first loops: the new loop at each position is the old one that `order` names there.
    pub fn interchange(&self, order: &[usize]) -> Result<Self> {
        self.needs(order.len())?;
        if !order.iter().copied().sorted().eq(0..order.len()) {
            return Err(Error::unfit("a permutation", format!("{order:?}")));
        }
        let order = order.iter().copied().chain(order.len()..self.members.len());
        Ok(self.with_members(order.map(|old| self.members[old].clone()).collect()))
    }

    /// The loops over the tiles of the first loops, which have these `sizes`. This band then serves for the points.
    pub fn tiles(&self, sizes: &[u32]) -> Result<Self> {
        self.needs(sizes.len())?;
        if sizes.contains(&0) {
            return Err(Error::unfit("positive sizes", format!("{sizes:?}")));
        }
        let tile = |(member, &size): (&Member, &u32)| Member { time: member.time.floor_div(size.into()), ..*member };
        Ok(self.with_members(self.members.iter().zip(sizes).map(tile).collect()))
    }

    /// Adds `factor` times the loop at `by` to the loop at `member`.
    pub fn skew(&self, member: usize, by: usize, factor: i64) -> Result<Self> {
        self.needs(member.max(by).saturating_add(1))?;
        let mut members = self.members.clone();
        members[member].time = members[member].time.add(&members[by].time.scale(factor.into()));
        members[member].coincident &= members[by].coincident;
        Ok(self.with_members(members).with_permutable(self.permutable && factor >= 0))
    }

    /// The same loops, for the statements of `instances` alone.
    pub(crate) fn for_statements_of(mut self, instances: &UnionSet) -> Self {
        self.members.iter_mut().for_each(|member| member.time = member.time.intersect_domain(&instances.universe()));
        self
    }

    /// This band, once the dependences that `outer` carried reach it.
    pub(crate) fn moved_out_of(&self, outer: &Self) -> Self {
        if outer.is_parallel() { self.with_members(self.members.clone()) } else { Self::new(self.times()) }
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    pub(super) fn insert_at(&self, leaf: &ScheduleNode) -> ScheduleNode {
        let node = leaf.insert_band(&self.times()).with_permutable(self.permutable);
        let node =
            self.members.iter().enumerate().fold(node, |node, (at, loop_)| node.with_coincident(at, loop_.coincident));
        self.options.iter().fold(node, |node, options| node.with_options(options))
    }

    fn is_parallel(&self) -> bool {
        self.members.iter().all(|member| member.coincident)
    }

    fn with_members(&self, members: Vec<Member>) -> Self {
        Self { members, permutable: self.permutable, options: None }
    }

    fn needs(&self, count: usize) -> Result<()> {
        if count <= self.len() { Ok(()) } else { Err(Error::unfit(format!("at least {count} loops"), self.len())) }
    }
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let member = |member: &Member| format!("{}{}", member.time, if member.coincident { " coincident" } else { "" });
        write!(f, "[{}]", self.members.iter().map(member).join(", "))?;
        if self.permutable {
            write!(f, " permutable")?;
        }
        self.options.iter().try_for_each(|options| write!(f, " options {options}"))
    }
}
