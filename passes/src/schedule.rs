//! Edits the source's schedule tree: isolates the statements that a tactic matches, and marks parallel loops.
//!
//! A loop is distributed only when that frees a match, so code that matches nothing keeps its locality.

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use raise_isl::{NodeKind, Schedule, ScheduleNode, Set, UnionSet};
use raise_matchers::{Match, best_match, catalogue};
use raise_scop::{ArrayId, Cause, Dependences, Scop, Statement};

use crate::scalars::{Edge, Web, users};
use crate::{Options, Result, cost};

/// Statements are named by their numbers here, since later passes remove some.
pub struct Scheduled {
    /// Has one instance of a raised statement for each run of its operation.
    pub tree: Schedule,
    instances: UnionSet,
    pub raised: Vec<Raised>,
    pub parallel: Vec<ParallelLoop>,
    pub splits: Vec<Split>,
}

/// The loops of a statement from `depth` on are one operation.
pub struct Raised {
    pub statement: usize,
    pub depth: usize,
}

pub struct ParallelLoop {
    /// The name of the mark above its band.
    pub mark: String,
    pub depth: usize,
    pub statements: Vec<usize>,
    pub private: Vec<ArrayId>,
}

/// A loop at `depth` became one loop for each group of statements, in this order.
pub struct Split {
    pub depth: usize,
    pub groups: Vec<Vec<usize>>,
}

impl Scheduled {
    pub fn drop_statements(&mut self, dropped: &UnionSet) {
        self.instances = self.instances.subtract(dropped);
        self.tree = self.tree.intersect_domain(&self.instances);
    }
}

pub fn schedule(scop: &Scop, webs: &[Web], options: Options) -> Result<Scheduled> {
    let source = scop.schedule();
    let instances = source.root().child(0).domain();
    let result =
        Scheduled { tree: source.clone(), instances, raised: Vec::new(), parallel: Vec::new(), splits: Vec::new() };
    let edges = Edge::all(scop, &Dependences::of(scop)?.all())?;
    let mut scheduler = Scheduler { scop, webs, edges, options, result };
    let raised = scheduler.raise(source.root())?;
    let tree = scheduler.parallelise(raised)?.schedule();
    Ok(Scheduled { tree: tree.intersect_domain(&scheduler.result.instances), ..scheduler.result })
}

struct Scheduler<'a> {
    scop: &'a Scop,
    webs: &'a [Web],
    edges: Vec<Edge>,
    options: Options,
    result: Scheduled,
}

impl<'a> Scheduler<'a> {
    /// The positions of the statements under a node.
    fn members(&self, node: &ScheduleNode) -> Result<Vec<usize>> {
        let names: Vec<String> = node.domain().sets()?.iter().map(Set::name).try_collect()?;
        Ok(names.iter().filter_map(|name| self.scop.position(name)).sorted().collect())
    }

