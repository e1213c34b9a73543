//! The classic loop transformations. Each makes a [`Tree`] to put in the place of the node that it is given.
//!
//! None checks that it is legal: [`rewrite`](crate::rewrite) does that. One that needs more loops than its band has
//! takes them from the bands nested directly inside, so it does not matter how a front end grouped the loops.

use std::ops::Range;

use raise_isl::{NodeKind, ScheduleNode, UnionPwAff, UnionSet};

use crate::build::{Band, Tree, band, filter, forest, has_filters, leaf, like, subtree};
use crate::tree::children;
use crate::{Error, Result};

/// Tiles the first loops with these `sizes`. One size strip-mines.
pub fn tile(node: &ScheduleNode, sizes: &[u32]) -> Result<Tree> {
    let (loops, body) = nest(node, sizes.len())?;
    // The options refer to the old depth of the loops.
    let (points, _) = loops.split(loops.len())?;
    Ok(band(loops.tiles(sizes)?, band(points, body)))
}

/// Reorders the first loops: the new loop at each position is the old one that `order` names there.
pub fn interchange(node: &ScheduleNode, order: &[usize]) -> Result<Tree> {
    let (loops, body) = nest(node, order.len())?;
    Ok(band(loops.interchange(order)?, body))
}

/// Adds `factor` times the loop at `by` to the loop at `member`.
pub fn skew(node: &ScheduleNode, member: usize, by: usize, factor: i64) -> Result<Tree> {
    let (loops, body) = nest(node, member.max(by).saturating_add(1))?;
    Ok(band(loops.skew(member, by, factor)?, body))
}

/// Makes a band of the first `count` loops, above a band of any others.
pub fn split(node: &ScheduleNode, count: usize) -> Result<Tree> {
    let (loops, body) = nest(node, count)?;
    let (outer, inner) = loops.split(count)?;
    Ok(around(outer, around(inner, body)))
}

/// Makes one band of all the directly nested ones.
pub fn merge(node: &ScheduleNode) -> Result<Tree> {
    let (loops, body) = nest(node, usize::MAX)?;
    Ok(band(loops, body))
}

/// Gives each child of the sequence or set below a band its own copy of the band.
pub fn distribute(node: &ScheduleNode) -> Result<Tree> {
    let (loops, body) = (Band::of(node)?, node.child(0));
    let own_loops = |branch: &ScheduleNode| {
        like(branch, [band(loops.clone().for_statements_of(&branch.filter()), subtree(&branch.child(0))?)])
    };
    like(&body, branches(&body)?.iter().map(own_loops).collect::<Result<Vec<_>>>()?)
}

/// Fuses the children at `positions` of a sequence or set, each a filter above a band, in their first `count` loops.
pub fn fuse(node: &ScheduleNode, positions: Range<usize>, count: usize) -> Result<Tree> {
    let all = branches(node)?;
    let Some(chosen @ [_, ..]) = all.get(positions.clone()) else {
        return Err(Error::unfit(format!("some of the {} children", all.len()), format!("{positions:?}")));
    };
    let (mut instances, mut times, mut bodies) = (UnionSet::empty(), Vec::<UnionPwAff>::new(), Vec::new());
    for branch in chosen {
        let (loops, body) = nest(&branch.child(0), count)?;
        let (shared, own) = loops.split(count)?;
        for (member, time) in shared.times().iter().enumerate() {
            // Bands and filters may cover instances that never reach them, whose times must not be added up.
            let time = time.intersect_domain(&branch.filter().subtract(&instances));
            match times.get_mut(member) {
                Some(fused) => *fused = fused.union_add(&time),
                None => times.push(time),
            }
        }
        instances = instances.union(&branch.filter());
        bodies.push(like(branch, [around(own, body)])?);
    }
    let fused = around(Band::new(times), like(node, bodies)?);
    if chosen.len() == all.len() {
        return Ok(fused);
    }
    let (before, after) = (forest(&all[..positions.start])?, forest(&all[positions.end..])?);
    like(node, [before, vec![filter(instances, fused)], after].concat())
}

/// Moves a band inwards, to just above each leaf.
pub fn sink(node: &ScheduleNode) -> Result<Tree> {
    above_leaves(&Band::of(node)?, &node.child(0))
}

fn above_leaves(loops: &Band, node: &ScheduleNode) -> Result<Tree> {
    match node.kind()? {
        NodeKind::Leaf => Ok(band(loops.split(loops.len())?.0, leaf())),
        NodeKind::Band => Ok(band(Band::of(node)?.moved_out_of(loops), above_leaves(loops, &node.child(0))?)),
        NodeKind::Filter => {
            like(node, [above_leaves(&loops.clone().for_statements_of(&node.filter()), &node.child(0))?])
        }
        _ => like(node, children(node)?.iter().map(|child| above_leaves(loops, child)).collect::<Result<Vec<_>>>()?),
    }
}

/// Merges nested bands until there are `count` loops or no more bands. Returns the loops and their body.
fn nest(node: &ScheduleNode, count: usize) -> Result<(Band, Tree)> {
    let (mut loops, mut body) = (Band::of(node)?, node.child(0));
    while loops.len() < count && body.kind()? == NodeKind::Band {
        loops = loops.merge(&Band::of(&body)?);
        body = body.child(0);
    }
    Ok((loops, subtree(&body)?))
}

fn around(loops: Band, body: Tree) -> Tree {
    if loops.len() == 0 { body } else { band(loops, body) }
}

fn branches(node: &ScheduleNode) -> Result<Vec<ScheduleNode>> {
    if has_filters(node)? { Ok(children(node)?) } else { Err(Error::unfit("a sequence or a set", format!("{node:?}"))) }
}
