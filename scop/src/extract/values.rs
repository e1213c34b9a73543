//! The expressions of statements, and of values that are computed once before them.

use super::{Builder, Result, layouts};
use crate::{Element, Expr, ExprKind, Origin, Source, Type, VarId};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Loads {
    /// A load reads an array when its statement runs.
    InPlace,
    /// A load happens once, before any statement.
    Hoisted,
}

impl Builder<'_> {
    /// An expression for a statement.
    pub(super) fn data(&mut self, expr: &Expr) -> Result<Expr> {
        self.translate(expr, Loads::InPlace)
    }

    /// An expression for a definition. It must be [fixed](Self::is_fixed).
    pub(super) fn fixed(&mut self, expr: &Expr) -> Result<Expr> {
        self.translate(expr, Loads::Hoisted)
    }

    /// Whether an expression has one value throughout the region, provided that the memory it reads is not written.
    pub(super) fn is_fixed(&mut self, expr: &Expr) -> bool {
        expr.variables().all(|variable| {
            !self.roles.assigned.contains(&variable)
                || self.roles.tracked.contains(&variable)
                    && self
                        .lookup(variable)
                        .is_ok_and(|number| !number.value.atoms().any(|atom| self.scop.variables.varies(atom)))
        })
    }

    fn translate(&mut self, expr: &Expr, loads: Loads) -> Result<Expr> {
        match &expr.kind {
            ExprKind::Variable(variable) if self.roles.tracked.contains(variable) => {
                return Ok(self.lookup(*variable)?.value.to_expr().convert(expr.ty));
            }
            ExprKind::Variable(variable) if self.roles.assigned.contains(variable) => {
                let scalar = self.scalar(*variable, expr.ty);
                return Ok(self.scop.read(scalar).convert(expr.ty));
            }
            ExprKind::Variable(variable) if let Some(load) = self.load_for(*variable) => {
                return self.translate(load, loads);
            }
            ExprKind::Variable(variable) => return self.slot(Source::Value(*variable)),
            ExprKind::Address(variable) => return self.address_of(*variable),
            // LLVM cannot move a call that may set `errno` out of a loop.
            ExprKind::Math(function, _)
                if loads == Loads::InPlace
                    && function.is_costly()
                    && !self.depends_on_data()
                    && !expr.has_load()
                    && self.is_fixed(expr) =>
            {
                let value = self.fixed(expr)?;
                return self.hoist(value, function.name());
            }
            ExprKind::Load(address) if loads == Loads::Hoisted => return self.hoist_load(address, expr.ty),
            ExprKind::Load(address) if let Some(flag) = self.layout_flag(address) => {
                let [then, otherwise] = layouts::cases(expr, flag);
                return self.data(&Expr::select(flag.clone(), then, otherwise));
            }
            ExprKind::Load(address) => return self.element(address, expr.ty).map(|element| self.scop.read(element)),
            ExprKind::Compare(..)
                if loads == Loads::InPlace
                    && let Some(test) = self.strided_comparison(expr) =>
            {
                return Ok(test);
            }
            // Passes subtract the sides of a comparison of indices, and these may be anywhere in their range.
            ExprKind::Compare(comparison, left, right) if loads == Loads::InPlace && left.ty == Type::INDEX => {
                let [left, right] = [self.data(left)?, self.data(right)?];
                let ty =
                    if left.elements().chain(right.elements()).next().is_some() { Type::INDEX } else { Type::WIDE };
                return Ok(Expr::compare(*comparison, left.convert(ty), right.convert(ty)));
            }
            ExprKind::Select(test, then, otherwise) => {
                if loads == Loads::InPlace
                    && then.has_load() != otherwise.has_load()
                    && self.stays_in_bounds(test, then.has_load())?
                {
                    return self.data(if then.has_load() { then } else { otherwise });
                }
                let holds = match loads {
                    Loads::Hoisted => Some(self.condition(test)?),
                    Loads::InPlace if test.has_load() && !self.is_fixed(test) => None,
                    Loads::InPlace => self.try_condition(test)?,
                };
                if let Some(holds) = holds {
                    let arms = self.arms(&holds, then, otherwise, |builder, arm| builder.translate(arm, loads))?;
                    // A definition is evaluated outside the loops, so its test cannot lean on their bounds.
                    let known =
                        if loads == Loads::Hoisted { raise_isl::Set::universe() } else { self.path.domain.clone() };
                    let test = self.scop.variables.condition(&holds, &known)?;
                    return match arms {
                        (Some(then), Some(otherwise)) => Ok(Expr::select(test, then, otherwise)),
                        (then, otherwise) => Ok(then.or(otherwise).unwrap_or_else(|| Expr::zero(expr.ty))),
                    };
                }
                return self.data_dependent_choice(test, then, otherwise);
            }
            _ => {}
        }
        let mut copy = expr.clone();
        for operand in copy.operands_mut() {
            *operand = self.translate(operand, loads)?;
        }
        Ok(copy.fold_call())
    }

    fn data_dependent_choice(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Result<Expr> {
        let test = self.data(test)?;
        // Neither arm is sure to be evaluated, so nothing in them may be loaded ahead of time.
        self.path.predicate.push(test.clone());
        let arms = self.data(then).and_then(|then| Ok((then, self.data(otherwise)?)));
        self.path.predicate.pop();
        arms.map(|(then, otherwise)| Expr::select(test, then, otherwise))
    }

    /// The array that holds a variable which is not tracked.
    pub(super) fn scalar(&mut self, variable: VarId, ty: Type) -> Element {
        let name = &self.program.variable(variable).name;
        let array = *self
            .scalars
            .entry(variable)
            .or_insert_with(|| self.scop.add_array(name, ty.in_memory(), Origin::TEMPORARY));
        Element { array, subscripts: Vec::new() }
    }
}
