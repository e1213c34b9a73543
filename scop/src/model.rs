//! A static control part: statements over affine domains, and what they take for granted.

use std::ops::Range;

use raise_isl::{Schedule, Set, Tuple, UnionPwAff, UnionSet};

use crate::variables::unique_identifier;
use crate::{ArrayId, BinaryOp, Element, Expr, ExprKind, Polynomial, Scratch, Slot, Span, Type, VarId, Variables};

/// The polyhedral model of a region. It means what the source means wherever its assumptions hold.
#[derive(Clone, Debug, Default)]
pub struct Scop {
    pub variables: Variables,
    /// What arrives from the caller.
    pub slots: Vec<Slot>,
    /// The values computed from the slots before any statement runs, each after those that it needs.
    pub definitions: Vec<Definition>,
    pub assumptions: Vec<Assumption>,
    pub arrays: Vec<Array>,
    /// In source order. With each statement's loops, this order is the schedule.
    pub statements: Vec<Statement>,
    /// A scalar that some statements clear if a factor is zero. The others are right only if it stays set.
    pub no_zero_factor: Option<ArrayId>,
    /// The final value of each slot that is written, by its position.
    pub results: Vec<(usize, Expr)>,
    /// Whether it assumes that a branch is not taken which lies outside a nest of two or more loops. That nest is worth
    /// a kernel of its own, for when this one declines.
    pub checks_around_nest: bool,
    /// The arrays in the program's memory that the rest of the function does not read.
    pub scratch: Vec<Scratch>,
    numbers: usize,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub variable: VarId,
    /// Safe to evaluate once every [`Assumption::Holds`] on earlier variables is confirmed.
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Array {
    /// A unique identifier.
    pub name: String,
    pub element: Type,
    pub origin: Origin,
    /// In the source's memory, the affine distance in elements between neighbours in each of the last dimensions.
    pub strides: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The program's memory, with the address of the element whose subscripts are all zero.
    Memory(VarId),
    /// The program's memory, reached through a table of pointers at this address. The first subscript picks one.
    Rows(VarId),
    /// Nothing outside the SCoP can reach it, and no value in it outlives an iteration of the outermost `depth` loops.
    Owned { depth: usize },
}

impl Origin {
    pub const TEMPORARY: Self = Self::Owned { depth: 0 };
}

impl Array {
    pub fn is_owned(&self) -> bool {
        matches!(self.origin, Origin::Owned { .. })
    }
}

/// `target = value`, for each value of the counters in a domain.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Unique in the SCoP.
    pub number: usize,
    pub span: Span,
    /// The enclosing loops, outermost first. Neighbouring statements share a loop if they share its counter.
    pub loops: Vec<Counter>,
    /// When the statement runs, with the counters as parameters.
    pub condition: Set,
    pub target: Element,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub variable: VarId,
    pub descending: bool,
    /// Tells apart the loops into which one was distributed.
    pub copy: usize,
}

/// Something that the model takes for granted, and that isl could not prove.
#[derive(Clone, Debug)]
pub enum Assumption {
    /// A condition on the slots and definitions.
    Holds { condition: Expr, claim: String },
    /// A sum of `factor * index` stays in the range of a type, wherever `condition` holds. Both parts are affine.
    Fits { terms: Vec<(Expr, Expr)>, condition: Set, counters: Vec<VarId>, ty: Type },
    /// The value that `arrives` for a scalar has the bits of this constant.
    Starts { array: ArrayId, arrives: VarId, value: Expr },
    /// Different subscripts name different elements.
    Injective(ArrayId),
    /// Two arrays share no memory.
    Disjoint(ArrayId, ArrayId),
    /// An array does not hold a cell.
    Excludes(ArrayId, Cell),
    /// Two cells share no memory.
    Apart(Cell, Cell),
}

impl Assumption {
    pub(crate) const LIMIT: &str = "fits in 32 bits";

    /// Whether it only keeps a parameter so small that no index overflows 64 bits.
    pub fn limits_a_parameter(&self) -> bool {
        matches!(self, Self::Holds { claim, .. } if claim.ends_with(Self::LIMIT))
    }
}

/// A place in memory whose value the SCoP keeps in a variable.
#[derive(Clone, Debug)]
pub struct Cell {
    /// For messages.
    pub name: String,
    pub address: Expr,
    pub ty: Type,
    /// Whether the SCoP assigns the variable.
    pub written: bool,
}

impl Statement {
    /// Whether both statements are in one loop at `depth`.
    pub fn shares_loop(&self, other: &Self, depth: usize) -> bool {
        self.loops.get(depth).is_some_and(|outer| other.loops.get(depth) == Some(outer))
    }

