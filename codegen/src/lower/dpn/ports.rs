//! How generated code uses the runtime's `struct port`, which spans some tokens or some room for them.

use super::read::{self, bytes};
use crate::builder::{Builder, Comparison, Value};

/// The offsets of its fields after the cursor, and its size.
const END: i64 = 8;
const WANTED: i64 = 16;
const IS_CUT: i64 = 24;
const SIZE: i64 = 32;

/// The record of the port at this position. It starts with the cursor.
pub fn record<'c>(b: Builder<'c>, records: Value<'c>, position: usize) -> Value<'c> {
    b.moved_by(records, position as i64 * SIZE)
}

pub struct Port<'c> {
    pub is_input: bool,
    token_bytes: i64,
    record: Value<'c>,
    /// Where the cursor is kept meanwhile.
    place: Value<'c>,
    end: Value<'c>,
}

impl<'c> Port<'c> {
    /// Starts at `cursor`, of which LLVM knows more than of the one in the record.
    pub fn open(b: Builder<'c>, port: &read::Port<'c>, record: Value<'c>, cursor: Value<'c>) -> Self {
        let place = b.allocate(b.pointer_type(), 1);
        b.store(cursor, place);
        let end = b.load(b.moved_by(record, END), b.integer_type(64));
        Self { is_input: port.is_input, token_bytes: bytes(port.token), record, place, end }
    }

    pub fn cursor(&self, b: Builder<'c>) -> Value<'c> {
        b.load(self.place, b.pointer_type())
    }

    fn position(&self, b: Builder<'c>) -> Value<'c> {
        b.cast("llvm.ptrtoint", self.cursor(b), b.integer_type(64))
    }

    fn bytes(&self, b: Builder<'c>, tokens: i64) -> Value<'c> {
        b.integer(b.integer_type(64), tokens * self.token_bytes)
    }

    /// Whether so many tokens fit before the end.
    pub fn has(&self, b: Builder<'c>, tokens: i64) -> Value<'c> {
        match tokens {
            1 => b.compare(self.position(b), Comparison::NotEqual, self.end),
            _ => {
                b.compare(b.sub(self.end, self.position(b)), Comparison::UnsignedGreaterOrEqual, self.bytes(b, tokens))
            }
        }
    }

    /// How many times they fit.
    pub fn firings(&self, b: Builder<'c>, tokens: i64) -> Value<'c> {
        b.binary("arith.divui", b.sub(self.end, self.position(b)), self.bytes(b, tokens))
    }

    pub fn advance(&self, b: Builder<'c>, tokens: i64, firings: Value<'c>) {
        b.store(b.moved(self.cursor(b), b.mul(firings, self.bytes(b, tokens))), self.place);
    }

    /// Tells the runtime what the actor waits for.
    pub fn want(&self, b: Builder<'c>, tokens: i64) {
        b.store(b.integer(b.integer_type(64), tokens), b.moved_by(self.record, WANTED));
    }

    /// Whether more tokens wait beyond the end.
    pub fn is_cut(&self, b: Builder<'c>) -> Value<'c> {
        let flag = b.load(b.moved_by(self.record, IS_CUT), b.integer_type(64));
        b.compare(flag, Comparison::NotEqual, b.integer(b.integer_type(64), 0))
    }

    pub fn publish(&self, b: Builder<'c>) {
        b.store(self.cursor(b), self.record);
    }
}
