//! The expressions of statements, and of values that are computed once before them.

use super::{Builder, Result};
use crate::{ArrayId, BinaryOp, Cause, Element, Expr, ExprKind, Polynomial, Source, Type, VarId};

/// Whether an atom is an address.
pub fn is_base(atom: &Expr) -> bool {
    matches!(&atom.kind, ExprKind::Convert(pointer) if pointer.ty == Type::Pointer)
}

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
            ExprKind::Variable(variable) => return self.slot(Source::Value(*variable)),
            ExprKind::Address(variable) => return self.slot(Source::Address(*variable)),
            ExprKind::Load(address) if loads == Loads::Hoisted => return self.hoist_load(address, expr.ty),
            ExprKind::Load(address) => return self.element(address, expr.ty).map(|element| self.scop.read(element)),
            ExprKind::Select(test, then, otherwise) => {
                let holds = match loads {
                    Loads::Hoisted => Some(self.condition(test)?),
                    Loads::InPlace if test.walk().any(|part| matches!(part.kind, ExprKind::Load(_))) => None,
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
        Ok(copy)
    }

    fn data_dependent_choice(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Result<Expr> {
        let test = self.data(test)?;
        // Neither arm is sure to be evaluated, so nothing in them may be loaded ahead of time.
        self.path.predicate.push(test.clone());
        let arms = self.data(then).and_then(|then| Ok((then, self.data(otherwise)?)));
        self.path.predicate.pop();
        arms.map(|(then, otherwise)| Expr::select(test, then, otherwise))
    }

    fn hoist_load(&mut self, address: &Expr, ty: Type) -> Result<Expr> {
        let (base, offset) = self.address(address)?;
        let pointer = self.scop.variables.read(base);
        let (name, offset) = (self.scop.show(&pointer), offset.to_expr());
        let hint = format!("{name}_at_{}", self.scop.show(&offset));
        self.hoist(Expr::load(ty, Expr::binary(BinaryOp::Add, pointer, offset)), &hint)
    }

    /// An address as a fixed pointer and an offset in bytes.
    fn address(&mut self, address: &Expr) -> Result<(VarId, Polynomial)> {
        let outer = std::mem::replace(&mut self.purpose, "a subscript");
        let number = self.integer(address);
        self.purpose = outer;
        let bytes = number?.value;
        let mut bases = bytes.terms().filter(|(atoms, _)| atoms.iter().any(is_base));
        match (bases.next(), bases.next()) {
            (Some(([atom], 1)), None) if let Some(base) = atom.variables().next() => {
                Ok((base, &bytes - &Polynomial::atom(atom.clone())))
            }
            _ => Err(Cause::Unsupported("an address that is not an offset into one array".into())),
        }
    }

    /// The element at an address. Its one subscript is split when all accesses to the array are known.
    pub(super) fn element(&mut self, address: &Expr, ty: Type) -> Result<Element> {
        if ty == Type::Pointer {
            return Err(Cause::Unsupported("an array of pointers".into()));
        }
        let ((base, bytes), size) = (self.address(address)?, i128::from(ty.size()));
        if bytes.content() % size != 0 {
            return Err(Cause::Unsupported("an offset that may not be a whole number of elements".into()));
        }
        let known = self.scop.arrays.iter().position(|array| array.base == Some(base) && array.element == ty);
        let name = self.scop.variables.name(base).to_owned();
        let array = known.map_or_else(|| self.scop.add_array(&name, ty, Some(base)), ArrayId);
        Ok(Element { array, subscripts: vec![bytes.map_coefficients(|bytes| bytes / size).to_expr()] })
    }

    /// The array that holds a variable which is not tracked.
    pub(super) fn scalar(&mut self, variable: VarId, ty: Type) -> Element {
        let name = &self.program.variable(variable).name;
        let array = *self.scalars.entry(variable).or_insert_with(|| self.scop.add_array(name, ty.in_memory(), None));
        Element { array, subscripts: Vec::new() }
    }
}
