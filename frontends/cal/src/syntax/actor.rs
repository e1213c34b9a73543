//! Actors, with their actions and schedules.

use std::mem;

use super::ast::{
    Action, Actor, Declaration, Expr, Generator, Linkage, Name, Path, Pattern, Port, Process, Regexp, Schedule,
    Transition,
};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;

/// What only a member of an actor or the next entity starts with.
const STARTS: &[&str] =
    &["action", "initialize", "function", "procedure", "schedule", "priority", "external", "actor", "network"];

impl<'a> Parser<'a> {
    pub fn actor(&mut self, linkage: Option<Linkage>) -> Parsed<Declaration> {
        let start = self.advance().span;
        self.unsupported.clear();
        let mut actor = Actor {
            name: self.name()?,
            span: start,
            linkage: linkage.unwrap_or(Linkage::Defined),
            type_parameters: Vec::new(),
            parameters: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            variables: Vec::new(),
            functions: Vec::new(),
            procedures: Vec::new(),
            initialisers: Vec::new(),
            actions: Vec::new(),
            schedule: None,
            priorities: Vec::new(),
            process: None,
            unsupported: Vec::new(),
        };
        let header = |p: &mut Self| {
            (actor.type_parameters, actor.parameters) = p.entity_parameters()?;
            (actor.inputs, actor.outputs) = p.signature()?;
            if linkage.is_some() && p.eat(";") { Ok(false) } else { p.expect(":").map(|()| true) }
        };
        if self.recovering(header, Self::at_member).unwrap_or(true) {
            while !self.is_done() && !self.at_end() && !self.at_next_entity() {
                self.recovering(|p| p.actor_member(&mut actor), Self::at_member);
            }
            self.end("actor", start)?;
        }
        actor.span = self.since(start);
        actor.unsupported = mem::take(&mut self.unsupported);
        Ok(Declaration::Actor(Box::new(actor)))
    }

    fn at_member(&self) -> bool {
        self.at_any(STARTS)
    }

    fn at_next_entity(&self) -> bool {
        self.at_any(&["actor", "network"]) || (self.at("external") && self.peek(1).text == "actor")
    }

    /// The inputs and the outputs of an entity.
    pub fn signature(&mut self) -> Parsed<(Vec<Port>, Vec<Port>)> {
        let inputs = if self.at("==>") { Vec::new() } else { self.commas(Self::port)? };
        self.expect("==>")?;
        let outputs = if self.at_any(&[":", ";"]) { Vec::new() } else { self.commas(Self::port)? };
        Ok((inputs, outputs))
    }

    fn port(&mut self) -> Parsed<Port> {
        self.annotations()?;
        Ok(Port { ty: self.optional_type()?, name: self.name()?, count: self.port_index()? })
    }

    pub fn port_index(&mut self) -> Parsed<Option<Expr>> {
        self.after("[", |p| {
            p.is_beyond_orcc = true;
            let start = p.here();
            // A set of ports means what a list of them does.
            let index =
                if p.at("{") { Expr { kind: p.collection("{", "}")?, span: p.since(start) } } else { p.expression()? };
            p.expect("]").map(|()| index)
        })
    }

