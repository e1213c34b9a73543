//! Turns the loops of a plan into vector code.
//!
//! An innermost loop is taken if it runs along memory: [`along`]. If it is a recurrence, or jumps about, the lanes go
//! [`across`] a loop further out, which is unroll-and-jam with vectors. Whatever is left goes to LLVM's own vectoriser.

mod across;
mod ahead;
mod along;
mod lag;
mod registers;
mod shape;
mod unroll;

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_scop::{ArrayId, Element, Expr, Role, Statement, Type, VarId};

use crate::graph::is_carried;
use crate::nodes::Origins;
use crate::number::Number;
use crate::operations::{Instance, element_at, value_at};
use crate::plan::{Array, Dimension, Lanes, Loop, Node};
use crate::prelude::Prelude;
use crate::scalars::users;
use crate::schedule::Scheduled;
use crate::{Note, Options, Result};

/// The widest register. Narrower ones take several instructions for a vector.
const VECTOR_BYTES: i64 = 64;

pub struct Vectoriser<'a> {
    pub prelude: &'a mut Prelude,
    pub arrays: &'a mut Vec<Array>,
    pub scheduled: &'a Scheduled<'a>,
    pub origins: &'a Origins,
    pub options: Options<'a>,
    pub notes: &'a mut Vec<Note>,
}

/// What the vector loops so far need and give.
#[derive(Default)]
struct Tally {
    /// The most lanes that have their own copies of an array.
    copies: BTreeMap<ArrayId, i64>,
    /// The sizes at which each beats the user's compiler.
    gains: Vec<Expr>,
}

/// A loop, and the arrays of which each of its iterations has its own copy.
struct Subject<'a> {
    repeated: &'a Loop,
    private: Vec<ArrayId>,
}

impl Subject<'_> {
    fn has_private(&self, nodes: &[Node]) -> bool {
        shape::elements(nodes).any(|element| self.private.contains(&element.array))
    }

    /// Makes some nodes use one lane's copies of the private arrays.
    fn use_copies(&self, nodes: &mut [Node], lane: &Number) {
        let mut in_lane = |element: &mut Element| {
            element.subscripts.extend(self.private.contains(&element.array).then(|| lane.0.clone()))
        };
        nodes.iter_mut().for_each(|node| node.edit_elements(&mut in_lane));
    }
}

