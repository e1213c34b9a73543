//! Moves each sum from its temporary into the element where it ends up, so that it needs no memory of its own.

use std::ops::Range;

use itertools::Itertools;
use raise_matchers::Algebra;
use raise_scop::{Access, BinaryOp, Element, Expr, ExprKind, Origin, Scop, Statement, VarId};

use crate::Result;
use crate::scalars::{Web, users};

/// Keeps the webs that remain temporaries.
pub fn coalesce(scop: &mut Scop, webs: &mut Vec<Web>, algebra: Algebra) -> Result<()> {
    for web in std::mem::take(webs) {
        let members = users(scop, web.array).collect_vec();
        if !is_sum(scop, &web, &members) {
            webs.push(web);
            continue;
        }
        start_from_destination(scop, &web, &members, algebra)?;
        if !move_to_destination(scop, &web, &members)? {
            webs.push(web);
        }
        let idle = scop
            .statements
            .iter()
            .map(|statement| statement.value == scop.read(statement.target.clone()))
            .collect_vec();
        let mut idle = idle.into_iter();
        scop.statements.retain(|_| idle.next() != Some(true));
    }
    Ok(())
}

/// Whether a web is updated in an inner loop, and last used by a statement that stores to plain memory of its type.
fn is_sum(scop: &Scop, web: &Web, members: &[usize]) -> bool {
    let Some((last, earlier)) = members.split_last() else { return false };
    let (last, mut earlier) = (&scop.statements[*last], earlier.iter().map(|member| &scop.statements[*member]));
    let destination = scop.array(last.target.array);
    let updates =
        |member: &Statement| member.loops.len() > web.depth && member.value.elements().contains(&member.target);
    matches!(destination.origin, Origin::Memory(_))
        && destination.element == scop.array(web.array).element
        && earlier.clone().any(updates)
        && earlier.all(|member| !member.shares_loop(last, web.depth))
}

/// The statements from the first use of a web to the last, with all that share an inner loop with those.
fn lifetime(scop: &Scop, web: &Web, members: &[usize]) -> Range<usize> {
    scop.loop_around(members[0], web.depth).start..scop.loop_around(members[members.len() - 1], web.depth).end
}

/// Rewrites `s = 0; s += x; c = f(c) + alpha * s` as `s = f(c); s += alpha * x; c = s`.
fn start_from_destination(scop: &mut Scop, web: &Web, members: &[usize], algebra: Algebra) -> Result<()> {
    let &[first, ref updates @ .., last] = members else { return Ok(()) };
    let (start, end) = (scop.statements[first].clone(), scop.statements[last].clone());
    let (sum, zero) = (scop.read(start.target.clone()), Expr::zero(end.value.ty));
    let (scaled, rest): (Vec<_>, Vec<_>) =
        end.value.terms().into_iter().partition(|(_, term)| term.walk().contains(&sum));
    let &[(subtracted, scaled)] = scaled.as_slice() else { return Ok(()) };
    let only_adds = |update: &usize| {
        let update = &scop.statements[*update];
        // A vector of sums is small enough to keep, and with it the order of the source.
        update.target == start.target && update.addends().is_some() && update.loops.len() >= 3
    };
    let meanwhile = &scop.statements[first..last];
    let is_stable = |read: &Access| {
        let mut writers = meanwhile.iter().filter(|other| other.target.array == read.element.array);
        *read.element == start.target
            || writers.all(|other| {
                scop.collisions(&scop.write(other), read, web.depth).and_then(|it| it.is_empty()) == Ok(true)
            })
    };
    let may_reorder = algebra == Algebra::Associative || sum.ty.is_integer();
    let is_scalar =
        start.target.subscripts.len() == web.depth && start.loops.len() == web.depth && end.loops.len() == web.depth;
    let reads_destination = |expr: &Expr| expr.elements().any(|element| element.array == end.target.array);
    let is_harmless = |part: &Expr| !matches!(part.kind, ExprKind::Math(..) | ExprKind::Select(..));
    if !(may_reorder && is_scalar && start.value == zero && is_factor(&sum, scaled) && updates.iter().all(only_adds))
        || !(reads_destination(&end.value)
            && !reads_destination(scaled)
            && scop.reads(&end).iter().all(is_stable)
            && scaled.walk().all(is_harmless))
        || !start.condition.is_equal(&end.condition)?
    {
        return Ok(());
    }

    let with = |value: &Expr| {
        let mut term = scaled.clone();
        term.replace(&mut |part| (*part == sum).then(|| value.clone()));
        term
    };
    let mut is_never_empty = *scaled == sum;
    for update in updates {
        let update = &mut scop.statements[*update];
        let addends =
            update.addends().into_iter().flatten().map(|(negative, addend)| (negative != subtracted, with(addend)));
        update.value = Expr::sum(sum.ty, std::iter::once((false, sum.clone())).chain(addends));
        is_never_empty |= start
            .condition
            .is_subset(&scop.variables.project_out(&update.condition, update.counters().skip(web.depth)))?;
    }
    // A factor that is not finite must reach the result even if the sum is empty.
    let empty = (!is_never_empty).then(|| (subtracted, with(&zero)));
    scop.statements[first].value =
        Expr::sum(sum.ty, rest.into_iter().map(|(negative, term)| (negative, term.clone())).chain(empty));
    scop.statements[last].value = sum;
    Ok(())
}

