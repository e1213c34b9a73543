//! Copies operands that are reached through row pointers into dense temporaries, which an operation needs.

use itertools::Itertools;
use raise_scop::{Element, Expr, Origin, Scop, Statement, VarId};

/// The elements of a statement that move from row to row in its loops from `depth` on, with the counters of each.
fn scattered(scop: &Scop, statement: &Statement, depth: usize) -> Vec<(Element, Vec<VarId>)> {
    let is_inner = |variable: &VarId| statement.counters().skip(depth).contains(variable);
    let changes_row = |element: &&Element| {
        matches!(scop.array(element.array).origin, Origin::Rows(_))
            && element.subscripts[0].variables().any(|variable| is_inner(&variable))
    };
    let counters =
        |element: &Element| element.subscripts.iter().flat_map(Expr::variables).filter(is_inner).unique().collect();
    statement.elements().filter(changes_row).unique().map(|element| (element.clone(), counters(element))).collect()
}

pub fn is_needed(scop: &Scop, statement: &Statement, depth: usize) -> bool {
    !scattered(scop, statement, depth).is_empty()
}

/// Whether each element that would be copied is used many times, and the copy holds one matrix.
pub fn pays(scop: &Scop, statement: &Statement, depth: usize) -> bool {
    let is_reused = |(_, counters): &(_, Vec<_>)| counters.len() <= 2 && depth + counters.len() < statement.loops.len();
    // A copy would read what the tests skip.
    scattered(scop, statement, depth).iter().all(|it| is_reused(it) && statement.guarded().0.is_empty())
}

/// The statement on dense operands, between the statements that copy them in and its result out.
pub fn stage(scop: &mut Scop, mut statement: Statement, depth: usize) -> Vec<Statement> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (source, counters) in scattered(scop, &statement, depth) {
        let original = scop.array(source.array).clone();
        let array = scop.add_array(&original.name, original.element, Origin::TEMPORARY);
        let dense =
            Element { array, subscripts: counters.iter().map(|counter| scop.variables.read(*counter)).collect() };
        let (outer, inner) = statement.loops.split_at(depth);
        let own = counters.iter().filter_map(|counter| inner.iter().find(|other| other.variable == *counter));
        let loops = outer.iter().chain(own).copied().collect_vec();
        let condition = scop.variables.project_out(
            &statement.condition,
            statement.counters().skip(depth).filter(|other| !counters.contains(other)),
        );
        let mut copy = |to: &Element, from: &Element| {
            let (loops, condition, target, value) =
                (loops.clone(), condition.clone(), to.clone(), scop.read(from.clone()));
            Statement { number: scop.fresh_number(), span: statement.span, loops, condition, target, value }
        };
        before.extend(statement.value.elements().contains(&source).then(|| copy(&dense, &source)));
        after.extend((statement.target == source).then(|| copy(&source, &dense)));
        statement.edit_elements(|element| {
            if *element == source {
                element.clone_from(&dense);
            }
        });
    }
    [before, vec![statement], after].concat()
}
