//! Reading XML within limits, with errors that have places.

use roxmltree::{Document, Error, Node, ParsingOptions};

use crate::{Problem, Span};

pub const MAX_NESTING: usize = 200;

/// The value of an attribute.
pub struct Value {
    pub text: String,
    pub span: Span,
}

pub struct Xml<'a> {
    document: Document<'a>,
    offset: usize,
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    node: Node<'a, 'a>,
    offset: usize,
}

impl<'a> Xml<'a> {
    /// Spans count from `offset`.
    pub fn parse(text: &'a str, offset: usize) -> Result<Self, Problem> {
        let error = |at: usize, message: String| Problem::new(offset + at..offset + at + 1, message);
        screen(text).map_err(|(at, message)| error(at, message))?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        match Document::parse_with_options(text, options) {
            Ok(document) => Ok(Self { document, offset }),
            Err(problem) => {
                let position = problem.pos();
                let at = match problem {
                    Error::UnclosedRootNode | Error::UnexpectedEndOfStream => text.trim_end().len(),
                    _ => {
                        let line: usize =
                            text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
                        line + text[line..].chars().take(position.col as usize - 1).map(char::len_utf8).sum::<usize>()
                    }
                };
                let message = problem.to_string().replace(&format!(" at {position}"), "");
                Err(error(at, format!("malformed XML: {message}")))
            }
        }
    }

    pub fn root(&self) -> Element<'_> {
        Element { node: self.document.root_element(), offset: self.offset }
    }
}

/// Finds entities and deep nests before the parser, which would expand the one and recurse on the other.
fn screen(text: &str) -> Result<(), (usize, String)> {
    let (mut depth, mut at) = (0_usize, 0);
    while let Some(start) = text[at..].find('<').map(|found| at + found) {
        let tag = &text[start..];
        let through = |close: &str| tag.find(close).map_or(tag.len(), |found| found + close.len());
        let length = match tag.as_bytes() {
            _ if tag.starts_with("<!--") => 4 + tag[4..].find("-->").unwrap_or(tag.len() - 4),
            _ if tag.starts_with("<![CDATA[") => through("]]>"),
            [_, b'?', ..] => through("?>"),
            [_, b'!', ..] => {
                let length = tag_length(tag);
                if tag[..length].contains('[') {
                    return Err((
                        start,
                        "a document type that declares entities or anything else is refused".to_owned(),
                    ));
                }
                length
            }
            [_, b'/', ..] => {
                depth = depth.saturating_sub(1);
                2
            }
            _ => {
                let length = tag_length(tag);
                depth += usize::from(!tag[..length].ends_with("/>"));
                length
            }
        };
        if depth > MAX_NESTING {
            return Err((start, format!("this is nested more than {MAX_NESTING} deep")));
        }
        at = start + length;
    }
    Ok(())
}

/// Up to the first `>` outside quotes.
fn tag_length(tag: &str) -> usize {
    let mut quote = None;
    for (at, byte) in tag.bytes().enumerate() {
        match (quote, byte) {
            (None, b'>') => return at + 1,
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    tag.len()
}

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// Tools differ in their capitals.
    pub fn is(self, tag: &str) -> bool {
        self.tag().eq_ignore_ascii_case(tag)
    }

    pub fn span(self) -> Span {
        self.span_of(self.node.range())
    }

    fn span_of(self, range: Span) -> Span {
        self.offset + range.start..self.offset + range.end
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn all(self, tag: &'a str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(tag))
    }

    pub fn child(self, tag: &'a str) -> Result<Self, Problem> {
        let missing = || Problem::new(self.span(), format!("this `{}` has no `{tag}` element", self.tag()));
        self.all(tag).next().ok_or_else(missing)
    }

    /// It may be empty.
    pub fn attribute(self, name: &str) -> Option<Value> {
        let attribute = self.node.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name))?;
        Some(Value { text: attribute.value().to_owned(), span: self.span_of(attribute.range_value()) })
    }

    /// The first of these spellings that has a value.
    pub fn require(self, spellings: &[&str]) -> Result<Value, Problem> {
        let value = spellings.iter().find_map(|name| self.attribute(name).filter(|value| !value.text.is_empty()));
        match value {
            None => Err(Problem::new(self.span(), format!("this `{}` has no `{}`", self.tag(), spellings[0]))),
            Some(value) if value.text.contains(char::is_control) => {
                Err(Problem::new(value.span, "a name cannot hold control characters"))
            }
            Some(value) => Ok(value),
        }
    }
}
