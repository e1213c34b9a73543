//! Expressions and generators.

use std::mem;

use raise_scop::Span;

use super::MAX_HEIGHT;
use super::ast::{BinaryOp, Expr, ExprKind, Generator, UnaryOp};
use super::lexer::{TokenKind, radix, unquote};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;

/// With how tightly it binds.
pub fn binary_operator(text: &str) -> Option<(BinaryOp, u8)> {
    Some(match text {
        "or" | "||" => (BinaryOp::Or, 1),
        "and" | "&&" => (BinaryOp::And, 2),
        "|" => (BinaryOp::BitOr, 3),
        "^" => (BinaryOp::BitXor, 4),
        "&" => (BinaryOp::BitAnd, 5),
        "=" | "==" => (BinaryOp::Equal, 6),
        "!=" => (BinaryOp::NotEqual, 6),
        "<" => (BinaryOp::Less, 7),
        "<=" => (BinaryOp::LessEqual, 7),
        ">" => (BinaryOp::Greater, 7),
        ">=" => (BinaryOp::GreaterEqual, 7),
        "<<" => (BinaryOp::ShiftLeft, 8),
        ">>" => (BinaryOp::ShiftRight, 8),
        "+" => (BinaryOp::Add, 9),
        "-" => (BinaryOp::Subtract, 9),
        "*" => (BinaryOp::Multiply, 10),
        "/" => (BinaryOp::Divide, 10),
        "div" => (BinaryOp::IntDivide, 10),
        "mod" | "%" => (BinaryOp::Modulo, 10),
        "**" => (BinaryOp::Power, 11),
        _ => return None,
    })
}

