//! From the final schedule tree to the nodes of a plan, through isl's loop generator.

use std::collections::HashMap;

use itertools::Itertools;
use raise_isl::{NodeKind, Schedule, ScheduleNode, Set, ast};
use raise_scop::{Cause, Expr, Role, Statement, Type, VarId};

use crate::operations::{Instance, element_at, operation, value_at};
use crate::plan::{Array, Loop, Node, Parallel};
use crate::prelude::Prelude;
use crate::schedule::{Scheduled, in_one_piece};
use crate::tiling::Tiling;
use crate::tiling::grid::Grid;
use crate::{Options, Result};

/// A loop of the plan runs some iterations of the loop at `depth` around the statements with these numbers.
pub struct Origin {
    pub statements: Vec<usize>,
    pub depth: usize,
}

/// By the counters of the plan's loops.
pub type Origins = HashMap<VarId, Origin>;

pub fn generate(
    prelude: &mut Prelude,
    scheduled: &Scheduled,
    arrays: &[Array],
    threads: &[Expr],
    options: Options,
) -> Result<(Vec<Node>, Origins)> {
    let mut generator = Generator::new(prelude, scheduled, arrays, threads, options);
    Ok((generator.tree(&scheduled.tree, &Set::universe())?, generator.origins))
}

/// The loops of some statements in their own order, on one thread. Counters that are in none stay as they are.
pub fn plain(prelude: &mut Prelude, statements: Vec<Statement>, known: &Set) -> Result<Vec<Node>> {
    let own = std::mem::replace(&mut prelude.scop.statements, statements);
    let scheduled = Scheduled::plain(&prelude.scop);
    let nodes = Generator::new(prelude, &scheduled, &[], &[], Options::default()).tree(&scheduled.tree, known)?;
    prelude.scop.statements = own;
    Ok(nodes)
}

struct Generator<'a> {
    prelude: &'a mut Prelude,
    scheduled: &'a Scheduled<'a>,
    arrays: &'a [Array],
    /// Whether each parallel loop is worth threads.
    threads: &'a [Expr],
    options: Options<'a>,
    /// By isl's name for them, the counters of the enclosing loops.
    counters: HashMap<String, VarId>,
    /// Inside a tile, the counters of the loops around its tiling, which isl takes for parameters.
    outer: Option<Instance>,
    origins: Origins,
}

/// The numbers of the statements in some generated code.
fn statements(nodes: &[ast::Node]) -> Vec<usize> {
    let own = |node: &ast::Node| match node {
        ast::Node::For { body, .. } | ast::Node::Mark { body, .. } => statements(body),
        ast::Node::If { then, otherwise, .. } => [statements(then), statements(otherwise)].concat(),
        ast::Node::Instance { statement, .. } => Statement::number_of(statement).into_iter().collect(),
    };
    nodes.iter().flat_map(own).collect()
}

fn in_single_pieces(mut node: ScheduleNode) -> Result<ScheduleNode> {
    if node.kind()? == NodeKind::Band {
        node = in_one_piece(&node)?;
    }
    for position in 0..node.children()? {
        node = in_single_pieces(node.child(position))?.parent();
    }
    Ok(node)
}

impl<'a> Generator<'a> {
    fn new(
        prelude: &'a mut Prelude,
        scheduled: &'a Scheduled,
        arrays: &'a [Array],
        threads: &'a [Expr],
        options: Options<'a>,
    ) -> Self {
        let (counters, outer, origins) = Default::default();
        Self { prelude, scheduled, arrays, threads, options, counters, outer, origins }
    }

    fn tree(&mut self, tree: &Schedule, known: &Set) -> Result<Vec<Node>> {
        let depth = self.prelude.scop.statements.iter().map(|statement| statement.loops.len()).max().unwrap_or(0);
        self.nodes(&tree.to_loops(known, depth)?, None)
    }

