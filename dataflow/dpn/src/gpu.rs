//! Prepares an actor for the GPU, where an action is best off as one region.

use std::collections::HashSet;
use std::mem;

use itertools::Itertools;
use raise_scop::Span;
use raise_scop::program::{Region, Stmt, StmtKind, walk};

use crate::{Action, Actor, Firings, Lifetime, branches};

/// How far a delay line slides before it is copied back, which bounds the firings of a launch.
const SLIDING_FIRINGS: i128 = 1 << 16;

impl Actor {
    /// Comes before [`Self::group_firings`]. The version has no bursts, whose firings are no loop.
    pub fn add_gpu_version(&mut self) {
        let mut version = self.clone();
        version.substitute_formulas();
        // With state, a loop under a test is more likely to be rare, such as a reset.
        if self.memory.values().all(|memory| memory.lifetime != Lifetime::State) {
            for action in &self.actions {
                let mut body = mem::take(&mut version.program.functions[action.body].body);
                branches::sink(&mut version.program, &mut body);
                version.program.functions[action.body].body = body;
            }
        }
        version.repeat_firings(SLIDING_FIRINGS);
        let single = version.actions.iter().filter(|action| action.firings == Firings::One).cloned().collect_vec();
        single.iter().for_each(|action| version.mark(action));
        self.gpu_version = Some(version.into());
    }

    /// Offers the whole body of an action that has loops as a region.
    fn mark(&mut self, &Action { body: function, span, .. }: &Action) {
        let body = &self.program.functions[function].body;
        let has_loop = walk(body).chain(self.called_from(body)).any(|stmt| matches!(stmt.kind, StmtKind::Loop(_)));
        if !has_loop || sites_at(body, span) > 0 {
            return;
        }
        let function = &mut self.program.functions[function];
        function.body.retain(|stmt| !matches!(stmt.kind, StmtKind::Return(_)));
        // A marked region is a run of at least two sites.
        let [head, rest] = [Span { end: span.start + 1, ..span }, Span { start: span.start + 1, ..span }];
        let sites = [(head, Vec::new()), (rest, mem::take(&mut function.body))];
        function.body = sites.map(|(span, body)| Stmt { span, kind: StmtKind::Site(body) }).into();
        function.marked.push(span);
    }

    /// Whether a region is all that an action does.
    pub fn is_whole(&self, action: &Action, region: &Region) -> bool {
        let body = &self.program.functions[action.body].body;
        (region.function, region.span) == (action.body, action.span)
            && body.iter().all(Stmt::is_site)
            && sites_at(body, action.span) == 1
    }

    /// Whether the guard of an action looks at the tokens of an input.
    pub fn peeks(&self, action: &Action, port: usize) -> bool {
        let window = action.guard.zip(action.inputs.iter().position(|rate| rate.port == port));
        window.is_some_and(|(guard, position)| {
            let guard = &self.program.functions[guard];
            let mut variables = walk(&guard.body).flat_map(Stmt::expressions).flat_map(|expr| expr.variables());
            variables.contains(&guard.parameters[position])
        })
    }

    /// The functions that the actions run outside some regions, into which the others are inlined.
    pub fn functions_outside(&self, regions: &[&Region]) -> HashSet<usize> {
        let mut found: HashSet<usize> = self.actions.iter().map(|action| action.body).collect();
        let body = |function: usize| self.program.functions[function].body.iter().map(move |stmt| (function, stmt));
        let mut pending = found.iter().copied().flat_map(body).collect_vec();
        while let Some((function, stmt)) = pending.pop() {
            if let StmtKind::Call { function: name, .. } = &stmt.kind {
                let callee = self.program.functions.iter().position(|it| it.name == *name);
                pending.extend(callee.filter(|&callee| found.insert(callee)).into_iter().flat_map(body));
            } else if !(stmt.is_site()
                && regions.iter().any(|it| it.function == function && it.span.contains(stmt.span)))
            {
                pending.extend(stmt.bodies().into_iter().flatten().map(|stmt| (function, stmt)));
            }
        }
        found
    }
}

/// How many sites start where a span does. A region is known by its span, so there must be no other.
fn sites_at(body: &[Stmt], span: Span) -> usize {
    walk(body).filter(|stmt| stmt.is_site() && stmt.span.start == span.start).count()
}
