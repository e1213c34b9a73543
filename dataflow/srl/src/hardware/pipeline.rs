//! A straight run of statements as a pipeline that starts an iteration in every cycle.
//!
//! Each operator is a stage. Those that need a value of the iteration before are all in the last, where variables and
//! streams are written. A full output stalls every stage.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use raise_scop::{Expr, ExprKind, VarId};

use super::Design;
use crate::kernel::{Action, Loop, Step};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Time {
    Steady,
    /// It is there for the operators of this stage.
    Stage(usize),
    Last,
}

struct Node<'a> {
    expr: &'a Expr,
    operands: Vec<usize>,
    time: Time,
    /// That of a leaf.
    signal: Option<String>,
}

struct Pipeline<'a, 'd, 'k> {
    design: &'d mut Design<'k>,
    nodes: Vec<Node<'a>>,
    /// The streams that the variables were read from, and the nodes that have been assigned to others.
    sources: BTreeMap<VarId, usize>,
    values: BTreeMap<VarId, usize>,
    index: Option<VarId>,
    carried: BTreeSet<VarId>,
    /// The signal of a node in a stage, and the transfers from one stage to the next.
    signals: HashMap<(usize, usize), String>,
    transfers: Vec<String>,
}

impl Design<'_> {
    /// Adds the state in which some statements run once, or for each iteration of a loop, whose count is on a wire.
    pub(super) fn pipeline(&mut self, steps: &[Step], repeated: Option<(&Loop, &str)>) {
        let (kernel, state, index) = (self.kernel, self.states.len(), repeated.map(|it| it.0.index));
        let (carried, (nodes, sources, values, signals, transfers)) =
            (repeated.map(|it| it.0.carried()).unwrap_or_default(), Default::default());
        let read = |step: &Step| match step.action {
            Action::Read(variable, _) => Some(Expr::variable(kernel.ty(variable), variable)),
            _ => None,
        };
        let elements = steps.iter().map(read).collect_vec();
        let mut pipeline = Pipeline { design: self, nodes, sources, values, index, carried, signals, transfers };
        let mut writes = Vec::new();
        for (step, element) in steps.iter().zip(&elements) {
            if let Action::Read(variable, stream) = step.action {
                pipeline.sources.insert(variable, stream);
            }
            match (&step.action, step.value().or(element.as_ref()).map(|it| pipeline.node(it))) {
                (&(Action::Assign(variable, _) | Action::Read(variable, _)), Some(node)) => {
                    pipeline.values.insert(variable, node);
                }
                (&Action::Write(stream, _), Some(node)) => writes.push((kernel.channel(stream), node)),
                _ => {}
            }
        }
        let last = pipeline
            .nodes
            .iter()
            .filter_map(|it| if let Time::Stage(stage) = it.time { Some(stage) } else { None })
            .max()
            .unwrap_or(0);
        let kept = pipeline.values.clone().into_iter().filter(|it| index.is_none_or(|index| it.0 < index));
        let mut updates = kept
            .map(|(variable, node)| format!("{} <= {}; ", kernel.signal(variable), pipeline.at(node, last)))
            .join("");
        let writes = writes.into_iter().map(|(channel, node)| (channel, pipeline.at(node, last))).collect_vec();
        let (reads, transfers) =
            (pipeline.sources.values().map(|&it| kernel.channel(it)).collect_vec(), pipeline.transfers);

        let name = format!("p{state}");
        let has_all = |channels: &mut dyn Iterator<Item = &String>| channels.map(|it| format!(" && {it}_has")).join("");
        let is_due =
            repeated.map_or(format!("!{name}_busy"), |(it, count)| format!("{} < {count}", kernel.signal(it.index)));
        self.item(&format!(
            "logic [{}:1] {name}_stages;\n  wire {name}_busy = {};",
            last + 1,
            if last == 0 { "1'b0".into() } else { format!("|{name}_stages[{last}:1]") }
        ));
        self.item(&format!(
            "wire [{last}:0] {name}_valid = {}'({{{name}_stages, state == {state} && {is_due}{}}});",
            last + 1,
            has_all(&mut reads.iter())
        ));
        self.item(&format!(
            "wire {name}_moves = !{name}_valid[{last}] || 1'b1{};",
            has_all(&mut writes.iter().map(|it| &it.0))
        ));
        self.item(&format!(
            "wire {name}_starts = {name}_valid[0] && {name}_moves, {name}_ends = {name}_valid[{last}] && {name}_moves;"
        ));
        reads.iter().for_each(|it| self.item(&format!("assign {it}_moves = {name}_starts;")));
        writes
            .iter()
            .for_each(|(it, value)| self.item(&format!("assign {it}_moves = {name}_ends, {it}_element = {value};")));
        let transfers = transfers.iter().map(|it| format!("      {it}\n")).join("");
        self.item(&format!(
            "always_ff @(posedge clk) begin\n    if ({name}_moves) begin\n      {name}_stages <= {name}_valid;\n{transfers}    end\n    \
             if (reset) {name}_stages <= '0;\n  end"
        ));
        updates = format!("if ({name}_ends) begin {updates}end");
        self.states.push(match index.map(|it| kernel.signal(it)) {
            Some(index) => format!(
                "{updates} if ({name}_starts) {index} <= {index} + 1; if (!({is_due}) && !{name}_busy) state <= {};",
                state + 1
            ),
            None => format!("{updates} if ({name}_ends) state <= {};", state + 1),
        });
    }
}

