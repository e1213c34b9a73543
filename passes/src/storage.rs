//! Takes back the memory that expanding the scalars asked for, now that the schedule is known.
//!
//! A web keeps only the dimensions of loops that were distributed between its uses. If its values end up in an array of
//! the program, it lives there from the start.

use itertools::Itertools;
use raise_isl::UnionSet;
use raise_scop::{Element, Scop, Statement};

use crate::Result;
use crate::scalars::{Web, users};
use crate::schedule::Split;

/// Rewrites the uses of each web, and returns the instances that no longer do anything.
pub fn place(scop: &mut Scop, webs: &[Web], splits: &[Split]) -> Result<UnionSet> {
    // Every decision is taken on whole webs, whose subscripts say which iteration an element belongs to.
    let mut shared_loops = Vec::new();
    for web in webs {
        let numbers = users(scop, web.array).map(|user| scop.statements[user].number).collect_vec();
        let separates = |split: &&Split| {
            split.groups.iter().filter(|group| group.iter().any(|number| numbers.contains(number))).count() > 1
        };
        let split =
            splits.iter().filter(separates).min_by_key(|split| split.depth).filter(|split| split.depth < web.depth);
        match split.map(|split| destination(scop, web, split)).transpose()?.flatten() {
            Some(destination) => rewrite(scop, web, |element| element.clone_from(&destination)),
            None => shared_loops.push((web, split.map_or(web.depth, |split| split.depth))),
        }
    }
    for (web, shared) in shared_loops {
        rewrite(scop, web, |element| _ = element.subscripts.drain(..shared));
    }
    let is_idle = |statement: &Statement| statement.value == scop.read(statement.target.clone());
    let (idle, kept): (Vec<_>, _) = scop.statements.iter().cloned().partition(is_idle);
    scop.statements = kept;
    Ok(idle.iter().map(|statement| scop.domain(statement)).collect())
}

fn rewrite(scop: &mut Scop, web: &Web, edit: impl Fn(&mut Element)) {
    for statement in &mut scop.statements {
        statement.edit_elements(|element| {
            if element.array == web.array {
                edit(element);
            }
        });
    }
}

/// The element into which a web's last use stores, if nothing would notice the web living there all along.
fn destination(scop: &Scop, web: &Web, split: &Split) -> Result<Option<Element>> {
    let group_of = |statement: &Statement| split.groups.iter().position(|group| group.contains(&statement.number));
    let members = users(scop, web.array)
        .map(|user| &scop.statements[user])
        .sorted_by_key(|member| group_of(member))
        .collect_vec();
    let (first, last) = (members[0], members[members.len() - 1]);
    let array = scop.array(last.target.array);
    let is_alone = members.iter().filter(|member| group_of(member) == group_of(last)).count() == 1;
    if !is_alone
        || array.base.is_none()
        || array.element != scop.array(web.array).element
        || last.loops.len() != web.depth
    {
        return Ok(None);
    }

    let store = scop.write(last);
    if !scop.determines(&store, last.counters(), split.depth)? {
        return Ok(None);
    }
    for member in &members {
        if !scop
            .variables
            .project_out(&member.condition, member.counters().skip(web.depth))
            .is_subset(&last.condition)?
        {
            return Ok(None);
        }
    }
    for access in scop.accesses(last.target.array) {
        let statement = access.statement;
        let is_meanwhile = (group_of(first)..=group_of(last)).contains(&group_of(statement));
        let is_store = std::ptr::eq(access.element, store.element);
        // The web may start from the element's old value.
        let is_start =
            statement.number == first.number && first.loops.len() == web.depth && *access.element == last.target;
        if is_meanwhile && !is_store && !is_start && !scop.collisions(&store, &access, split.depth)?.is_empty()? {
            return Ok(None);
        }
    }
    Ok(Some(last.target.clone()))
}
