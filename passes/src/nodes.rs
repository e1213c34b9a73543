//! From the final schedule tree to the nodes of a plan, through isl's loop generator.

use std::collections::HashMap;

use itertools::Itertools;
use raise_isl::{Set, ast};
use raise_scop::{Cause, Expr, Role, Scop, Type, VarId};

use crate::operations::{Instance, element_at, operation, value_at};
use crate::plan::{Array, Loop, Node, Parallel};
use crate::schedule::Scheduled;
use crate::{Options, Result};

pub fn generate(
    scop: &mut Scop,
    scheduled: &Scheduled,
    arrays: &[Array],
    threads: &[Expr],
    options: Options,
) -> Result<Vec<Node>> {
    let depth = scop.statements.iter().map(|statement| statement.loops.len()).max().unwrap_or(0);
    let loops = scheduled.tree.to_loops(&Set::universe(), depth)?;
    Generator { scop, scheduled, arrays, threads, options, counters: HashMap::new() }.nodes(&loops, None)
}

struct Generator<'a> {
    scop: &'a mut Scop,
    scheduled: &'a Scheduled<'a>,
    arrays: &'a [Array],
    /// Whether each parallel loop is worth threads.
    threads: &'a [Expr],
    options: Options<'a>,
    /// By isl's name for them, the counters of the enclosing loops.
    counters: HashMap<String, VarId>,
}

impl Generator<'_> {
    /// `parallel` is the position of the parallel loop whose mark encloses the nodes.
    fn nodes(&mut self, generated: &[ast::Node], parallel: Option<usize>) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        for node in generated {
            match node {
                ast::Node::For { depth, lower, upper, step, body } => {
                    let (lower, upper) = (self.expr(lower)?, self.expr(upper)?.successor());
                    let counter = self.scop.variables.add("c", Type::INDEX, Role::Counter);
                    self.counters.insert(ast::counter(*depth), counter);
                    let body = self.nodes(body, parallel)?;
                    let parallel =
                        parallel.filter(|at| self.scheduled.parallel[*at].depth == *depth).map(|at| Parallel {
                            worthwhile: self.threads[at].clone(),
                            private: self.scheduled.parallel[at].private.clone(),
                        });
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
                ast::Node::Instance { statement, arguments } => nodes.push(self.instance(statement, arguments)?),
            }
        }
        Ok(nodes)
    }

    fn expr(&self, expression: &ast::Expression) -> Result<Expr> {
        let variables = &self.scop.variables;
        Ok(variables
            .translate(expression, &|name| self.counters.get(name).copied().or_else(|| variables.named(name)))?)
    }

    fn instance(&mut self, name: &str, arguments: &[ast::Expression]) -> Result<Node> {
        let statement = self.scop.statements.iter().find(|statement| statement.name() == name).cloned();
        let statement = statement.ok_or_else(|| Cause::Failed(format!("no statement is named {name}")))?;
        let values: Vec<Expr> = arguments.iter().map(|argument| self.expr(argument)).try_collect()?;
        let instance: Instance = statement.counters().zip(values).collect();
        match self.scheduled.raised.iter().find(|raised| raised.statement == statement.number) {
            Some(raised) => {
                operation(self.scop, self.arrays, raised, instance, self.options).map(|it| Node::Raised(it.into()))
            }
            None => Ok(Node::Assign {
                target: element_at(&statement.target, &instance),
                value: value_at(&statement.value, &instance),
            }),
        }
    }
}
