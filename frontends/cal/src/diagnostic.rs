//! Errors and warnings, and how they are shown.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use itertools::Itertools;
use raise_mapping::Problem;
use raise_scop::Span;

use crate::Sources;
use crate::sources::span_of;
use crate::syntax::ast::{Name, Unsupported};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Option<Span>,
    pub message: String,
    /// Other places that matter, and why.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
}

/// Stands for an error that is among the diagnostics already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported;

impl Diagnostic {
    pub fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, span: span.into(), message: message.into(), labels: Vec::new(), help: None }
    }

    pub fn warning(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub(crate) fn twice(name: &Name, first: Span) -> Self {
        Self::error(name.span, format!("`{name}` is declared twice")).label(first, "first here")
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn help(self, text: impl Into<String>) -> Self {
        Self { help: Some(text.into()), ..self }
    }

    /// Offers the candidate that is closest to a misspelt name, if any is close.
    pub(crate) fn suggest(self, name: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { help: raise_mapping::suggestion(name, candidates).or(self.help), ..self }
    }

    /// With the escape codes of a terminal, and without a final newline.
    pub fn render(&self, sources: &Sources) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let primary = self.span.map(|span| (sources.locate(span), AnnotationKind::Primary, None));
        let labels =
            self.labels.iter().map(|(span, text)| (sources.locate(*span), AnnotationKind::Context, Some(text)));
        let mut group = Group::with_title(level.primary_title(&self.message));
        for ((path, text), marks) in &primary.into_iter().chain(labels).chunk_by(|(at, ..)| (at.path, at.text)) {
            let marks = marks.map(|(at, kind, label)| {
                // A whole declaration is marked by its first line.
                let length = text[at.range.clone()].find('\n').unwrap_or(at.range.len());
                kind.span(at.range.start..at.range.start + length).label(label)
            });
            group = group.element(Snippet::source(text).path(path.to_string_lossy()).annotations(marks));
        }
        Renderer::styled().render(&[group.elements(self.help.iter().map(|help| Level::HELP.message(help)))])
    }
}

impl From<Unsupported> for Diagnostic {
    fn from(Unsupported { what, span }: Unsupported) -> Self {
        Self::error(span, format!("{what} are not supported"))
    }
}

impl From<Problem> for Diagnostic {
    fn from(Problem { span, message, first, help }: Problem) -> Self {
        let labels = first.into_iter().map(|first| (span_of(first), "first here".into())).collect();
        Self { labels, help, ..Self::error(span_of(span), message) }
    }
}
