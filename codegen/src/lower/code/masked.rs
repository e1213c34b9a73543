//! Loads and stores that touch only some lanes' memory, or memory at listed offsets.

use itertools::Itertools;
use melior::ir::{Attribute, ValueLike, attribute::IntegerAttribute};

use super::{Code, Int, Pointer, SHORT_STRIDE, lanes};
use crate::builder::Value;

impl<'c> Pointer<'c> {
    /// As [`Self::load`]. A lane that `mask` leaves out is that of `otherwise`.
    pub fn load_masked(self, stride: Int<'c>, mask: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        let (code, count) = (self.code, lanes(mask));
        let read = |mask, otherwise: Value<'c>| {
            let load = code.builder().op("llvm.intr.masked.load").operands(&[self.address, mask, otherwise]);
            load.attributes(&unaligned(code)).value(otherwise.r#type())
        };
        match stride.known() {
            _ if count == 1 => code.choose(code.flag(mask), || vec![self.load(1, 1)], || vec![otherwise])[0],
            Some(1) => read(mask, otherwise),
            Some(stride @ 2..=SHORT_STRIDE) if code.isa().has_mask_registers() => {
                let wide = read(code.spread(mask, stride), code.spread(otherwise, stride));
                code.shuffle([wide; 2], (0..count).map(|lane| lane * stride))
            }
            _ => self.gather(code.multiples(stride, count), mask, otherwise),
        }
    }

    /// As [`Self::store`], for the lanes of `mask`.
    pub fn store_masked(self, value: Value<'c>, stride: Int<'c>, mask: Value<'c>) {
        let code = self.code;
        let write = |value, mask| {
            let store = code.builder().op("llvm.intr.masked.store").operands(&[value, self.address, mask]);
            store.attributes(&unaligned(code)).build();
        };
        match stride.known() {
            _ if lanes(mask) == 1 => code.if_then(code.flag(mask), || self.store(value, 1)),
            Some(1) => write(value, mask),
            Some(stride @ 2..=SHORT_STRIDE) if code.isa().has_mask_registers() => {
                write(code.spread(value, stride), code.spread(mask, stride));
            }
            _ => self.scatter(value, code.multiples(stride, lanes(mask)), mask),
        }
    }

    /// Reads the elements at a vector of `offsets`. A lane that `mask` leaves out is that of `otherwise`.
    pub fn gather(self, offsets: Value<'c>, mask: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        let gather = self.code.builder().op("llvm.intr.masked.gather");
        let gather = gather.operands(&[self.addresses(offsets), mask, otherwise]);
        gather.attributes(&unaligned(self.code)).value(otherwise.r#type())
    }

    pub fn scatter(self, value: Value<'c>, offsets: Value<'c>, mask: Value<'c>) {
        let scatter = self.code.builder().op("llvm.intr.masked.scatter");
        scatter.operands(&[value, self.addresses(offsets), mask]).attributes(&unaligned(self.code)).build();
    }

    /// Reads whole vectors from the first element to the last, and picks every `stride`th. So short a gap cannot
    /// hold another page.
    pub(super) fn load_short_stride(self, count: i64, stride: i64) -> Value<'c> {
        let span = (count - 1) * stride + 1;
        let starts = (0..span).step_by(count as usize).map(|start| start.min(span - count));
        let pieces = starts.map(|start| (start, self.offset(start).load(count, 1))).collect_vec();
        pieces.iter().fold(pieces[0].1, |picked, &(start, piece)| {
            let pick =
                |lane| Some(lane * stride - start).filter(|at| (0..count).contains(at)).map_or(lane, |at| count + at);
            self.code.shuffle([picked, piece], (0..count).map(pick))
        })
    }
}

fn unaligned(code: Code<'_>) -> [(&'static str, Attribute<'_>); 1] {
    [("alignment", IntegerAttribute::new(code.builder().integer_type(32), 1).into())]
}
