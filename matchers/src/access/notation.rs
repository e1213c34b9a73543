//! Access patterns as data, and the parser of their notation.

use std::fmt;
use std::str::FromStr;

use super::Kind;

/// A pattern in [the notation](super#notation) for accesses. It prints as it was written.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    pub(super) statements: Vec<Statement>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at column {column} of `{text}`")]
pub struct SyntaxError {
    pub text: String,
    /// Counts characters, from one.
    pub column: usize,
    pub expected: &'static str,
}

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub exhaustive: bool,
    pub references: Vec<Reference>,
}

#[derive(Clone, Debug)]
pub(super) struct Reference {
    pub kind: Option<Kind>,
    pub array: Array,
    pub subscripts: Vec<Subscript>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Array {
    Any,
    Placeholder(String),
    Called(String),
}

#[derive(Clone, Debug)]
pub(super) enum Subscript {
    Any { name: Option<String>, many: bool },
    Stride { by: Number, along: Option<String> },
    Affine(Affine),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Affine {
    /// Each index, with its coefficient.
    pub terms: Vec<(String, Number)>,
    pub constant: i128,
    pub offset: Option<Unknown>,
}

#[derive(Clone, Debug)]
pub(super) enum Number {
    Fixed(i128),
    Unknown(Unknown),
}

#[derive(Clone, Debug)]
pub(super) struct Unknown {
    pub name: Option<String>,
    /// Minus one after a minus sign, and otherwise one.
    pub sign: i128,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut parser = Parser::new(text);
        let statements = parser.list(";", Parser::statement)?;
        parser.end("`,`, `;` or the end")?;
        Ok(Self { text: text.trim().into(), statements })
    }
}

impl FromStr for Pattern {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        Self::parse(text)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Subscript {
    pub fn indices(&self) -> Vec<&String> {
        match self {
            Self::Any { .. } => Vec::new(),
            Self::Stride { along, .. } => along.iter().collect(),
            Self::Affine(affine) => affine.terms.iter().map(|(index, _)| index).collect(),
        }
    }
}

/// Reads `from -> to`, where `to` uses only what `from` binds.
pub(super) fn replacement(text: &str) -> Result<(Pattern, Reference), SyntaxError> {
    let mut parser = Parser::new(text);
    let from = parser.reference()?;
    parser.expect("`->`")?;
    parser.closed = true;
    let to = parser.element(None)?;
    parser.end("the end")?;
    let statements = vec![Statement { exhaustive: false, references: vec![from] }];
    Ok((Pattern { text: text.trim().into(), statements }, to))
}

type Parsed<T> = Result<T, SyntaxError>;

/// Each role has its own names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Array,
    Index,
    Number,
    Subscripts,
}

#[derive(Clone)]
struct Parser<'a> {
    text: &'a str,
    /// Never starts with a space.
    rest: &'a str,
    bound: Vec<(Role, &'a str)>,
    /// Whether nothing may be left open any more, as on the right of a replacement.
    closed: bool,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, rest: text.trim_start(), bound: Vec::new(), closed: false }
    }

    fn statement(&mut self) -> Parsed<Statement> {
        Ok(Statement { exhaustive: self.keyword("only"), references: self.list(",", Self::reference)? })
    }

    fn reference(&mut self) -> Parsed<Reference> {
        let kind = if self.keyword("read") { Some(Kind::Read) } else { self.keyword("write").then_some(Kind::Write) };
        self.element(kind)
    }

    fn element(&mut self, kind: Option<Kind>) -> Parsed<Reference> {
        let array = if self.eat("\"") {
            let name = self.take(self.rest.find('"').unwrap_or(self.rest.len()));
            self.expect("`\"`")?;
            Array::Called(name.into())
        } else if self.word() == "_" {
            self.take(1);
            Array::Any
        } else {
            Array::Placeholder(self.name(Role::Array, "an array")?)
        };
        self.expect("`[`")?;
        let subscripts = if self.rest.starts_with(']') { Vec::new() } else { self.list(",", Self::subscript)? };
        self.expect("`]`")?;
        Ok(Reference { kind, array, subscripts })
    }

    fn subscript(&mut self) -> Parsed<Subscript> {
        let is_stride = self.word() == "stride" && self.after_word().starts_with('(');
        if self.eat("$") {
            Ok(Subscript::Any { name: Some(self.name(Role::Subscripts, "a name")?), many: self.eat("..") })
        } else if self.word() == "_" || self.rest.starts_with("..") {
            self.leave_open()?;
            Ok(Subscript::Any { name: None, many: !self.eat("_") && self.eat("..") })
        } else if is_stride {
            self.leave_open()?;
            self.eat("stride");
            self.eat("(");
            let sign = self.sign().unwrap_or(1);
            let by = self.number(sign)?.ok_or_else(|| self.error("a number or `?`"))?;
            let along = self.eat(",").then(|| self.name(Role::Index, "an index")).transpose()?;
            self.expect("`)`")?;
            Ok(Subscript::Stride { by, along })
        } else {
            self.affine().map(Subscript::Affine)
        }
    }

    fn affine(&mut self) -> Parsed<Affine> {
        let (mut affine, mut next) = (Affine::default(), self.sign().or(Some(1)));
        while let Some(sign) = next {
            let start = self.clone();
            match self.number(sign)? {
                Some(Number::Fixed(value)) if !self.rest.starts_with('*') => affine.constant += value,
                Some(Number::Unknown(offset)) if !self.rest.starts_with('*') => {
                    if affine.offset.replace(offset).is_some() {
                        return Err(start.error("at most one unknown offset"));
                    }
                }
                coefficient => {
                    if coefficient.is_some() {
                        self.eat("*");
                    }
                    let index = self.name(Role::Index, "an index")?;
                    if affine.terms.iter().any(|(other, _)| *other == index) {
                        return Err(start.error("each index only once in a subscript"));
                    }
                    affine.terms.push((index, coefficient.unwrap_or(Number::Fixed(sign))));
                }
            }
            next = self.sign();
        }
        Ok(affine)
    }

    fn sign(&mut self) -> Option<i128> {
        if self.eat("-") { Some(-1) } else { self.eat("+").then_some(1) }
    }

    fn number(&mut self, sign: i128) -> Parsed<Option<Number>> {
        if self.rest.starts_with('?') {
            let is_named = self.rest[1..].starts_with(char::is_alphabetic);
            if !is_named {
                self.leave_open()?;
            }
            self.take(1);
            let name = is_named.then(|| self.name(Role::Number, "a name")).transpose()?;
            return Ok(Some(Number::Unknown(Unknown { name, sign })));
        }
        if !self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(None);
        }
        let value: i64 = self.word().parse().map_err(|_| self.error("a 64-bit integer"))?;
        self.take(self.word().len());
        Ok(Some(Number::Fixed(sign * i128::from(value))))
    }

    fn name(&mut self, role: Role, expected: &'static str) -> Parsed<String> {
        let name = self.word();
        if !name.starts_with(char::is_alphabetic) {
            return Err(self.error(expected));
        }
        if !self.bound.contains(&(role, name)) {
            self.leave_open()?;
            self.bound.push((role, name));
        }
        Ok(self.take(name.len()).into())
    }

    fn leave_open(&self) -> Parsed<()> {
        if self.closed { Err(self.error("a name from the left side")) } else { Ok(()) }
    }

    fn list<T>(&mut self, separator: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Before a `[`, the same word is the name of an array.
    fn keyword(&mut self, word: &str) -> bool {
        self.word() == word && !self.after_word().starts_with('[') && self.eat(word)
    }

    fn word(&self) -> &'a str {
        self.rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }

    fn after_word(&self) -> &'a str {
        self.rest[self.word().len()..].trim_start()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && self.take(token.len()) == token
    }

    /// The token is in backquotes, as the error shows it.
    fn expect(&mut self, quoted: &'static str) -> Parsed<()> {
        if self.eat(quoted.trim_matches('`')) { Ok(()) } else { Err(self.error(quoted)) }
    }

    fn end(&self, expected: &'static str) -> Parsed<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.error(expected)) }
    }

    fn error(&self, expected: &'static str) -> SyntaxError {
        let column = self.text.chars().count() - self.rest.chars().count() + 1;
        SyntaxError { text: self.text.into(), column, expected }
    }
}
