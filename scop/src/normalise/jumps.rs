//! Turns each label that only jumps forward lead to, from within its own iteration, into the end of a block.

use std::collections::BTreeMap;
use std::slice;

use crate::program::{Function, Label, Stmt, StmtKind, walk};

/// For one list. Each may nest it a level deeper.
const MAX_BLOCKS: usize = 16;

pub fn structure(function: &mut Function) {
    let mut jumps = BTreeMap::new();
    for stmt in walk(&function.body) {
        match stmt.kind {
            StmtKind::Goto(label) => *jumps.entry(label).or_default() += 1,
            StmtKind::Opaque { jumps: true, .. } => return,
            _ => {}
        }
    }
    list(&mut function.body, &jumps);
}

fn list(body: &mut Vec<Stmt>, jumps: &BTreeMap<Label, usize>) {
    let mut tries = 0;
    for mut stmt in std::mem::take(body) {
        stmt.bodies_mut().into_iter().for_each(|inner| list(inner, jumps));
        if let StmtKind::Label(label) = stmt.kind {
            match jumps.get(&label) {
                // An empty block still tells that the sites around it are not neighbours in the text.
                None => stmt.kind = StmtKind::Block { label, body: Vec::new() },
                Some(&count) if tries < MAX_BLOCKS => {
                    tries += 1;
                    if plain_jumps(body, label) == count {
                        let first = body.iter().position(|it| plain_jumps(slice::from_ref(it), label) > 0);
                        let mut skipped = body.split_off(first.unwrap_or(0));
                        make_exits(&mut skipped, label);
                        stmt.kind = StmtKind::Block { label, body: skipped };
                    }
                }
                Some(_) => {}
            }
        }
        body.push(stmt);
    }
}

/// How many jumps to a label leave no loop.
fn plain_jumps(body: &[Stmt], label: Label) -> usize {
    let count = |stmt: &Stmt| match stmt.kind {
        StmtKind::Goto(target) => usize::from(target == label),
        StmtKind::Loop(_) | StmtKind::Opaque { .. } => 0,
        _ => stmt.bodies().into_iter().map(|inner| plain_jumps(inner, label)).sum(),
    };
    body.iter().map(count).sum()
}

fn make_exits(body: &mut [Stmt], label: Label) {
    for stmt in body {
        if matches!(stmt.kind, StmtKind::Goto(target) if target == label) {
            stmt.kind = StmtKind::Exit(label);
        }
        stmt.bodies_mut().into_iter().for_each(|inner| make_exits(inner, label));
    }
}
