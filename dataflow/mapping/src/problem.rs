//! What is wrong with a file, and where.

use std::ops::Range;

/// Bytes of a file, counted from the offset that it was read with.
pub type Span = Range<usize>;

#[derive(Debug)]
pub struct Problem {
    pub span: Span,
    pub message: String,
    /// Where what is repeated came first.
    pub first: Option<Span>,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), first: None, help: None }
    }

    pub(crate) fn help(self, text: impl Into<String>) -> Self {
        Self { help: Some(text.into()), ..self }
    }
}

/// Offers the candidate that is closest to a misspelt name, if any is close.
pub fn suggestion(name: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let (lower, most) = (name.to_lowercase(), name.len() / 3);
    let close = candidates.into_iter().filter_map(|candidate| {
        let candidate = candidate.as_ref();
        let is_possible = candidate != name && candidate.len().abs_diff(name.len()) <= most && name.len() <= 200;
        let distance = is_possible.then(|| strsim::osa_distance(&lower, &candidate.to_lowercase()))?;
        (distance <= most).then(|| (distance, candidate.to_owned()))
    });
    close.min().map(|(_, closest)| format!("did you mean `{closest}`?"))
}