impl<'a> Pipeline<'a, '_, '_> {
    fn node(&mut self, expr: &'a Expr) -> usize {
        let (kernel, operands) =
            (self.design.kernel, expr.operands().into_iter().map(|it| self.node(it)).collect_vec());
        let (time, signal) = match expr.kind {
            ExprKind::Variable(it) if let Some(&node) = self.values.get(&it) => return node,
            ExprKind::Variable(it) if let Some(&stream) = self.sources.get(&it) => {
                (Time::Stage(0), Some(format!("{}_element", kernel.channel(stream))))
            }
            ExprKind::Variable(it) if Some(it) == self.index => (Time::Stage(0), Some(kernel.signal(it))),
            ExprKind::Variable(it) => {
                (if self.carried.contains(&it) { Time::Last } else { Time::Steady }, Some(kernel.signal(it)))
            }
            _ => match operands.iter().map(|&it| self.nodes[it].time).max().unwrap_or(Time::Steady) {
                Time::Stage(stage) => (Time::Stage(stage + 1), None),
                other => (other, None),
            },
        };
        let known = self.nodes.iter().position(|it| it.operands == operands && it.expr == expr);
        self.nodes.extend(known.is_none().then_some(Node { expr, operands, time, signal }));
        known.unwrap_or(self.nodes.len() - 1)
    }

    /// The signal that holds a node for the operators of a stage.
    fn at(&mut self, node: usize, stage: usize) -> String {
        let Node { expr, time, ref operands, ref signal } = self.nodes[node];
        let key = (node, if let Time::Stage(_) = time { stage } else { 0 });
        let signal = match (self.signals.get(&key).or(signal.as_ref().filter(|_| key.1 == 0)), time) {
            (Some(signal), _) => return signal.clone(),
            (None, Time::Stage(own)) if own < stage => {
                let earlier = self.at(node, stage - 1);
                self.register(expr, &earlier)
            }
            (None, _) => {
                let is_staged = matches!(time, Time::Stage(_));
                let operands =
                    operands.clone().into_iter().map(|it| self.at(it, stage - usize::from(is_staged))).collect_vec();
                let result = self.design.operator(expr, &operands);
                if is_staged { self.register(expr, &result) } else { result }
            }
        };
        self.signals.insert(key, signal.clone());
        signal
    }

    fn register(&mut self, like: &Expr, input: &str) -> String {
        let register = self.design.signal(like.ty);
        self.transfers.push(format!("{register} <= {input};"));
        register
    }
}
