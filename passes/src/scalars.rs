//! Normalises scalars, so that accumulators and temporaries do not hide a pattern or tie iterations together.
//!
//! Each scalar is split into *webs*: writes and reads joined by the flow of values. A web that only names an
//! expression is substituted away. Any other gets an element for each iteration of the loops that it does not span.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use raise_scop::{ArrayId, BinaryOp, Element, Expr, ExprKind, Origin, Scop, Statement, Variables};

use crate::graph::{Edge, Graph};
use crate::{Result, choices, resets, storage};

/// The most nodes in an expression that is substituted, which keeps chains of temporaries from growing without bound.
const MAX_SUBSTITUTED: usize = 48;

/// A temporary array with a dimension for each of the outermost `depth` loops around its uses.
#[derive(Clone)]
pub struct Web {
    pub array: ArrayId,
    pub depth: usize,
}

pub fn normalise(scop: &mut Scop) -> Result<Vec<Web>> {
    let owned = (0..scop.arrays.len()).map(ArrayId).filter(|array| scop.array(*array).is_owned());
    let (scalars, arrays): (Vec<_>, Vec<_>) = owned.partition(|array| scop.array(*array).strides.is_empty());
    let mut webs = Vec::new();
    for scalar in scalars {
        resets::move_to_start(scop, scalar)?;
        let is_result = scop.results.iter().any(|(_, value)| value.elements().any(|element| element.array == scalar));
        if !is_result || copy_out(scop, scalar)? {
            webs.extend(split(scop, scalar)?);
        }
    }
    remove_dead(scop);
    webs.sort_by_key(|web| users(scop, web.array).next());
    for web in &webs {
        choices::join_writes(scop, web)?;
    }
    webs.retain(|web| !substitute(scop, web));
    remove_dead(scop);
    for array in arrays {
        if let Origin::Owned { depth: depth @ 1.. } = scop.array(array).origin
            && storage::local_box(scop, array)?.is_some()
        {
            webs.push(Web {
                array,
                depth: depth.min(shared_depth(users(scop, array).map(|user| &scop.statements[user]))),
            });
        }
    }
    webs.retain(|web| web.depth > 0 && scop.is_written(web.array));
    webs.iter().for_each(|web| expand(&scop.variables, &mut scop.statements, web));
    Ok(webs)
}

/// Gives the elements of a web a subscript for each of its loops.
pub fn expand(variables: &Variables, statements: &mut [Statement], web: &Web) {
    for statement in statements {
        let counters = statement.counters().take(web.depth).map(|counter| variables.read(counter)).collect_vec();
        statement.edit_elements(|element| {
            if element.array == web.array {
                element.subscripts.splice(0..0, counters.clone());
            }
        });
    }
}

/// The positions of the statements that read or write an array.
pub fn users(scop: &Scop, array: ArrayId) -> impl Iterator<Item = usize> {
    scop.statements.iter().positions(move |statement| statement.elements().any(|element| element.array == array))
}

fn scalar(array: ArrayId) -> Element {
    Element { array, subscripts: Vec::new() }
}

/// The flow of values through a scalar, between positions in the list of statements.
pub fn dataflow(scop: &Scop, scalar: ArrayId) -> Result<Vec<Edge>> {
    let position = |number| scop.statements.iter().position(|statement| statement.number == number);
    let by_position = |edge: Edge| Some(Edge { from: position(edge.from)?, to: position(edge.to)?, ..edge });
    Ok(Graph::new(&scop.dataflow(scalar)?)?
        .0
        .into_iter()
        .filter_map(by_position)
        .sorted_by_key(|edge| edge.from)
        .collect())
}

/// The writes (at even numbers) and reads (at odd ones) of each statement, joined by the edges.
fn join(scop: &Scop, edges: &[Edge]) -> UnionFind<usize> {
    let mut sets = UnionFind::new(2 * scop.statements.len());
    for edge in edges {
        sets.union(2 * edge.from, 2 * edge.to + 1);
    }
    sets
}

/// How many loops are around all of these statements.
pub fn shared_depth<'a>(mut statements: impl Iterator<Item = &'a Statement>) -> usize {
    let first = statements.next().map_or(&[][..], |first| &first.loops);
    statements
        .map(|other| first.iter().zip(&other.loops).take_while(|(a, b)| a == b).count())
        .fold(first.len(), usize::min)
}

/// How many outer loops no value of a web outlives an iteration of.
fn private_depth(scop: &Scop, edges: &[&Edge]) -> Result<usize> {
    let mut depth =
        shared_depth(edges.iter().flat_map(|edge| [edge.from, edge.to]).map(|member| &scop.statements[member]));
    for edge in edges {
        while depth > 0 && !edge.stays_within(depth)? {
            depth -= 1;
        }
    }
    Ok(depth)
}

/// Gives each web of a scalar an array of its own, and each write that nothing reads another.
fn split(scop: &mut Scop, original: ArrayId) -> Result<Vec<Web>> {
    let edges = dataflow(scop, original)?;
    let (sets, mut arrays) = (join(scop, &edges), BTreeMap::new());
    for position in users(scop, original).collect_vec() {
        let mut statement = scop.statements[position].clone();
        let mut rename = |element: &mut Element, side| {
            if element.array == original {
                element.array =
                    *arrays.entry(sets.find(2 * position + side)).or_insert_with(|| scop.add_array_like(original));
            }
        };
        rename(&mut statement.target, 0);
        statement.value.edit_elements(&mut |element| rename(element, 1));
        scop.statements[position] = statement;
    }
    let web = |(root, array)| {
        let own = edges.iter().filter(|edge| sets.find(2 * edge.from) == root).collect_vec();
        Ok(Web { array, depth: private_depth(scop, &own)? })
    };
    arrays.into_iter().map(web).collect()
}

