//! Which loops can run in lockstep, and how their elements lie in memory.

use itertools::Itertools;
use raise_scop::{BinaryOp, Element, Expr, ExprKind, Type, VarId};

use super::{Subject, VECTOR_BYTES, Vectoriser};
use crate::FloatMode;
use crate::plan::{Loop, Node, walk};

pub fn is_innermost(repeated: &Loop) -> bool {
    walk(&repeated.body).all(|node| !matches!(node, Node::For(_)))
}

pub fn loops(nodes: &[Node]) -> impl Iterator<Item = &Loop> {
    walk(nodes).filter_map(|node| if let Node::For(repeated) = node { Some(repeated) } else { None })
}

pub fn elements(nodes: &[Node]) -> impl Iterator<Item = &Element> {
    walk(nodes).flat_map(Node::elements)
}

/// The parts of a value, without those of its subscripts.
fn parts(value: &Expr) -> Vec<&Expr> {
    let operands = if matches!(value.kind, ExprKind::Element(_)) { Vec::new() } else { value.operands() };
    operands.into_iter().flat_map(parts).chain([value]).collect()
}

/// How many of the widest data fill a register.
pub fn lanes(nodes: &[Node]) -> i64 {
    let values = walk(nodes).filter_map(|node| if let Node::Assign { value, .. } = node { Some(value) } else { None });
    let data = values.flat_map(parts).filter(|part| part.ty != Type::INDEX || part.elements().next().is_some());
    VECTOR_BYTES / i64::from(data.map(|part| part.ty.size()).max().unwrap_or(1))
}

/// The elements that a value reads whichever arms it chooses.
pub fn sure_reads(value: &Expr) -> Vec<&Element> {
    match &value.kind {
        ExprKind::Element(element) => vec![element],
        ExprKind::Select(test, ..) => sure_reads(test),
        _ => value.operands().into_iter().flat_map(sure_reads).collect(),
    }
}

/// The arms that a value may store, or the value if it has none.
pub fn arms(value: &Expr) -> Vec<&Expr> {
    match &value.kind {
        ExprKind::Select(_, then, otherwise) => [arms(then), arms(otherwise)].concat(),
        _ => vec![value],
    }
}

impl Vectoriser<'_> {
    /// Whether neighbouring iterations touch neighbouring elements.
    pub(super) fn is_dense(&self, Subject { repeated, private }: &Subject, element: &Element) -> bool {
        if private.contains(&element.array) {
            return !element.mentions(repeated.counter);
        }
        repeated.step == 1 && self.arrays[element.array.0].direction(element, repeated.counter).is_some()
    }

    /// How many of the elements in `nodes` would be loaded or stored lane by lane.
    pub(super) fn scattered(&self, subject: &Subject, nodes: &[Node]) -> usize {
        elements(nodes)
            .unique()
            .filter(|it| it.mentions(subject.repeated.counter) && !self.is_dense(subject, it))
            .count()
    }

    /// Whether the nodes can be a body of [`Lanes`](crate::plan::Lanes), if their targets can.
    pub(super) fn can_lockstep(&self, subject: &Subject, nodes: &[Node]) -> bool {
        let counter = subject.repeated.counter;
        walk(nodes).all(|node| match node {
            Node::Assign { target, value } => {
                let (sure, stored) = (sure_reads(value), arms(value));
                let is_kept = |arm: &&&Expr| matches!(&arm.kind, ExprKind::Element(element) if element == target);
                let only_kept =
                    value.elements().filter(|it| *it == target).count() == stored.iter().filter(is_kept).count();
                // Any other read would take a branch for each lane.
                let is_cheap = |read: &Element| {
                    sure.contains(&read)
                        || !read.mentions(counter)
                        || self.is_dense(subject, read)
                        || read == target && only_kept
                };
                value.elements().all(is_cheap)
                    && parts(value).into_iter().all(|part| self.is_instruction(part, counter))
            }
            Node::For(Loop { parallel: None, .. }) | Node::If { .. } => {
                !node.expressions().into_iter().flat_map(Expr::variables).contains(&counter)
            }
            _ => false,
        })
    }

    /// Whether each iteration has targets of its own.
    pub(super) fn stores_apart(&self, Subject { repeated, private }: &Subject, nodes: &[Node]) -> bool {
        let mut targets = walk(nodes).filter_map(|node| node.elements().first().copied());
        targets.all(|target| target.mentions(repeated.counter) != private.contains(&target.array))
    }

    /// Whether vectors compute it with the same bits, and without a trap or a call.
    fn is_instruction(&self, part: &Expr, counter: VarId) -> bool {
        match &part.kind {
            _ if part.ty.size() > Type::INDEX.size() => false,
            ExprKind::Load(_) => false,
            ExprKind::Math(function, _) => match function.name() {
                "fabs" | "copysign" | "fma" => true,
                // Libraries and instructions differ on the sign of a zero.
                "fmin" | "fmax" => self.options.float_mode == FloatMode::Relaxed,
                _ => false,
            },
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) if part.ty.is_integer() => {
                divisor.as_int().is_some_and(|divisor| divisor > 0)
            }
            ExprKind::Binary(BinaryOp::FloorDiv | BinaryOp::FloorMod, ..) => !part.variables().contains(&counter),
            _ => true,
        }
    }
}
