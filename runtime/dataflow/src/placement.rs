//! Deals nodes out to threads by their measured loads. It reads no clock, so the same figures give the same placement.

/// How many times every node is offered another thread.
const PASSES: usize = 6;

/// What a stretch of the run cost, in ticks. Nodes are in the network's order.
pub struct Workload {
    pub loads: Vec<f64>,
    /// Nodes that must stay on thread 0.
    pub is_pinned: Vec<bool>,
    /// For each node, its neighbours, and what each of the two would pay if they were on different threads.
    pub neighbours: Vec<Vec<(usize, f64)>>,
}

impl Workload {
    /// How long the busiest thread would take.
    pub fn predict(&self, threads: &[usize]) -> f64 {
        let count = threads.iter().max().map_or(0, |last| last + 1);
        self.totals(threads, count).into_iter().fold(0.0, f64::max)
    }

    /// The best of three starts, each refined: the current placement, runs of equal load, and heaviest first.
    pub fn place(&self, current: &[usize], most_threads: usize) -> Vec<usize> {
        let heaviest = self.loads.iter().copied().fold(1.0, f64::max);
        // More threads could not shorten the busiest one.
        let count = most_threads.min((2.0 * self.loads.iter().sum::<f64>() / heaviest) as usize).max(1);
        let current = current.iter().map(|thread| thread % count).collect();
        let refined = [current, self.in_runs(count), self.heaviest_first(count)].map(|start| self.refine(start, count));
        let best = refined.into_iter().min_by(|a, b| self.predict(a).total_cmp(&self.predict(b)));
        without_gaps(best.unwrap_or_default())
    }

    fn totals(&self, threads: &[usize], count: usize) -> Vec<f64> {
        let mut totals = vec![0.0; count];
        for (node, &thread) in threads.iter().enumerate() {
            let crossing = self.neighbours[node].iter().filter(|&&(other, _)| threads[other] != thread);
            totals[thread] += self.loads[node] + crossing.map(|&(_, cost)| cost).sum::<f64>();
        }
        totals
    }

    fn movable(&self) -> impl Iterator<Item = usize> {
        (0..self.loads.len()).filter(|&node| !self.is_pinned[node])
    }

    fn pinned_load(&self) -> f64 {
        self.loads.iter().zip(&self.is_pinned).filter(|&(_, &is_pinned)| is_pinned).map(|(load, _)| load).sum()
    }

    fn in_runs(&self, count: usize) -> Vec<usize> {
        let share = self.loads.iter().sum::<f64>() / count as f64;
        let (mut threads, mut before) = (vec![0; self.loads.len()], self.pinned_load());
        for node in self.movable() {
            threads[node] = (((before + self.loads[node] / 2.0) / share) as usize).min(count - 1);
            before += self.loads[node];
        }
        threads
    }

    fn heaviest_first(&self, count: usize) -> Vec<usize> {
        let mut nodes: Vec<usize> = self.movable().collect();
        nodes.sort_by(|&a, &b| self.loads[b].total_cmp(&self.loads[a]));
        let (mut threads, mut totals) = (vec![0; self.loads.len()], vec![0.0; count]);
        totals[0] = self.pinned_load();
        for node in nodes {
            threads[node] = lightest(&totals);
            totals[threads[node]] += self.loads[node];
        }
        threads
    }

    /// Moves single nodes, to the lightest thread or a neighbour's, while that lowers the sum of the squares of the totals.
    fn refine(&self, mut threads: Vec<usize>, count: usize) -> Vec<usize> {
        let mut totals = self.totals(&threads, count);
        let mut ties = vec![0.0; count];
        for _ in 0..PASSES {
            let mut has_moved = false;
            for node in self.movable() {
                ties.fill(0.0);
                self.neighbours[node].iter().for_each(|&(other, cost)| ties[threads[other]] += cost);
                let (from, all_ties, emptiest) = (threads[node], ties.iter().sum::<f64>(), lightest(&totals));
                // A thread pays for the node, and for its ties elsewhere, but no longer for its own ties to the node.
                let price = |thread: usize| self.loads[node] + all_ties - 2.0 * ties[thread];
                let saving = totals[from].powi(2) - (totals[from] - price(from)).powi(2);
                let rise = |to: usize| (totals[to] + price(to)).powi(2) - totals[to].powi(2);
                let candidates = (0..count).filter(|&to| to != from && (to == emptiest || ties[to] > 0.0));
                if let Some(to) =
                    candidates.min_by(|&a, &b| rise(a).total_cmp(&rise(b))).filter(|&to| rise(to) < saving)
                {
                    totals[from] -= price(from);
                    totals[to] += price(to);
                    (threads[node], has_moved) = (to, true);
                }
            }
            if !has_moved {
                break;
            }
        }
        threads
    }
}

fn lightest(totals: &[f64]) -> usize {
    (0..totals.len()).min_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0)
}

/// Renumbers threads so that only thread 0 can be without a node.
pub fn without_gaps(mut threads: Vec<usize>) -> Vec<usize> {
    let mut used: Vec<usize> = threads.iter().copied().chain([0]).collect();
    used.sort_unstable();
    used.dedup();
    threads.iter_mut().for_each(|thread| *thread = used.partition_point(|other| other < thread));
    threads
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn chain(loads: &[f64], crossing: f64) -> Workload {
        let around = |node: usize| [node.wrapping_sub(1), node + 1].into_iter().filter(|&other| other < loads.len());
        let neighbours = (0..loads.len()).map(|node| around(node).map(|other| (other, crossing)).collect()).collect();
        Workload { loads: loads.to_vec(), is_pinned: vec![false; loads.len()], neighbours }
    }

    #[test]
    fn a_chain_is_cut_in_as_few_places_as_possible() {
        assert_eq!(chain(&[10.0; 6], 1.0).place(&[0; 6], 3), [0, 0, 1, 1, 2, 2]);
    }

    #[test]
    fn uneven_loads_are_balanced_out_of_order() {
        let workload = chain(&[20.0, 50.0, 30.0], 0.1);
        let threads = workload.place(&[0; 3], 2);
        assert!(threads[0] == threads[2] && threads[0] != threads[1], "{threads:?}");
    }

    #[test]
    fn pinned_nodes_stay_on_the_main_thread() {
        let workload = Workload { is_pinned: vec![true, false, false, true], ..chain(&[10.0; 4], 0.1) };
        assert_eq!(workload.place(&[0; 4], 2), [0, 1, 1, 0]);
    }

    #[test]
    fn costly_channels_are_not_cut() {
        assert_eq!(chain(&[10.0; 4], 100.0).place(&[0; 4], 4), [0; 4]);
    }
}
