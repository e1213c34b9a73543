//! A SCoP on its way to a plan, with the operations that have been found in it.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_matchers::{Algebra, Match, Rule, Subject, Tactic, Verdict, joint_match};
use raise_scop::{ArrayId, Cause, Element, Expr, Polynomial, Scop, Span, Statement, VarId};

use crate::operations::{Instance, element_at, value_at};
use crate::scalars::{Web, users};
use crate::verify::Times;
use crate::{Means, Note, Options, Result};

pub struct Draft<'t> {
    pub scop: Scop,
    pub options: Options<'t>,
    pub means: &'t Means,
    /// When each statement runs in the source.
    pub sources: Times,
    pub webs: Vec<Web>,
    pub raised: Vec<Raised<'t>>,
    pub notes: Vec<Note>,
    /// The numbers of the statements with little work, such as those that run only beside an empty operation.
    pub cold: Vec<usize>,
    /// Stores that no longer happen. The guard still checks that they would have hit nothing else.
    pub retired: Vec<Statement>,
    /// The counters of loops over rows of blocks, in which a block depends on no later column.
    pub wavefronts: Vec<VarId>,
    /// The statements whose loops are in blocks already.
    pub staged: Vec<Span>,
    /// By their counters, the loops that gain from threads only at some sizes, however much work they have.
    pub wanted: BTreeMap<VarId, Expr>,
}

/// The loops of the statement with this number, from `depth` on, are one operation.
#[derive(Clone)]
pub struct Raised<'t> {
    pub statement: usize,
    pub depth: usize,
    pub found: Match<'t>,
    /// What the source computes. That is more than `found` says if this is one part of it.
    pub label: &'t Tactic,
    /// Whether the sizes make it worth a kernel. Absent if none do.
    pub pays: Option<Expr>,
    /// The statements that it does first and last to each element. They have its counters.
    pub ends: [Option<usize>; 2],
}

impl<'t> Draft<'t> {
    pub fn new(scop: Scop, webs: Vec<Web>, options: Options<'t>, means: &'t Means) -> Self {
        let sources = Times::of(&scop.statements);
        let (raised, notes, cold, retired, wavefronts, staged, wanted) = Default::default();
        Self { scop, options, means, sources, webs, raised, notes, cold, retired, wavefronts, staged, wanted }
    }

    pub fn subject<'a>(&'a self, statement: &'a Statement, depth: usize) -> Subject<'a> {
        Subject::new(&self.scop, statement, depth, self.options.algebra())
    }

