//! Values that do not change in the region: the caller's variables, and what is computed or loaded from them once.

use std::collections::{BTreeMap, BTreeSet};

use raise_isl::{PwAff, Set};

use super::integers::Number;
use super::{Builder, Result};
use crate::{
    Assumption, BinaryOp, Cause, Cell, Comparison, Definition, Expr, ExprKind, Polynomial, Role, Slot, Source, Type,
    VarId,
};

/// The greatest magnitude of a parameter. A product of two that overflows cannot wrap back below it.
const LIMIT: i128 = (1 << 32) - 1;

#[derive(Clone)]
pub struct Parameters {
    defined: BTreeMap<VarId, Defined>,
    /// The parameters that isl has reasoned about, which must be within the limit.
    pub relied_on: BTreeSet<VarId>,
    /// The range of every parameter.
    pub known: Set,
}

#[derive(Clone)]
struct Defined {
    value: Expr,
    /// For a value that may be unsafe to evaluate: when the source evaluates it.
    needed: Option<Set>,
    /// The variables that `value` and `needed` mention.
    uses: BTreeSet<VarId>,
}

impl Parameters {
    pub fn new() -> Self {
        Self { defined: BTreeMap::new(), relied_on: BTreeSet::new(), known: Set::universe() }
    }

    /// Adds `variable` to `order`, after all that it uses.
    fn visit(&self, variable: VarId, order: &mut Vec<VarId>) {
        if let Some(defined) = self.defined.get(&variable).filter(|_| !order.contains(&variable)) {
            defined.uses.iter().for_each(|used| self.visit(*used, order));
            order.push(variable);
        }
    }

    fn in_order(&self, variables: impl IntoIterator<Item = VarId>) -> Vec<VarId> {
        let mut order = Vec::new();
        variables.into_iter().for_each(|variable| self.visit(variable, &mut order));
        order
    }

    /// The values that are loaded ahead of time, with their addresses.
    fn loads(&self) -> impl Iterator<Item = (VarId, &Expr)> {
        self.defined.iter().filter_map(|(variable, defined)| match (&defined.value.kind, &defined.needed) {
            (ExprKind::Load(address), Some(needed)) if needed.is_empty() != Ok(true) => Some((*variable, &**address)),
            _ => None,
        })
    }
}

/// The values that a parameter made from `value` may have, and whether that takes a check.
fn range(value: &Expr) -> ((i128, i128), bool) {
    let source = if let ExprKind::Convert(operand) = &value.kind { operand.ty } else { value.ty };
    let (low, high) = source.range().unwrap_or((i128::MIN, i128::MAX));
    ((low.max(-LIMIT), high.min(LIMIT)), high > LIMIT)
}

