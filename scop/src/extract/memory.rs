//! Addresses as elements of arrays: the program's, those reached through row pointers, and the region's own.

use std::collections::{BTreeMap, BTreeSet};

use raise_isl::Set;

use super::integers::Number;
use super::{Builder, Result};
use crate::program::{Field, Stmt};
use crate::{ArrayId, BinaryOp, Cause, Element, Expr, ExprKind, Origin, Polynomial, Role, Source, Type, VarId};

/// Whether an atom is an address.
pub fn is_base(atom: &Expr) -> bool {
    matches!(&atom.kind, ExprKind::Convert(pointer) if pointer.ty == Type::Pointer)
}

/// What creates memory that lives and dies inside the region.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allocation {
    Variable(VarId),
    Call(*const Stmt),
}

#[derive(Default)]
pub struct Memory {
    /// The variable that stands for each allocation's address. It never has a value.
    addresses: BTreeMap<Allocation, VarId>,
    /// For each such variable, how many loops get fresh memory in every iteration.
    depths: BTreeMap<VarId, usize>,
    /// The names of the pointers whose fixed entries are rows too.
    pub tables: BTreeSet<String>,
    /// Where each row pointer was last loaded whatever the data are.
    loaded: BTreeMap<Expr, Set>,
}

impl Builder<'_> {
    pub(super) fn address_of(&mut self, variable: VarId) -> Result<Expr> {
        if self.roles.declared.contains(&variable) && self.program.variable(variable).ty.is_none() {
            return Ok(self.owned(Allocation::Variable(variable), variable));
        }
        self.slot(Source::Address(variable))
    }

    fn owned(&mut self, allocation: Allocation, namesake: VarId) -> Expr {
        let name = &self.program.variable(namesake).name;
        let address = *self
            .memory
            .addresses
            .entry(allocation)
            .or_insert_with(|| self.scop.variables.add(name, Type::Pointer, Role::Value));
        self.memory.depths.entry(address).or_default();
        self.scop.variables.read(address)
    }

    /// Starts the life of some memory, and gives its address.
    pub(super) fn allocate(&mut self, allocation: Allocation, namesake: VarId) -> Number {
        let address = self.owned(allocation, namesake);
        self.memory.depths.extend(address.variables().map(|address| (address, self.loops.len())));
        Number::exact(Polynomial::atom(address.convert(Type::INDEX)))
    }

    pub(super) fn is_owned(&self, expr: &Expr) -> bool {
        expr.variables().any(|variable| self.memory.depths.contains_key(&variable))
    }

    /// Whether a value points into memory that an inner loop, which has ended, allocated anew in each iteration.
    pub(super) fn outlives_its_loop(&self, value: &Polynomial) -> bool {
        value
            .atoms()
            .flat_map(Expr::variables)
            .any(|variable| self.memory.depths.get(&variable) > Some(&self.loops.len()))
    }

    /// `malloc` and `free` of memory that never leaves the region. Any other call rules the region out.
    pub(super) fn call(
        &mut self,
        stmt: &Stmt,
        function: &str,
        arguments: &[Expr],
        result: Option<VarId>,
    ) -> Result<()> {
        let is_library = self.program.is_library(function);
        match (function, arguments, result) {
            ("malloc", [_], Some(result)) if is_library && self.roles.tracked.contains(&result) => {
                let address = self.allocate(Allocation::Call(stmt), result);
                self.bind(result, address)
            }
            ("free", [address], None)
                if is_library && self.address(address).is_ok_and(|(base, _)| self.is_owned(&base)) =>
            {
                Ok(())
            }
            _ => Err(Cause::Call(function.into())),
        }
    }

    /// A pointer that is loaded from a table of rows.
    pub(super) fn row(&mut self, load: &Expr, entry: &Expr) -> Result<Number> {
        let (table, offset) = self.address(entry)?;
        if self.is_fixed(load) && !self.memory.tables.contains(&self.scop.show(&table)) {
            return self.opaque(load);
        }
        let pointer = Expr::load(Type::Pointer, Expr::binary(BinaryOp::Add, table, offset.to_expr()));
        // The guard reads the table, so the source must be sure to.
        if self.depends_on_data() {
            let sure = self.memory.loaded.get(&pointer).filter(|_| self.rehearsal.is_none());
            if !sure.map_or(Ok(false), |sure| self.path.domain.is_subset(sure))? {
                return Err(Cause::DataDependent("whether a row pointer is loaded"));
            }
        } else if self.rehearsal.is_none() && self.certain {
            self.memory.loaded.insert(pointer.clone(), self.path.domain.clone());
        }
        Ok(Number::exact(Polynomial::atom(pointer.convert(Type::INDEX))))
    }

    pub(super) fn hoist_load(&mut self, address: &Expr, ty: Type) -> Result<Expr> {
        let (mut pointer, offset) = self.address(address)?;
        if matches!(pointer.kind, ExprKind::Load(_)) {
            pointer = self.hoist(pointer, "row")?;
        }
        let (name, at) = (self.scop.show(&pointer), self.scop.show(&offset.to_expr()));
        let hint =
            self.field(address).map_or_else(|| format!("{name}_at_{at}"), |field| format!("{name}_{}", field.name));
        self.hoist(Expr::load(ty, Expr::binary(BinaryOp::Add, pointer, offset.to_expr())), &hint)
    }

    /// Gives an array inside a fixed struct a pointer of its own, so that it is not taken for part of its neighbour.
    pub(super) fn separate_field(&mut self, address: &Expr, number: Number) -> Result<Number> {
        let Some(name) = self.field(address).filter(|field| field.is_array).map(|field| field.name.clone()) else {
            return Ok(number);
        };
        let object = number.value.atoms().find_map(|atom| atom.operands().pop().filter(|_| is_base(atom)));
        let Some(object @ Expr { kind: ExprKind::Variable(_), .. }) = object else { return Ok(number) };
        let offset = (&number.value - &Polynomial::atom(object.clone().convert(Type::INDEX))).as_constant();
        let Some(offset) = offset.filter(|_| !self.is_owned(object)) else { return Ok(number) };
        let hint = format!("{}_{name}", self.scop.show(object));
        let pointer = self.pointer(Expr::binary(BinaryOp::Add, object.clone(), Expr::index(offset)), &hint);
        self.number(pointer, &hint)
    }

    fn field(&self, address: &Expr) -> Option<&Field> {
        let (object, offset) = match &address.kind {
            ExprKind::Binary(BinaryOp::Add, object, offset) => (&**object, offset.as_int()?),
            _ => (address, 0),
        };
        let (ExprKind::Variable(variable) | ExprKind::Address(variable)) = object.kind else { return None };
        self.program.variable(variable).fields.get(&offset)
    }

    /// An address as a pointer, which is a variable or a [row](Self::row), and an offset in bytes.
    fn address(&mut self, address: &Expr) -> Result<(Expr, Polynomial)> {
        let outer = std::mem::replace(&mut self.purpose, "a subscript");
        let number = self.integer(address);
        self.purpose = outer;
        let bytes = number?.value;
        let mut bases = bytes.terms().filter(|(atoms, _)| atoms.iter().any(is_base));
        match (bases.next(), bases.next()) {
            (Some(([atom @ Expr { kind: ExprKind::Convert(pointer), .. }], 1)), None) => {
                Ok(((**pointer).clone(), &bytes - &Polynomial::atom(atom.clone())))
            }
            _ => Err(Cause::Unsupported("an address that is not an offset into one array".into())),
        }
    }

    /// The element at an address. Its last subscript is split when all accesses to the array are known.
    pub(super) fn element(&mut self, address: &Expr, ty: Type) -> Result<Element> {
        if ty == Type::Pointer {
            return Err(Cause::Unsupported("a pointer that is stored or used as data".into()));
        }
        let (pointer, bytes) = self.address(address)?;
        self.element_at(&pointer, &bytes, ty)
    }

    pub(super) fn element_at(&mut self, pointer: &Expr, bytes: &Polynomial, ty: Type) -> Result<Element> {
        let unsupported = |what: &str| Cause::Unsupported(what.into());
        let mut subscripts = vec![self.in_elements(bytes, ty)?.to_expr()];
        let (base, origin) = match &pointer.kind {
            &ExprKind::Variable(base) => {
                (base, self.memory.depths.get(&base).map_or(Origin::Memory(base), |&depth| Origin::Owned { depth }))
            }
            ExprKind::Load(entry)
                if let ExprKind::Binary(_, table, offset) = &entry.kind
                    && let ExprKind::Variable(base) = table.kind
                    && !self.is_owned(table) =>
            {
                let row = self.in_elements(&Polynomial::of(offset), Type::Pointer)?;
                subscripts.insert(0, self.affine(&row)?);
                (base, Origin::Rows(base))
            }
            _ => return Err(unsupported("a table of pointers to tables of rows")),
        };
        let (key, name) = ((base, subscripts.len()), self.scop.variables.name(base).to_owned());
        if matches!(origin, Origin::Owned { .. })
            && self.arrays.keys().any(|(other, element)| *other == key && *element != ty)
        {
            return Err(unsupported("local memory that holds several types"));
        }
        let array: ArrayId = *self.arrays.entry((key, ty)).or_insert_with(|| self.scop.add_array(&name, ty, origin));
        Ok(Element { array, subscripts })
    }

    /// The tables of rows from which a fixed entry was loaded as if it were an array of its own.
    pub(super) fn mixed_tables(&self) -> BTreeSet<String> {
        let tables = self
            .scop
            .arrays
            .iter()
            .filter_map(|array| if let Origin::Rows(table) = array.origin { Some(table) } else { None });
        let cells = self.loaded_cells();
        let is_mixed = |table: &VarId| {
            cells.iter().any(|cell| cell.ty == Type::Pointer && cell.address.variables().next() == Some(*table))
        };
        tables.filter(is_mixed).map(|table| self.scop.variables.name(table).into()).collect()
    }

    /// Refuses to compute with an address that has no value in the kernel.
    pub(super) fn check_addresses(&self) -> Result<()> {
        let (statements, results) = (self.scop.statements.iter(), self.scop.results.iter());
        let mut values = statements.map(|statement| &statement.value).chain(results.map(|(_, value)| value));
        if values.any(|value| self.is_owned(value) || value.has_load())
            || self.scop.definitions.iter().any(|definition| self.is_owned(&definition.value))
        {
            return Err(Cause::Unsupported("keeping the address of a row or of memory that the loops allocate".into()));
        }
        Ok(())
    }
}