    /// Tries the user's tactics, and then the catalogue.
    pub fn examine(&self, statement: &Statement, depth: usize) -> Result<Verdict<'t>> {
        let (subject, rules) = (self.subject(statement, depth), self.options.tactics);
        let is_accepted =
            |found: &Match| self.options.rule(found.tactic).is_some_and(|it| it.accepts(&self.scop, found));
        if self.may_reorder(statement)
            && let verdict @ Verdict::Match(_) = subject.examine_if(rules.iter().map(Rule::tactic), is_accepted)?
        {
            return Ok(verdict);
        }
        Ok(subject.examine(self.means.catalogue)?)
    }

    pub fn may_reorder(&self, statement: &Statement) -> bool {
        self.options.algebra() == Algebra::Associative || statement.value.walk().all(|part| !part.ty.is_float())
    }

    /// Makes a statement that has loops of its own an operation, if it is one.
    pub fn raise(
        &mut self,
        statement: &mut Statement,
        depth: usize,
        pays: &Option<Expr>,
    ) -> Result<Option<&mut Raised<'t>>> {
        let Verdict::Match(found) = self.examine(statement, depth)? else { return Ok(None) };
        Ok(Some(self.record(statement, depth, found, pays.clone())))
    }

    pub fn record(
        &mut self,
        statement: &mut Statement,
        depth: usize,
        found: Match<'t>,
        pays: Option<Expr>,
    ) -> &mut Raised<'t> {
        let stored = statement.guarded().1.clone();
        statement.value.replace(&mut |part| (*part == stored).then(|| found.value.clone()));
        self.raised.retain(|raised| raised.statement != statement.number);
        self.raised.push_mut(Raised {
            statement: statement.number,
            depth,
            label: found.tactic,
            found,
            pays,
            ends: [None; 2],
        })
    }

    pub fn operation(&self, statement: &Statement) -> Option<&Raised<'t>> {
        self.raised.iter().find(|raised| raised.statement == statement.number)
    }

    /// Whether a statement is an operation, or the start or the finish of one.
    pub fn is_in_operation(&self, statement: &Statement) -> bool {
        self.raised
            .iter()
            .any(|raised| raised.statement == statement.number || raised.ends.contains(&Some(statement.number)))
    }

    pub fn position(&self, number: usize) -> Result<usize> {
        position(&self.scop, number)
    }

    pub fn statement(&self, number: usize) -> Result<&Statement> {
        Ok(&self.scop.statements[self.position(number)?])
    }

    /// Whether only the statements with these numbers use an array.
    pub fn is_private(&self, array: ArrayId, numbers: &[usize]) -> bool {
        users(&self.scop, array).all(|user| numbers.contains(&self.scop.statements[user].number))
    }

    pub fn remove(&mut self, numbers: &[usize]) {
        self.scop.statements.retain(|statement| !numbers.contains(&statement.number));
        self.raised.retain(|raised| !numbers.contains(&raised.statement));
    }

    /// Makes the loops of some statements, from `depth` on, differ from those of any other.
    pub fn detach(&mut self, statements: &mut [Statement], depth: usize) {
        let copy = self.scop.fresh_number();
        statements
            .iter_mut()
            .flat_map(|statement| &mut statement.loops[depth..])
            .for_each(|counter| counter.copy = copy);
    }

    /// A new statement for some of the instances of `whole`.
    pub fn piece(&mut self, whole: &Statement, condition: Set) -> Statement {
        let number = self.scop.fresh_number();
        self.sources.inherit(number, whole.number);
        Statement { number, condition, ..whole.clone() }
    }

    /// Makes copies of some statements new ones, with their own loops from `depth` on and their own webs in those.
    pub fn set_apart(&mut self, statements: &mut [Statement], depth: usize) {
        self.detach(statements, depth);
        statements.iter_mut().for_each(|statement| *statement = self.piece(statement, statement.condition.clone()));
        for web in self.webs.clone().into_iter().filter(|web| web.depth > depth) {
            let users = users(&self.scop, web.array).map(|user| &self.scop.statements[user]).collect_vec();
            let is_inside = users.iter().all(|user| user.shares_loop(users[0], depth));
            if is_inside && statements.iter().any(|statement| web.is_used_by(statement)) {
                let array = self.scop.add_array_like(web.array);
                let rename = |element: &mut Element| {
                    element.array = if element.array == web.array { array } else { element.array }
                };
                statements.iter_mut().for_each(|statement| statement.edit_elements(rename));
                self.webs.push(Web { array, ..web });
            }
        }
    }

    /// Gives neighbouring operations the name that they have together, as the two halves of a symmetric product do.
    pub fn name_pairs(&mut self) -> Result<()> {
        for at in 1..self.raised.len() {
            let part = |raised: &'_ Raised<'t>| {
                let is_unnamed =
                    std::ptr::eq(raised.label, raised.found.tactic) && self.options.rule(raised.label).is_none();
                is_unnamed
                    .then(|| self.statement(raised.statement).ok())
                    .flatten()
                    .map(|it| self.subject(it, raised.depth))
            };
            let (first, second) = (&self.raised[at - 1], &self.raised[at]);
            if let (Some(a), Some(b), true) = (part(first), part(second), first.depth == second.depth)
                && let Some(label) = joint_match(self.means.catalogue, &[(a, &first.found), (b, &second.found)])
            {
                self.raised[at - 1..=at].iter_mut().for_each(|raised| raised.label = label);
            }
        }
        Ok(())
    }
}

