//! Checks the final schedule against the dependences, without trusting the passes that made it.
//!
//! Each statement keeps its time in the source through every split and change of counters. Those that a rewrite makes
//! up, such as a copy or a partial sum, have none: the rewrite states its own conditions.

use std::collections::HashMap;

use itertools::Itertools;
use raise_isl::Map;
use raise_scop::{Access, Cause, Counter, Expr, Scop, Statement};

use crate::Result;
use crate::draft::{Draft, Writing};
use crate::graph::may_reorder;
use crate::number::Number;
use crate::tiling::Tiling;

/// By the number of a statement, its place in each list around it, with the counter of each loop in between.
#[derive(Default)]
pub struct Times(HashMap<usize, Vec<Expr>>);

fn time(counter: &Counter) -> Expr {
    (Number::from(counter.variable) * if counter.descending { -1 } else { 1 }).0
}

impl Times {
    pub fn of(statements: &[Statement]) -> Self {
        let (mut times, mut places) = (HashMap::new(), Vec::new());
        for (position, statement) in statements.iter().enumerate() {
            let before = &statements[position.saturating_sub(1)];
            places.truncate((0..).take_while(|depth| statement.shares_loop(before, *depth)).count() + 1);
            places.pop();
            places.resize(statement.loops.len() + 1, Expr::index(position as i128));
            times.insert(
                statement.number,
                places.iter().cloned().interleave(statement.loops.iter().map(time)).collect(),
            );
        }
        Self(times)
    }

    /// The statement numbered `piece` runs some instances of the one numbered `whole`.
    pub fn inherit(&mut self, piece: usize, whole: usize) {
        self.0.get(&whole).cloned().into_iter().for_each(|time| _ = self.0.insert(piece, time));
    }

    pub fn rewrite(&mut self, number: usize, writing: &Writing) {
        self.0.get_mut(&number).into_iter().flatten().for_each(|index| *index = writing.value(index).normalised());
    }

    pub fn forget(&mut self, number: usize) {
        self.0.remove(&number);
    }

    /// What decides the order of two statements' instances: up to the first place in which they differ.
    fn between(&self, pair: [&Statement; 2]) -> Option<[Vec<Expr>; 2]> {
        let [first, second] = [self.0.get(&pair[0].number)?, self.0.get(&pair[1].number)?];
        let shared = first.iter().zip(second).step_by(2).take_while(|(a, b)| a == b).count();
        let is_later = |own: &[Expr], other: &[Expr]| {
            own.get(2 * shared).and_then(Expr::as_int) > other.get(2 * shared).and_then(Expr::as_int)
        };
        Some([(first, second), (second, first)].map(|(own, other)| {
            let counters = own.iter().skip(1).step_by(2).take(shared).cloned();
            counters.chain([Expr::index(is_later(own, other).into())]).collect()
        }))
    }
}

/// Fails if two instances that touch one element, at least one by writing it, may run in another order than the source's.
pub fn check(draft: &Draft, tilings: &[Tiling]) -> Result<()> {
    let (scop, now) = (&draft.scop, Times::of(&draft.scop.statements));
    for (first, second) in scop
        .statements
        .iter()
        .enumerate()
        .flat_map(|(at, it)| scop.statements[at..].iter().map(move |other| (it, other)))
    {
        let pair = [first, second];
        let Some(order) = now.between(pair) else { continue };
        let source = draft.sources.between(pair).filter(|source| *source != order);
        let sides = sides(draft, tilings, pair);
        if source.is_none() && sides.is_none() {
            continue;
        }
        let commutes =
            first.fold().is_some() && first.fold() == second.fold() && may_reorder(first, draft.options.algebra());
        for (conflicts, are_updates) in conflicts(scop, pair)? {
            for forwards in [true, false] {
                let pairs = before(scop, pair, &order, forwards)?.intersect(&conflicts);
                let in_source = source.iter().filter(|_| !(commutes && are_updates)).map(|source| (0, source));
                let in_tiles = sides.iter().flat_map(|(depth, sides)| sides.iter().map(|side| (*depth, side)));
                for (depth, times) in in_source.chain(in_tiles) {
                    let pairs = pairs.equate_prefix(depth);
                    if !pairs.is_empty()? && !pairs.intersect(&before(scop, pair, times, !forwards)?).is_empty()? {
                        let array = &scop.array(first.target.array).name;
                        return Err(Cause::Failed(format!(
                            "the schedule would reverse a dependence of the store to `{array}`"
                        )));
                    }
                }
            }
        }
    }
    Ok(())
}

