//! The statements that can be replaced, and the runs that they form.

use std::collections::HashMap;

use raise_scop::Span;

#[derive(Default)]
pub struct Sites {
    by_start: HashMap<usize, Site>,
}

struct Site {
    /// Where text goes to precede the statement and the pragmas that bind to it.
    opening: usize,
    end: usize,
    /// The start of the site that follows directly in the same block.
    next: Option<usize>,
}

impl Sites {
    pub fn add(&mut self, span: Span, opening: usize) {
        self.by_start.insert(span.start, Site { opening, end: span.end, next: None });
    }

    pub fn link(&mut self, first: Span, second: Span) {
        self.by_start.entry(first.start).and_modify(|site| site.next = Some(second.start));
    }

    /// Where text goes to precede a region, if that is a run of sites.
    pub fn opening(&self, region: Span) -> Option<usize> {
        let first = self.by_start.get(&region.start)?;
        let mut run = std::iter::successors(Some(first), |site| self.by_start.get(&site.next?));
        run.any(|site| site.end == region.end).then_some(first.opening)
    }
}