/// Where the statement with this number is in the SCoP's list.
pub fn position(scop: &Scop, number: usize) -> Result<usize> {
    let position = scop.statements.iter().position(|statement| statement.number == number);
    position.ok_or_else(|| Cause::Failed(format!("statement {number} is lost")))
}

/// Where some iteration of a statement's loops from `depth` on runs.
pub fn existence(scop: &Scop, statement: &Statement, depth: usize) -> Set {
    scop.variables.project_out(&statement.condition, statement.counters().skip(depth))
}

/// Whether two statements are in the same outermost `depth` loops.
pub fn are_together(a: &Statement, b: &Statement, depth: usize) -> bool {
    depth == 0 || a.shares_loop(b, depth - 1)
}

/// The values that a statement's counters have when it writes a given element.
#[derive(Default)]
pub struct Writing(Instance);

impl Writing {
    /// Solves for the counters from `depth` on that the target has, if each has a subscript to itself.
    pub fn of(scop: &Scop, statement: &Statement, depth: usize, element: &Element) -> Option<Self> {
        let (inner, mut values) = (statement.counters().skip(depth).collect_vec(), Instance::new());
        for (own, wanted) in statement.target.subscripts.iter().zip(&element.subscripts) {
            if let Ok(counter) = own.variables().filter(|it| inner.contains(it)).unique().exactly_one() {
                let (own, atom) = (Polynomial::of(own), scop.variables.read(counter));
                let step = own.coefficient(&atom);
                let rest = &own - &Polynomial::atom(atom).scale(step);
                values.extend(
                    (step.abs() == 1).then(|| (counter, (&Polynomial::of(wanted) - &rest).scale(step).to_expr())),
                );
            }
        }
        let mut written = statement.target.subscripts.iter().flat_map(Expr::variables).filter(|it| inner.contains(it));
        let solution = written.all(|counter| values.contains_key(&counter)).then_some(Self(values))?;
        let normal = |element: &Element| element.subscripts.iter().map(Polynomial::of).collect_vec();
        (statement.target.array == element.array && normal(&solution.element(&statement.target)) == normal(element))
            .then_some(solution)
    }

    pub fn counters(&self) -> impl Iterator<Item = VarId> {
        self.0.keys().copied()
    }

    pub fn with(mut self, counter: VarId, value: Expr) -> Self {
        self.0.insert(counter, value);
        self
    }

    /// These values, after `next` has changed the counters that they are written in.
    pub fn then(mut self, next: Self) -> Self {
        self.0.values_mut().for_each(|value| *value = next.value(value).normalised());
        Self(next.0.into_iter().chain(self.0).collect())
    }

    pub fn value(&self, expr: &Expr) -> Expr {
        value_at(expr, &self.0)
    }

    pub fn element(&self, element: &Element) -> Element {
        element_at(element, &self.0)
    }

    pub fn statement(&self, scop: &Scop, statement: &Statement) -> Result<Statement> {
        let (target, value) = (self.element(&statement.target), self.value(&statement.value));
        Ok(Statement { condition: self.set(scop, &statement.condition)?, target, value, ..statement.clone() })
    }

    /// A condition on the counters, as one on their values.
    pub fn set(&self, scop: &Scop, condition: &Set) -> Result<Set> {
        // A value may mention a counter that is replaced, so all move out of the way first.
        let aside = |counter: &VarId| format!("#{}", counter.0);
        let mut set = condition.clone();
        for counter in self.0.keys() {
            let name = scop.variables.name(*counter);
            set = set
                .intersect(&PwAff::parameter(&aside(counter)).eq_set(&PwAff::parameter(name)))
                .project_out_param(name);
        }
        for (counter, value) in &self.0 {
            set = set
                .intersect(&PwAff::parameter(&aside(counter)).eq_set(&scop.function(value)?))
                .project_out_param(&aside(counter));
        }
        Ok(set.coalesce())
    }
}
