//! Rewrites a SCoP so that more of it streams.

use std::ops::Range;

use itertools::Itertools;
use raise_isl::{PwAff, Result, Set};
use raise_scop::{Access, Element, Expr, ExprKind, Origin, Scop, Statement};

/// A loop with so few iterations is unrolled, if that leaves so few accesses, which each take a stream.
const MOST_UNROLLED: i128 = 5;
const MOST_ACCESSES: usize = 24;

pub fn is_in_memory(scop: &Scop, element: &Element) -> bool {
    !element.subscripts.is_empty() || !scop.array(element.array).is_owned()
}

fn new_scalar(scop: &mut Scop, like: &Element) -> Element {
    let array = scop.array(like.array).clone();
    Element {
        array: scop.add_array(&format!("{}_kept", array.name), array.element, Origin::TEMPORARY),
        subscripts: Vec::new(),
    }
}

/// A stream is always read. So an element that an affine `?:` guards is read by a statement of its own, under that test.
pub fn name_guarded_reads(scop: &mut Scop) {
    for mut statement in std::mem::take(&mut scop.statements) {
        let reads = scop.reads(&statement).into_iter().filter(|it| is_in_memory(scop, it.element));
        let conditions = reads
            .map(|it| (it.element.clone(), it.condition))
            .into_grouping_map()
            .reduce(|all, _, next| all.union(&next));
        for (element, condition) in conditions.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
            if statement.condition.is_subset(&condition) != Ok(true) {
                let (scalar, value) = (new_scalar(scop, &element), scop.read(element.clone()));
                for (condition, value) in [(statement.condition.clone(), Expr::zero(value.ty)), (condition, value)] {
                    let (number, target) = (scop.fresh_number(), scalar.clone());
                    scop.statements.push(Statement { number, condition, target, value, ..statement.clone() });
                }
                statement.value.edit_elements(&mut |it| *it = if *it == element { scalar.clone() } else { it.clone() });
            }
        }
        scop.statements.push(statement);
    }
}

/// Unrolls short innermost loops, so that the loop around them can be the vector.
pub fn unroll_short_loops(scop: &mut Scop) -> Result<()> {
    let mut position = 0;
    while let Some(statement) = scop.statements.get(position) {
        let depth = statement.loops.len().saturating_sub(1);
        let range = scop.loop_around(position, depth);
        let values = if depth > 0 && range.start == position {
            short_range(scop, &scop.statements[range.clone()], depth)?
        } else {
            None
        };
        let Some(values) = values else {
            position += 1;
            continue;
        };
        let mut copies = Vec::new();
        for (value, original) in values.into_iter().cartesian_product(scop.statements[range.clone()].to_vec()) {
            let counter = original.loops[depth].variable;
            let fixed = original
                .condition
                .intersect(&scop.function(&scop.variables.read(counter))?.eq_set(&PwAff::constant(value)));
            let fix = |expr: &Expr| expr.substitute(|it| (it == counter).then(|| Expr::index(value)));
            let target =
                Element { subscripts: original.target.subscripts.iter().map(fix).collect(), ..original.target };
            let (condition, loops) = (scop.variables.project_out(&fixed, [counter]), original.loops[..depth].into());
            let mut copy = Statement {
                number: scop.fresh_number(),
                loops,
                condition,
                target,
                value: fix(&original.value),
                ..original
            };
            copy.edit_elements(|element| element.subscripts.iter_mut().for_each(|it| *it = it.clone().normalised()));
            copies.extend((!copy.condition.is_empty()?).then_some(copy));
        }
        scop.statements.splice(range, copies);
        position = 0;
    }
    Ok(())
}

fn short_range(scop: &Scop, members: &[Statement], depth: usize) -> Result<Option<Vec<i128>>> {
    let (counter, all) = (members[0].loops[depth], union(members.iter().map(|it| it.condition.clone())));
    let bounds = scop.bounds(&scop.variables.read(counter.variable), &all, [counter.variable])?;
    let [Some(low), Some(high)] = bounds.map(|it| it.as_int()) else { return Ok(None) };
    let accesses = members.iter().flat_map(Statement::elements).filter(|it| is_in_memory(scop, it)).count();
    let is_short = high - low < MOST_UNROLLED && accesses * (high - low + 1) as usize <= MOST_ACCESSES;
    let values = (low..=high).map(|it| if counter.descending { low + high - it } else { it });
    Ok((is_short && members.iter().all(|it| it.loops.len() == depth + 1)).then(|| values.collect()))
}