/// Saves a result right after the write that is its last, if that frees a web from living to the end of the SCoP.
fn copy_out(scop: &mut Scop, original: ArrayId) -> Result<bool> {
    let edges = dataflow(scop, original)?;
    let sets = join(scop, &edges);
    let mut depths = Vec::new();
    for own in edges.iter().into_group_map_by(|edge| sets.find(2 * edge.from)).values() {
        depths.push(private_depth(scop, own)?);
    }
    let mut writes = scop.statements.iter().enumerate().filter(|(_, statement)| statement.target.array == original);
    let is_unread = |position| edges.iter().all(|edge| edge.from != position);
    if depths.iter().all(|depth| *depth == 0)
        && !writes.any(|(position, write)| !write.loops.is_empty() && is_unread(position))
    {
        return Ok(false);
    }

    let saved = scop.add_array_like(original);
    let number = scop.fresh_number();
    let (span, condition) = (scop.statements[0].span, raise_isl::Set::universe());
    let copy = Statement {
        number,
        span,
        loops: Vec::new(),
        condition,
        target: scalar(saved),
        value: scop.read(scalar(original)),
    };
    scop.statements.push(copy.clone());
    let sources = dataflow(scop, original)?;
    scop.statements.pop();
    let end = scop.statements.len();
    for source in sources.iter().rev().filter(|edge| edge.to == end) {
        let (number, write) = (scop.fresh_number(), &scop.statements[source.from]);
        let condition = source.instances.domain().bind(&scop.tuple(write)).coalesce();
        let copy = Statement { number, span: write.span, loops: write.loops.clone(), condition, ..copy.clone() };
        scop.statements.insert(source.from + 1, copy);
    }
    for (_, value) in &mut scop.results {
        value.edit_elements(&mut |element| {
            if element.array == original {
                element.array = saved;
            }
        });
    }
    Ok(true)
}

/// Removes the statements that write a scalar on which neither memory, a result nor `errno` depends.
fn remove_dead(scop: &mut Scop) {
    let mut needed: BTreeSet<ArrayId> =
        scop.results.iter().flat_map(|(_, value)| value.elements()).map(|element| element.array).collect();
    needed.extend((0..scop.arrays.len()).map(ArrayId).filter(|array| !scop.array(*array).is_owned()));
    let is_live = |statement: &Statement, needed: &BTreeSet<ArrayId>| {
        needed.contains(&statement.target.array) || statement.value.walk().any(Expr::may_set_errno)
    };
    loop {
        let live = scop.statements.iter().filter(|statement| is_live(statement, &needed));
        let read = live
            .flat_map(Statement::elements)
            .map(|element| element.array)
            .filter(|array| !needed.contains(array))
            .collect_vec();
        if read.is_empty() {
            return scop.statements.retain(|statement| is_live(statement, &needed));
        }
        needed.extend(read);
    }
}

/// Replaces each read of a web that has one write by the value written, if that is a cheap function of memory or is
/// read just once.
fn substitute(scop: &mut Scop, web: &Web) -> bool {
    let members = users(scop, web.array).collect_vec();
    let Some((&first, readers @ [.., last])) = members.split_first() else { return false };
    let write = scop.statements[first].clone();
    let read = scop.read(scalar(web.array));
    let reads = readers.iter().flat_map(|reader| scop.statements[*reader].value.walk()).filter(|part| **part == read);
    let is_moved = reads.count() == 1 && scop.statements[*last].loops.len() == write.loops.len();
    let is_index_test = write.value.tests_indices();
    let is_padded = is_moved && matches!(&write.value.kind, ExprKind::Select(test, ..) if test.tests_indices());
    let is_cheap = |part: &Expr| match &part.kind {
        ExprKind::Select(..) if is_index_test || is_padded => true,
        ExprKind::Select(flag, ..) => (is_moved || !scop.variables.varies(flag)) && scop.variables.set(flag).is_some(),
        ExprKind::Math(function, _) => !function.is_costly(),
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => is_moved,
        _ => true,
    };
    // As in a loop that was unrolled by hand, which adds to its accumulator several times.
    let is_partial_sum = is_moved && write.value.terms().len() > 1;
    let reads_memory = write.value.elements().any(|element| !scop.array(element.array).is_owned());
    let is_single = write.target.array == web.array
        && readers.iter().all(|reader| scop.statements[*reader].target.array != web.array);
    if !(is_single
        && (reads_memory || is_moved || is_index_test)
        && web.depth == write.loops.len()
        && write.value.walk().all(is_cheap)
        && (write.value.walk().count() <= MAX_SUBSTITUTED || is_index_test || is_padded || is_partial_sum))
    {
        return false;
    }
    // What the value reads must not change before the last reader, or anywhere in the loop that holds it.
    let end =
        if scop.statements[*last].loops.len() > web.depth { scop.loop_around(*last, web.depth).end } else { *last };
    let mut between = scop.statements[first..end].iter();
    if between.any(|other| write.value.elements().any(|element| element.array == other.target.array)) {
        return false;
    }
    for reader in readers {
        scop.statements[*reader].value.replace(&mut |part| (*part == read).then(|| write.value.clone()));
    }
    true
}
