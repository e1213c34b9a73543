//! Tries a kernel before the loops that it stands for, as the C front end does by splicing text.

use melior::ir::ValueLike;
use raise_scop::program::{Stmt, walk};
use raise_scop::{Source, Span, Type};

use super::{Frame, Unit, value_type};
use crate::builder::{Builder, Comparison, Value};
use crate::dpn::Replacement;
use crate::emit::entry::word;

/// How many of the first statements of a list are the sites of the region at `span`.
fn sites(body: &[Stmt], span: Span) -> Option<usize> {
    body.first().filter(|first| first.span.start == span.start)?;
    Some(body.iter().take_while(|stmt| stmt.is_site()).position(|site| site.span.end == span.end)? + 1)
}

/// The kernels of a function whose spans name one place in it. Code that a front end makes up may repeat a span.
pub fn placeable<'a>(unit: &Unit<'a, '_>, function: usize) -> Vec<&'a Replacement<'a>> {
    let body = &unit.actor.program.functions[function].body;
    let is_unique = |span: Span| {
        let lists = walk(body).flat_map(Stmt::bodies).chain([&body[..]]);
        lists.flat_map(|list| (0..list.len()).filter_map(move |at| sites(&list[at..], span))).count() == 1
    };
    unit.replacements.iter().filter(|it| it.region.function == function && is_unique(it.region.span)).collect()
}

impl<'c> Frame<'_, 'c> {
    /// The kernel that covers the most of the first statements, up to `most`, and how many those are.
    pub(super) fn replacement_at(&self, body: &[Stmt], most: usize) -> Option<(&Replacement<'_>, usize)> {
        let covers = self.replacements.iter().filter_map(|&it| Some((it, sites(body, it.region.span)?)));
        covers.filter(|(_, sites)| *sites <= most).max_by_key(|(_, sites)| *sites)
    }

    /// Calls a kernel if its gate is open, and says whether the loops must run after all.
    pub(super) fn try_kernel(&self, b: Builder<'c>, Replacement { kernel, .. }: &Replacement) -> Value<'c> {
        let plan = kernel.plan;
        let frame = self.top.allocate(b.integer_type(64), (plan.slots.len() + plan.evaluated.len()) as i64);
        let attempt = |b: Builder<'c>| {
            let slots = plan.slots.iter().map(|slot| match slot.source {
                Source::Value(variable) => self.read(b, variable),
                Source::Address(variable) => self.address(b, variable),
            });
            for (position, value) in slots.chain(plan.evaluated.iter().map(|(_, call)| self.value(b, call))).enumerate()
            {
                let value = if value.r#type() == b.integer_type(1) {
                    b.cast("arith.extui", value, b.integer_type(8))
                } else {
                    value
                };
                b.store(value, word(b, frame, position));
            }
            let (ran, zero) =
                (b.call(kernel.symbol, &[frame], &[b.integer_type(32)])[0], b.integer(b.integer_type(32), 0));
            b.if_then(b.compare(ran, Comparison::NotEqual, zero), |b| {
                for (position, slot) in plan.slots.iter().enumerate() {
                    if let (Source::Value(variable), true) = (slot.source, slot.written) {
                        let value = b.load(word(b, frame, position), value_type(b, slot.ty));
                        self.assign(b, variable, b.cast("arith.trunci", value, self.type_of(variable)));
                    }
                }
            });
            vec![b.compare(ran, Comparison::Equal, zero)]
        };
        b.choose(self.value(b, &plan.gate), attempt, |_| vec![self.constant(1, Type::Bool)])[0]
    }
}