impl Builder<'_> {
    /// What the caller passes for a variable.
    pub(super) fn slot(&mut self, source: Source) -> Result<Expr> {
        if let Some(slot) = self.scop.slots.iter().find(|slot| slot.source == source) {
            return Ok(self.scop.variables.read(slot.variable));
        }
        let (Source::Value(id) | Source::Address(id)) = source;
        let variable = self.program.variable(id);
        let unsupported = |what: &str| Cause::Unsupported(format!("`{}`, {what},", variable.name));
        if self.roles.declared.contains(&id) {
            let what = if source == Source::Address(id) {
                "a scalar that the loops declare and take the address of"
            } else {
                "which has no value"
            };
            return Err(unsupported(what));
        }
        let (ty, suffix) = match source {
            Source::Value(_) => (variable.ty.ok_or_else(|| unsupported("which is no scalar"))?, "in"),
            Source::Address(_) => (Type::Pointer, "address"),
        };
        // The plain name goes to the parameter or array that is made from the slot.
        let is_plain = variable.ty.is_none_or(|ty| !ty.is_integer() && source == Source::Value(id));
        let hint = if is_plain { variable.name.clone() } else { format!("{}_{suffix}", variable.name) };
        let arrived = self.scop.variables.add(&hint, ty, Role::Value);
        self.scop.slots.push(Slot { source, ty, variable: arrived, written: false });
        if variable.shared && source == Source::Value(id) {
            self.slot(Source::Address(id))?;
        }
        Ok(self.scop.variables.read(arrived))
    }

    /// A fixed integer or pointer, which is safe to evaluate, as a polynomial.
    pub(super) fn number(&mut self, value: Expr, hint: &str) -> Result<Number> {
        let atom = match value.ty {
            Type::Pointer => value.convert(Type::INDEX),
            _ => self.parameter(value.convert(Type::INDEX), hint),
        };
        Ok(Number::exact(Polynomial::of(&atom)))
    }

    fn defined_as(&self, value: &Expr) -> Option<Expr> {
        let same =
            self.parameters.defined.iter().find(|(_, defined)| defined.value == *value && defined.needed.is_none());
        same.map(|(variable, _)| self.scop.variables.read(*variable))
    }

    /// A variable for an address that is safe to evaluate.
    pub(super) fn pointer(&mut self, value: Expr, hint: &str) -> Expr {
        self.defined_as(&value).unwrap_or_else(|| {
            let variable = self.scop.variables.add(hint, Type::Pointer, Role::Value);
            self.parameters
                .defined
                .insert(variable, Defined { uses: value.variables().collect(), value, needed: None });
            self.scop.variables.read(variable)
        })
    }

    /// The parameter for an index that is safe to evaluate.
    fn parameter(&mut self, value: Expr, hint: &str) -> Expr {
        if value.as_int().is_some() {
            return value;
        }
        if let Some(same) = self.defined_as(&value) {
            return same;
        }
        let variable = self.scop.variables.add(hint, Type::INDEX, Role::Parameter);
        let (((low, high), _), parameter) = (range(&value), PwAff::parameter(self.scop.variables.name(variable)));
        let bounds = PwAff::constant(low).le_set(&parameter).intersect(&parameter.le_set(&PwAff::constant(high)));
        self.parameters.known = self.parameters.known.intersect(&bounds);
        self.parameters.defined.insert(variable, Defined { uses: value.variables().collect(), value, needed: None });
        self.scop.variables.read(variable)
    }

    /// A variable for a fixed value that may be unsafe to evaluate. It is zero unless the source evaluates it too.
    pub(super) fn hoist(&mut self, value: Expr, hint: &str) -> Result<Expr> {
        if self.scop.variables.varies(&value) {
            return Err(self.not_affine());
        }
        let here = if self.certain { self.evaluated() } else { Set::empty() };
        let uses: BTreeSet<VarId> =
            here.parameters()?.iter().filter_map(|name| self.scop.variables.named(name)).collect();
        let before = self.parameters.in_order(uses.iter().copied());
        let mut earlier = None;
        for (&variable, defined) in &self.parameters.defined {
            match &defined.needed {
                Some(needed) if defined.value == value && here.is_subset(needed)? => {
                    return Ok(self.scop.variables.read(variable));
                }
                Some(_) if defined.value == value && !before.contains(&variable) => earlier = Some(variable),
                _ => {}
            }
        }
        if self.depends_on_data() && self.certain {
            return Err(Cause::DataDependent("whether a bound or an address is evaluated"));
        }
        self.check_stable(&value, &here, &before)?;
        let variable = earlier.unwrap_or_else(|| self.scop.variables.add(hint, value.ty, Role::Value));
        let new = Defined { uses: value.variables().collect(), value, needed: None };
        let defined = self.parameters.defined.entry(variable).or_insert(new);
        defined.needed = Some(defined.needed.iter().fold(here, |all, needed| all.union(needed).coalesce()));
        defined.uses.extend(uses);
        Ok(self.scop.variables.read(variable))
    }

    /// The values of the parameters for which the source gets here, and is not stopped by one of its checks.
    fn evaluated(&self) -> Set {
        self.reached().subtract(&self.failed).coalesce().drop_unused_params()
    }

    /// Keeps what was hoisted so far from being evaluated where a check has `failed`, unless it decides that.
    ///
    /// Code in front of the check may first run in a later iteration than the one in which the source stops.
    pub(super) fn withhold(&mut self, failed: &Set) -> Result<()> {
        let failed = failed.drop_unused_params();
        let uses: Vec<VarId> = failed.parameters()?.iter().filter_map(|name| self.scop.variables.named(name)).collect();
        let deciding = self.parameters.in_order(uses.iter().copied());
        for (_, defined) in self.parameters.defined.iter_mut().filter(|(variable, _)| !deciding.contains(variable)) {
            if let Some(needed) = &mut defined.needed {
                *needed = needed.subtract(&failed).coalesce();
                defined.uses.extend(&uses);
            }
        }
        Ok(())
    }

    /// Refuses a value whose safety rests on a loaded bound that an earlier store may have changed.
    ///
    /// The guard finds such a store, but only after it has evaluated the value.
    fn check_stable(&self, value: &Expr, needed: &Set, deciding: &[VarId]) -> Result<()> {
        let stores_integers = self.scop.statements.iter().any(|statement| {
            let array = self.scop.array(statement.target.array);
            !array.is_owned() && array.element.is_integer()
        });
        let rests_on_load = self.parameters.loads().any(|(variable, _)| deciding.contains(&variable));
        let same_object = |(_, other): (VarId, &Expr)| matches!(&value.kind, ExprKind::Load(address) if address.variables().eq(other.variables()));
        if !rests_on_load || self.parameters.loads().any(same_object) {
            return Ok(());
        }
        // A store further down comes earlier too, if the first iteration does not need the value.
        let is_late = || {
            let first = self.repeats.iter().fold(self.path.domain.clone(), |rest, later| rest.subtract(later));
            let first = self.scop.variables.project_out(&first, self.loops.iter().map(|counter| counter.variable));
            needed.is_subset(&first).map(|is_early| !is_early)
        };
        let is_stale = stores_integers || self.roles.stored.iter().any(|ty| ty.is_integer()) && is_late()?;
        if is_stale { Err(Cause::Unstable) } else { Ok(()) }
    }

    /// Refuses a division by, or a load through, a number in memory that the region may store before it is used.
    fn check_operands_stable(&self, value: &Expr) -> Result<()> {
        let operands = self.parameters.in_order(value.variables());
        let may_be_stored =
            |ty: Type| self.roles.stored.iter().any(|stored| *stored == ty || stored.is_integer() && ty.is_integer());
        let is_stale = self
            .parameters
            .loads()
            .any(|(variable, _)| operands.contains(&variable) && may_be_stored(self.scop.variables.ty(variable)));
        let may_trap = value
            .walk()
            .any(|part| matches!(part.kind, ExprKind::Load(_) | ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..)));
        if is_stale && may_trap { Err(Cause::Unstable) } else { Ok(()) }
    }

    /// The polynomial as an affine expression, with a parameter for each product of fixed values.
    pub(super) fn affine(&mut self, polynomial: &Polynomial) -> Result<Expr> {
        let is_address = |atom: &Expr| atom.walk().any(|part| part.ty == Type::Pointer);
        let (mut sum, mut addresses) = (Polynomial::default(), Polynomial::default());
        for (atoms, coefficient) in polynomial.terms() {
            let term = Polynomial::term(atoms.to_vec(), coefficient);
            match atoms {
                [atom] if is_address(atom) && atom.has_load() => {
                    return Err(self.not_affine());
                }
                [atom] if is_address(atom) => addresses = &addresses + &term,
                [] | [_] => sum = &sum + &term,
                _ if atoms.iter().any(|atom| is_address(atom) || self.scop.variables.varies(atom)) => {
                    return Err(self.not_affine());
                }
                [first, rest @ ..] => {
                    let product =
                        rest.iter().try_fold(first.clone(), |product, factor| self.product(product, factor.clone()))?;
                    sum = &sum + &Polynomial::term(vec![product], coefficient);
                }
            }
        }
        if !addresses.is_zero() {
            sum = &sum + &Polynomial::atom(self.parameter(addresses.to_expr(), "distance"));
        }
        let expr = sum.to_expr();
        if Polynomial::of(&expr) != sum || self.scop.variables.function(&expr).is_none() {
            return Err(self.not_affine());
        }
        if self.rehearsal.is_none() {
            self.parameters.relied_on.extend(expr.variables());
        }
        Ok(expr)
    }

    fn product(&mut self, left: Expr, right: Expr) -> Result<Expr> {
        let mut factor = |value: Expr| {
            let value = self.affine(&Polynomial::atom(value))?;
            let named =
                if matches!(value.kind, ExprKind::Variable(_)) { value } else { self.parameter(value, "extent") };
            self.affine(&Polynomial::atom(named))
        };
        let (left, right) = (factor(left)?, factor(right)?);
        let hint = format!("{}_{}", self.scop.show(&left), self.scop.show(&right));
        Ok(self.parameter(Expr::binary(BinaryOp::Mul, left, right), &hint))
    }

    /// Writes the definitions, and the limits of those parameters that need one.
    pub(super) fn define_parameters(&mut self) -> Result<()> {
        let mut limits = Vec::new();
        for variable in self.parameters.in_order(self.parameters.defined.keys().copied()) {
            let Defined { value, needed, .. } = self.parameters.defined[&variable].clone();
            if needed.is_some() {
                self.check_operands_stable(&value)?;
            }
            let ((low, high), checked) = range(&value);
            if checked && self.parameters.relied_on.contains(&variable) {
                let compare = |comparison, bound| {
                    Expr::compare(comparison, self.scop.variables.read(variable), Expr::index(bound))
                };
                let condition = compare(Comparison::Ge, low).and(compare(Comparison::Le, high));
                limits.push(Assumption::Holds {
                    condition,
                    claim: format!("`{}` {}", self.scop.variables.name(variable), Assumption::LIMIT),
                });
            }
            let value = match needed {
                Some(needed) => {
                    let zero = Expr::zero(value.ty);
                    Expr::select(self.scop.variables.condition(&needed, &Set::universe())?, value, zero)
                }
                None => value,
            };
            self.scop.definitions.push(Definition { variable, value });
        }
        self.scop.assumptions.splice(0..0, limits);
        Ok(())
    }

    /// The places in memory that are loaded ahead of time.
    pub(super) fn loaded_cells(&self) -> Vec<Cell> {
        let cell = |(variable, address): (VarId, &Expr)| Cell {
            name: self.scop.variables.name(variable).into(),
            address: address.clone(),
            ty: self.scop.variables.ty(variable),
            written: false,
        };
        self.parameters.loads().map(cell).collect()
    }
}
