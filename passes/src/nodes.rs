//! From the final schedule tree to the nodes of a plan, through isl's loop generator.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use raise_isl::{Set, ast};
use raise_matchers::{best_match, catalogue};
use raise_scop::{Cause, Element, Expr, ExprKind, Polynomial, Role, Scop, Statement, Type, VarId};

use crate::plan::{Array, Axis, Loop, Node, Operation, Parallel, View};
use crate::schedule::Scheduled;
use crate::{Options, Result};

/// The value of each of a statement's counters.
type Instance = BTreeMap<VarId, Expr>;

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
    scheduled: &'a Scheduled,
    arrays: &'a [Array],
    /// Whether each parallel loop is worth threads.
    threads: &'a [Expr],
    options: Options,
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
            Some(raised) => self.operation(&statement, raised.depth, instance).map(|it| Node::Raised(it.into())),
            None => Ok(Node::Assign {
                target: element_at(&statement.target, &instance),
                value: value_at(&statement.value, &instance),
            }),
        }
    }

    /// The operation whose first iteration is `first`.
    fn operation(&mut self, statement: &Statement, depth: usize, mut first: Instance) -> Result<Operation> {
        // The operands have moved since the schedule was made.
        let found = best_match(catalogue(), self.scop, statement, depth, self.options.algebra())?;
        let found = found.ok_or_else(|| Cause::Failed("an operation no longer matches".into()))?;
        let (mut extents, mut steps) = (Vec::new(), Vec::new());
        for index in &found.indices {
            let mut extent = Polynomial::constant(1);
            for range in &index.loops {
                extent = &extent * &Polynomial::of(&value_at(&range.extent(self.scop)?, &first));
                if index.descending {
                    let last = value_at(&self.scop.variables.expression(&range.greatest, &Set::universe())?, &first);
                    first.insert(range.counter, last);
                }
            }
            extents.push(extent.to_expr());
            steps.extend(index.loops.last().map(|range| (range.counter, if index.descending { -1 } else { 1 })));
        }

        let mut views: Vec<(&Element, View)> = Vec::new();
        for element in std::iter::once(&statement.target).chain(found.value.elements()).unique() {
            let array = &self.arrays[element.array.0];
            let value = self.scop.variables.add(&array.name, array.element, Role::Value);
            views.push((
                element,
                View { origin: element_at(element, &first), axes: axes(element, array, &steps), value },
            ));
        }
        let mut body = found.value.clone();
        body.replace(&mut |part| {
            let view =
                views.iter().find(|(element, _)| matches!(&part.kind, ExprKind::Element(read) if read == *element));
            view.map(|(_, view)| Expr::variable(part.ty, view.value))
        });
        let mut inputs = views.into_iter().map(|(_, view)| view).collect_vec();
        let (tactic, description) = (found.tactic.name().into(), found.tactic.description().into());
        Ok(Operation {
            tactic,
            description,
            span: statement.span,
            extents,
            constraints: Vec::new(),
            start: None,
            finish: None,
            call: None,
            output: inputs.remove(0),
            inputs,
            body: value_at(&body, &first),
        })
    }
}

/// How an element moves with each index that it depends on, given each index's counter and direction.
fn axes(element: &Element, array: &Array, steps: &[(VarId, i128)]) -> Vec<Axis> {
    let axis = |(index, &(counter, direction)): (usize, &(VarId, i128))| {
        let counter = Expr::variable(Type::INDEX, counter);
        let within_row = &element.subscripts[element.subscripts.len() - array.dimensions.len()..];
        let coefficients =
            within_row.iter().map(|subscript| Polynomial::of(subscript).coefficient(&counter)).collect_vec();
        let outermost = coefficients.iter().position(|coefficient| *coefficient != 0)?;
        let strides = array
            .dimensions
            .iter()
            .zip(&coefficients)
            .map(|(dimension, c)| Polynomial::of(&dimension.stride).scale(c * direction));
        let stride = strides.fold(Polynomial::default(), |sum, stride| &sum + &stride).to_expr();
        Some(((outermost, -coefficients[outermost].abs()), Axis { index, dimension: outermost, stride }))
    };
    steps.iter().enumerate().filter_map(axis).sorted_by_key(|(order, _)| *order).map(|(_, axis)| axis).collect()
}

fn element_at(element: &Element, instance: &Instance) -> Element {
    let subscripts = element.subscripts.iter().map(|subscript| value_at(subscript, instance).normalised());
    Element { array: element.array, subscripts: subscripts.collect() }
}

fn value_at(value: &Expr, instance: &Instance) -> Expr {
    let mut value = value.substitute(|variable| instance.get(&variable).cloned());
    value.edit_elements(&mut |element| *element = element_at(element, &Instance::new()));
    value
}
