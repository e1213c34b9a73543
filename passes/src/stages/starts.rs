//! Makes the first value of a table's entry one more term, so that other terms may come before it.
//!
//! `t = x` is `t = nothing; t = t + x`, and likewise for a least or a greatest value. The conditions: the order of the
//! terms is free, `x` does not read `t`, and an extreme is one of integers, since a NaN would not replace `nothing`.

use raise_scop::{BinaryOp, Expr, Fold, Statement};

use super::{Member, summed};
use crate::Result;
use crate::draft::Draft;

pub fn fold_in(draft: &mut Draft, members: Vec<Member>, depth: usize) -> Result<Vec<Member>> {
    let mut result = Vec::new();
    for (position, member) in members.iter().enumerate() {
        let start = &member.statement;
        let mut later = members[position + 1..].iter().map(|other| &other.statement);
        let terms = later.find(|other| other.target == start.target && summed(other, depth).is_some());
        let fold = terms.filter(|terms| draft.may_reorder(terms)).and_then(Statement::fold);
        let ty = start.value.ty;
        let way = match (fold, ty.range()) {
            _ if !reads_only_other_entries(draft, start)? => None,
            (Some(Fold::Sum), _) => Some((Expr::nothing(ty), BinaryOp::Add)),
            (Some(Fold::Least), Some((_, greatest))) => Some((Expr::int(ty, greatest), BinaryOp::Min)),
            (Some(Fold::Greatest), Some((least, _))) => Some((Expr::int(ty, least), BinaryOp::Max)),
            _ => None,
        };
        let Some((nothing, op)) = way else {
            result.push(member.clone());
            continue;
        };
        let reset = Statement { value: nothing, ..draft.piece(start, start.condition.clone()) };
        let value = Expr::binary(op, draft.scop.read(start.target.clone()), start.value.clone());
        result.extend(
            [reset, Statement { value, ..start.clone() }].map(|statement| Member { statement, ..member.clone() }),
        );
    }
    Ok(result)
}

/// Whether a statement reads the table, but never the entry that it writes.
fn reads_only_other_entries(draft: &Draft, statement: &Statement) -> Result<bool> {
    let (scop, mut reads_table) = (&draft.scop, false);
    for read in scop.reads(statement).iter().filter(|read| read.element.array == statement.target.array) {
        if !scop.collisions(&scop.write(statement), read, statement.loops.len())?.is_empty()? {
            return Ok(false);
        }
        reads_table = true;
    }
    Ok(reads_table)
}
