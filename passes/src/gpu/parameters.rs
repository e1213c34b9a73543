//! The limit on a kernel's parameters. One kernel past it would make the PTX of the whole file invalid.

use std::collections::BTreeSet;

use raise_scop::{ArrayId, Cause, Expr, VarId};

use crate::Result;
use crate::plan::{Array, Launch, Node, Storage, walk};

const MOST_BYTES: usize = 4096;
/// No parameter is larger.
const WORD: usize = 8;

pub fn check(body: &[Node], arrays: &[Array]) -> Result<()> {
    if walk(body).any(|node| matches!(node, Node::Launch(launch) if most_words(launch, arrays) * WORD > MOST_BYTES)) {
        return Err(Cause::NotOnGpu(format!("a kernel may need more than {MOST_BYTES} bytes of parameters")));
    }
    Ok(())
}

/// A kernel is passed each array on the device that it uses, and each variable that it uses and does not define.
fn most_words(launch: &Launch, arrays: &[Array]) -> usize {
    let mut expressions: Vec<&Expr> = walk(&launch.body).flat_map(Node::expressions).collect();
    let read = expressions.iter().flat_map(|expression| expression.elements());
    let used: BTreeSet<ArrayId> = walk(&launch.body).flat_map(Node::elements).chain(read).map(|it| it.array).collect();
    let mut words = 0;
    for array in used.iter().map(|array| &arrays[array.0]).filter(|array| matches!(array.storage, Storage::Device)) {
        // A memref has two pointers and an offset, and a size and a stride for each dimension.
        words += 3 + 2 * array.dimensions.len();
        expressions.extend(array.dimensions.iter().flat_map(|dimension| [&dimension.size, &dimension.stride]));
    }
    let mut variables: BTreeSet<VarId> = expressions.into_iter().flat_map(Expr::variables).collect();
    for own in walk(&launch.body).filter_map(defined).chain([launch.block, launch.thread]) {
        variables.remove(&own);
    }
    words + variables.len()
}

fn defined(node: &Node) -> Option<VarId> {
    match node {
        Node::Define { variable, .. } => Some(*variable),
        Node::For(repeated) => Some(repeated.counter),
        _ => None,
    }
}
