//! Undoes blocking and unrolling that someone did by hand.
//!
//! However its loops are cut, a sum of products visits a set of subscripts. If it visits each once, and nothing else
//! happens meanwhile, one plain loop for each subscript does the same work.

use itertools::Itertools;
use raise_isl::Set;
use raise_matchers::Algebra;
use raise_scop::{Access, BinaryOp, Counter, Element, Expr, Polynomial, Role, Scop, Statement, Type, VarId};

use crate::Result;
use crate::graph::may_reorder;

/// Nobody blocks more by hand than a matrix product has.
const MAX_INDICES: usize = 3;

/// One term that a statement adds to its target.
struct Piece<'a> {
    statement: &'a Statement,
    /// The statement's value with just this term, and without subscripts.
    shape: Expr,
    /// Those of the target, and then those of each element in the term.
    subscripts: Vec<Polynomial>,
}

/// How a subscript follows from the indices of the plain loops.
enum Subscript {
    Fixed(Polynomial),
    /// The subscript at this position is an index, and this one is that plus an offset.
    Follows(usize, Polynomial),
}

/// The sets of statements that add to one array, where their order is free.
pub fn sums(run: &[Statement], algebra: Algebra) -> Vec<Vec<Statement>> {
    let is_free = |statement: &&Statement| statement.addends().is_some() && may_reorder(statement, algebra);
    let arrays = run.iter().filter(is_free).map(|statement| statement.target.array).unique();
    arrays
        .map(|array| run.iter().filter(is_free).filter(|statement| statement.target.array == array).cloned().collect())
        .collect()
}

/// One statement that does what `members` do in their loops from `depth` on, if it has fewer loops or terms.
pub fn reroll(scop: &mut Scop, members: &[Statement], depth: usize) -> Result<Option<Statement>> {
    let pieces = members.iter().flat_map(|statement| pieces(scop, statement)).collect_vec();
    let Some(first) = pieces.first() else { return Ok(None) };
    let form = form(first, depth);
    let leaders =
        form.iter().enumerate().filter(|(at, part)| matches!(part, Subscript::Follows(leader, _) if leader == at));
    let leaders = leaders.map(|(at, _)| at).collect_vec();
    let is_plain = pieces.len() == 1 && first.statement.loops.len() <= depth + leaders.len();
    let has_form = |piece: &Piece| {
        let follows = |(part, subscript): (&Subscript, &Polynomial)| match part {
            Subscript::Fixed(value) => subscript == value,
            Subscript::Follows(leader, offset) => &piece.subscripts[*leader] + offset == *subscript,
        };
        let uses_counter = piece.shape.variables().any(|variable| inner(piece.statement, depth).contains(&variable));
        piece.shape == first.shape && !uses_counter && form.iter().zip(&piece.subscripts).all(follows)
    };
    if is_plain || !(1..=MAX_INDICES).contains(&leaders.len()) || !pieces.iter().all(has_form) {
        return Ok(None);
    }

    let indices = leaders.iter().map(|_| scop.variables.add("index", Type::INDEX, Role::Counter)).collect_vec();
    let Some(condition) = visited(scop, &pieces, &leaders, &indices, depth)? else { return Ok(None) };
    let mut loops = first.statement.loops[..depth].to_vec();
    loops.extend(indices.iter().map(|&variable| Counter { variable, descending: false, copy: 0 }));
    let subscripts = form.iter().map(|part| match part {
        Subscript::Fixed(value) => value.to_expr(),
        Subscript::Follows(leader, offset) => {
            let index = indices[leaders.partition_point(|other| other < leader)];
            (&Polynomial::atom(scop.variables.read(index)) + offset).to_expr()
        }
    });
    // The shape reads the target first.
    let (mut subscripts, mut value) = (subscripts.collect_vec().into_iter(), first.shape.clone());
    value.edit_elements(&mut |element| {
        element.subscripts = subscripts.by_ref().take(element.subscripts.len()).collect()
    });
    let target = value.elements().next().cloned();
    Ok(target.map(|target| Statement {
        number: scop.fresh_number(),
        span: first.statement.span,
        loops,
        condition,
        target,
        value,
    }))
}

fn inner(statement: &Statement, depth: usize) -> Vec<VarId> {
    statement.counters().skip(depth).collect()
}

fn pieces<'a>(scop: &Scop, statement: &'a Statement) -> Vec<Piece<'a>> {
    let piece = |(subtracted, term): (bool, &Expr)| {
        let op = if subtracted { BinaryOp::Sub } else { BinaryOp::Add };
        let (mut shape, mut subscripts) =
            (Expr::binary(op, scop.read(statement.target.clone()), term.clone()), Vec::new());
        shape.edit_elements(&mut |element| {
            subscripts.extend(element.subscripts.iter().map(Polynomial::of));
            element.subscripts.fill(Expr::index(0));
        });
        Piece { statement, shape, subscripts }
    };
    statement.addends().into_iter().flatten().map(piece).collect()
}

/// Takes each subscript that moves in a new way for an index.
fn form(piece: &Piece, depth: usize) -> Vec<Subscript> {
    let counters = inner(piece.statement, depth);
    let moves =
        |index: &Polynomial| index.atoms().flat_map(Expr::variables).any(|variable| counters.contains(&variable));
    let part = |subscript: &Polynomial| match piece.subscripts.iter().position(|leader| !moves(&(subscript - leader))) {
        Some(leader) if moves(subscript) => Subscript::Follows(leader, subscript - &piece.subscripts[leader]),
        _ => Subscript::Fixed(subscript.clone()),
    };
    piece.subscripts.iter().map(part).collect()
}

/// The values of `indices` that the pieces visit, unless they visit one twice.
fn visited(scop: &Scop, pieces: &[Piece], leaders: &[usize], indices: &[VarId], depth: usize) -> Result<Option<Set>> {
    let mut all = Set::empty();
    for Piece { statement, subscripts, .. } in pieces {
        let point = Element {
            array: statement.target.array,
            subscripts: leaders.iter().map(|at| subscripts[*at].to_expr()).collect(),
        };
        let mut graph = statement.condition.clone();
        for (index, subscript) in indices.iter().zip(&point.subscripts) {
            graph = graph.intersect(&scop.function(&scop.variables.read(*index))?.eq_set(&scop.function(subscript)?));
        }
        let visits = scop.variables.project_out(&graph, inner(statement, depth));
        let access = Access { statement, element: &point, condition: statement.condition.clone() };
        if !scop.determines(&access, inner(statement, depth), depth)? || !visits.is_disjoint(&all)? {
            return Ok(None);
        }
        all = all.union(&visits).coalesce();
    }
    let hull = all.remove_divs().simple_hull();
    Ok(Some(if hull.is_subset(&all)? { hull } else { all }.drop_unused_params()))
}
