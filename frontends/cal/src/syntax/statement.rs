//! Statements.

use raise_scop::Span;

use super::ast::{Expr, Path, Pattern, Place, Stmt, StmtKind, Variable};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;

/// What ends a run of statements, other than an `end`. Most do so only where that is missing.
const CLOSERS: &[&str] =
    &["else", "elsif", "action", "initialize", "function", "procedure", "schedule", "priority", "actor", "network"];

/// The conditions and the bodies of an `if`, and the body of its `else`.
pub type Branches<T> = (Vec<(Expr, Vec<T>)>, Vec<T>);

impl Parser<'_> {
    pub fn statements(&mut self) -> Parsed<Vec<Stmt>> {
        self.nested(|p| {
            let mut statements = Vec::new();
            while !p.is_done() && !p.at_end() && !p.at_any(CLOSERS) && p.action_keyword().is_none() {
                p.annotations()?;
                let start = p.here();
                let kind = match p.keyword() {
                    "if" => Some(p.branches(Self::statements).map(|(branches, last)| StmtKind::If(branches, last))?),
                    "while" | "foreach" => p.repetition()?,
                    "begin" => Some(p.block()?),
                    "case" => {
                        p.case("do", |p| p.statements().map(drop))?;
                        Some(StmtKind::Unsupported(p.unsupported("patterns", start)))
                    }
                    _ => p.terminated(Self::simple_statement, &["else", "elsif", "while", "foreach"]),
                };
                statements.extend(kind.map(|kind| Stmt { kind, span: p.since(start) }));
            }
            Ok(statements)
        })
    }

    pub fn branches<T>(&mut self, body: impl Fn(&mut Self) -> Parsed<Vec<T>>) -> Parsed<Branches<T>> {
        let start = self.advance().span;
        let mut branches = Vec::new();
        loop {
            let condition = self.header(Self::expression, "then");
            let body = body(self)?;
            branches.extend(condition.map(|condition| (condition, body)));
            if !self.eat("elsif") {
                break;
            }
        }
        let otherwise = self.after("else", body)?.unwrap_or_default();
        self.end("if", start)?;
        Ok((branches, otherwise))
    }

    /// Reads what comes before a body, and the keyword between them. The body is read even if they are wrong.
    pub fn header<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>, keyword: &str) -> Option<T> {
        let starts = ["then", "do", "generate", ";"];
        let header = self.recovering_flat(|p| item(p).and_then(|item| p.expect(keyword).map(|()| item)), &starts);
        if header.is_none() && self.at_any(&starts) {
            self.advance();
        }
        header
    }

    fn repetition(&mut self) -> Parsed<Option<StmtKind>> {
        let start = self.here();
        if self.eat("while") {
            let header = self.header(|p| Ok((p.expression()?, p.var_clause()?)), "do");
            let body = self.statements()?;
            self.end("while", start)?;
            let span = self.since(start);
            return Ok(header.map(|(condition, variables)| StmtKind::While(condition, scoped(variables, body, span))));
        }
        let header = self.header(|p| Ok((p.generators("foreach")?, p.var_clause()?)), "do");
        let body = self.statements()?;
        self.end("foreach", start)?;
        let span = self.since(start);
        Ok(header.map(|(generators, variables)| StmtKind::Foreach(generators, scoped(variables, body, span))))
    }

    fn block(&mut self) -> Parsed<StmtKind> {
        let start = self.advance().span;
        self.is_beyond_orcc = true;
        let variables = if self.at("var") { self.header(Self::var_clause, "do") } else { None };
        let body = self.statements()?;
        self.end("begin", start)?;
        Ok(StmtKind::Block(variables.unwrap_or_default(), body))
    }

    fn simple_statement(&mut self) -> Parsed<StmtKind> {
        if !self.is_name(0) {
            return Err(self.expected("a statement"));
        }
        match self.peek(1).text {
            "-->" => return self.transfer(|p| p.path().and_then(|path| p.place(path))).map(StmtKind::Read),
            "<--" => return self.transfer(Self::expression).map(StmtKind::Write),
            _ => {}
        }
        let path = self.path()?;
        if self.at("(") {
            return Ok(StmtKind::Call(path, self.bracketed("(", ")", Self::expression)?));
        }
        let place = self.place(path)?;
        if let Some(what) = self.member()? {
            while !self.at_any(&[":=", ";"]) && !self.is_done() {
                self.skip_brackets();
            }
            self.expect(":=")?;
            self.expression()?;
            return Ok(StmtKind::Unsupported(self.unsupported(what, place.span)));
        }
        self.expect(":=")?;
        Ok(StmtKind::Assign(place, self.expression()?))
    }

    fn place(&mut self, variable: Path) -> Parsed<Place> {
        let indices = self.indices()?;
        Ok(Place { span: self.since(variable.span), variable, indices })
    }

    pub fn indices(&mut self) -> Parsed<Vec<Expr>> {
        let mut indices = Vec::new();
        while self.eat("[") {
            indices.extend(self.expressions()?);
            self.expect("]")?;
            self.check_count(indices.len())?;
        }
        Ok(indices)
    }

    fn transfer<T>(&mut self, token: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Pattern<T>> {
        let port = self.name()?;
        if !self.is_in_process {
            return Err(
                self.fail(Diagnostic::error(self.here(), "only a process reads and writes ports by statements"))
            );
        }
        self.advance();
        let tokens = self.commas(token)?;
        let repeat = self.after("repeat", Self::expression)?;
        Ok(Pattern { span: self.since(port.span), port, index: None, tokens, repeat })
    }
}

/// Gives the body of a loop the variables of its header.
fn scoped(variables: Vec<Variable>, body: Vec<Stmt>, span: Span) -> Vec<Stmt> {
    if variables.is_empty() { body } else { vec![Stmt { kind: StmtKind::Block(variables, body), span }] }
}
