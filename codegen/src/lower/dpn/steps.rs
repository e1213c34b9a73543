//! The function that fires an actor's actions for as long as it can: `int run(void *state, struct port *ports)`.
//!
//! Each state is a block, and a transition is a jump. The scalars and the cursors are copied in at the start and out
//! at the end, so that LLVM keeps them in registers. The result says whether the actor must run again at once.

use itertools::Itertools;
use melior::ir::Region;

use super::actions::{body_symbol, guard_symbol};
use super::ports::{self, Port};
use super::read::{Action, Actor};
use super::variables::{Bases, Layout};
use crate::builder::{Builder, Comparison, Value};

/// After so many firings that use no port, the other actors get their turn.
const TURN: i64 = 1 << 12;

/// Gives the symbol of the function.
pub fn define<'c>(b: Builder<'c>, actor: &Actor<'c>, layout: &Layout<'c>) -> String {
    let [run, step] = ["run", "step"].map(|name| format!("{}.{name}", actor.symbol));
    define_step(b, &step, actor, layout);
    b.function(&run, &[b.pointer_type(); 2], &[b.private()], |b, arguments| {
        let (state, records) = (arguments[0], arguments[1]);
        let cursors =
            (0..actor.ports.len()).map(|position| b.load(ports::record(b, records, position), b.pointer_type()));
        let arguments = [state, b.moved_by(state, layout.scalar_bytes), records].into_iter().chain(cursors);
        b.call(&step, &arguments.collect_vec(), &[b.integer_type(32)])
    });
    run
}

/// It takes the scalars, the arrays, the ports and each cursor, so that it can promise that they do not overlap.
fn define_step<'c>(module: Builder<'c>, symbol: &str, actor: &Actor<'c>, layout: &Layout<'c>) {
    let parameters = vec![module.pointer_type(); 3 + actor.ports.len()];
    let (region, b, arguments) = module.region(&parameters);
    let (state, records, word) = (arguments[0], arguments[2], b.integer_type(64));
    let scalars = b.allocate(word, layout.scalar_bytes / 8);
    b.copy(scalars, state, layout.scalar_bytes);
    let open = |(position, port)| Port::open(b, port, ports::record(b, records, position), arguments[3 + position]);
    let (ports, turn) = (actor.ports.iter().enumerate().map(open).collect(), b.allocate(word, 1));
    b.store(b.integer(word, TURN), turn);

    let (start, _) = b.append_block(&region, &[]);
    let states = actor.states.iter().map(|_| b.append_block(&region, &[]).0).collect();
    let (exit, outcome) = b.append_block(&region, &[word, b.integer_type(32)]);
    let machine = Machine { actor, region: &region, bases: [scalars, arguments[1]], ports, turn, states, exit };
    machine.dispatch(b, b.load(scalars, word), start);
    layout.initialise(module, start, actor, machine.bases);
    machine.start(start);
    (0..actor.states.len()).for_each(|state| machine.state(state));

    exit.store(outcome[0], scalars);
    exit.copy(state, scalars, layout.scalar_bytes);
    machine.ports.iter().for_each(|port| port.publish(exit));
    exit.op("func.return").operands(&outcome[1..]).build();

    // A native may end a serial actor, and the runtime then reads its records.
    let promise = |position| b.parse_attribute(if position == 2 && actor.is_serial { "{}" } else { "{llvm.noalias}" });
    let promises = b.array(&(0..parameters.len()).map(promise).collect_vec());
    let attributes = [b.private(), ("arg_attrs", promises), ("passthrough", b.array(&[b.string("noinline")]))];
    module.function_of(symbol, &parameters, &[b.integer_type(32)], &attributes, region);
}

struct Machine<'a, 'c> {
    actor: &'a Actor<'c>,
    region: &'a Region<'c>,
    bases: Bases<'c>,
    ports: Vec<Port<'c>>,
    /// Where the firings are counted that are left of a [`TURN`].
    turn: Value<'c>,
    states: Vec<Builder<'c>>,
    /// It takes the number to remember, and the result.
    exit: Builder<'c>,
}