/// Whether `product` is `factor`, multiplied or divided by what does not mention it.
fn is_factor(factor: &Expr, product: &Expr) -> bool {
    let is_scaled = |part, scale: &Expr| is_factor(factor, part) && !scale.walk().contains(factor);
    match &product.kind {
        ExprKind::Binary(BinaryOp::Mul, left, right) => is_scaled(left, right) || is_scaled(right, left),
        ExprKind::Binary(BinaryOp::Div, left, right) => product.ty.is_float() && is_scaled(left, right),
        _ => product == factor,
    }
}

/// Replaces a web by the target of its last use, if nothing would notice. Says whether it did.
fn move_to_destination(scop: &mut Scop, web: &Web, members: &[usize]) -> Result<bool> {
    let (first, last) = (scop.statements[members[0]].clone(), scop.statements[members[members.len() - 1]].clone());
    let Ok(read) = last.value.elements().filter(|element| element.array == web.array).unique().exactly_one() else {
        return Ok(false);
    };
    let as_counter =
        |subscript: &Expr| if let ExprKind::Variable(counter) = subscript.kind { Some(counter) } else { None };
    let Some(counters) = read.subscripts.iter().map(as_counter).collect::<Option<Vec<VarId>>>() else {
        return Ok(false);
    };
    if counters.iter().copied().sorted().ne(last.counters().sorted()) {
        return Ok(false);
    }
    let destination = |element: &Element| {
        let value = |variable| {
            counters.iter().position(|counter| *counter == variable).map(|at| element.subscripts[at].clone())
        };
        let subscripts = last.target.subscripts.iter().map(|subscript| subscript.substitute(value).normalised());
        Element { array: last.target.array, subscripts: subscripts.collect() }
    };

    let store = scop.write(&last);
    let stored = scop.relation(&Access { element: read, ..store.clone() })?.range();
    for access in scop.accesses(web.array) {
        if !scop.relation(&access)?.range().is_subset(&stored)? {
            return Ok(false);
        }
    }
    // The web may start from the old value, if it has then been written nowhere else.
    let is_alone = members[1..].iter().all(|member| !scop.statements[*member].shares_loop(&first, web.depth));
    let may_start = is_alone && scop.determines(&scop.write(&first), first.counters(), web.depth)?;
    let life = lifetime(scop, web, members);
    let mut is_recurrence = false;
    for member in members.iter().map(|member| &scop.statements[*member]) {
        let reads_destination = |it: &Element| it.array == last.target.array;
        is_recurrence = is_recurrence
            || member.loops.len() > web.depth
                && member.value.elements().any(reads_destination)
                && scop.fed_by(&scop.statements[life.clone()], member, 0)?.iter().any(reads_destination);
    }
    for position in life {
        let statement = &scop.statements[position];
        let write = (statement.number != last.number).then(|| scop.write(statement));
        for access in
            scop.reads(statement).into_iter().chain(write).filter(|access| access.element.array == last.target.array)
        {
            let is_start =
                may_start && statement.number == first.number && *access.element == destination(&first.target);
            if is_start {
                continue;
            }
            // A sum that reads other elements of its destination stays free in a temporary, unless it is a recurrence.
            let is_tied = members.contains(&position) && !is_recurrence;
            if is_tied || !scop.collisions(&store, &access, web.depth)?.is_empty()? {
                return Ok(false);
            }
        }
    }
    if !scop.determines(&store, last.counters(), web.depth)? {
        return Ok(false);
    }
    for statement in &mut scop.statements {
        statement.edit_elements(|element| {
            if element.array == web.array {
                *element = destination(element);
            }
        });
    }
    Ok(true)
}