    /// `parallel` is the position of the parallel loop whose mark encloses the nodes.
    fn nodes(&mut self, generated: &[ast::Node], parallel: Option<usize>) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        for node in generated {
            match node {
                ast::Node::For { depth, lower, upper, step, body } => {
                    let (lower, upper) = (self.expr(lower)?, self.expr(upper)?.successor());
                    let counter = self.prelude.scop.variables.add("c", Type::INDEX, Role::Counter);
                    self.counters.insert(ast::counter(*depth), counter);
                    let skipped = self.outer.as_ref().map_or(0, Instance::len);
                    self.origins.insert(counter, Origin { statements: statements(body), depth: skipped + depth });
                    let body = self.nodes(body, parallel)?;
                    let parallel = parallel.and_then(|at| self.parallel(at, *depth, &body));
                    let step = i64::try_from(*step).map_err(|_| Cause::NotAffine("a step"))?;
                    nodes.push(Node::For(Loop { counter, lower, upper, step, parallel, body }));
                }
                ast::Node::If { condition, then, otherwise } => nodes.push(Node::If {
                    condition: self.expr(condition)?.convert(Type::Bool),
                    then: self.nodes(then, parallel)?,
                    otherwise: self.nodes(otherwise, parallel)?,
                }),
                ast::Node::Mark { name, body } => {
                    let marked = self.scheduled.parallel.iter().position(|parallel| parallel.mark == *name);
                    nodes.extend(self.nodes(body, marked.or(parallel))?);
                }
                ast::Node::Instance { statement, arguments } => nodes.extend(self.instance(statement, arguments)?),
            }
        }
        Ok(nodes)
    }

    /// What the parallel loop at this position makes of a generated loop, unless isl has taken a wavefront apart.
    fn parallel(&self, position: usize, depth: usize, body: &[Node]) -> Option<Parallel> {
        let marked = &self.scheduled.parallel[position];
        let is_grid = matches!(body, [Node::For(inner)] if self.origins.get(&inner.counter).is_some_and(|it| it.depth == depth + 1));
        (marked.depth == depth && (is_grid || !marked.is_wavefront)).then(|| Parallel {
            worthwhile: self.threads[position].clone(),
            private: marked.private.clone(),
            worker: None,
            is_wavefront: marked.is_wavefront,
        })
    }

    fn expr(&self, expression: &ast::Expression) -> Result<Expr> {
        let variables = &self.prelude.scop.variables;
        let expr = variables
            .translate(expression, &|name| self.counters.get(name).copied().or_else(|| variables.named(name)))?;
        Ok(self.outer.as_ref().map(|outer| value_at(&expr, outer).normalised()).unwrap_or(expr))
    }

    fn instance(&mut self, name: &str, arguments: &[ast::Expression]) -> Result<Vec<Node>> {
        let statement = self.prelude.scop.statements.iter().find(|statement| statement.name() == name).cloned();
        let statement = statement.ok_or_else(|| Cause::Failed(format!("no statement is named {name}")))?;
        let values: Vec<Expr> = arguments.iter().map(|argument| self.expr(argument)).try_collect()?;
        let mut instance = self.outer.clone().unwrap_or_default();
        instance.extend(statement.counters().skip(instance.len()).zip(values));
        let Scheduled { raised, tilings, .. } = self.scheduled;
        if let Some(tiling) =
            tilings.iter().find(|it| self.outer.is_none() && it.statements().contains(&statement.number))
        {
            return self.tiles(tiling, &instance);
        }
        Ok(vec![match raised.iter().find(|raised| raised.statement == statement.number) {
            Some(raised) => {
                Node::Raised(operation(&mut self.prelude.scop, self.arrays, raised, instance, self.options)?.into())
            }
            None => Node::Assign {
                target: element_at(&statement.target, &instance),
                value: value_at(&statement.value, &instance),
            },
        }])
    }

    fn tiles(&mut self, tiling: &Tiling, outer: &Instance) -> Result<Vec<Node>> {
        let grid = Grid::new(&mut self.prelude.scop, tiling, outer);
        let scop = &self.prelude.scop;
        let (tree, known) =
            (in_single_pieces(scop.schedule_of(&grid.tile(scop)?, 0).root())?.schedule(), grid.context(scop));
        let counters = std::mem::take(&mut self.counters);
        self.outer = Some(outer.clone());
        let tile = self.tree(&tree, &known)?;
        (self.counters, self.outer) = (counters, None);
        grid.around(self.prelude, tile, self.options)
    }
}
