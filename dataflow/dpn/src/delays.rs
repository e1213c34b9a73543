//! Turns a delay line that each firing shifts into a window that slides along a buffer.
//!
//! The shift ties each firing to the one before. Without it, the firings of a filter are a convolution.

use std::collections::BTreeSet;

use itertools::Itertools;
use raise_scop::program::{Stmt, StmtKind, walk};
use raise_scop::{BinaryOp, Expr, ExprKind, Span, Type, VarId};

use crate::accesses::{Access, Array, Trace};
use crate::code::{add_variable, count, index};
use crate::{Actor, Lifetime, Memory};

/// LLVM keeps a shorter line in registers.
const SHORTEST: usize = 8;
const LONGEST: usize = 1 << 13;
const FURTHEST_SHIFT: i128 = 64;

pub struct Line {
    array: Array,
    element: Type,
    length: i128,
    /// How far each element moves towards the end.
    shift: i128,
    /// The elements that the shift leaves behind and that only the next firing replaces.
    stale: BTreeSet<i128>,
    buffer: VarId,
}

impl Actor {
    /// Rewrites the body of one firing, which has this number, for each line that it shifts. `most` firings come
    /// between filling the buffers and emptying them.
    pub(crate) fn slide_lines(&mut self, body: &mut Vec<Stmt>, firing: VarId, most: i128) -> Vec<Line> {
        let is_line =
            |memory: &Memory| memory.lifetime == Lifetime::State && (SHORTEST..=LONGEST).contains(&memory.length);
        let arrays =
            self.memory.iter().filter(|(_, memory)| is_line(memory)).map(|(variable, _)| *variable).collect_vec();
        arrays.into_iter().filter_map(|array| self.slide(array, body, firing, most)).collect()
    }

    fn slide(&mut self, variable: VarId, body: &mut Vec<Stmt>, firing: VarId, most: i128) -> Option<Line> {
        let Memory { element, length, .. } = self.memory[&variable];
        let (array, length) = (Array { variable, element_bytes: element.size().into() }, length as i128);
        let is_shared = |stmt: &&Stmt| array.mentions(std::slice::from_ref(stmt)) > 0;
        if array.mentions(body) == 0 || !array.stays_in(body) || self.called_from(body).iter().any(is_shared) {
            return None;
        }
        let traces = array.trace(body);
        let (position, shift) = traces.iter().enumerate().find_map(|(at, it)| Some((at, shift_of(it, length)?)))?;
        let vacated = if shift > 0 { 0..shift } else { length + shift..length };
        let stale = replaced(&traces[position + 1..], vacated.collect())?;
        let only_reads =
            |it: &Trace| it.accesses.iter().flatten().all(|it| matches!(it, Access::Read(_) | Access::Other));
        let is_recoverable = stale.is_empty() || traces[position + 1..].iter().all(only_reads);
        if !is_recoverable || !replaced(&traces[..position], stale.clone())?.is_empty() {
            return None;
        }
        let counters = self.last_values(&body[position], &traces[position])?;

        let buffer = self.add_local(variable, (length + most * shift.abs()) as usize);
        let line = Line { array, element, length, shift, stale, buffer };
        let next = Expr::binary(BinaryOp::Add, index(firing), Expr::index(1));
        line.redirect(&mut body[..position], &index(firing));
        line.redirect(&mut body[position + 1..], &next);
        body.splice(position..=position, counters);
        Some(line)
    }

    /// Statements that leave the scalars as the shift does.
    fn last_values(&self, shift: &Stmt, trace: &Trace) -> Option<Vec<Stmt>> {
        let all = walk(std::slice::from_ref(shift)).collect_vec();
        let is_own =
            |variable: &VarId| all.iter().any(|it| matches!(it.kind, StmtKind::Declare(own) if own == *variable));
        let assign = |variable| {
            let value = Expr::int(self.program.variable(variable).ty?, *trace.known.get(&variable)?);
            Some(Stmt { span: shift.span, kind: StmtKind::Assign { variable, value } })
        };
        all.iter().filter_map(|stmt| stmt.target()).unique().filter(|it| !is_own(it)).map(assign).collect()
    }

    fn add_local(&mut self, like: VarId, length: usize) -> VarId {
        let name = self.program.variable(like).name.clone();
        let local = add_variable(&mut self.program, &name, None);
        let element = self.memory[&like].element;
        self.memory.insert(local, Memory { element, length, lifetime: Lifetime::Local, contents: Vec::new() });
        local
    }
}