/// If both statements are in one grid of tiles: how many loops are around it, and indices that must never go down.
fn sides(draft: &Draft, tilings: &[Tiling], pair: [&Statement; 2]) -> Option<(usize, Vec<[Vec<Expr>; 2]>)> {
    if let Some(depth) = pair[0].counters().position(|counter| draft.wavefronts.contains(&counter)) {
        let columns = || vec![pair.map(|statement| vec![time(&statement.loops[depth + 1])])];
        return pair[0].shares_loop(pair[1], depth).then(|| (depth, columns()));
    }
    tilings.iter().find_map(|tiling| {
        let [first, second] = [tiling.times_of(pair[0])?, tiling.times_of(pair[1])?];
        let mut sides = first.iter().zip(second).map(|(a, b)| [vec![a.clone()], vec![b.clone()]]).collect_vec();
        let opposite = sides[0].clone().map(|side| vec![(Number::from(0) - side[0].clone()).0]);
        sides.extend((!tiling.is_wavefront).then_some(opposite));
        Some((tiling.depth, sides))
    })
}

/// The pairs of instances that touch one element, and whether they do so only as their targets.
fn conflicts(scop: &Scop, [first, second]: [&Statement; 2]) -> Result<Vec<(Map, bool)>> {
    let inputs = |reader, writer: &Statement| {
        let is_input =
            |read: &Access| read.element.array == writer.target.array && *read.element != read.statement.target;
        scop.reads(reader).into_iter().filter(is_input).collect_vec()
    };
    let [own, other] = [first, second].map(|statement| scop.write(statement));
    let mut all = Vec::new();
    if first.target.array == second.target.array {
        all.push((scop.collisions(&own, &other, 0)?, true));
    }
    let flows = inputs(second, first).into_iter().map(|read| scop.collisions(&own, &read, 0));
    let returns = inputs(first, second)
        .into_iter()
        .filter(|_| first.number != second.number)
        .map(|read| scop.collisions(&read, &other, 0));
    let reads: Vec<Map> = flows.chain(returns).try_collect()?;
    all.extend(reads.into_iter().reduce(|all, next| all.union(&next)).map(|pairs| (pairs, false)));
    all.retain(|(pairs, _)| pairs.is_empty() != Ok(true));
    Ok(all)
}

/// The pairs of instances in which the first statement's time is less, or if not `forwards`, greater.
fn before(scop: &Scop, pair: [&Statement; 2], times: &[Vec<Expr>; 2], forwards: bool) -> Result<Map> {
    let [first, second] = [scop.times(pair[0], &times[0])?, scop.times(pair[1], &times[1])?];
    Ok(if forwards { first.lex_lt(&second) } else { second.lex_lt(&first).reverse() })
}

#[cfg(test)]
mod tests {
    use raise_frontends::c::{Dialect, parse};
    use raise_scop::Extractor;

    use super::*;
    use crate::{Means, Options};

    /// Whether the check passes after an edit of the statements of a nest.
    fn allows(body: &str, edit: impl FnOnce(&mut Draft) -> Vec<Tiling>) -> bool {
        let text = format!(
            "void f(int n, int a[99][99], int *s) {{ for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) {{ {body} }} }}"
        );
        let unit = parse(text.into(), &Dialect::default()).unwrap();
        let (program, function) = (unit.program(), &unit.program().functions[0]);
        let scop = Extractor::new(program, function).extract(&function.body).unwrap();
        let means = Means::new(&[]);
        let mut draft = Draft::new(scop, Vec::new(), Options::default(), &means);
        let tilings = edit(&mut draft);
        check(&draft, &tilings).is_ok()
    }

    fn interchange(draft: &mut Draft) -> Vec<Tiling> {
        draft.scop.statements.iter_mut().for_each(|statement| statement.loops.reverse());
        Vec::new()
    }

    #[test]
    fn loops_change_places_only_if_no_dependence_crosses() {
        assert!(allows("a[i][j] = a[i - 1][j - 1];", interchange));
        assert!(!allows("a[i][j] = a[i - 1][j + 1];", interchange));
        assert!(!allows("a[i][j] = a[i + 1][j - 1];", interchange));
        assert!(allows("s[0] += a[i][j];", interchange));
        assert!(!allows("s[0] = 2 * s[0] + a[i][j];", interchange));
    }

    #[test]
    fn loops_come_apart_only_if_nothing_flows_back() {
        let distribute = |draft: &mut Draft| {
            draft.scop.statements[0].loops.iter_mut().for_each(|counter| counter.copy = 9);
            Vec::new()
        };
        assert!(allows("a[i][j] = 1; s[j] = a[i][j];", distribute));
        assert!(!allows("a[i][j] = s[j]; s[j] = a[i][j] + 1;", distribute));
    }

    #[test]
    fn tiles_need_their_skew() {
        let tile = |skew: i64, is_wavefront| {
            move |draft: &mut Draft| {
                let statement = &draft.scop.statements[0];
                let [i, j] = [0, 1].map(|depth| Number::from(statement.loops[depth].variable));
                let (times, pays) =
                    (vec![(statement.number, vec![i.0.clone(), (i * skew + j).0])], [true; 2].map(Expr::truth));
                vec![Tiling { depth: 0, times, is_wavefront, private: Vec::new(), pays }]
            }
        };
        assert!(allows("a[i][j] = a[i - 1][j + 1];", tile(1, true)));
        assert!(!allows("a[i][j] = a[i - 1][j + 1];", tile(0, true)));
        assert!(!allows("a[i][j] = a[i - 1][j + 1];", tile(1, false)));
    }
}
