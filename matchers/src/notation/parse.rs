//! Reads index notation.

use super::{Clause, Condition, Extreme, IndexName, NotationError, Operand, Term, Update};

/// Matching tries every way to give a statement's parts to a pattern's, so patterns stay small.
const MAX_PARTS: usize = 16;
const MAX_INDICES: usize = 8;

type Result<T> = std::result::Result<T, NotationError>;

/// A place in some text. A `#` starts a comment.
pub struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut parser = Self { text, rest: text };
        parser.advance(text.strip_prefix('\u{feff}').unwrap_or(text));
        parser
    }

    fn advance(&mut self, rest: &'a str) {
        self.rest = rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|c| !matches!(c, '\n' | '\r')).trim_start();
        }
    }

    pub fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn error(&self, expected: &'static str) -> NotationError {
        NotationError { offset: self.offset(), expected }
    }

    /// Takes a mark or a whole word.
    pub fn accept(&mut self, token: &str) -> bool {
        let is_split = |rest: &&str| token.ends_with(is_in_name) && rest.starts_with(is_in_name);
        self.rest.strip_prefix(token).filter(|rest| !is_split(rest)).inspect(|rest| self.advance(rest)).is_some()
    }

    pub fn expect(&mut self, token: &str, expected: &'static str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { Err(self.error(expected)) }
    }

    /// Takes the longest run of some characters, which may be empty.
    pub fn run(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (run, rest) = self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.advance(rest);
        run
    }

    /// Takes text that is between two of these marks on one line, if such a mark is next.
    pub fn quoted(&mut self, mark: char) -> Result<Option<&'a str>> {
        let Some(opened) = self.rest.strip_prefix(mark) else { return Ok(None) };
        let closed = opened.split_once(mark).filter(|(inside, _)| !inside.contains(char::is_control));
        let (inside, rest) = closed.ok_or_else(|| self.error("a closing quote on the same line"))?;
        self.advance(rest);
        Ok(Some(inside))
    }

    pub fn name(&mut self) -> Result<&'a str> {
        if !self.rest.starts_with(|c: char| is_in_name(c) && !c.is_ascii_digit()) {
            return Err(self.error("a name"));
        }
        Ok(self.run(is_in_name))
    }

    pub(crate) fn clause(&mut self) -> Result<Clause> {
        let lacks_index = self.error("an index somewhere in the pattern");
        let mut reader = Reader { parser: self, indices: Vec::new(), ranks: Vec::new(), is_closed: false, parts: 0 };
        let output = reader.operand()?;
        let update = reader.update()?;
        reader.is_closed = update == Update::Assign;
        let (value, mut conditions) = (reader.sum()?, Vec::new());
        while reader.parser.accept(if conditions.is_empty() { "where" } else { "," }) {
            conditions.push(reader.condition()?);
        }
        if reader.indices.is_empty() {
            return Err(lacks_index);
        }
        Ok(Clause { indices: reader.indices, output, update, value, conditions })
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The state within one clause.
struct Reader<'p, 'a> {
    parser: &'p mut Parser<'a>,
    indices: Vec<IndexName>,
    /// How many indices each operand has.
    ranks: Vec<(&'a str, usize)>,
    /// Whether a new index is an error.
    is_closed: bool,
    parts: usize,
}

impl Reader<'_, '_> {
    fn extreme(&mut self) -> Option<Extreme> {
        [Extreme::Least, Extreme::Greatest].into_iter().find(|extreme| self.parser.accept(&extreme.to_string()))
    }

    fn update(&mut self) -> Result<Update> {
        let error = self.parser.error("`=`, `+=`, `-=`, `min=` or `max=`");
        let update =
            self.sign().map(|subtracts| Update::Add { subtracts }).or_else(|| self.extreme().map(Update::Keep));
        if self.parser.accept("=") { Ok(update.unwrap_or(Update::Assign)) } else { Err(error) }
    }

    fn sign(&mut self) -> Option<bool> {
        [("+", false), ("-", true)]
            .into_iter()
            .find(|(mark, _)| self.parser.accept(mark))
            .map(|(_, subtracts)| subtracts)
    }

    fn sum(&mut self) -> Result<Term> {
        let mut terms = vec![(false, self.product()?)];
        while let Some(subtracts) = self.sign() {
            let repeated = self.parser.error("one term without indices at most, since two cannot be told apart");
            terms.push((subtracts, self.product()?));
            if terms.iter().filter(|(_, term)| term.is_scalar()).count() > 1 {
                return Err(repeated);
            }
        }
        Ok(if terms.len() == 1 { terms.remove(0).1 } else { Term::Sum(terms) })
    }

    fn product(&mut self) -> Result<Term> {
        let mut factors = vec![self.power()?];
        while self.parser.accept("*") {
            let repeated = self.parser.error("one factor without indices at most, since two cannot be told apart");
            factors.push(self.power()?);
            if factors.iter().filter(|factor| factor.is_scalar()).count() > 1 {
                return Err(repeated);
            }
        }
        Ok(if factors.len() == 1 { factors.remove(0) } else { Term::Product(factors) })
    }

    fn power(&mut self) -> Result<Term> {
        let base = self.atom()?;
        if !self.parser.accept("^") {
            return Ok(base);
        }
        self.parser.expect("2", "`2`, the only power").map(|()| Term::Square(base.into()))
    }

    fn atom(&mut self) -> Result<Term> {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return Err(self.parser.error("a smaller pattern"));
        }
        let term = if self.parser.accept("(") {
            self.sum()?
        } else if self.parser.accept("abs") {
            self.parser.expect("(", "`(`")?;
            Term::Magnitude(self.sum()?.into())
        } else if let Some(extreme) = self.extreme() {
            self.parser.expect("(", "`(`")?;
            let first = self.sum()?;
            self.parser.expect(",", "`,`")?;
            Term::Extreme(extreme, [first, self.sum()?].into())
        } else {
            return self.operand().map(Term::Operand);
        };
        self.parser.expect(")", "`)`").map(|()| term)
    }

    fn operand(&mut self) -> Result<Operand> {
        let (offset, name) = (self.parser.offset(), self.parser.name()?);
        let mut operand = Operand { name: name.into(), indices: Vec::new(), windows: Vec::new() };
        let mut more = self.parser.accept("[");
        while more {
            let position = self.index(&mut operand)?;
            if self.parser.accept("+") {
                let place = self.index(&mut operand)?;
                operand.windows.push([position, place]);
            }
            more = self.parser.accept(",");
            if !more {
                self.parser.expect("]", "`,` or `]`")?;
            }
        }
        let expected = if self.indices.iter().any(|index| index.name == name) {
            "a name that is not also an index"
        } else if self.ranks.iter().any(|&(other, rank)| other == name && rank != operand.indices.len()) {
            "as many indices as this name had before"
        } else {
            self.ranks.push((name, operand.indices.len()));
            return Ok(operand);
        };
        Err(NotationError { offset, expected })
    }

    fn index(&mut self, operand: &mut Operand) -> Result<usize> {
        let (offset, name, is_group) = (self.parser.offset(), self.parser.name()?, self.parser.accept(".."));
        let position = self.indices.iter().position(|known| known.name == name);
        let expected = match position {
            Some(known) if operand.indices.contains(&known) => "an index that the operand does not have yet",
            Some(known) if self.indices[known].is_group != is_group => "`..` after an index always or never",
            None if self.is_closed => "an index of the output, since `=` sums over none",
            None if self.indices.len() == MAX_INDICES => "eight indices at most",
            None if self.ranks.iter().any(|(other, _)| *other == name) => "a name that is not also an operand",
            _ => {
                let position = position.unwrap_or(self.indices.len());
                self.indices
                    .extend((position == self.indices.len()).then(|| IndexName { name: name.into(), is_group }));
                operand.indices.push(position);
                return Ok(position);
            }
        };
        Err(NotationError { offset, expected })
    }

    fn condition(&mut self) -> Result<Condition> {
        if self.parser.accept("convex") {
            return Ok(Condition::Convex);
        }
        if self.parser.accept("triangle") {
            self.parser.expect("(", "`(`")?;
            let first = self.known_index(None)?;
            self.parser.expect(",", "`,`")?;
            let second = self.known_index(Some(first))?;
            return self.parser.expect(")", "`)`").map(|()| Condition::Triangle([first, second]));
        }
        let first = self.known_index(None)?;
        if self.parser.accept("<=") {
            return Ok(Condition::AtMost([first, self.known_index(Some(first))?]));
        }
        self.parser.expect(">=", "`<=` or `>=`, which take in the diagonal")?;
        Ok(Condition::AtMost([self.known_index(Some(first))?, first]))
    }

    fn known_index(&mut self, other: Option<usize>) -> Result<usize> {
        let unknown = self.parser.error(if other.is_some() { "another of the indices" } else { "one of the indices" });
        let name = self.parser.name()?;
        let position = self.indices.iter().position(|index| index.name == name && !index.is_group);
        position.filter(|position| Some(*position) != other).ok_or(unknown)
    }
}
