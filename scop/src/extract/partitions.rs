//! Tells apart the matrices that share one buffer, as in `work[c + i * n + j] += work[a + i * p + k] * ...`.
//!
//! As one array, they may be anywhere in relation to each other. As several, the guard checks that they are apart.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Builder;
use crate::{ArrayId, BinaryOp, Element, Expr, ExprKind, Origin, Polynomial, Statement, VarId};

impl Builder<'_> {
    /// Gives a pointer of its own to each part of an array, if a statement computes one part from another.
    pub(super) fn separate_partitions(&mut self) {
        for array in (0..self.scop.arrays.len()).map(ArrayId) {
            let Origin::Memory(base) = self.scop.array(array).origin else { continue };
            let users = || self.scop.statements.iter();
            if !users().any(|user| user.target.array == array && self.reads_elsewhere(user)) {
                continue;
            }
            let (name, ty) = (self.scop.array(array).name.clone(), self.scop.array(array).element);
            let uses = users().flat_map(Statement::elements).filter(|element| element.array == array);
            let parts = uses.map(|element| (self.start(element), element.clone())).sorted().dedup();
            for (start, elements) in &parts.collect_vec().into_iter().chunk_by(|(start, _)| start.clone()) {
                let bytes = start.scale(ty.size().into()).to_expr();
                let pointer = self.pointer(Expr::binary(BinaryOp::Add, self.scop.variables.read(base), bytes), &name);
                let ExprKind::Variable(pointer) = pointer.kind else { continue };
                let part = self.scop.add_array(&name, ty, Origin::Memory(pointer));
                let elements = elements.map(|(_, element)| element).collect_vec();
                for statement in &mut self.scop.statements {
                    statement.edit_elements(|element| {
                        if elements.contains(element) {
                            let offset = &Polynomial::of(&element.subscripts[0]) - &start;
                            *element = Element { array: part, subscripts: vec![offset.to_expr()] };
                        }
                    });
                }
            }
        }
    }

    /// Whether a statement reads its own array from another start, with a counter that the target does not have.
    fn reads_elsewhere(&self, statement: &Statement) -> bool {
        let counters = |element: &Element| -> BTreeSet<VarId> {
            element.subscripts[0].variables().filter(|variable| statement.counters().contains(variable)).collect()
        };
        let target = &statement.target;
        let mut reads = statement.value.elements().filter(|read| read.array == target.array);
        reads.any(|read| !counters(read).is_subset(&counters(target)) && self.start(read) != self.start(target))
    }

    /// The terms of an offset with a parameter that neither bounds a loop nor multiplies a counter.
    fn start(&self, element: &Element) -> Polynomial {
        let variables = &self.scop.variables;
        let offset = Polynomial::of(&element.subscripts[0]);
        let strides = offset.terms().filter(|(atoms, _)| atoms.iter().any(|atom| variables.varies(atom)));
        let strides = strides.flat_map(|(atoms, _)| atoms).flat_map(Expr::variables).collect_vec();
        let is_bound = |variable: VarId| {
            self.scop.statements.iter().any(|statement| {
                let free = variables.project_out(&statement.condition, [variable]);
                free.is_subset(&statement.condition) != Ok(true)
            })
        };
        let is_foreign =
            |atom: &Expr| atom.variables().any(|variable| !strides.contains(&variable) && !is_bound(variable));
        let terms = offset.terms().filter(|(atoms, _)| atoms.iter().any(is_foreign));
        terms.map(|(atoms, coefficient)| (atoms.to_vec(), coefficient)).collect()
    }
}
