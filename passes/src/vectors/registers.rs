//! Keeps in registers the vectors that one step of a loop leaves for the next.
//!
//! LLVM cannot do this where it does not know that the rows of the lanes are apart.

use itertools::Itertools;
use raise_scop::{Element, Expr, ExprKind, Polynomial, VarId};

use super::{Vectoriser, shape};
use crate::number::Number;
use crate::operations::{Instance, element_at};
use crate::plan::{Lanes, Loop, Node};

impl Vectoriser<'_> {
    pub(super) fn with_registers(&mut self, mut lanes: Lanes) -> Lanes {
        let mut body = std::mem::take(&mut lanes.body);
        self.keep_in_list(&mut body, &mut lanes);
        Lanes { body, ..lanes }
    }

    fn keep_in_list(&mut self, nodes: &mut [Node], lanes: &mut Lanes) {
        for node in nodes {
            match node {
                Node::For(repeated) if repeated.body.iter().all(|node| matches!(node, Node::Assign { .. })) => {
                    *node = self.keep(repeated, lanes);
                }
                _ => node.bodies_mut().into_iter().for_each(|body| self.keep_in_list(body, lanes)),
            }
        }
    }

    /// Gives each element that can have one a register. It is loaded only if the step before did not have it.
    fn keep(&mut self, repeated: &Loop, lanes: &mut Lanes) -> Node {
        let (counter, lane) = (repeated.counter, lanes.lane);
        let mut body = if lanes.active.is_none() && self.is_long(repeated) {
            self.prefetches(repeated, lanes)
        } else {
            Vec::new()
        };
        let at = |element: &Element, value: Number| element_at(element, &Instance::from([(counter, value.0)]));
        // An element that only the lane moves is a private scalar, which LLVM keeps by itself.
        let is_scalar = |element: &Element| lanes.private.contains(&element.array) && element.subscripts.len() == 1;
        let all = shape::elements(&repeated.body).unique().filter(|it| it.mentions(lane) && !is_scalar(it));
        let kept = all.filter(|element| can_keep(element, &repeated.body, lane, lanes.count)).cloned().collect_vec();
        let register = |element: &Element| {
            let array = self.register("kept", self.arrays[element.array.0].element, lanes.count);
            Element { array, subscripts: vec![Number::from(lane).0] }
        };
        let registers = kept.iter().map(register).collect_vec();
        lanes.private.extend(registers.iter().map(|register| register.array));
        let copy = |to: &Element, from: &Element| Node::Assign {
            target: to.clone(),
            value: self.prelude.scop.read(from.clone()),
        };
        let position = |element: &Element| kept.iter().position(|other| other == element);

        let (mut before, mut after) = (Vec::new(), Vec::new());
        let (mut known, mut handovers) = (Vec::new(), Vec::new());
        for node in &repeated.body {
            let Node::Assign { target, value } = node else { continue };
            for read in
                value.elements().filter_map(position).unique().filter(|read| !known.contains(read)).collect_vec()
            {
                known.push(read);
                match position(&at(&kept[read], Number::from(counter) + repeated.step)) {
                    Some(next) => {
                        before.push(copy(&registers[read], &at(&kept[read], repeated.lower.clone().into())));
                        handovers.extend((next != read).then_some((read, next)));
                    }
                    None => body.push(copy(&registers[read], &kept[read])),
                }
            }
            let mut node = node.clone();
            node.edit_elements(&mut |element| {
                position(element).into_iter().for_each(|at| element.clone_from(&registers[at]))
            });
            body.push(node);
            if let Some(written) = position(target) {
                known.push(written);
                if target.mentions(counter) { &mut body } else { &mut after }.push(copy(target, &registers[written]));
            }
        }
        while let Some(free) = handovers.iter().position(|(to, _)| handovers.iter().all(|(_, from)| from != to)) {
            let (to, from) = handovers.remove(free);
            body.push(copy(&registers[to], &registers[from]));
        }
        let runs = Number(repeated.upper.clone()).at_least(Number(repeated.lower.clone()) + 1);
        Node::when(runs, [before, vec![Node::For(Loop { body, ..repeated.clone() })], after].concat())
    }
}

/// Whether every step accesses an element, and in no step can it be the same as another that is stored or loaded apart.
fn can_keep(element: &Element, body: &[Node], lane: VarId, count: i64) -> bool {
    body.iter().all(|node| {
        let Node::Assign { target, value } = node else { return false };
        let is_sure = !value.elements().contains(element) || shape::sure_reads(value).contains(&element);
        let is_old = |arm: &&Expr| matches!(&arm.kind, ExprKind::Element(old) if old == target);
        let is_apart = |other: &Element| other == element || are_apart(element, other, lane, count);
        let is_stored = target == element;
        is_sure
            && is_apart(target)
            && (!is_stored || !shape::arms(value).iter().any(is_old) && shape::elements(body).all(is_apart))
    })
}

/// Whether no lane's `a` is any lane's `b`.
fn are_apart(a: &Element, b: &Element, lane: VarId, count: i64) -> bool {
    let lane = Number::from(lane).0;
    let is_plain = |atom: &Expr| *atom == lane || !atom.walk().contains(&lane);
    let gaps = a.subscripts.iter().zip(&b.subscripts).filter_map(|(a, b)| {
        let (a, b) = (Polynomial::of(a), Polynomial::of(b));
        Some(((&a - &b).as_constant().filter(|_| a.degree() <= 1 && a.atoms().all(is_plain))?, a.coefficient(&lane)))
    });
    let gaps = gaps.collect_vec();
    a.array != b.array
        || (1 - count..count).all(|lanes| gaps.iter().any(|(gap, step)| *gap != step * i128::from(lanes)))
}
