//! Finds the statements that may be a dot product or a norm, which gain from a kernel even in a single loop.

use std::collections::HashSet;

use super::Code;
use crate::c::lexer::TokenKind;

/// A longer statement or declaration is not looked at to its end.
const MAX_TOKENS: usize = 64;

impl<'a> Code<'a> {
    /// Where a variable that may be floating is increased by a product or a magnitude of what is in memory.
    pub(super) fn sums(&self) -> Vec<usize> {
        let is_integer =
            |word: &[u8]| matches!(word, b"int" | b"long" | b"short" | b"char" | b"unsigned") || word.ends_with(b"_t");
        let (integers, floats) =
            (self.declared(is_integer), self.declared(|word| matches!(word, b"float" | b"double")));
        let is_sum = |&at: &usize| {
            let name = self.spelling(at);
            let adds = |position| self.is(position, b'+') || self.is(position, b'-');
            let grows = adds(at + 1) && self.is(at + 2, b'=')
                || self.is(at + 1, b'=') && self.spelling(at + 2) == name && adds(at + 3);
            grows
                && b";{})".iter().any(|&mark| self.is(at.wrapping_sub(1), mark))
                && self.tokens[at].0 == TokenKind::Word
                && (floats.contains(name) || !integers.contains(name))
                && self.multiplies_data(at)
        };
        (0..self.tokens.len()).filter(is_sum).collect()
    }

    fn multiplies_data(&self, start: usize) -> bool {
        let statement = || (start + 1..self.ends[start]).take(MAX_TOKENS);
        let is_square = |at: usize| self.is(at, b'*') && self.spelling(at - 1) == self.spelling(at + 1);
        let reads =
            statement().any(|at| self.is(at, b'[') || self.is(at, b'*') && self.is(at + 1, b'*') || is_square(at));
        reads && statement().any(|at| self.is(at, b'*') || self.spelling(at).starts_with(b"fabs"))
    }

    /// The names that follow such a type, or a comma in its declaration.
    fn declared(&self, is_type: impl Fn(&[u8]) -> bool) -> HashSet<&'a [u8]> {
        let mut names = HashSet::new();
        for start in (0..self.tokens.len()).filter(|&at| is_type(self.spelling(at))) {
            let rest = std::iter::successors(Some(start), |&at| Some(self.after_group(at))).take(MAX_TOKENS);
            let rest = rest.take_while(|&at| !b";){".iter().any(|&mark| self.is(at, mark)));
            names.extend(rest.filter(|&at| at == start || self.is(at, b',')).map(|at| self.spelling(at + 1)));
        }
        names
    }
}