impl<'c> Machine<'_, 'c> {
    fn block(&self) -> Builder<'c> {
        self.exit.append_block(self.region, &[]).0
    }

    /// The remembered number is 0 before the first call, and then one more than the position of the state.
    fn dispatch(&self, b: Builder<'c>, number: Value<'c>, start: Builder<'c>) {
        let count = self.states.len();
        let cases = b.parse_attribute(&format!("dense<[{}]> : vector<{count}xi64>", (1..=count).join(", ")));
        let targets = [start].iter().chain(&self.states).map(|target| target.block()).collect_vec();
        let switch = b.op("cf.switch").segments(&[&[number], &[], &[]]).attribute("case_values", cases);
        switch.attribute("case_operand_segments", b.i32_array(&vec![0; count])).successors(&targets).build();
    }

    fn jump(&self, b: Builder<'c>, target: Builder<'c>) {
        b.op("cf.br").successors(&[target.block()]).build();
    }

    /// Ends a block, and gives those that follow if `condition` holds and if it does not.
    fn branch(&self, b: Builder<'c>, condition: Value<'c>) -> [Builder<'c>; 2] {
        let sides = [self.block(), self.block()];
        b.op("cf.cond_br").segments(&[&[condition], &[], &[]]).successors(&sides.map(Builder::block)).build();
        sides
    }

    fn leave(&self, b: Builder<'c>, state: usize, runs_again: bool) {
        let outcome =
            [b.integer(b.integer_type(64), state as i64 + 1), b.integer(b.integer_type(32), runs_again.into())];
        b.op("cf.br").operands(&outcome).successors(&[self.exit.block()]).build();
    }

    /// The runtime gives the first call a window of room at each output.
    fn start(&self, mut b: Builder<'c>) {
        if let Some(setup) = self.actor.setup {
            b.call(setup, &self.bases, &[]);
        }
        for action in self.actor.actions.iter().filter(|action| action.is_initialiser) {
            let [chosen, rest] = self.branch(b, self.guard(b, action));
            self.fire(chosen, action, false);
            self.leave(chosen, 0, true);
            b = rest;
        }
        self.leave(b, 0, true);
    }

    fn state(&self, state: usize) {
        let (mut b, transitions) = (self.states[state], &self.actor.states[state]);
        for (position, &(action, next)) in transitions.iter().enumerate() {
            let (action, rest) = (&self.actor.actions[action], self.block());
            b = match action.is_burst {
                true => self.try_burst(b, action, rest),
                false => self.try_action(b, action, state, rest, position + 1 == transitions.len()),
            };
            self.fire(b, action, position == 0 && next == state);
            self.go_on(b, action, next);
            b = rest;
        }
        self.leave(b, state, false);
    }

    /// Gives the block in which the action fires. If it is not enabled, control goes to `rest`.
    fn try_action(
        &self,
        mut b: Builder<'c>,
        action: &Action,
        state: usize,
        rest: Builder<'c>,
        is_last: bool,
    ) -> Builder<'c> {
        let rates = |is_input| self.rates(action).filter(move |(port, _)| port.is_input == is_input);
        for (port, tokens) in rates(true) {
            let [enough, mut lacking] = self.branch(b, port.has(b, tokens));
            port.want(lacking, tokens);
            if !is_last {
                // The tokens may be there, so an action of lower priority must not take this one's turn.
                let [cut, whole] = self.branch(lacking, port.is_cut(lacking));
                self.leave(cut, state, true);
                lacking = whole;
            }
            self.jump(lacking, rest);
            b = enough;
        }
        b = self.require(b, self.guard(b, action), rest);
        for (port, tokens) in rates(false) {
            let [enough, lacking] = self.branch(b, port.has(b, tokens));
            port.want(lacking, tokens);
            self.leave(lacking, state, false);
            b = enough;
        }
        b
    }

    /// Likewise, but it waits for nothing. Its guard reads no token.
    fn try_burst(&self, b: Builder<'c>, action: &Action, rest: Builder<'c>) -> Builder<'c> {
        let chosen = self.require(b, self.guard(b, action), rest);
        self.rates(action).fold(chosen, |b, (port, tokens)| self.require(b, port.has(b, tokens), rest))
    }

    fn require(&self, b: Builder<'c>, condition: Value<'c>, otherwise: Builder<'c>) -> Builder<'c> {
        let [holds, fails] = self.branch(b, condition);
        self.jump(fails, otherwise);
        holds
    }

    fn rates(&self, action: &Action) -> impl Iterator<Item = (&Port<'c>, i64)> {
        action.rates.iter().map(|&(port, tokens)| (&self.ports[port], tokens))
    }

    fn guard(&self, b: Builder<'c>, action: &Action) -> Value<'c> {
        if action.guard.is_none() {
            return b.boolean(true);
        }
        let windows = self.rates(action).filter(|(port, _)| port.is_input).map(|(port, _)| port.cursor(b));
        b.call(&guard_symbol(self.actor, action), &windows.chain(self.bases).collect_vec(), &[b.integer_type(1)])[0]
    }

    /// If `is_unopposed`, the action would fire again as long as its tokens and its room last.
    fn fire(&self, b: Builder<'c>, action: &Action, is_unopposed: bool) {
        let most =
            self.rates(action).filter(|_| action.repeats && is_unopposed).map(|(port, tokens)| port.firings(b, tokens));
        let firings = most.reduce(|least, next| b.binary("arith.minui", least, next));
        let firings = firings.unwrap_or_else(|| b.integer(b.integer_type(64), 1));
        let windows = self.rates(action).map(|(port, _)| port.cursor(b));
        let arguments = windows.chain(action.repeats.then_some(firings)).chain(self.bases).collect_vec();
        b.call(&body_symbol(self.actor, action), &arguments, &[]);
        for (port, tokens) in self.rates(action) {
            port.advance(b, tokens, firings);
            if self.actor.is_serial {
                port.publish(b);
            }
        }
    }

    fn go_on(&self, b: Builder<'c>, fired: &Action, next: usize) {
        if !fired.rates.is_empty() {
            return self.jump(b, self.states[next]);
        }
        let word = b.integer_type(64);
        let left = b.sub(b.load(self.turn, word), b.integer(word, 1));
        b.store(left, self.turn);
        let [within, over] = self.branch(b, b.compare(left, Comparison::NotEqual, b.integer(word, 0)));
        self.jump(within, self.states[next]);
        self.leave(over, next, true);
    }
}