    pub fn name(&self) -> String {
        format!("S{}", self.number)
    }

    /// The number of the statement that isl knows by this name.
    pub fn number_of(name: &str) -> Option<usize> {
        name.strip_prefix('S')?.parse().ok()
    }

    pub fn counters(&self) -> impl Iterator<Item = VarId> + Clone {
        self.loops.iter().map(|counter| counter.variable)
    }

    /// The target, and then each element that is read.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        std::iter::once(&self.target).chain(self.value.elements())
    }

    /// Edits the target and each element that is read.
    pub fn edit_elements(&mut self, mut edit: impl FnMut(&mut Element)) {
        edit(&mut self.target);
        self.value.edit_elements(&mut edit);
    }
}

impl Expr {
    /// Multiplies out the subscripts of each element that is read, so that equal ones compare equal.
    pub fn normalise_subscripts(&mut self) {
        self.edit_elements(&mut |element| element.subscripts.iter_mut().for_each(|it| *it = it.clone().normalised()));
    }

    /// Edits each element that is read.
    pub fn edit_elements(&mut self, edit: &mut impl FnMut(&mut Element)) {
        match &mut self.kind {
            ExprKind::Element(element) => edit(element),
            _ => self.operands_mut().into_iter().for_each(|operand| operand.edit_elements(edit)),
        }
    }
}

impl Scop {
    pub fn array(&self, array: ArrayId) -> &Array {
        &self.arrays[array.0]
    }

    /// A new array with no dimensions yet, whose name is an identifier like `hint`.
    pub fn add_array(&mut self, hint: &str, element: Type, origin: Origin) -> ArrayId {
        let name = unique_identifier(hint, |name| self.arrays.iter().any(|array| array.name == name));
        self.arrays.push(Array { name, element, origin, strides: Vec::new() });
        ArrayId(self.arrays.len() - 1)
    }

    /// A new temporary with the name and the elements of another array.
    pub fn add_array_like(&mut self, original: ArrayId) -> ArrayId {
        let original = self.array(original).clone();
        self.add_array(&original.name, original.element, Origin::TEMPORARY)
    }

    /// The value of an element.
    pub fn read(&self, element: Element) -> Expr {
        Expr::new(self.array(element.array).element, ExprKind::Element(element))
    }

    /// A number that no statement and no copy of a loop has had.
    pub fn fresh_number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    /// The statement's name and counters, as in `S1[i, j]`.
    pub fn tuple(&self, statement: &Statement) -> Tuple {
        self.variables.tuple(&statement.name(), statement.counters())
    }

    /// The positions of the statements in the loop at `depth` around one, or just its own if it has no such loop.
    pub fn loop_around(&self, position: usize, depth: usize) -> Range<usize> {
        let is_inside = |other: &&Statement| other.shares_loop(&self.statements[position], depth);
        let before = self.statements[..position].iter().rev().take_while(is_inside).count();
        position - before..position + 1 + self.statements[position + 1..].iter().take_while(is_inside).count()
    }

    /// The instances of a statement.
    pub fn domain(&self, statement: &Statement) -> Set {
        statement.condition.unbind(&self.tuple(statement))
    }

    /// An index as a polynomial, with the parameters that stand for products multiplied out.
    pub fn expand(&self, index: &Expr) -> Polynomial {
        let product = |variable| {
            let definition = self.definitions.iter().find(|definition| definition.variable == variable)?;
            matches!(definition.value.kind, ExprKind::Binary(BinaryOp::Mul, ..))
                .then(|| self.expand(&definition.value).to_expr())
        };
        Polynomial::of(&index.substitute(product))
    }

    /// The order of the source, with a band of one member for each loop.
    pub fn schedule(&self) -> Schedule {
        self.schedule_of(&self.statements, 0)
    }

    /// The order of some statements in their loops from `depth` on.
    pub fn schedule_of(&self, statements: &[Statement], depth: usize) -> Schedule {
        let parts = statements.chunk_by(|a, b| a.shares_loop(b, depth)).map(|part| {
            let Some(counter) = part[0].loops.get(depth) else {
                return Schedule::from_domain(&self.domain(&part[0]).to_union());
            };
            let member = |statement| UnionPwAff::member(&self.tuple(statement), depth);
            let time = part[1..].iter().fold(member(&part[0]), |time, statement| time.union_add(&member(statement)));
            self.schedule_of(part, depth + 1).within_loop(&if counter.descending { time.neg() } else { time })
        });
        parts
            .reduce(|first, second| first.sequence(&second))
            .unwrap_or_else(|| Schedule::from_domain(&UnionSet::empty()))
    }
}
