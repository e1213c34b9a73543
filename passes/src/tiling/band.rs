//! Asks isl's scheduler for functions of the counters along which no dependence goes backwards.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use raise_isl::{Error, Map, NodeKind, Schedule, Set, Tuple, UnionMap, UnionSet};
use raise_scop::{Dependences, Expr, Scop, Statement};

use crate::Result;
use crate::scalars::{Web, shared_depth};

/// The scheduler's time grows steeply with them.
const MAX_GROUPS: usize = 12;

pub struct Band {
    /// For each statement, by its number, at least two.
    pub times: Vec<(usize, Vec<Expr>)>,
    pub is_wavefront: bool,
}

/// The members are in the order of the loops of `deepest`. No live range of a `private` web is cut.
pub fn find(
    scop: &Scop,
    run: &[Statement],
    depth: usize,
    private: &[Web],
    deepest: &Statement,
) -> Result<Option<Band>> {
    let groups = groups(scop, run, depth, private);
    if groups.iter().map(|group| &group.name).unique().count() > MAX_GROUPS {
        return Ok(None);
    }
    let inner = run.iter().map(|it| Statement { loops: it.loops[depth..].into(), ..it.clone() }).collect_vec();
    let contract = |(statement, group): (&Statement, &Tuple)| {
        let counters = statement.counters().take(group.members.len()).map(|counter| scop.variables.read(counter));
        scop.times(statement, &counters.collect_vec()).map(|times| times.with_range_label(&group.name))
    };
    let grouping: UnionMap = inner.iter().zip(&groups).map(contract).try_collect()?;
    let dependences = grouping.reverse().apply_range(&Dependences::direct(scop, &inner)?).apply_range(&grouping);
    // Strides, as of buffers that take turns, would only make the functions rational.
    let dependences: UnionMap = dependences.coalesce().maps()?.iter().map(Map::remove_divs).collect();
    let instances: UnionSet = grouping.range().coalesce().sets()?.iter().map(Set::remove_divs).collect();
    let dependences = dependences.subtract(&instances.identity()).coalesce();

    let band = Schedule::compute(&instances, &dependences).root().child(0);
    match band.kind() {
        Ok(NodeKind::Band) if band.members()? >= 2 && band.is_permutable()? => {}
        Err(Error::OverBudget) => return Err(Error::OverBudget.into()),
        _ => return Ok(None),
    }
    let mut members = Vec::new();
    for time in band.times()? {
        let own = groups.iter().map(|group| scop.variables.expression(&time.of_statement(group), &Set::universe()));
        members.push((own.try_collect::<_, Vec<Expr>, _>()?, time));
    }
    let position = run.iter().position(|statement| statement.number == deepest.number).unwrap_or(0);
    members.sort_by_key(|(own, _)| deepest.counters().positions(|it| own[position].variables().contains(&it)).last());
    let first = members[0].1.to_map();
    let is_wavefront = !dependences.subtract(&first.apply_range(&first.reverse())).is_empty()?;
    let times = |(position, statement): (usize, &Statement)| {
        (statement.number, members.iter().map(|(own, _)| own[position].clone()).collect())
    };
    Ok(Some(Band { times: run.iter().enumerate().map(times).collect(), is_wavefront }))
}

/// The instance that each statement is part of. Those in the same loops are one, and so are the users of a web.
fn groups(scop: &Scop, run: &[Statement], depth: usize, private: &[Web]) -> Vec<Tuple> {
    let uses = |at: usize, web: &Web| web.is_used_by(&run[at]);
    let mut sets = UnionFind::new(run.len());
    for (a, b) in (0..run.len()).tuple_combinations() {
        if run[a].loops == run[b].loops && b == a + 1 || private.iter().any(|web| uses(a, web) && uses(b, web)) {
            sets.union(a, b);
        }
    }
    let group = |at: usize| {
        let members = (0..run.len()).filter(|other| sets.equiv(at, *other)).collect_vec();
        let webs = private.iter().filter(|web| members.iter().any(|member| uses(*member, web)));
        let end = webs.map(|web| web.depth).fold(shared_depth(members.iter().map(|member| &run[*member])), usize::min);
        scop.variables.tuple(&format!("G{}", members[0]), run[at].counters().take(end).skip(depth))
    };
    (0..run.len()).map(group).collect()
}
