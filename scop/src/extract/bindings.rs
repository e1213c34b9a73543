//! The values of tracked variables, which may differ between the paths that reach a point.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_isl::Set;

use super::control::Path;
use super::integers::Number;
use super::memory::is_base;
use super::{Builder, Result};
use crate::{Cause, Expr, Polynomial, VarId};

/// For each variable, the assignments that are still in force. Their domains are disjoint.
pub type Bindings = BTreeMap<VarId, Vec<Piece>>;

#[derive(Clone)]
pub struct Piece {
    pub path: Path,
    pub value: Number,
}

impl Builder<'_> {
    /// Assigns a tracked variable on the current path.
    pub(super) fn bind(&mut self, variable: VarId, value: Number) -> Result<()> {
        self.add_piece(variable, Piece { path: self.path.clone(), value })
    }

    pub(super) fn add_piece(&mut self, variable: VarId, piece: Piece) -> Result<()> {
        let mut pieces = Vec::new();
        for mut earlier in self.bindings.remove(&variable).unwrap_or_default() {
            earlier.path.domain = earlier.path.domain.subtract(&piece.path.domain).coalesce();
            if !earlier.path.domain.is_empty()? {
                pieces.push(earlier);
            }
        }
        pieces.push(piece);
        self.bindings.insert(variable, pieces);
        Ok(())
    }

    /// The assignments that reach the current path: at least one, and together they cover it.
    fn pieces(&self, variable: VarId) -> Result<Vec<Piece>> {
        let (mut reaching, mut uncovered) = (Vec::new(), self.path.domain.clone());
        for piece in self.bindings.get(&variable).into_iter().flatten().rev() {
            if !self.path.predicate.starts_with(&piece.path.predicate) {
                if !uncovered.is_disjoint(&piece.path.domain)? {
                    return Err(Cause::DataDependent(self.purpose));
                }
            } else if uncovered.is_subset(&piece.path.domain)? {
                reaching.push(piece.clone());
                return Ok(reaching);
            } else if !uncovered.is_disjoint(&piece.path.domain)? {
                uncovered = uncovered.subtract(&piece.path.domain);
                reaching.push(piece.clone());
            }
        }
        Err(Cause::Irregular(self.program.variable(variable).name.clone()))
    }

    /// The value of a tracked variable on the current path.
    pub(super) fn lookup(&mut self, variable: VarId) -> Result<Number> {
        let mut merged: Option<Number> = None;
        for piece in self.pieces(variable)?.into_iter().rev() {
            let value = Number { value: self.simplify(&piece.value.value)?, ..piece.value };
            merged = Some(match merged {
                Some(otherwise) => self.choose(&piece.path.domain, &value, &otherwise)?,
                None => value,
            });
        }
        merged.ok_or_else(|| self.not_affine())
    }

    /// Where on the current path a variable has each of its values, if they differ in their arrays or their strides.
    pub(super) fn alternatives(&self, variable: VarId) -> Option<Vec<Set>> {
        let pieces = self.pieces(variable).ok()?;
        let varies = |atom: &Expr| self.scop.variables.varies(atom);
        let is_layout = |atoms: &[Expr]| atoms.iter().any(is_base) || atoms.len() > 1 && atoms.iter().any(varies);
        let layouts =
            pieces.iter().map(|piece| piece.value.value.terms().filter(|term| is_layout(term.0)).collect_vec());
        (!layouts.into_iter().all_equal())
            .then(|| pieces.iter().map(|piece| piece.path.domain.intersect(&self.path.domain).coalesce()).collect())
    }

    /// The value of a tracked variable after the region. Unlike [`Self::lookup`], it need not be affine.
    pub(super) fn final_value(&mut self, variable: VarId) -> Result<Expr> {
        self.pieces(variable)?
            .iter()
            .rev()
            .try_fold(None, |otherwise: Option<Expr>, piece| {
                let value = piece.value.value.to_expr();
                let Some(otherwise) = otherwise else { return Ok(Some(value)) };
                Ok(Some(Expr::select(
                    self.scop.variables.condition(&piece.path.domain, &Set::universe())?,
                    value,
                    otherwise,
                )))
            })
            .and_then(|value| value.ok_or_else(|| self.not_affine()))
    }

    /// `then` within `holds`, and `otherwise` elsewhere. They may differ only by something affine.
    pub(super) fn choose(&mut self, holds: &Set, then: &Number, otherwise: &Number) -> Result<Number> {
        let exact = then.exact && otherwise.exact;
        let difference = &then.value - &otherwise.value;
        if difference.atoms().any(is_base) {
            return Err(Cause::Unsupported("a pointer that may point into either of two arrays".into()));
        }
        let (test, difference) = (self.scop.variables.condition(holds, &self.path.domain)?, self.affine(&difference)?);
        let step = Polynomial::of(&Expr::select(test, difference, Expr::index(0)));
        Ok(Number { value: &otherwise.value + &self.simplify(&step)?, exact })
    }
}
