//! Replaces `linalg` operations by vector code, by their maps and regions and never by their names.
//!
//! An operation is [`read`] as a [`Problem`]: a box of indices, constraints that cut it, strided operands, and the
//! [`formula`] that gives an output element's next value. Any problem can be [`stream`]ed straight from memory. One that
//! reuses its inputs as a matrix product does is worth [`pack`]ing, and becomes a [`product`] of register [`tile`]s.
//!
//! Each output element takes its terms in the source's order, starting from its value in memory, so the formula need
//! have no identity and the bits are the source's. The exceptions are sums of integers and of relaxed floats.

mod ahead;
mod bounds;
mod chain;
mod formula;
mod fusion;
mod group;
mod operand;
mod pack;
mod pairs;
mod problem;
mod product;
mod read;
mod rectangle;
mod registers;
mod stream;
mod tile;
mod transpose;
mod update;
mod window;

use std::{collections::HashMap, rc::Rc};

use itertools::Itertools;
use raise_passes::FloatMode;

use self::{
    problem::{Index, Problem, Shape},
    product::Product,
};
use super::{
    code::{Code, Function, Inlining},
    edit,
};
use crate::{
    Isa,
    builder::{BlockRef, Op},
};

/// A smaller product is over before the pages of its scratch memory would have been mapped.
const PACKED_POINTS: i64 = 1 << 15;

/// The functions generated so far. Operations of one shape share one.
pub struct Library<'c> {
    code: Code<'c>,
    mode: FloatMode,
    always_packs: bool,
    functions: HashMap<(Isa, [Option<Shape<'c>>; 3]), Function<'c>>,
}

impl<'c> Library<'c> {
    pub fn new(code: Code<'c>, mode: FloatMode, always_packs: bool) -> Self {
        Self { code, mode, always_packs, functions: HashMap::new() }
    }

    /// An operation that cannot be read stays, and becomes plain loops later.
    pub fn replace_operations(&mut self, block: BlockRef<'c>) {
        let code = self.code;
        let operations =
            edit::descendants(block).into_iter().filter(|&operation| edit::is(operation, "linalg.generic"));
        let read = |operation| Some((operation, code.before(operation, || read::problem(code, operation))?));
        let mut pending = operations.map(read).collect_vec();
        for at in 0..pending.len() {
            let Some((operation, main)) = pending[at].take_if(|(_, it)| fusion::takes_steps(it)) else {
                continue;
            };
            let start = pending[..at].last_mut().and_then(|before| {
                before.take_if(|(other, step)| fusion::follows(*other, operation) && fusion::fits(step, &main))
            });
            let finish = pending.get_mut(at + 1).and_then(|after| {
                after.take_if(|(other, step)| fusion::follows(operation, *other) && fusion::fits(step, &main))
            });
            self.replace([start, Some((operation, main)), finish]);
        }
        pending.into_iter().flatten().for_each(|alone| self.replace([None, Some(alone), None]));
    }

    /// Takes a start, an operation and a finish.
    fn replace(&mut self, parts: [Option<(Op<'c>, Problem<'c>)>; 3]) {
        let Self { code, mode, always_packs, .. } = *self;
        let operations = parts.iter().flatten().map(|(operation, _)| *operation).collect_vec();
        let problems = parts.map(|part| Some(part?.1));
        let shapes = problems.each_ref().map(|problem| Some(problem.as_ref()?.shape()));
        code.before(operations[operations.len() - 1], || {
            let values = problems.iter().flatten().flat_map(Problem::values).collect_vec();
            let function = self.functions.entry((code.isa(), shapes)).or_insert_with(|| {
                code.function_over(&[], "operation", Inlining::Allowed, &values, |values| {
                    let mut values = values.iter().copied();
                    let [start, main, finish] =
                        problems.each_ref().map(|it| Some(it.as_ref()?.with_values(&mut values)));
                    main.iter().for_each(|main| solve(main, [start.as_ref(), finish.as_ref()], mode, always_packs));
                    Vec::new()
                })
            });
            function.call(&values);
        });
        operations.into_iter().for_each(edit::erase);
    }
}

/// Streams what packing would not pay for, or has no memory for.
fn solve<'c>(main: &Problem<'c>, steps: [Option<&Problem<'c>>; 2], mode: FloatMode, always_packs: bool) {
    let code = main.code;
    // Packing reads each input that no constraint mentions throughout the box, so the box must be tight.
    let mut tight = main.tightened();
    tight.fused = steps.map(|step| Some(fusion::pointwise(step?, &tight)));
    let main = &Problem { fused: tight.fused.clone(), ..main.clone() };
    let covers = |whole| steps.iter().flatten().fold(code.flag(1), |all, step| all & fusion::cover(step, whole));
    let covers_tight = covers(&tight);
    let covers_both = if main.constraints.is_empty() { covers_tight } else { covers_tight & covers(main) };

    let [start, finish] = steps.map(|step| step.map(|step| stream::function(step, mode)));
    let run_if = |is_due, step: &Option<Function<'c>>| {
        step.iter().for_each(|step| code.if_then(is_due, || drop(step.call(&[]))));
    };
    let Some((product, packed, paired)) = best_product(&tight, mode) else {
        run_if(!covers_both, &start);
        stream::compute(main, covers_both, mode);
        return run_if(!covers_both, &finish);
    };
    let is_odd = paired.map_or(code.flag(0), |index| (tight.extents[index] % 2).equals(1));
    let is_large = if always_packs { code.flag(1) } else { packed.points().at_least(PACKED_POINTS) };
    let pays = product.pays(&packed) & is_large;
    let in_tiles = pays & !is_odd & covers_tight;
    let in_stream = !pays & covers_both;

    run_if(!(in_tiles | in_stream), &start);
    let done = code.choose(pays, || vec![product.compute(&packed, in_tiles).value()], || vec![code.flag(0).value()]);
    let done = code.flag(done[0]);
    run_if(in_tiles & !done, &start);
    code.if_then(!done | is_odd, || {
        let last_step = |index: Index| {
            let first = done.select(main.extents[index] - 1, 0);
            main.slice(index, (first, main.extents[index] - first))
        };
        stream::compute(&paired.map_or_else(|| main.clone(), last_step), in_stream, mode);
    });
    run_if(!(in_tiles & done | in_stream), &finish);
}

/// The fastest form of `problem` that is a product, and the index whose steps that form takes in pairs.
fn best_product<'c>(problem: &Problem<'c>, mode: FloatMode) -> Option<(Product, Problem<'c>, Option<Index>)> {
    // A chain rounds the sum once for each product, and not for each term. With masks on its steps it is no faster.
    let is_full = problem.output_constraints().count() == problem.constraints.len();
    let chain = chain::of_products(&problem.formula).filter(|_| mode == FloatMode::Relaxed && is_full);
    let chained = chain.map(|formula| (Problem { formula: Rc::new(formula), ..problem.clone() }, None));
    let paired = pairs::index(problem).and_then(|index| Some((pairs::paired(problem, index)?, Some(index))));
    let mut forms = chained.into_iter().chain(paired).chain([(problem.clone(), None)]);
    forms.find_map(|(form, index)| Some((Product::recognise(&form, mode)?, form, index)))
}
