//! Regroups a relaxed sum of several products, so that each is one multiply-add onto the accumulator.

use itertools::Itertools;

use super::formula::{Formula, NodeId};

#[derive(Clone)]
struct Term {
    is_negated: bool,
    /// Factors that are the same at every point.
    scales: Vec<NodeId>,
    /// `None` for the accumulator.
    factors: Option<[NodeId; 2]>,
}

/// `None` unless `formula` is the accumulator plus products. Scales move onto a factor, where packing applies them.
pub fn of_products<'c>(formula: &Formula<'c>) -> Option<Formula<'c>> {
    let whole = Term { is_negated: false, scales: Vec::new(), factors: None };
    let (old, products): (Vec<_>, Vec<_>) =
        terms(formula, formula.result, &whole)?.into_iter().partition(|it| it.factors.is_none());
    old.iter().exactly_one().ok().filter(|old| !old.is_negated && old.scales.is_empty())?;

    let (mut chain, mut sum) = (Formula { stages: Vec::new(), ..formula.clone() }, formula.accumulator);
    for Term { is_negated, scales, factors } in products {
        let [left, right] = factors?;
        let left = scales.into_iter().fold(left, |left, scale| chain.push("arith.mulf", [left, scale]));
        let product = chain.push("arith.mulf", [left, right]);
        sum = chain.push(if is_negated { "arith.subf" } else { "arith.addf" }, [sum, product]);
        chain.stages.push(sum);
    }
    Some(Formula { result: chain.stages.pop()?, ..chain })
}

/// The terms of node `id`, which has the sign and the scales of `outer`.
fn terms(formula: &Formula, id: NodeId, outer: &Term) -> Option<Vec<Term>> {
    let node = &formula.nodes[id];
    let negated = &Term { is_negated: !outer.is_negated, ..outer.clone() };
    match (node.name(), &node.operands[..]) {
        _ if id == formula.accumulator => Some(vec![outer.clone()]),
        ("arith.addf", &[left, right]) => Some([terms(formula, left, outer)?, terms(formula, right, outer)?].concat()),
        ("arith.subf", &[left, right]) => {
            Some([terms(formula, left, outer)?, terms(formula, right, negated)?].concat())
        }
        ("arith.negf", &[only]) => terms(formula, only, negated),
        ("arith.mulf", &[left, right]) if !formula.sources(&[id]).contains(&formula.accumulator) => {
            let scaled = |(scale, rest): (NodeId, NodeId)| {
                let scaled = Term { scales: [&outer.scales[..], &[scale]].concat(), ..outer.clone() };
                terms(formula, rest, &scaled).filter(|_| formula.sources(&[scale]).is_empty())
            };
            let product = || vec![Term { factors: Some([left, right]), ..outer.clone() }];
            Some([(left, right), (right, left)].into_iter().find_map(scaled).unwrap_or_else(product))
        }
        _ => None,
    }
}
