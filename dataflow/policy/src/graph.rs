//! Orders and cycles of directed graphs, in linear time and without recursion.

/// The successors of each vertex.
pub type Graph = [Vec<usize>];

pub fn reversed(graph: &Graph) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); graph.len()];
    for (from, successors) in graph.iter().enumerate() {
        successors.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

/// The reverse postorder of a search from the sources, in which only edges that close a cycle lead backwards.
pub fn topological_order(graph: &Graph) -> Vec<usize> {
    let predecessors = reversed(graph);
    let sources = (0..graph.len()).rev().filter(|&vertex| predecessors[vertex].is_empty());
    let mut is_seen = vec![false; graph.len()];
    let mut order = Vec::with_capacity(graph.len());
    for root in sources.chain(0..graph.len()) {
        search(graph, root, &mut is_seen, |vertex| order.push(vertex));
    }
    order.reverse();
    order
}

/// For each vertex, one that stands for its strongly connected component.
pub fn components(graph: &Graph) -> Vec<usize> {
    let predecessors = reversed(graph);
    let mut is_seen = vec![false; graph.len()];
    let mut components = vec![0; graph.len()];
    for root in topological_order(graph) {
        search(&predecessors, root, &mut is_seen, |vertex| components[vertex] = root);
    }
    components
}

/// For each vertex, whether one of the `roots` leads to it or is it.
pub fn reached(graph: &Graph, roots: impl Iterator<Item = usize>) -> Vec<bool> {
    let mut is_seen = vec![false; graph.len()];
    roots.for_each(|root| search(graph, root, &mut is_seen, drop));
    is_seen
}

/// Visits, in postorder, the vertices that `root` reaches and that have not been seen.
fn search(graph: &Graph, root: usize, is_seen: &mut [bool], mut visit: impl FnMut(usize)) {
    if std::mem::replace(&mut is_seen[root], true) {
        return;
    }
    let mut path = vec![(root, graph[root].iter())];
    while let Some((vertex, successors)) = path.last_mut() {
        if let Some(&next) = successors.rfind(|&&next| !is_seen[next]) {
            is_seen[next] = true;
            path.push((next, graph[next].iter()));
        } else {
            visit(*vertex);
            path.pop();
        }
    }
}
