//! The check for overlaps among arrays that are reached through row pointers.

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{ArrayId, Assumption, BinaryOp, Expr, Origin, Polynomial, Scop, Type};

use super::interval::{Interval, cell_bytes, fold, narrow};
use super::layout::Footprints;
use crate::Result;
use crate::plan::{Extent, Step};
use crate::prelude::Prelude;

/// Checks all overlaps at once if some array has row pointers, since each of its rows may be anywhere.
pub fn check_rows(prelude: &mut Prelude, assumptions: &[Assumption], footprints: &Footprints) -> Result<()> {
    let scop = &prelude.scop;
    let range = |bytes: &Interval, written| Extent {
        table: Expr::index(0),
        rows: Expr::index(1),
        step: Expr::index(0),
        bytes: narrow(bytes),
        written,
    };
    let (mut extents, mut names) = (Vec::new(), Vec::new());
    for (&id, footprint) in footprints {
        match scop.array(id).origin {
            Origin::Memory(_) => extents.push(range(&footprint.bytes, scop.is_written(id))),
            Origin::Rows(table) => {
                let (first, rows, step) = entries(scop, id)?;
                let pointers = |count: Expr| fold(BinaryOp::Mul, count, Expr::index(Type::Pointer.size().into()));
                let table = fold(BinaryOp::Add, scop.variables.read(table).convert(Type::INDEX), pointers(first));
                let span = fold(BinaryOp::Mul, Expr::binary(BinaryOp::Sub, rows.clone(), Expr::index(1)), step.clone());
                let end = fold(BinaryOp::Add, table.clone(), pointers(fold(BinaryOp::Add, span, Expr::index(1))));
                extents.push(range(&[table.clone(), end].map(|byte| byte.convert(Type::WIDE)), false));
                extents.push(Extent {
                    table,
                    rows,
                    step,
                    bytes: footprint.narrow_bytes(),
                    written: scop.is_written(id),
                });
                names.push(format!("`{}`", scop.array(id).name));
            }
            Origin::Owned { .. } => {}
        }
    }
    let cells = assumptions
        .iter()
        .filter_map(|assumption| if let Assumption::Excludes(_, cell) = assumption { Some(cell) } else { None });
    extents.extend(cells.unique_by(|cell| (&cell.address, cell.ty)).map(|cell| range(&cell_bytes(cell), cell.written)));
    if !names.is_empty() {
        let claim = format!("no row of {} overlaps anything else, where either is written", names.join(" or "));
        prelude.push(Step::Apart { extents, claim });
    }
    Ok(())
}

/// The first entry of a table of rows that the SCoP uses, how many there are up to the last, and the step between them.
///
/// The guard reads them, so unlike a box these are exact at both ends.
fn entries(scop: &Scop, array: ArrayId) -> Result<(Expr, Expr, Expr)> {
    let accesses = scop.accesses(array);
    let rows = accesses.iter().map(|access| Polynomial::of(&access.element.subscripts[0])).collect_vec();
    let start =
        Polynomial::constant(rows[0].terms().find(|(atoms, _)| atoms.is_empty()).map_or(0, |(_, constant)| constant));
    let step = rows.iter().fold(0, |step, row| num_integer::gcd(step, (row - &start).content())).max(1);
    let mut used = Vec::new();
    for access in &accesses {
        used.push(scop.variables.values(
            &scop.function(&access.element.subscripts[0])?,
            &access.condition,
            access.statement.counters(),
        ));
    }
    let used = used[1..].iter().fold(used[0].clone(), |all, next| all.union(next)).coalesce();
    let (first, anywhere) = (used.dim_min(0), Set::universe());
    let count = scop.variables.expression(&used.dim_max(0).sub(&first).floor_div(step), &anywhere)?.successor();
    let count = Expr::select(scop.variables.condition(&used.params(), &anywhere)?, count, Expr::index(0));
    Ok((scop.variables.expression(&first, &anywhere)?, count, Expr::index(step)))
}