impl Vectoriser<'_> {
    /// Gives the sizes at which some vector loop beats the user's compiler.
    pub fn run(mut self, body: &mut Vec<Node>) -> Result<Vec<Expr>> {
        let mut tally = Tally::default();
        *body = self.list(&unroll::short_loops(body), &mut tally)?;
        for (array, count) in tally.copies {
            let dimensions = &mut self.arrays[array.0].dimensions;
            for dimension in dimensions.iter_mut() {
                dimension.stride = self.prelude.define("stride", (Number(dimension.stride.clone()) * count).0);
            }
            dimensions.push(Dimension { size: Expr::index(count.into()), stride: Expr::index(1) });
            let mut in_first_lane = |element: &mut Element| {
                if element.array == array {
                    element.subscripts.resize(dimensions.len(), Expr::index(0));
                }
            };
            body.iter_mut().for_each(|node| node.edit_elements(&mut in_first_lane));
        }
        Ok(tally.gains)
    }

    fn list(&mut self, nodes: &[Node], tally: &mut Tally) -> Result<Vec<Node>> {
        let mut result = Vec::new();
        for node in nodes {
            let known = self.arrays.len();
            let mut nodes = self.node(node, tally)?;
            if let [Node::For(Loop { parallel: Some(parallel), .. })] = &mut nodes[..] {
                parallel.private.extend((known..self.arrays.len()).map(ArrayId));
            }
            result.extend(nodes);
        }
        Ok(result)
    }

    fn node(&mut self, node: &Node, tally: &mut Tally) -> Result<Vec<Node>> {
        if let Node::For(repeated) = node
            && let Some(subject) = self.subject(repeated)
            && let Some(vectors) =
                if shape::is_innermost(repeated) { self.along(&subject, tally)? } else { self.across(&subject, tally)? }
        {
            return Ok(vectors);
        }
        let mut node = node.clone();
        for body in node.bodies_mut() {
            *body = self.list(body, tally)?;
        }
        Ok(vec![node])
    }

    /// Fails for a loop over tiles or with little work, and if isl has moved part of an iteration away from its temporaries.
    fn subject<'a>(&self, repeated: &'a Loop) -> Option<Subject<'a>> {
        let (origin, expanded) = (self.origins.get(&repeated.counter)?, &self.scheduled.expanded);
        let mut private =
            origin.statements.iter().any(|number| !self.scheduled.cold.contains(number)).then(Vec::new)?;
        for web in self.scheduled.webs.iter().filter(|web| web.depth > origin.depth) {
            let users = users(expanded, web.array).map(|user| &expanded.statements[user]).collect_vec();
            let is_inside = |user: &&Statement| origin.statements.contains(&user.number);
            if users.iter().any(is_inside) && users.iter().all(|user| user.shares_loop(users[0], origin.depth)) {
                users.iter().all(is_inside).then(|| private.push(web.array))?;
            }
        }
        Some(Subject { repeated, private })
    }

    /// Whether the iterations depend on each other only through the arrays of some `sums`.
    fn is_independent(&self, repeated: &Loop, sums: &[ArrayId]) -> Result<bool> {
        let (origin, expanded) = (&self.origins[&repeated.counter], &self.scheduled.expanded);
        let mut members =
            expanded.statements.iter().filter(|it| origin.statements.contains(&it.number)).cloned().collect_vec();
        for member in members.iter_mut().filter(|member| sums.contains(&member.target.array)) {
            let (array, counter) = (member.target.array, expanded.variables.read(member.loops[origin.depth].variable));
            member
                .edit_elements(|element| element.subscripts.extend((element.array == array).then(|| counter.clone())));
        }
        Ok(!is_carried(expanded, &members, origin.depth)?)
    }

    fn counter(&mut self, hint: &str) -> VarId {
        self.prelude.scop.variables.add(hint, Type::INDEX, Role::Counter)
    }

    /// The `body` of the iterations from `first` on, in lockstep.
    fn lanes(&mut self, subject: &Subject, body: &[Node], group: &Group, tally: &mut Tally) -> Lanes {
        let (Subject { repeated, private }, lane) = (subject, self.counter("lane"));
        let counter = Instance::from([(repeated.counter, (Number::from(lane) * repeated.step + &group.first).0)]);
        let mut body = substituted(body, &counter);
        subject.use_copies(&mut body, &lane.into());
        for array in private {
            let copies = tally.copies.entry(*array).or_default();
            *copies = group.count.max(*copies);
        }
        Lanes { lane, count: group.count, active: group.active.clone().map(Expr::from), private: private.clone(), body }
    }

    /// A new array on the stack, with an element for each lane.
    fn register(&mut self, hint: &str, element: Type, count: i64) -> ArrayId {
        let array = self.prelude.scop.add_array(hint, element, raise_scop::Origin::TEMPORARY);
        let dimensions = vec![Dimension { size: Expr::index(count.into()), stride: Expr::index(1) }];
        let name = self.prelude.scop.array(array).name.clone();
        self.arrays.push(Array { name, element, storage: crate::plan::Storage::Local, dimensions });
        array
    }
}

/// Some consecutive iterations.
struct Group {
    first: Number,
    count: i64,
    /// How many of them exist, if not all.
    active: Option<Number>,
}

impl Group {
    fn whole(first: impl Into<Number>, count: i64) -> Self {
        Self { first: first.into(), count, active: None }
    }

    /// Those that are below the loop's bound.
    fn clipped(first: impl Into<Number>, count: i64, repeated: &Loop) -> Self {
        let first = first.into();
        let left = Number(repeated.upper.clone()) - &first;
        let left = if repeated.step == 1 { left } else { left.div_ceil(repeated.step) };
        Self { first, count, active: Some(left.min(count)) }
    }
}

/// Loops, branches and assignments, with new values for some counters.
fn substituted(nodes: &[Node], values: &Instance) -> Vec<Node> {
    let index = |expr: &Expr| value_at(expr, values).normalised();
    let node = |node: &Node| match node {
        Node::For(own) => Node::For(Loop {
            lower: index(&own.lower),
            upper: index(&own.upper),
            body: substituted(&own.body, values),
            ..own.clone()
        }),
        Node::If { condition, then, otherwise } => Node::If {
            condition: value_at(condition, values),
            then: substituted(then, values),
            otherwise: substituted(otherwise, values),
        },
        Node::Assign { target, value } => {
            Node::Assign { target: element_at(target, values), value: value_at(value, values) }
        }
        _ => node.clone(),
    };
    nodes.iter().map(node).collect()
}
