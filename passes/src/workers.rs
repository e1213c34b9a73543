//! Gives each thread its own part of the private arrays that are too large for the stack.

use std::collections::BTreeMap;

use raise_scop::{ArrayId, Element, Expr, Role, Type};

use crate::number::Number;
use crate::plan::{Array, Loop, Node, Storage};
use crate::prelude::Prelude;
use crate::storage::MAX_LOCAL_BYTES;

type Parts = BTreeMap<ArrayId, Number>;

pub fn separate(prelude: &mut Prelude, arrays: &mut [Array], body: &mut [Node]) {
    // Copies for each lane may have made an array large.
    for array in arrays.iter_mut().filter(|array| matches!(array.storage, Storage::Local)) {
        let elements: i128 = array.dimensions.iter().filter_map(|dimension| dimension.size.as_int()).product();
        if elements * i128::from(array.element.size()) > MAX_LOCAL_BYTES {
            array.storage = Storage::Temporary;
        }
    }
    for (array, parts) in visit(prelude, arrays, body) {
        let rows = &mut arrays[array.0].dimensions[0].size;
        *rows = prelude.define("size", (parts * rows.clone()).0);
    }
}

/// Gives the number of parts that each array needs for these nodes.
fn visit(prelude: &mut Prelude, arrays: &[Array], nodes: &mut [Node]) -> Parts {
    let mut all = Parts::new();
    for node in nodes {
        let mut inside = Parts::new();
        node.bodies_mut().into_iter().for_each(|body| join(&mut inside, visit(prelude, arrays, body)));
        if let Node::For(Loop { parallel: Some(parallel), body, .. }) = node {
            let is_large = |array: &mut ArrayId| matches!(arrays[array.0].storage, Storage::Temporary);
            for array in parallel.private.extract_if(.., is_large).filter(|_| parallel.worthwhile != Expr::truth(false))
            {
                let new_worker = || prelude.scop.variables.add("worker", Type::INDEX, Role::Value);
                let (worker, parts) =
                    (*parallel.worker.get_or_insert_with(new_worker), inside.entry(array).or_insert(1.into()));
                let skipped = parts.clone() * arrays[array.0].dimensions[0].size.clone() * worker;
                let mut in_own_part = |element: &mut Element| {
                    if element.array == array {
                        element.subscripts[0] = (skipped.clone() + element.subscripts[0].clone()).0;
                    }
                };
                body.iter_mut().for_each(|node| node.edit_elements(&mut in_own_part));
                *parts = prelude.all_threads(&parallel.worthwhile) * &*parts;
            }
        }
        join(&mut all, inside);
    }
    all
}

/// For loops that run one after the other.
fn join(all: &mut Parts, more: Parts) {
    for (array, parts) in more {
        all.entry(array).and_modify(|most| *most = most.clone().max(&parts)).or_insert(parts);
    }
}
