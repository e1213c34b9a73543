//! Counters that live in memory. Each is tracked like any other, and stored once, after the loops.

use super::control::Path;
use super::{Builder, Result};
use crate::program::{Stmt, walk};
use crate::{Assumption, BinaryOp, Cause, Comparison, Expr, ExprKind, Polynomial, Type, VarId};

impl<'a> Builder<'a> {
    /// The load that a variable stands for, if the region does not assign it.
    pub(super) fn load_for(&self, variable: VarId) -> Option<&'a Expr> {
        self.program.homes.get(&variable).filter(|_| !self.roles.assigned.contains(&variable))
    }

    /// Whether a variable is such a counter or leads to one. Liveness sees only some of the uses of either.
    pub(super) fn concerns_a_home(&self, variable: VarId) -> bool {
        let leads = |home: &Expr| home.variables().any(|pointer| pointer == variable);
        self.program.homes.contains_key(&variable) || self.program.homes.values().any(leads)
    }

    /// Refuses a region in which a variable does not always name the same place.
    pub(super) fn check_homes(&self, sites: &[Stmt]) -> Result<()> {
        let read = walk(sites).flat_map(Stmt::expressions).flat_map(Expr::variables);
        let homes = read.chain(self.roles.assigned.iter().copied()).filter_map(|it| self.program.homes.get(&it));
        let is_own = |part: &Expr| match part.kind {
            ExprKind::Variable(pointer) => self.roles.assigned.contains(&pointer),
            ExprKind::Address(object) => self.roles.declared.contains(&object),
            _ => false,
        };
        if homes.flat_map(Expr::walk).any(is_own) {
            return Err(Cause::Unsupported("a counter in an object that the loops choose".into()));
        }
        Ok(())
    }

    /// Stores a counter's last value, as an array of its own. So the guard checks that nothing else reaches it.
    pub(super) fn store_at_home(&mut self, counter: VarId) -> Result<()> {
        let Some(Expr { ty, kind: ExprKind::Load(address) }) = self.program.homes.get(&counter) else { return Ok(()) };
        let address = self.fixed(address)?;
        self.keep_from_loads(counter, &address, *ty);
        for piece in self.bindings.remove(&counter).unwrap_or_default() {
            if !piece.path.predicate.is_empty() {
                return Err(Cause::DataDependent("the last value of a counter"));
            }
            self.path = piece.path;
            let pointer = self.pointer(address.clone(), &self.program.variable(counter).name);
            let target = self.element_at(&pointer, &Polynomial::default(), *ty)?;
            self.record(target, piece.value.value.to_expr().convert(*ty))?;
        }
        self.path = Path::everywhere();
        Ok(())
    }

    /// Checks that no value loaded ahead of time is the counter, and does so before anything can rest on that value.
    fn keep_from_loads(&mut self, counter: VarId, home: &Expr, ty: Type) {
        let ends_before = |first: &Expr, ty: Type, second: &Expr| {
            let end = Expr::binary(BinaryOp::Add, first.clone().convert(Type::INDEX), Expr::index(ty.size().into()));
            Expr::compare(Comparison::Le, end, second.clone().convert(Type::INDEX))
        };
        for cell in self.loaded_cells() {
            let condition = ends_before(home, ty, &cell.address).or(ends_before(&cell.address, cell.ty, home));
            let claim = format!("`{}` and `{}` do not overlap", self.program.variable(counter).name, cell.name);
            self.scop.assumptions.push(Assumption::Holds { condition, claim });
        }
    }
}
