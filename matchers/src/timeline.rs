//! Which instances a tree really runs, and when.
//!
//! isl's own queries ignore guards and fail on extensions, so this follows each node as the loop generator does.

use raise_isl::{NodeKind, Result, ScheduleNode, Set, UnionMap, UnionPwAff, UnionSet};

use crate::tree::{ancestors, children};

pub(crate) struct Timeline {
    pub node: ScheduleNode,
    pub children: Vec<Self>,
    /// What runs at the leaves below.
    pub instances: UnionSet,
    /// From each of those to the values of all the band members between the root and its leaf.
    pub times: UnionMap,
}

impl Timeline {
    pub fn at(node: &ScheduleNode) -> Result<Self> {
        let arriving = ancestors(node)?.iter().rev().try_fold(UnionMap::empty(), |times, above| pass(above, &times))?;
        Self::below(node.clone(), &arriving)
    }

    fn below(node: ScheduleNode, arriving: &UnionMap) -> Result<Self> {
        let leaving = pass(&node, arriving)?;
        let children: Vec<Self> =
            children(&node)?.into_iter().map(|child| Self::below(child, &leaving)).collect::<Result<_>>()?;
        let times = children.iter().map(|child| child.times.clone()).reduce(|all, more| all.union(&more));
        let times = times.unwrap_or(leaving);
        Ok(Self { node, children, instances: times.domain(), times })
    }

    /// This timeline and all below it, in pre-order.
    pub fn parts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::parts)).collect()
    }

    /// How the band member at `depth`, which is at or above this node, orders the instances.
    pub fn order(&self, depth: usize) -> Result<Order> {
        let time: UnionMap = self.times.maps()?.iter().map(|part| part.range_member(depth)).collect::<Result<_>>()?;
        let backwards = time.lex_gt(&time);
        Ok(Order { apart: backwards.union(&backwards.reverse()), backwards })
    }

    /// The `pairs` of which both instances run here.
    pub fn restrict(&self, pairs: &UnionMap) -> UnionMap {
        pairs.intersect_domain(&self.instances).intersect_range(&self.instances)
    }

    /// Those of the `pairs` whose first instance this node, or one below it, runs before the second.
    pub fn forwards(&self, pairs: &UnionMap) -> Result<UnionMap> {
        let (mut pending, mut ordered) = (self.restrict(pairs), UnionMap::empty());
        if pending.is_empty()? {
            return Ok(ordered);
        }
        let kind = self.node.kind()?;
        if kind == NodeKind::Band {
            for member in 0..self.node.members()? {
                let order = self.order(self.node.depth()? + member)?;
                ordered = ordered.union(&pending.intersect(&order.backwards.reverse()));
                pending = pending.subtract(&order.apart).coalesce();
            }
        }
        let mut earlier = UnionSet::empty();
        for child in &self.children {
            if kind == NodeKind::Sequence {
                ordered = ordered.union(&pending.intersect_domain(&earlier).intersect_range(&child.instances));
                earlier = earlier.union(&child.instances);
            }
            ordered = ordered.union(&child.forwards(&pending)?);
        }
        Ok(ordered)
    }

    /// The instances that run more than once.
    pub fn repeated(&self) -> Result<UnionSet> {
        let (mut seen, mut repeated) = (UnionSet::empty(), UnionSet::empty());
        for leaf in self.parts().into_iter().filter(|part| part.children.is_empty()) {
            repeated = repeated.union(&seen.intersect(&leaf.instances));
            seen = seen.union(&leaf.instances);
            for times in leaf.times.maps()? {
                if !times.is_single_valued()? {
                    let later = times.to_union().lex_gt(&times.to_union());
                    repeated = repeated.union(&later.intersect(&leaf.instances.identity()).domain());
                }
            }
        }
        Ok(repeated)
    }
}

/// Pairs of instances, as one loop runs them.
pub(crate) struct Order {
    /// The first runs in a later iteration than the second.
    pub backwards: UnionMap,
    /// They run in different iterations.
    pub apart: UnionMap,
}

/// The instances that `node` hands to its children, with their times so far.
fn pass(node: &ScheduleNode, times: &UnionMap) -> Result<UnionMap> {
    let within = |condition: Set| {
        Ok(if condition.is_params()? {
            times.intersect_params(&condition)
        } else {
            times.intersect_range(&condition.to_union())
        })
    };
    Ok(match node.kind()? {
        NodeKind::Domain => node.instances().to_domain(),
        NodeKind::Filter => times.intersect_domain(&node.filter()),
        NodeKind::Band => {
            node.times()?.iter().map(UnionPwAff::to_map).fold(times.clone(), |all, next| all.flat_range_product(&next))
        }
        NodeKind::Expansion => node.expansion().reverse().apply_range(times),
        NodeKind::Extension => times.union(&node.extension().intersect_domain(&times.range()).reverse()),
        NodeKind::Context => within(node.context())?,
        NodeKind::Guard => within(node.guard())?,
        NodeKind::Leaf | NodeKind::Mark | NodeKind::Sequence | NodeKind::Set => times.clone(),
    })
}