pub fn unary_operator(text: &str) -> Option<UnaryOp> {
    Some(match text {
        "-" => UnaryOp::Negate,
        "not" | "!" => UnaryOp::Not,
        "~" => UnaryOp::Complement,
        "#" => UnaryOp::Length,
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|p| {
            let start = p.here();
            let first = p.chain(0)?;
            let kind = if p.eat("..") {
                ExprKind::Range(Box::new(first), Box::new(p.chain(0)?))
            } else if p.is_tycho() && p.eat("in") {
                p.chain(0)?;
                ExprKind::Unsupported(p.unsupported("tests of membership", start))
            } else {
                return Ok(first);
            };
            Ok(Expr { kind, span: p.since(start) })
        })
    }

    pub fn expressions(&mut self) -> Parsed<Vec<Expr>> {
        self.commas(Self::expression)
    }

    /// Reads operands between operators that bind more tightly than `loosest`.
    fn chain(&mut self, loosest: u8) -> Parsed<Expr> {
        let (start, siblings) = (self.here(), mem::take(&mut self.height));
        let mut left = self.unary()?;
        while let Some((op, level)) = binary_operator(self.peek(0).text).filter(|&(_, level)| level > loosest) {
            self.advance();
            let groups_to_the_right = op == BinaryOp::Power && self.is_tycho();
            let right = if groups_to_the_right { self.nested(|p| p.chain(level - 1))? } else { self.chain(level)? };
            left = self.node(ExprKind::Binary(op, Box::new(left), Box::new(right)), start)?;
        }
        self.height = self.height.max(siblings);
        Ok(left)
    }

    fn node(&mut self, kind: ExprKind, start: Span) -> Parsed<Expr> {
        self.height += 1;
        if self.height >= MAX_HEIGHT {
            return Err(self.give_up(format!("this expression is more than {MAX_HEIGHT} operators deep")));
        }
        Ok(Expr { kind, span: self.since(start) })
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let start = self.here();
        let op = unary_operator(self.peek(0).text);
        if op.is_none() && !self.at_any(&["dom", "rng"]) {
            return self.postfix();
        }
        self.advance();
        let operand = Box::new(self.nested(Self::unary)?);
        let kind = op.map_or(ExprKind::Unsupported(self.unsupported("maps", start)), |op| ExprKind::Unary(op, operand));
        self.node(kind, start)
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        self.annotations()?;
        let start = self.here();
        let kind = self.primary()?;
        let mut value = self.node(kind, start)?;
        loop {
            if self.eat("[") {
                let indices = self.expressions()?;
                self.expect("]")?;
                for index in indices {
                    value = self.node(ExprKind::Index(Box::new(value), Box::new(index)), start)?;
                }
            } else if let Some(what) = self.member()? {
                value = self.node(ExprKind::Unsupported(self.unsupported(what, start)), start)?;
            } else if self.is_tycho() && self.at("(") {
                self.skip_brackets();
                value = self.node(ExprKind::Unsupported(self.unsupported("functions as values", start)), start)?;
            } else {
                return Ok(value);
            }
        }
    }

    /// Skips `.field` or `.#1`, and says what has such members.
    pub fn member(&mut self) -> Parsed<Option<&'static str>> {
        if !self.is_tycho() || !self.eat(".") {
            return Ok(None);
        }
        if self.eat("#") {
            self.advance();
            return Ok(Some("tuples"));
        }
        self.name().map(|_| Some("algebraic types"))
    }

    fn primary(&mut self) -> Parsed<ExprKind> {
        let start = self.here();
        if let Some(literal) = self.literal() {
            return literal;
        }
        let what = match self.keyword() {
            "(" => return self.parenthesised(),
            "[" => return self.collection("[", "]"),
            "if" => return self.conditional(),
            "let" => {
                self.advance();
                let variables = self.locals()?;
                self.expect(":")?;
                let body = self.expression()?;
                self.end("let", start)?;
                return Ok(ExprKind::Let(variables, Box::new(body)));
            }
            "old" => {
                self.advance();
                return self.name().map(ExprKind::Old);
            }
            "null" => {
                self.advance();
                "null values"
            }
            "{" if self.is_tycho() => self.collection("{", "}").map(|_| "sets")?,
            "map" => {
                self.advance();
                self.skip_brackets();
                "maps"
            }
            "lambda" | "proc" => self.anonymous_routine().map(|()| "functions as values")?,
            "case" => self.case(":", |p| p.expression().map(drop)).map(|()| "patterns")?,
            _ if self.is_name(0) => return self.reference(),
            _ => return Err(self.expected("an expression")),
        };
        Ok(ExprKind::Unsupported(self.unsupported(what, start)))
    }

    fn literal(&mut self) -> Option<Parsed<ExprKind>> {
        let token = self.peek(0);
        let literal = match token.kind {
            TokenKind::Int => {
                let (radix, digits) = radix(token.text);
                let is_well_formed = digits.chars().all(|digit| digit.is_digit(radix));
                let problem =
                    if is_well_formed { "this number is too large" } else { "a number that starts with 0 is octal" };
                i128::from_str_radix(digits, radix).map(ExprKind::Int).map_err(|_| problem)
            }
            TokenKind::Float => {
                let value = token.text.parse().ok().filter(|value: &f64| value.is_finite());
                value.map(ExprKind::Float).ok_or("this number is too large")
            }
            TokenKind::Quoted if self.is_tycho() && token.text.starts_with('\'') => {
                unquote(token.text).parse().map(ExprKind::Char).map_err(|_| "single quotes hold one character")
            }
            TokenKind::Quoted => Ok(ExprKind::String(unquote(token.text))),
            _ => Ok(ExprKind::Bool(token.text.parse().ok()?)),
        };
        let literal = literal.map_err(|problem| self.fail(Diagnostic::error(token.span, problem)));
        self.advance();
        Some(literal)
    }

    fn reference(&mut self) -> Parsed<ExprKind> {
        let path = self.path()?;
        if !self.at("(") {
            return Ok(ExprKind::Variable(path));
        }
        if self.is_tycho() && self.peek(self.past_brackets(0)).text == "(" {
            self.skip_brackets();
            self.skip_brackets();
            return Ok(ExprKind::Unsupported(self.unsupported("functions as values and generic types", path.span)));
        }
        Ok(ExprKind::Call(path, self.bracketed("(", ")", Self::expression)?))
    }

    fn parenthesised(&mut self) -> Parsed<ExprKind> {
        let start = self.advance().span;
        let value = self.expression()?;
        let kind = if self.eat("as") {
            ExprKind::Cast(Box::new(value), Box::new(self.ty()?))
        } else if self.is_tycho() && self.eat(",") {
            self.expressions()?;
            ExprKind::Unsupported(self.unsupported("tuples", start))
        } else {
            value.kind
        };
        self.expect(")").map(|()| kind)
    }

    pub fn collection(&mut self, open: &str, close: &str) -> Parsed<ExprKind> {
        self.expect(open)?;
        let elements = if self.at(close) { Vec::new() } else { self.expressions()? };
        let generators = self.after(":", |p| p.generators("for"))?.unwrap_or_default();
        if !self.eat(close) {
            return Err(self.expected(&format!("`,` or `{close}`")));
        }
        Ok(ExprKind::List(elements, generators))
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        let start = self.advance().span;
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat("elsif") {
            let condition = self.expression()?;
            self.expect("then")?;
            branches.push((condition, self.expression()?));
        }
        self.expect("else")?;
        let otherwise = self.expression()?;
        self.end("if", start)?;
        Ok(ExprKind::If(branches, Box::new(otherwise)))
    }

    /// Each starts with the keyword.
    pub fn generators(&mut self, keyword: &str) -> Parsed<Vec<Generator>> {
        self.expect(keyword)?;
        self.more_generators(keyword, Vec::new())
    }

    fn more_generators(&mut self, keyword: &str, mut generators: Vec<Generator>) -> Parsed<Vec<Generator>> {
        self.annotations()?;
        let ty = self.optional_type()?;
        let names = self.commas(Self::name)?;
        self.expect("in")?;
        let collection = self.expression()?;
        self.check_count(generators.len() + names.len())?;
        for name in names {
            generators.push(Generator { name, ty: ty.clone(), collection: collection.clone(), filters: Vec::new() });
        }
        while self.eat(",") {
            if self.eat(keyword) {
                return self.more_generators(keyword, generators);
            }
            self.is_beyond_orcc = true;
            let filter = self.expression()?;
            if let Some(last) = generators.last_mut() {
                last.filters.push(filter);
                self.check_count(last.filters.len())?;
            }
        }
        Ok(generators)
    }

    /// Skips a `case`, whose alternatives have their bodies after `separator`.
    pub fn case(&mut self, separator: &str, body: impl Fn(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let start = self.advance().span;
        self.expression()?;
        self.expect("of")?;
        while !self.at_end() {
            while !self.at_any(&["guard", separator]) && !self.at_end() && !self.is_done() {
                self.skip_brackets();
            }
            self.after("guard", Self::expressions)?;
            self.expect(separator)?;
            body(self)?;
            self.expect("end")?;
        }
        self.end("case", start)
    }
}
