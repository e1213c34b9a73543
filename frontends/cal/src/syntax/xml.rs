//! The elements that `raise_mapping` reads, with this crate's names, spans and errors.

use raise_mapping::xml::{self, Value};
use raise_scop::Span;

use super::ast::Name;
use crate::Diagnostic;
use crate::sources::span_of;

#[derive(Clone, Copy)]
pub struct Element<'a>(pub xml::Element<'a>);

fn name(Value { text, span }: Value) -> Name {
    Name { text, span: span_of(span) }
}

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.0.tag()
    }

    pub fn span(self) -> Span {
        span_of(self.0.span())
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.0.children().map(Self)
    }

    pub fn all(self, tag: &'a str) -> impl Iterator<Item = Self> {
        self.0.all(tag).map(Self)
    }

    pub fn child(self, tag: &'a str) -> Result<Self, Diagnostic> {
        Ok(Self(self.0.child(tag)?))
    }

    pub fn attribute(self, spelling: &str) -> Option<Name> {
        self.0.attribute(spelling).map(name)
    }

    pub fn require(self, spellings: &[&str]) -> Result<Name, Diagnostic> {
        Ok(name(self.0.require(spellings)?))
    }
}
