//! Writes `p = 0; if (inside) p = x;` as one choice, which can then be substituted where it is used.

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{Expr, Scop, Statement};

use crate::Result;
use crate::scalars::{Web, users};

/// Joins the writes of a scalar that has one reader, if one of them is zero and their domains choose among them.
pub fn join_writes(scop: &mut Scop, web: &Web) -> Result<()> {
    let members = users(scop, web.array).collect_vec();
    let [first, .., last, reader] = members[..] else { return Ok(()) };
    let writes = members[..members.len() - 1].iter().map(|at| &scop.statements[*at]).collect_vec();
    let (zero, reader) = (Expr::zero(scop.array(web.array).element), &scop.statements[reader]);
    let is_plain = |write: &&Statement| {
        let disturbs = |other: &Statement| write.value.elements().any(|read| read.array == other.target.array);
        write.target.array == web.array
            && write.loops == reader.loops
            && !scop.statements[first..=last].iter().any(disturbs)
    };
    let is_innermost = web.depth >= 2 && web.depth == reader.loops.len() && reader.target.array != web.array;
    if !is_innermost || writes.iter().all(|write| write.value != zero) || !writes.iter().all(is_plain) {
        return Ok(());
    }
    let condition = writes.iter().fold(Set::empty(), |all, write| all.union(&write.condition)).coalesce();
    let (mut value, mut written) = (zero.clone(), Set::empty());
    for write in &writes {
        if write.value != zero || !write.condition.is_disjoint(&written)? {
            value = Expr::select(scop.variables.condition(&write.condition, &condition)?, write.value.clone(), value);
            written = written.union(&write.condition);
        }
    }
    let numbers = writes[..writes.len() - 1].iter().map(|write| write.number).collect_vec();
    (scop.statements[last].value, scop.statements[last].condition) = (value, condition);
    scop.statements.retain(|statement| !numbers.contains(&statement.number));
    Ok(())
}
