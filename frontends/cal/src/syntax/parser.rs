//! The parser's position among the tokens, its errors, and how it goes on after one.

use raise_scop::Span;

use super::ast::{Dialect, Name, Path, Unsupported};
use super::lexer::{Lexer, Token, TokenKind};
use super::{MAX_ERRORS, MAX_NESTING};
use crate::diagnostic::{Diagnostic, Reported};
use crate::sources::join;

pub type Parsed<T> = Result<T, Reported>;

/// Other words of the grammar are keywords only where a name cannot stand.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "action", "actor", "and", "begin", "div", "do", "else", "elsif", "end", "false", "for", "foreach", "function",
    "guard", "if", "import", "in", "initialize", "mod", "not", "or", "priority", "procedure", "repeat", "schedule",
    "then", "true", "var", "while",
];

#[rustfmt::skip]
const TYCHO_KEYWORDS: &[&str] = &[
    "alias", "as", "case", "dom", "entities", "external", "invariant", "lambda", "let", "local", "map",
    "namespace", "network", "null", "of", "old", "private", "proc", "public", "rng", "structure", "type",
];

/// In Tycho each may follow `end`, as in `endif`.
#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "action", "actor", "case", "foreach", "function", "if", "initialize", "invariant", "lambda", "let", "priority",
    "proc", "procedure", "schedule", "while",
];