/// Makes a scalar of each element of a local array whose subscripts are all constants.
pub fn split_local_tables(scop: &mut Scop) {
    let elements = scop.statements.iter().flat_map(Statement::elements);
    let local = elements.filter(|it| scop.array(it.array).is_owned() && !it.subscripts.is_empty());
    for (_, elements) in local.unique().cloned().into_group_map_by(|it| it.array).into_iter().sorted() {
        if elements.iter().flat_map(|it| &it.subscripts).all(|it| it.as_int().is_some()) {
            for element in elements {
                let scalar = new_scalar(scop, &element);
                scop.statements.iter_mut().for_each(|statement| rename(statement, &element, &scalar));
            }
        }
    }
}

fn rename(statement: &mut Statement, element: &Element, scalar: &Element) {
    statement.edit_elements(|it| *it = if it == element { scalar.clone() } else { it.clone() });
}

pub fn union(sets: impl Iterator<Item = Set>) -> Set {
    sets.fold(Set::empty(), |all, next| all.union(&next)).coalesce()
}

/// Keeps an element in a scalar while a loop accumulates in it, or while several statements use it.
pub fn keep_elements(scop: &mut Scop) -> Result<()> {
    for depth in 0..=scop.statements.iter().map(|it| it.loops.len()).max().unwrap_or(0) {
        let mut position = 0;
        while let Some(statement) = scop.statements.get(position).cloned() {
            let is_fixed = |it: &&Element| statement.counters().skip(depth).all(|counter| !it.mentions(counter));
            let mut candidates = statement
                .elements()
                .filter(|it| statement.loops.len() >= depth && is_in_memory(scop, it))
                .filter(is_fixed);
            let mut found = None;
            while let Some(element) = candidates.next().filter(|_| found.is_none()) {
                found = users(scop, position, depth, element)?.map(|range| (element, range));
            }
            drop(candidates);
            match found {
                Some((element, range)) => {
                    position = range.start;
                    keep(scop, range, depth, element)?;
                }
                None => position += 1,
            }
        }
    }
    Ok(())
}

/// From a statement on, within its iteration of `depth` loops, the statements and loops that should keep an element.
fn users(scop: &Scop, position: usize, depth: usize, element: &Element) -> Result<Option<Range<usize>>> {
    let end = if depth == 0 { scop.statements.len() } else { scop.loop_around(position, depth - 1).end };
    let last = (position..end).rfind(|&it| scop.statements[it].elements().contains(element)).unwrap_or(position);
    let range = scop.loop_around(position, depth).start..scop.loop_around(last, depth).end;
    let accesses = scop.statements[range.clone()]
        .iter()
        .flat_map(|it| scop.reads(it).into_iter().map(|read| (read, false)).chain([(scop.write(it), true)]));
    let (own, others): (Vec<_>, Vec<_>) =
        accesses.filter(|it| it.0.element.array == element.array).partition(|it| it.0.element == element);
    let (writes, is_deeper) =
        (own.iter().filter(|it| it.1).count(), |it: &(Access, bool)| it.0.statement.loops.len() > depth);
    // One read followed by one write is what a pair of streams does anyway.
    let is_plain_update = matches!(&own[..], [(_, false), (_, true)]);
    let is_worthwhile = if own.iter().any(is_deeper) { writes > 0 } else { own.len() > 1 && !is_plain_update };
    if !is_worthwhile {
        return Ok(None);
    }
    for ((own, _), (other, _)) in own.iter().cartesian_product(others.iter().filter(|it| it.1 || writes > 0)) {
        if !scop.collisions(own, other, depth)?.is_empty()? {
            return Ok(None);
        }
    }
    Ok(Some(range))
}

fn keep(scop: &mut Scop, range: Range<usize>, depth: usize, element: &Element) -> Result<()> {
    let users =
        scop.statements[range.clone()].iter().filter(|it| it.elements().contains(element)).cloned().collect_vec();
    let reach = |it: &Statement| scop.variables.project_out(&it.condition, it.counters().skip(depth));
    let (used, written) =
        (union(users.iter().map(reach)), union(users.iter().filter(|it| it.target == *element).map(reach)));
    let first = &users[0];
    let is_set_first =
        first.loops.len() == depth && !first.value.elements().contains(element) && used.is_subset(&first.condition)?;
    let (scalar, loops) = (new_scalar(scop, element), &first.loops[..depth]);
    scop.statements[range.clone()].iter_mut().for_each(|statement| rename(statement, element, &scalar));
    let moves = [
        (range.end, !written.is_empty()?, written, [element, &scalar]),
        (range.start, !is_set_first, used, [&scalar, element]),
    ];
    for (position, _, condition, [target, source]) in moves.into_iter().filter(|it| it.1) {
        let value = Expr::new(scop.array(source.array).element, ExprKind::Element(source.clone()));
        let copy = Statement {
            number: scop.fresh_number(),
            span: first.span,
            loops: loops.into(),
            condition,
            target: target.clone(),
            value,
        };
        scop.statements.insert(position, copy);
    }
    Ok(())
}
