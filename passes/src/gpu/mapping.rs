//! Deals statements into jobs. Loops are distributed as far as that frees more of them for threads.

use itertools::Itertools;
use raise_scop::{Statement, VarId};

use super::kernels::Sides;
use super::space::is_below;
use super::{Job, Method, library};
use crate::draft::Draft;
use crate::graph::{Graph, is_carried, may_reorder, numbers};
use crate::scalars::Web;
use crate::{Result, cost};

/// With fewer threads than this, the loops inside may have more to offer.
const FEW_THREADS: i128 = 128;
/// So many terms are worth the threads of a block.
const LONG_SUM: i128 = 128;

/// Trying the ways to distribute more statements than this would use up the budget.
const MANY_STATEMENTS: usize = 24;

/// Statements that stay together in their loops.
struct Group {
    members: Vec<Statement>,
    threads: Vec<VarId>,
    method: Method,
}

pub fn deal(draft: &mut Draft) -> Result<Vec<Job>> {
    let statements = draft.scop.statements.clone();
    Dealer { draft }.list(&statements, 0)
}

struct Dealer<'a, 't> {
    draft: &'a mut Draft<'t>,
}

fn serial(statements: Vec<Statement>, depth: usize) -> Job {
    Job { statements, depth, threads: Vec::new(), method: Method::Loops }
}

impl Dealer<'_, '_> {
    fn list(&mut self, statements: &[Statement], depth: usize) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for run in statements.chunk_by(|a, b| a.shares_loop(b, depth)) {
            if run[0].loops.len() == depth {
                jobs.push(serial(run.to_vec(), depth));
                continue;
            }
            for group in self.groups(run, depth)? {
                jobs.extend(self.jobs(group, depth)?);
            }
        }
        let is_here = |job: &Job| job.is_serial() && job.depth == depth;
        jobs.dedup_by(|next, last| {
            let are_one = is_here(last) && is_here(next);
            last.statements.extend(next.statements.extract_if(.., |_| are_one));
            are_one
        });
        Ok(jobs)
    }

    /// The statements of one loop, in an order that the dependences allow.
    fn groups(&self, run: &[Statement], depth: usize) -> Result<Vec<Group>> {
        if run.len() > MANY_STATEMENTS {
            let whole = self.group(run.to_vec(), depth)?;
            if !whole.threads.is_empty() {
                return Ok(vec![whole]);
            }
        }
        let components = match run {
            [only] => vec![vec![only.number]],
            _ => Graph::among(&self.draft.scop, run, self.draft.options.algebra())?.components(
                &numbers(run),
                &[],
                depth,
            )?,
        };
        let group = |numbers: &[usize]| {
            self.group(run.iter().filter(|it| numbers.contains(&it.number)).cloned().collect(), depth)
        };
        let mut groups: Vec<Group> = Vec::new();
        for component in components {
            let mut next = group(&component)?;
            while let Some(last) = groups.last().filter(|last| self.may_join([last, &next])) {
                let both = group(&[numbers(&last.members), numbers(&next.members)].concat())?;
                if !self.is_better(&both, [last, &next], depth) {
                    break;
                }
                (_, next) = (groups.pop(), both);
            }
            groups.push(next);
        }
        Ok(groups)
    }

    fn group(&self, members: Vec<Statement>, depth: usize) -> Result<Group> {
        let mut threads = Vec::new();
        for level in (depth..).take_while(|level| members.iter().all(|it| it.shares_loop(&members[0], *level))) {
            let mut turned = members.clone();
            turned.iter_mut().for_each(|statement| statement.loops.swap(depth, level));
            if !is_carried(&self.draft.scop, &turned, depth)? {
                threads.push(members[0].loops[level].variable);
            }
        }
        let method = if let [only] = &members[..] { self.method(only, &threads, depth)? } else { Method::Loops };
        Ok(Group { members, threads, method })
    }

    /// The best way to run a statement that has its loops to itself.
    fn method(&self, statement: &Statement, threads: &[VarId], depth: usize) -> Result<Method> {
        let (scop, algebra) = (&self.draft.scop, self.draft.options.algebra());
        let (kept, summed) = cost::kept_and_summed(statement, depth);
        // The temporary would take an element for every term.
        let is_per_term = |web: &Web| web.depth == statement.loops.len() && web.is_used_by(statement);
        if kept != threads || !kept.is_empty() && self.draft.webs.iter().any(is_per_term) {
            return Ok(Method::Loops);
        }
        let write = scop.write(statement);
        for read in scop.reads(statement).iter().filter(|it| it.element.array == write.element.array) {
            if read.element != write.element && !scop.collisions(&write, read, depth)?.is_empty()? {
                return Ok(Method::Loops);
            }
        }
        let is_free = statement.fold().is_some() && may_reorder(statement, algebra);
        if is_free && let Some(terms) = library::terms(scop, statement, depth)? {
            return Ok(Method::Products(terms));
        } else if let Some(sides) = Sides::of(scop, statement, depth)? {
            return Ok(Method::Product(sides));
        }
        let mut columns = statement.value.elements().filter_map(|element| element.subscripts.last());
        let sums_rows = columns
            .any(|it| it.variables().any(|it| summed.contains(&it)) && !it.variables().any(|it| kept.contains(&it)))
            && !statement.value.elements().any(|element| {
                element.subscripts.last().is_some_and(|it| it.variables().any(|it| kept.contains(&it)))
                    && summed.iter().any(|counter| element.mentions(*counter))
            });
        let is_shared = is_free && (kept.is_empty() || sums_rows) && !is_below(scop, statement, &summed, LONG_SUM)?;
        Ok(if is_shared { Method::Reduction } else { Method::Loops })
    }

    fn may_join(&self, groups: [&Group; 2]) -> bool {
        groups.iter().all(|group| matches!(group.method, Method::Loops) && !group.threads.is_empty())
    }

    /// Whether one launch keeps enough threads, or spares a temporary with more dimensions than it has.
    fn is_better(&self, both: &Group, parts: [&Group; 2], depth: usize) -> bool {
        let is_spared = |web: &Web| {
            web.depth > depth + both.threads.len()
                && parts.iter().all(|part| part.members.iter().any(|member| web.is_used_by(member)))
        };
        let enough = parts[0].threads.len().max(parts[1].threads.len()).min(2);
        both.threads.len() >= enough || !both.threads.is_empty() && self.draft.webs.iter().any(is_spared)
    }

    fn jobs(&mut self, Group { mut members, threads, method }: Group, depth: usize) -> Result<Vec<Job>> {
        let copy = self.draft.scop.fresh_number();
        members.iter_mut().for_each(|member| member.loops[depth].copy = copy);
        let job = Job { statements: members, depth, threads, method };
        if self.is_wide(&job)? {
            return Ok(vec![job]);
        }
        let inside = self.list(&job.statements, depth + 1)?;
        for other in &inside {
            if job.is_serial() && !other.is_serial() || self.is_wide(other)? {
                return Ok(inside);
            }
        }
        Ok(vec![job])
    }

    fn is_wide(&self, job: &Job) -> Result<bool> {
        let is_narrow = |statement| is_below(&self.draft.scop, statement, &job.threads, FEW_THREADS);
        Ok(!matches!(job.method, Method::Loops)
            || !job.statements.iter().map(is_narrow).process_results(|mut it| it.all(|it| it))?)
    }
}