    /// The keyword of the action that starts here, after its tag.
    pub fn action_keyword(&self) -> Option<&'a str> {
        let mut ahead = 0;
        while self.is_name(ahead) && self.peek(ahead + 1).text == "." {
            ahead += 2;
        }
        let is_tagged = self.peek(ahead + 1).text == ":" && self.is_name(ahead);
        Some(self.peek(if is_tagged { ahead + 2 } else { 0 }).text)
            .filter(|word| matches!(*word, "action" | "initialize"))
    }

    fn actor_member(&mut self, actor: &mut Actor) -> Parsed<()> {
        let is_native = self.annotations()?;
        let linkage = self.linkage(is_native);
        let start = self.here();
        match self.action_keyword().unwrap_or(self.keyword()) {
            "action" => {
                let action = self.action(actor)?;
                actor.actions.push(action);
            }
            "initialize" => {
                let action = self.action(actor)?;
                actor.initialisers.push(action);
            }
            "function" | "procedure" => match self.routine(linkage)? {
                Declaration::Function(function) => actor.functions.push(function),
                Declaration::Procedure(procedure) => actor.procedures.push(procedure),
                _ => {}
            },
            "foreach" => self.generated_actions(actor, &[])?,
            "priority" => {
                self.advance();
                while !self.at_end() && !self.at_member() && !self.is_done() {
                    actor.priorities.extend(self.terminated(Self::inequality, STARTS));
                }
                self.end("priority", start)?;
            }
            "schedule" | "repeat" | "do" if actor.schedule.is_some() || actor.process.is_some() => {
                return Err(self.fail(Diagnostic::error(start, "an actor has only one schedule or process")));
            }
            "schedule" => actor.schedule = Some(self.schedule()?),
            "repeat" | "do" => actor.process = Some(self.process()?),
            "invariant" => {
                self.advance();
                self.expressions()?;
                self.end("invariant", start)?;
            }
            _ if self.peek(0).text == "local" && self.peek(1).text == "fsm" => {
                while !self.at_end() && !self.is_done() {
                    self.advance();
                }
                self.refuse_actor("local state machines", start);
                self.end("local fsm", start)?;
            }
            _ if self.is_name(0) || self.at_any(&["(", "["]) => {
                actor.variables.extend(self.terminated(Self::variable, STARTS));
                if linkage == Some(Linkage::External) {
                    self.refuse_actor("external variables", start);
                }
            }
            _ => return Err(self.expected("a variable, a function, an action or `end`")),
        }
        Ok(())
    }

    fn process(&mut self) -> Parsed<Process> {
        let keyword = self.advance();
        (self.is_in_process, self.is_beyond_orcc) = (true, true);
        let body = self.statements();
        self.is_in_process = false;
        let body = body?;
        self.end(keyword.text, keyword.span)?;
        Ok(Process { repeats: keyword.text == "repeat", body, span: self.since(keyword.span) })
    }

    fn generated_actions(&mut self, actor: &mut Actor, outer: &[Generator]) -> Parsed<()> {
        let start = self.here();
        let generators = [outer, &self.generators("foreach")?].concat();
        self.check_count(generators.len())?;
        self.expect("generate")?;
        while !self.at_end() {
            self.annotations()?;
            if self.at("foreach") {
                self.nested(|p| p.generated_actions(actor, &generators))?;
            } else if self.action_keyword() == Some("action") {
                let action = self.action(actor)?;
                actor.actions.push(Action { generators: generators.clone(), ..action });
            } else {
                return Err(self.expected("an action"));
            }
        }
        self.end("foreach", start)
    }

    fn action(&mut self, actor: &Actor) -> Parsed<Action> {
        let start = self.here();
        let tag = if self.is_name(0) { Some(self.path()?) } else { None };
        self.eat(":");
        let keyword = self.advance();
        let is_case = self.eat("case");
        let action = self.action_rest(actor, keyword.text == "action")?;
        if is_case {
            self.expect("end")?;
            while self.eat("else") {
                self.action_rest(actor, true)?;
                self.expect("end")?;
            }
            self.end("case", keyword.span)?;
            self.refuse_actor("patterns", start);
        }
        self.end(keyword.text, keyword.span)?;
        Ok(Action { tag, span: self.since(start), ..action })
    }

    /// All between the keyword and the `end`.
    fn action_rest(&mut self, actor: &Actor, has_inputs: bool) -> Parsed<Action> {
        let mut action = Action::default();
        let header = |p: &mut Self| {
            if has_inputs {
                action.inputs = p.patterns(&actor.inputs, Self::token)?;
            }
            p.expect("==>")?;
            action.outputs = p.patterns(&actor.outputs, Self::expression)?;
            action.guards = p.after("guard", Self::expressions)?.unwrap_or_default();
            action.variables = p.var_clause()?;
            if p.at("do") || p.at_end() { Ok(()) } else { Err(p.expected("`do` or `end`")) }
        };
        let stops = [STARTS, &["do"]].concat();
        if self.recovering_flat(header, &stops).is_none() && !self.at("do") && !self.at_end() {
            return Err(self.expected("`do` or `end`"));
        }
        action.body = self.after("do", Self::statements)?.unwrap_or_default();
        Ok(action)
    }

    fn patterns<T>(&mut self, ports: &[Port], token: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<Pattern<T>>> {
        if !self.is_name(0) && !self.at("[") {
            return Ok(Vec::new());
        }
        let mut by_position = ports.iter();
        self.commas(|p| {
            let (start, next) = (p.here(), by_position.next());
            let (port, index) = if p.at("[") {
                p.is_beyond_orcc = true;
                let port = next.ok_or_else(|| p.fail(Diagnostic::error(start, "there is no port for this pattern")))?;
                (Name { text: port.name.text.clone(), span: start }, None)
            } else {
                let named = (p.name()?, p.port_index()?.map(Box::new));
                p.expect(":").map(|()| named)?
            };
            let tokens = p.bracketed("[", "]", &token)?;
            let repeat = p.after("repeat", Self::expression)?;
            Ok(Pattern { port, index, tokens, repeat, span: p.since(start) })
        })
    }

    fn token(&mut self) -> Parsed<Name> {
        let start = self.here();
        let is_plain = self.is_name(0) && !matches!(self.peek(1).text, "(" | "as");
        if is_plain || !self.is_tycho() || self.at_any(&[",", "]"]) {
            return self.name();
        }
        while !self.at_any(&[",", "]"]) && !self.is_done() {
            self.skip_brackets();
        }
        self.refuse_actor("patterns", start);
        Ok(Name { text: "_".to_owned(), span: start })
    }

    fn inequality(&mut self) -> Parsed<Vec<Path>> {
        let mut tags = vec![self.path()?];
        while tags.len() == 1 || self.at(">") {
            self.expect(">")?;
            tags.push(self.path()?);
        }
        Ok(tags)
    }

    fn schedule(&mut self) -> Parsed<Schedule> {
        let start = self.advance().span;
        let schedule = if self.eat("regexp") {
            Schedule::Regexp(self.regexp()?, self.since(start))
        } else {
            if self.peek(1).text != ":" {
                self.expect("fsm")?;
            }
            let initial = self.name()?;
            self.expect(":")?;
            let mut transitions = Vec::new();
            while !self.at_end() && !self.at_member() && !self.is_done() {
                self.terminated(|p| p.transitions(&mut transitions), STARTS);
            }
            Schedule::Fsm { initial, transitions }
        };
        self.end("schedule", start).map(|()| schedule)
    }

    /// Those that share a first state.
    fn transitions(&mut self, transitions: &mut Vec<Transition>) -> Parsed<()> {
        let from = self.name()?;
        loop {
            self.expect("(")?;
            let tags = self.commas(Self::path)?;
            self.expect(")")?;
            self.expect("-->")?;
            let to = self.name()?;
            if self.eat(".") {
                self.name()?;
                self.skip_brackets();
                self.refuse_actor("local state machines", to.span);
            }
            transitions.extend(tags.into_iter().map(|tag| Transition { from: from.clone(), tag, to: to.clone() }));
            if !self.eat("|") {
                return Ok(());
            }
        }
    }

    fn regexp(&mut self) -> Parsed<Regexp> {
        let mut choices = Vec::new();
        while choices.is_empty() || self.eat("|") {
            let mut sequence = vec![self.regexp_factor()?];
            while self.is_name(0) || self.at("(") {
                sequence.push(self.regexp_factor()?);
            }
            choices.push(Regexp::Sequence(sequence));
        }
        Ok(Regexp::Choice(choices))
    }

    fn regexp_factor(&mut self) -> Parsed<Regexp> {
        let factor = if self.eat("(") {
            let inner = self.nested(Self::regexp)?;
            self.expect(")").map(|()| inner)?
        } else {
            Regexp::Tag(self.path()?)
        };
        let (mut is_optional, mut repeats) = (false, false);
        while self.at_any(&["*", "**", "?"]) {
            is_optional = true;
            repeats |= self.advance().text != "?";
        }
        Ok(match (repeats, is_optional) {
            (true, _) => Regexp::Star(Box::new(factor)),
            (false, true) => Regexp::Optional(Box::new(factor)),
            (false, false) => factor,
        })
    }
}