    fn statements(&self, members: &[usize]) -> Vec<&'a Statement> {
        members.iter().map(|member| &self.scop.statements[*member]).collect()
    }

    fn numbers(&self, members: &[usize]) -> Vec<usize> {
        self.statements(members).iter().map(|statement| statement.number).collect()
    }

    fn edges_among(&self, members: &[usize]) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(move |edge| members.contains(&edge.from) && members.contains(&edge.to))
    }

    fn each_child(
        &mut self,
        mut node: ScheduleNode,
        visit: fn(&mut Self, ScheduleNode) -> Result<ScheduleNode>,
    ) -> Result<ScheduleNode> {
        for position in 0..node.children()? {
            node = visit(self, node.child(position))?.parent();
        }
        Ok(node)
    }

    /// Raises what it can in a subtree, outermost loops first, and returns the same position in the new tree.
    fn raise(&mut self, node: ScheduleNode) -> Result<ScheduleNode> {
        if node.kind()? != NodeKind::Band {
            return self.each_child(node, Self::raise);
        }
        let (members, depth) = (self.members(&node)?, node.depth()?);
        let mut matches = Vec::new();
        for (&member, statement) in members.iter().zip(self.statements(&members)) {
            if let Some(found) = best_match(catalogue(), self.scop, statement, depth, self.options.algebra())?
                && (self.options.always || cost::may_gain(self.scop, statement, depth)?)
            {
                matches.push((member, found));
            }
        }
        let match_of = |group: &[usize]| matches.iter().find(|(member, _)| group == [*member]).map(|(_, found)| found);
        let components = if matches.is_empty() { Vec::new() } else { self.components(&members, depth)? };
        if components.iter().all(|component| match_of(component).is_none()) {
            return self.each_child(node, Self::raise);
        }

        let stay_together = |a: &Vec<usize>, b: &Vec<usize>| match_of(a).is_none() && match_of(b).is_none();
        let groups =
            components.chunk_by(stay_together).map(|run| run.concat().into_iter().sorted().collect_vec()).collect_vec();
        if let [only] = groups.as_slice()
            && let Some(found) = match_of(only)
        {
            return self.replace(&node, only[0], found);
        }
        let filter = |group: &Vec<usize>| {
            self.statements(group).into_iter().map(|statement| self.scop.domain(statement)).collect::<UnionSet>()
        };
        let mut sequence = node.insert_sequence(&groups.iter().map(|group| filter(group).universe()).collect_vec());
        self.result.splits.push(Split { depth, groups: groups.iter().map(|group| self.numbers(group)).collect() });
        for (position, group) in groups.iter().enumerate() {
            let part = sequence.child(position).child(0);
            let part = match match_of(group) {
                Some(found) => self.replace(&part, group[0], found)?,
                None => self.each_child(part, Self::raise)?,
            };
            sequence = part.parent().parent();
        }
        Ok(sequence)
    }

    /// The sets of statements that depend on each other within one iteration of `depth` loops, in an order that the
    /// dependences allow and that is as close to the source's as they allow.
    fn components(&self, members: &[usize], depth: usize) -> Result<Vec<Vec<usize>>> {
        let mut graph = DiGraphMap::<usize, ()>::new();
        members.iter().for_each(|member| _ = graph.add_node(*member));
        for edge in self.edges_among(members) {
            if !edge.instances.equate_prefix(depth).is_empty()? {
                // Reversed, since each component comes after those that it leads to.
                graph.add_edge(edge.to, edge.from, ());
            }
        }
        Ok(tarjan_scc(&graph))
    }

    /// Replaces the loops of a matched statement by one instance of it.
    fn replace(&mut self, node: &ScheduleNode, member: usize, found: &Match) -> Result<ScheduleNode> {
        if !found.tactic.tree().matches(node)? {
            return Err(Cause::Failed("a matched statement is not alone in its loops".into()));
        }
        let statement = &self.scop.statements[member];
        let mut first = statement.condition.clone();
        for index in &found.indices {
            first =
                first.intersect(&self.scop.function(&self.scop.variables.read(index.counter))?.eq_set(&index.least));
        }
        let others = statement.condition.subtract(&first).unbind(&self.scop.tuple(statement));
        self.result.instances = self.result.instances.subtract(&others.to_union());
        self.result.raised.push(Raised { statement: statement.number, depth: node.depth()? });
        Ok(node.cut().insert_mark(found.tactic.name()))
    }

    /// Marks each outermost loop that carries no dependence and has more loops inside. Operations have threads already.
    fn parallelise(&mut self, node: ScheduleNode) -> Result<ScheduleNode> {
        if node.kind()? != NodeKind::Band {
            return self.each_child(node, Self::parallelise);
        }
        let (members, depth) = (self.members(&node)?, node.depth()?);
        let statements = self.numbers(&members);
        let has_operation = self.result.raised.iter().any(|raised| statements.contains(&raised.statement));
        let has_inner_loop = self.statements(&members).iter().any(|statement| statement.loops.len() > depth + 1);
        if has_operation || !has_inner_loop || self.carries_dependence(&members, depth)? {
            return self.each_child(node, Self::parallelise);
        }
        let is_private =
            |web: &&Web| web.depth > depth && users(self.scop, web.array).all(|user| members.contains(&user));
        let private = self.webs.iter().filter(is_private).map(|web| web.array).collect();
        let mark = format!("parallel {}", self.result.parallel.len());
        let marked = node.insert_mark(&mark);
        self.result.parallel.push(ParallelLoop { mark, depth, statements, private });
        Ok(marked)
    }

    fn carries_dependence(&self, members: &[usize], depth: usize) -> Result<bool> {
        for edge in self.edges_among(members) {
            if !edge.instances.equate_prefix(depth).is_subset(&edge.instances.equate_prefix(depth + 1))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
