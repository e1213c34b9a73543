//! Gives each iteration of a loop its own copy of an array that it fills before it reads it.
//!
//! The copy is a web, like a scalar's. What the program can see afterwards is stored by the iteration that is last.

use itertools::Itertools;
use raise_isl::Map;
use raise_scop::{ArrayId, Counter, Element, Origin, Role, Scop, Statement, Type};

use crate::Result;
use crate::draft::Writing;
use crate::graph::{Graph, is_carried};
use crate::number::Number;
use crate::scalars::{Web, expand, shared_depth, users};

pub fn privatise(scop: &mut Scop, webs: &mut Vec<Web>) -> Result<()> {
    for array in (0..scop.arrays.len()).map(ArrayId) {
        let is_buffer = !scop.array(array).strides.is_empty() && !matches!(scop.array(array).origin, Origin::Rows(_));
        if !is_buffer || webs.iter().any(|web| web.array == array) {
            continue;
        }
        let Some(depth) = private_depth(scop, array)? else { continue };
        let mut web = Web { array, depth };
        if !scop.array(array).is_owned() {
            web.array = scop.add_array_like(array);
            let last = users(scop, array).last().unwrap_or(0);
            let copy = copy_out(scop, array, &web)?;
            let rename =
                |element: &mut Element| element.array = if element.array == array { web.array } else { element.array };
            scop.statements.iter_mut().for_each(|statement| statement.edit_elements(rename));
            scop.statements.insert(scop.loop_around(last, depth).end, copy);
        }
        expand(&scop.variables, &mut scop.statements, &web);
        webs.push(web);
    }
    Ok(())
}

/// How many loops no value in an array outlives an iteration of, if one of them is otherwise independent.
fn private_depth(scop: &Scop, array: ArrayId) -> Result<Option<usize>> {
    let positions = users(scop, array).collect_vec();
    let members = positions.iter().map(|user| &scop.statements[*user]).collect_vec();
    let [first, _, ..] = members[..] else { return Ok(None) };
    let accesses = || members.iter().flat_map(|member| member.elements()).filter(|element| element.array == array);
    let repeating = first.counters().take_while(|counter| accesses().all(|element| !element.mentions(*counter)));
    let mut depth = shared_depth(members.iter().copied()).min(repeating.count());
    if depth == 0 || first.value.elements().any(|element| element.array == array) {
        return Ok(None);
    }
    for edge in Graph::new(&scop.dataflow(array)?)?.0 {
        while depth > 0 && !edge.stays_within(depth)? {
            depth -= 1;
        }
    }
    if depth == 0 || scop.reads_earlier_values(array)? {
        return Ok(None);
    }
    for level in 0..depth {
        let mut run = scop.statements[scop.loop_around(positions[0], level)].to_vec();
        // The other buffers may be private too.
        let is_repeated = |array: &ArrayId| {
            let mut own = run.iter().flat_map(Statement::elements).filter(|element| element.array == *array);
            let first_user = run.iter().find(|it| it.elements().any(|element| element.array == *array));
            own.all(|element| !element.mentions(first.loops[level].variable))
                && first_user.is_some_and(|it| it.value.elements().all(|element| element.array != *array))
        };
        for array in run.iter().map(|it| it.target.array).unique().filter(is_repeated).collect_vec() {
            expand(&scop.variables, &mut run, &Web { array, depth: level + 1 });
        }
        if !is_carried(scop, &run, level)? {
            return Ok(Some(depth));
        }
    }
    Ok(None)
}

/// The statement that stores each element of a `web` in `array`, in the last iteration that writes it.
fn copy_out(scop: &mut Scop, array: ArrayId, web: &Web) -> Result<Statement> {
    let writers = scop.statements.iter().filter(|statement| statement.target.array == array).cloned().collect_vec();
    let outer = writers[0].loops[..web.depth].to_vec();
    let times = outer.iter().map(|it| (Number::from(it.variable) * if it.descending { -1 } else { 1 }).0).collect_vec();
    let when = |writer| Ok(scop.relation(&scop.write(writer))?.reverse().apply_range(&scop.times(writer, &times)?));
    let all: Vec<Map> = writers.iter().map(when).collect::<Result<_>>()?;
    let last = all[1..].iter().fold(all[0].clone(), |all, next| all.union(next)).lexmax();

    let inner = writers[0]
        .target
        .subscripts
        .iter()
        .map(|_| scop.variables.add("element", Type::INDEX, Role::Counter))
        .collect_vec();
    let element = scop.variables.tuple(&scop.array(array).name, inner.iter().copied());
    let condition = last.bind_domain(&element).bind(&scop.variables.tuple("time", outer.iter().map(|it| it.variable)));
    let signs =
        outer.iter().zip(times).fold(Writing::default(), |all, (counter, time)| all.with(counter.variable, time));
    let subscripts = inner.iter().map(|counter| scop.variables.read(*counter)).collect_vec();
    Ok(Statement {
        number: scop.fresh_number(),
        span: writers[0].span,
        loops: outer
            .into_iter()
            .chain(inner.into_iter().map(|variable| Counter { variable, descending: false, copy: 0 }))
            .collect(),
        condition: signs.set(scop, &condition)?,
        value: scop.read(Element { array: web.array, subscripts: subscripts.clone() }),
        target: Element { array, subscripts },
    })
}