/// How far a statement moves every element that has somewhere to go, if that is all it does.
fn shift_of(trace: &Trace, length: i128) -> Option<i128> {
    let (mut origins, mut shift) = ((0..length).collect_vec(), None);
    for access in trace.accesses.as_ref()? {
        let Access::Copy { to, from } = *access else { return None };
        let origin = *origins.get(usize::try_from(from).ok()?)?;
        *origins.get_mut(usize::try_from(to).ok()?)? = origin;
        shift = Some(to - from);
    }
    let shift = shift.filter(|shift| (1..=FURTHEST_SHIFT.min(length / 2)).contains(&shift.abs()))?;
    let expected = (0..length).map(|at| if (0..length).contains(&(at - shift)) { at - shift } else { at });
    expected.eq(origins).then_some(shift)
}

/// Those of some elements that the statements do not write, unless they may read one first.
fn replaced(traces: &[Trace], mut elements: BTreeSet<i128>) -> Option<BTreeSet<i128>> {
    for trace in traces {
        if elements.is_empty() {
            break;
        }
        for access in trace.accesses.as_ref()? {
            match access {
                Access::Read(from) | Access::Copy { from, .. } if elements.contains(from) => return None,
                Access::Write(to) | Access::Copy { to, .. } => _ = elements.remove(to),
                Access::Read(_) | Access::Other => {}
            }
        }
    }
    Some(elements)
}

impl Line {
    /// Where the element at an offset is after so many shifts. The buffer always runs from old to new.
    fn address(&self, offset: Expr, shifts: &Expr) -> Expr {
        let bytes = self.array.element_bytes;
        let last = Expr::index((self.length - 1) * bytes);
        let offset = if self.shift > 0 { Expr::binary(BinaryOp::Sub, last, offset) } else { offset };
        let start = Expr::binary(BinaryOp::Mul, shifts.clone(), Expr::index(self.shift.abs() * bytes));
        moved(self.buffer, Expr::binary(BinaryOp::Add, start, offset))
    }

    fn redirect(&self, body: &mut [Stmt], shifts: &Expr) {
        for stmt in body {
            stmt.expressions_mut().into_iter().for_each(|expr| self.redirect_in(expr, shifts));
            stmt.bodies_mut().into_iter().for_each(|inner| self.redirect(inner, shifts));
        }
    }

    fn redirect_in(&self, expr: &mut Expr, shifts: &Expr) {
        expr.replace(&mut |part| {
            let mut offset = self.array.offset(part)?;
            self.redirect_in(&mut offset, shifts);
            Some(self.address(offset, shifts))
        });
    }

    /// Copies the line into its buffer, with the help of a counter.
    pub fn fill(&self, counter: VarId, span: Span) -> Vec<Stmt> {
        let offset = self.offset(index(counter));
        let (to, from) = (self.address(offset.clone(), &Expr::index(0)), moved(self.array.variable, offset));
        count(counter, Expr::index(self.length), vec![self.copy(to, from, span)], span)
    }

    /// Copies it back after some firings. A stale element is still where it was before the last shift.
    pub fn empty(&self, counter: VarId, firings: &Expr, span: Span) -> Vec<Stmt> {
        let back = |element: Expr, shifts: &Expr| {
            let offset = self.offset(element);
            self.copy(moved(self.array.variable, offset.clone()), self.address(offset, shifts), span)
        };
        let earlier = Expr::binary(BinaryOp::Sub, firings.clone(), Expr::index(1));
        let mut body = count(counter, Expr::index(self.length), vec![back(index(counter), firings)], span);
        body.extend(self.stale.iter().map(|&element| back(Expr::index(element), &earlier)));
        body
    }

    fn offset(&self, element: Expr) -> Expr {
        Expr::binary(BinaryOp::Mul, element, Expr::index(self.array.element_bytes))
    }

    fn copy(&self, address: Expr, from: Expr, span: Span) -> Stmt {
        Stmt { span, kind: StmtKind::Store { address, value: Expr::load(self.element, from) } }
    }
}

fn moved(array: VarId, bytes: Expr) -> Expr {
    Expr::binary(BinaryOp::Add, Expr::new(Type::Pointer, ExprKind::Address(array)), bytes)
}
