//! A checked program, as the back ends read it: counted loops, and streams whose addresses are polynomials in their indices.

use std::collections::BTreeSet;

use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Polynomial, Span, Type, VarId};

pub struct Kernel {
    pub(crate) name: String,
    pub(crate) assumptions: Vec<String>,
    /// In the order of their definitions, with the inputs first.
    pub(crate) variables: Vec<Variable>,
    pub(crate) inputs: usize,
    pub(crate) result: Option<VarId>,
    pub(crate) streams: Vec<Stream>,
    pub(crate) body: Vec<Step>,
}

pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub span: Span,
}

pub struct Stream {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub is_output: bool,
    pub base: VarId,
    /// In elements.
    pub offset: Polynomial,
    /// The loops between its opening and its use, from the inside. Each length and step is affine in the outer ones' indices.
    pub levels: Vec<Level>,
}

#[derive(Clone)]
pub struct Level {
    pub index: VarId,
    pub count: Polynomial,
}

pub struct Step {
    pub span: Span,
    pub action: Action,
}

pub enum Action {
    Assign(VarId, Expr),
    /// From here on a stream may run ahead, once all earlier writes are done.
    Open(usize),
    Read(VarId, usize),
    Write(usize, Expr),
    /// The kernel stops unless this variable is true.
    Require(VarId),
    Loop(Loop),
}

/// The variables after its index are its own. If its body is straight, the reads come first.
pub struct Loop {
    pub index: VarId,
    pub count: Expr,
    pub body: Vec<Step>,
}

/// How a loop combines a term of each iteration into a variable that it does not otherwise use.
#[derive(Clone, Copy)]
pub enum Fold {
    Add,
    Subtract,
    Least,
    Greatest,
}

pub struct Reduction<'a> {
    pub variable: VarId,
    pub fold: Fold,
    pub term: &'a Expr,
}

pub fn index_atom(index: VarId) -> Expr {
    Expr::variable(Type::INDEX, index)
}

/// What multiplies an index in a polynomial that is linear in it.
pub fn coefficient(polynomial: &Polynomial, index: VarId) -> Polynomial {
    polynomial.collect(|atom| *atom == index_atom(index)).remove(&vec![index_atom(index)]).unwrap_or_default()
}

/// A polynomial in the first iteration of some loops.
pub fn at_start(polynomial: &Polynomial, levels: &[Level]) -> Polynomial {
    polynomial
        .collect(|atom| levels.iter().any(|it| *atom == index_atom(it.index)))
        .remove(&Vec::new())
        .unwrap_or_default()
}

/// What an offset moves by along one of some levels, in the first iteration of those inside it.
pub fn step_along(offset: &Polynomial, levels: &[Level], level: usize) -> Polynomial {
    at_start(&coefficient(offset, levels[level].index), &levels[..level])
}

pub fn depends_on(polynomial: &Polynomial, index: VarId) -> bool {
    polynomial.atoms().flat_map(Expr::variables).any(|it| it == index)
}

/// Whether a stream can follow some nested loops: each count and each step of the offset is affine in their indices, and
/// needs nothing else that is not `known` when they start.
pub fn is_foreseeable(loops: &[Level], offset: &Polynomial, known: &dyn Fn(VarId) -> bool) -> bool {
    let is_index = |atom: &&Expr| loops.iter().any(|it| **atom == index_atom(it.index));
    let has_degree = |polynomial: &Polynomial, most: usize| {
        let is_known = |atom| is_index(&atom) || Expr::variables(atom).all(known);
        polynomial.terms().all(|(atoms, _)| atoms.iter().all(is_known) && atoms.iter().filter(is_index).count() <= most)
    };
    let has_square =
        offset.terms().any(|(atoms, _)| atoms.windows(2).any(|pair| pair[0] == pair[1] && is_index(&&pair[0])));
    has_degree(offset, 2) && !has_square && loops.iter().all(|level| has_degree(&level.count, 1))
}

impl Kernel {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn ty(&self, variable: VarId) -> Type {
        self.variables[variable.0].ty
    }
}

impl Step {
    pub fn value(&self) -> Option<&Expr> {
        match &self.action {
            Action::Assign(_, value) | Action::Write(_, value) => Some(value),
            _ => None,
        }
    }

    pub fn stream(&self) -> Option<usize> {
        if let Action::Read(_, stream) | Action::Write(stream, _) = self.action { Some(stream) } else { None }
    }

    pub fn is_straight(&self) -> bool {
        !matches!(self.action, Action::Open(_) | Action::Require(_) | Action::Loop(_))
    }
}

impl Loop {
    /// The variables from outside that it assigns, at any depth.
    pub fn carried(&self) -> BTreeSet<VarId> {
        let assigned = self.body.iter().flat_map(|step| match &step.action {
            Action::Assign(variable, _) => [*variable].into(),
            Action::Loop(inner) => inner.carried(),
            _ => BTreeSet::new(),
        });
        assigned.filter(|&it| it < self.index).collect()
    }

    /// The loop with an index, which is this one or lies in it.
    pub fn inner(&self, index: VarId) -> &Self {
        let loops =
            self.body.iter().filter_map(|step| if let Action::Loop(inner) = &step.action { Some(inner) } else { None });
        loops.take_while(|it| it.index <= index).last().map_or(self, |it| it.inner(index))
    }

    /// If its iterations can be the lanes of a vector, all that they carry.
    pub fn reductions(&self) -> Option<Vec<Reduction<'_>>> {
        if !self.body.iter().all(Step::is_straight) || self.body.iter().all(|it| it.stream().is_none()) {
            return None;
        }
        let reduction = |variable: VarId| {
            let assigns = |step: &Step| matches!(step.action, Action::Assign(target, _) if target == variable);
            let mut users = self
                .body
                .iter()
                .filter(|it| assigns(it) || it.value().is_some_and(|it| it.variables().any(|it| it == variable)));
            let only = users.next().filter(|_| users.next().is_none())?;
            let (fold, term) = folded(only.value()?, variable)?;
            term.variables().all(|it| it != variable).then_some(Reduction { variable, fold, term })
        };
        self.carried().into_iter().map(reduction).collect()
    }
}

fn folded(value: &Expr, variable: VarId) -> Option<(Fold, &Expr)> {
    let is_old = |expr: &Expr| expr.kind == ExprKind::Variable(variable);
    match &value.kind {
        ExprKind::Binary(BinaryOp::Add, old, term) | ExprKind::Binary(BinaryOp::Add, term, old) if is_old(old) => {
            Some((Fold::Add, term))
        }
        ExprKind::Binary(BinaryOp::Sub, old, term) if is_old(old) => Some((Fold::Subtract, term)),
        ExprKind::Select(test, term, old) if is_old(old) && value.ty != Type::Bool => {
            let (ExprKind::Compare(Comparison::Lt, low, high) | ExprKind::Compare(Comparison::Gt, high, low)) =
                &test.kind
            else {
                return None;
            };
            [(Fold::Least, [term, old]), (Fold::Greatest, [old, term])]
                .into_iter()
                .find(|it| it.1 == [low, high])
                .map(|it| (it.0, &**term))
        }
        _ => None,
    }
}
