//! Gives each thread its own part of the private arrays that are too large for the stack.

use raise_scop::{ArrayId, Element, Expr, Role, Type};

use crate::number::Number;
use crate::plan::{Array, Loop, Node, Storage};
use crate::prelude::Prelude;
use crate::storage::MAX_LOCAL_BYTES;

pub fn separate(prelude: &mut Prelude, arrays: &mut [Array], body: &mut [Node]) {
    // Copies for each lane may have made an array large.
    for array in arrays.iter_mut().filter(|array| matches!(array.storage, Storage::Local)) {
        let elements: i128 = array.dimensions.iter().filter_map(|dimension| dimension.size.as_int()).product();
        if elements * i128::from(array.element.size()) > MAX_LOCAL_BYTES {
            array.storage = Storage::Temporary;
        }
    }
    let mut separated = Vec::new();
    visit(prelude, arrays, body, &mut separated);
    for (array, threads) in separated {
        let rows = &mut arrays[array.0].dimensions[0].size;
        *rows = prelude.define("size", (Number(rows.clone()) * threads).0);
    }
}

/// `separated` gathers the arrays, with the most threads that each must serve.
fn visit(prelude: &mut Prelude, arrays: &[Array], nodes: &mut [Node], separated: &mut Vec<(ArrayId, Number)>) {
    for node in nodes {
        node.bodies_mut().into_iter().for_each(|body| visit(prelude, arrays, body, separated));
        let Node::For(Loop { parallel: Some(parallel), body, .. }) = node else { continue };
        let is_large = |array: &mut ArrayId| matches!(arrays[array.0].storage, Storage::Temporary);
        let large: Vec<_> = parallel.private.extract_if(.., is_large).collect();
        if large.is_empty() || parallel.worthwhile == Expr::truth(false) {
            continue;
        }
        let worker = *parallel.worker.insert(prelude.scop.variables.add("worker", Type::INDEX, Role::Value));
        let mut in_own_part = |element: &mut Element| {
            if large.contains(&element.array) {
                let skipped = Number(arrays[element.array.0].dimensions[0].size.clone()) * worker;
                element.subscripts[0] = (skipped + element.subscripts[0].clone()).0;
            }
        };
        body.iter_mut().for_each(|node| node.edit_elements(&mut in_own_part));
        let threads = prelude.all_threads(&parallel.worthwhile);
        for array in large {
            match separated.iter_mut().find(|(other, _)| *other == array) {
                Some((_, most)) => *most = most.clone().max(&threads),
                None => separated.push((array, threads.clone())),
            }
        }
    }
}