pub struct Parser<'a> {
    /// The last is the end of the text.
    tokens: Vec<Token<'a>>,
    position: usize,
    pub dialect: Dialect,
    errors: Vec<Diagnostic>,
    /// An error before this position is taken to follow from the last one.
    quiet_until: usize,
    depth: usize,
    /// Of the highest expression since this was last cleared.
    pub height: usize,
    pub is_in_process: bool,
    /// Whether something was read that RVC-CAL lacks.
    pub is_beyond_orcc: bool,
    /// What the actor being read has no other place for.
    pub unsupported: Vec<Unsupported>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, offset: usize, dialect: Dialect) -> Self {
        let mut tokens: Vec<_> = Lexer::new(text, offset).collect();
        let end = tokens.last().map_or(offset, |last| last.span.end);
        tokens.push(Token { kind: TokenKind::End, text: "", span: Span { start: end, end } });
        Self {
            tokens,
            position: 0,
            dialect,
            errors: Vec::new(),
            quiet_until: 0,
            depth: 0,
            height: 0,
            is_in_process: false,
            is_beyond_orcc: false,
            unsupported: Vec::new(),
        }
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        self.errors
    }

    pub fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek(0);
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    pub fn here(&self) -> Span {
        self.peek(0).span
    }

    /// From there to the last token that was read.
    pub fn since(&self, start: Span) -> Span {
        join(start, self.tokens[self.position.saturating_sub(1)].span)
    }

    pub fn is_done(&self) -> bool {
        self.peek(0).kind == TokenKind::End
    }

    pub fn is_tycho(&self) -> bool {
        self.dialect == Dialect::Tycho
    }

    /// The next token, unless it is a name in this dialect though a keyword in the other.
    pub fn keyword(&self) -> &'a str {
        let text = self.peek(0).text;
        if !self.is_tycho() && TYCHO_KEYWORDS.contains(&text) { "" } else { text }
    }

    pub fn at(&self, text: &str) -> bool {
        self.peek(0).text == text && self.keyword() == text
    }

    pub fn at_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.keyword())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.at(text);
        self.position += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn is_name(&self, ahead: usize) -> bool {
        let Token { kind, text, .. } = self.peek(ahead);
        let is_tycho_keyword = || TYCHO_KEYWORDS.contains(&text) || is_long_end(text);
        kind == TokenKind::Word && !KEYWORDS.contains(&text) && !(self.is_tycho() && is_tycho_keyword())
    }

    pub fn name(&mut self) -> Parsed<Name> {
        if self.is_name(0) { self.word() } else { Err(self.expected("a name")) }
    }

    /// A name where a keyword can mean nothing else. Another dialect may have declared it.
    pub fn word(&mut self) -> Parsed<Name> {
        if self.peek(0).kind != TokenKind::Word {
            return Err(self.expected("a name"));
        }
        let token = self.advance();
        Ok(Name { text: token.text.to_owned(), span: token.span })
    }

    pub fn path(&mut self) -> Parsed<Path> {
        let first = if self.peek(1).text == "." { self.word()? } else { self.name()? };
        let mut path = Path::from(first);
        while self.at(".") && self.peek(1).kind == TokenKind::Word {
            self.advance();
            path.parts.push(self.advance().text.to_owned());
        }
        path.span = self.since(path.span);
        Ok(path)
    }

    pub fn at_end(&self) -> bool {
        self.at("end") || (self.is_tycho() && is_long_end(self.peek(0).text))
    }

    /// Reads the end of what `keyword` opened.
    pub fn end(&mut self, keyword: &str, opening: Span) -> Parsed<()> {
        if self.at_end() && ["", keyword].contains(&&self.peek(0).text["end".len()..]) {
            self.advance();
            return Ok(());
        }
        let error = self.mismatch("`end`").label(opening, format!("to close this `{keyword}`"));
        Err(self.fail(error))
    }

    /// If it is missing before something that can start anew, the parser goes on as if it were there.
    pub fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(";") {
            return Ok(());
        }
        if self.peek(0).kind != TokenKind::Word {
            return Err(self.expected("`;`"));
        }
        let end = self.since(Span::default()).end;
        self.fail(Diagnostic { span: Some(Span { start: end, end }), ..self.mismatch("`;`") });
        Ok(())
    }

    pub fn end_of_text(&mut self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    /// One or more, between commas.
    pub fn commas<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number, between commas and brackets.
    pub fn bracketed<T>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let items = if self.at(close) { Vec::new() } else { self.commas(item)? };
        if self.eat(close) { Ok(items) } else { Err(self.expected(&format!("`,` or `{close}`"))) }
    }

    /// What follows the keyword, if that comes next.
    pub fn after<T>(&mut self, keyword: &str, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat(keyword).then(|| item(self)).transpose()
    }

    /// Every recursion of the grammar goes through here.
    pub fn nested<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.check_count(self.depth)?;
        self.depth += 1;
        let result = item(self);
        self.depth -= 1;
        result
    }

    /// Checks the length of a sequence that later stages treat as a nest.
    pub fn check_count(&mut self, count: usize) -> Parsed<()> {
        if count < MAX_NESTING {
            Ok(())
        } else {
            Err(self.give_up(format!("this is nested more than {MAX_NESTING} deep")))
        }
    }

    /// How far ahead the token after the brackets that open there is.
    pub fn past_brackets(&self, mut ahead: usize) -> usize {
        let mut open = 0;
        loop {
            match self.peek(ahead).text {
                "(" | "[" | "{" => open += 1,
                ")" | "]" | "}" => open -= 1,
                "" => return ahead,
                _ => {}
            }
            ahead += 1;
            if open <= 0 {
                return ahead;
            }
        }
    }

    /// Skips one token, or all that it opens.
    pub fn skip_brackets(&mut self) {
        self.position += self.past_brackets(0);
    }

    /// Says whether `@native` was among them. No other means anything here.
    pub fn annotations(&mut self) -> Parsed<bool> {
        let mut is_native = false;
        while self.eat("@") {
            is_native |= self.word()?.text == "native";
            if self.at("(") {
                self.skip_brackets();
            }
        }
        // Early versions of Orcc have a keyword for it.
        Ok((matches!(self.peek(1).text, "function" | "procedure") && self.eat("native")) || is_native)
    }

    pub fn unsupported(&self, what: &'static str, start: Span) -> Unsupported {
        Unsupported { what, span: self.since(start) }
    }

    /// Makes the actor being read one that cannot be compiled.
    pub fn refuse_actor(&mut self, what: &'static str, start: Span) {
        self.unsupported.push(self.unsupported(what, start));
    }

    fn mismatch(&self, expected: &str) -> Diagnostic {
        let Token { kind, text, span } = self.peek(0);
        let found = match kind {
            TokenKind::Invalid(message) => return Diagnostic::error(span, message),
            TokenKind::End => "the end of the text".to_owned(),
            TokenKind::Quoted => "a string".to_owned(),
            TokenKind::Word if !self.is_name(0) => format!("the keyword `{text}`"),
            _ => format!("`{}`", &text[..text.len().min(40)]),
        };
        Diagnostic::error(span, format!("expected {expected}, found {found}"))
    }

    pub fn expected(&mut self, what: &str) -> Reported {
        self.fail(self.mismatch(what))
    }

    pub fn fail(&mut self, error: Diagnostic) -> Reported {
        // Recovery may have skipped an `end`, which is then missed at the end of the text.
        if self.errors.is_empty() || (self.position >= self.quiet_until && !self.is_done()) {
            self.errors.push(error);
        }
        self.quiet_until = self.position + 2;
        if self.errors.len() >= MAX_ERRORS {
            self.position = self.tokens.len() - 1;
        }
        Reported
    }

    /// Reports an error after which nothing more is read.
    pub fn give_up(&mut self, message: String) -> Reported {
        if self.errors.is_empty() || !self.is_done() {
            self.errors.push(Diagnostic::error(self.here(), message));
        }
        self.position = self.tokens.len() - 1;
        Reported
    }

    /// Reads an item. After an error in it, skips to where `resumes` holds, and by at least one token.
    pub fn recovering<T>(
        &mut self,
        item: impl FnOnce(&mut Self) -> Parsed<T>,
        resumes: impl Fn(&Self) -> bool,
    ) -> Option<T> {
        let start = self.position;
        let result = item(self);
        if result.is_err() {
            if self.position == start {
                self.advance();
            }
            while !self.is_done() && !resumes(self) {
                self.advance();
            }
            self.quiet_until = self.position + 1;
        }
        result.ok()
    }

    /// Reads something that has no statements in it. After an error, skips to one of `stops` or to the end of the
    /// block, but not to one that belongs to a conditional expression.
    pub fn recovering_flat<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>, stops: &[&str]) -> Option<T> {
        let start = self.position;
        let result = item(self);
        if result.is_err() && !self.is_done() {
            let failure = std::mem::replace(&mut self.position, start);
            let mut open = 0_usize;
            while !self.is_done() {
                let is_stop = self.at(";") || (open == 0 && (self.at_end() || self.at_any(stops)));
                if is_stop && self.position >= failure {
                    break;
                }
                open = if self.at_end() {
                    open.saturating_sub(1)
                } else {
                    open + usize::from(self.at_any(&["if", "let"]))
                };
                self.advance();
            }
            self.quiet_until = self.position + 1;
        }
        result.ok()
    }

    /// Reads an item and its semicolon, and skips both after an error.
    pub fn terminated<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>, stops: &[&str]) -> Option<T> {
        let start = self.position;
        let result = self.recovering_flat(|p| item(p).and_then(|item| p.semicolon().map(|()| item)), stops);
        if result.is_none() && !self.eat(";") && self.position == start {
            self.advance();
        }
        result
    }
}

fn is_long_end(word: &str) -> bool {
    word.strip_prefix("end").is_some_and(|block| BLOCKS.contains(&block))
}
