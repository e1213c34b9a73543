//! Several iterations of a loop as one piece of vector code.

use raise_scop::{ArrayId, Element, Expr, ExprKind, Polynomial, Type, VarId};

use super::{Array, Node};

/// Runs its body for each value of `lane` below `count`, in lockstep: all lanes read before any of them stores.
///
/// The body has only assignments, loops and branches. Every target mentions `lane`, and no bound or branch does.
/// An element in an arm of a selection is read only if a lane chooses that arm.
#[derive(Clone, Debug)]
pub struct Lanes {
    pub lane: VarId,
    pub count: i64,
    /// How many lanes take part, if not all. It is at least 1.
    pub active: Option<Expr>,
    /// The arrays in which a lane that takes no part has elements too, and may store anything.
    pub private: Vec<ArrayId>,
    pub body: Vec<Node>,
}

impl Array {
    /// 1 or -1, if an element moves to its neighbour in memory whenever a counter goes up by one.
    pub fn direction(&self, element: &Element, counter: VarId) -> Option<i128> {
        let (column, outer) = element.subscripts.split_last()?;
        let (column, mentions) = (Polynomial::of(column), |expr: &Expr| expr.variables().any(|it| it == counter));
        let is_plain = |(atoms, _): (&[Expr], _)| {
            matches!(atoms, [Expr { kind: ExprKind::Variable(_), .. }]) || !atoms.iter().any(mentions)
        };
        let step = column.coefficient(&Expr::variable(Type::INDEX, counter));
        let is_dense = self.dimensions.last()?.stride.as_int() == Some(1);
        (is_dense && step.abs() == 1 && column.terms().all(is_plain) && !outer.iter().any(mentions)).then_some(step)
    }
}
