//! A layered drawing of a graph, from the top down, after Sugiyama: ranks, then an order in each, then positions.

use std::collections::HashMap;

use itertools::Itertools;

const MARGIN: f64 = 16.0;
/// The room on each side of a node, and of a line that passes between nodes.
const NODE_ROOM: f64 = 11.0;
const LINE_ROOM: f64 = 6.0;
const ORDERING_SWEEPS: usize = 12;
const PLACING_SWEEPS: usize = 40;
/// The bends that all edges may have together. The longest edges do without, which bounds the time and the size.
const MOST_BENDS: usize = 20_000;

const ABOVE: usize = 0;
const BELOW: usize = 1;

/// `upper` is less than `lower`, so there is no cycle. Edges of one kind from one node share a line until they part.
pub struct Edge {
    pub upper: usize,
    pub lower: usize,
    pub kind: usize,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub x: f64,
    pub rank: usize,
}

pub struct Layout {
    pub width: f64,
    pub ranks: usize,
    /// The middle of each node.
    pub nodes: Vec<Place>,
    /// For each edge: where it leaves its upper node, where it passes the ranks between, and where it arrives.
    pub routes: Vec<Vec<Place>>,
}

/// A node, or a bend, which has no width.
struct Slot {
    place: Place,
    width: f64,
    /// The slots above and below it, each with the kind of the line to it.
    links: [Vec<(usize, usize)>; 2],
}

struct Grid {
    slots: Vec<Slot>,
    rows: Vec<Vec<usize>>,
}

pub fn lay_out(widths: &[f64], edges: &[Edge]) -> Layout {
    let mut grid = Grid { slots: Vec::new(), rows: Vec::new() };
    for (&width, rank) in widths.iter().zip(ranks(widths.len(), edges)) {
        grid.add(width, rank);
    }
    let chains = grid.connect(edges);
    grid.order();
    let width = grid.place();
    grid.sort_links();
    Layout {
        width,
        ranks: grid.rows.len(),
        nodes: grid.slots[..widths.len()].iter().map(|it| it.place).collect(),
        routes: chains.iter().zip(edges).map(|(chain, edge)| grid.route(chain, edge.kind)).collect(),
    }
}

fn ranks(nodes: usize, edges: &[Edge]) -> Vec<usize> {
    let (mut ranks, mut inputs, mut below) = (vec![0; nodes], vec![0; nodes], vec![Vec::new(); nodes]);
    for edge in edges.iter().sorted_by_key(|it| it.upper) {
        ranks[edge.lower] = ranks[edge.lower].max(ranks[edge.upper] + 1);
        inputs[edge.lower] += 1;
        below[edge.upper].push(edge.lower);
    }
    // A node sinks if that shortens more edges than it stretches.
    for node in (0..nodes).rev().filter(|&it| below[it].len() > inputs[it]) {
        ranks[node] = below[node].iter().map(|&it| ranks[it] - 1).min().unwrap_or(ranks[node]);
    }
    ranks
}

impl Grid {
    fn add(&mut self, width: f64, rank: usize) -> usize {
        self.rows.resize(self.rows.len().max(rank + 1), Vec::new());
        let place = Place { x: self.rows[rank].len() as f64, rank };
        self.rows[rank].push(self.slots.len());
        self.slots.push(Slot { place, width, links: Default::default() });
        self.slots.len() - 1
    }

    /// Returns the slots that each edge goes through.
    fn connect(&mut self, edges: &[Edge]) -> Vec<Vec<usize>> {
        let between = |it: &Edge| self.slots[it.upper].place.rank + 1..self.slots[it.lower].place.rank;
        let shortest_first = edges.iter().map(between).enumerate().sorted_by_key(|(_, ranks)| ranks.len());
        let (mut chains, mut bends, mut left) = (vec![Vec::new(); edges.len()], HashMap::new(), MOST_BENDS);
        for (index, ranks) in shortest_first {
            let (Edge { upper, lower, kind }, chain) = (&edges[index], &mut chains[index]);
            chain.push(*upper);
            if let Some(rest) = left.checked_sub(ranks.len()) {
                left = rest;
                chain.extend(ranks.map(|it| *bends.entry((upper, kind, it)).or_insert_with(|| self.add(0.0, it))));
            }
            chain.push(*lower);
            for (&upper, &lower) in chain.iter().tuple_windows() {
                self.slots[upper].links[BELOW].push((lower, *kind));
                self.slots[lower].links[ABOVE].push((upper, *kind));
            }
        }
        for links in self.slots.iter_mut().flat_map(|it| &mut it.links) {
            links.sort_unstable();
            links.dedup();
        }
        chains
    }

    /// The side that a sweep looks to, and the ranks in its order. Sweeps go down and up in turn.
    fn sweep(&self, number: usize) -> (usize, Vec<usize>) {
        let ranks = 0..self.rows.len();
        if number.is_multiple_of(2) { (ABOVE, ranks.collect()) } else { (BELOW, ranks.rev().collect()) }
    }

    /// Where a slot's neighbours on these sides would have it, and how strongly. Bends pull hard, to run straight.
    fn pull(&self, slot: usize, sides: &[usize]) -> (f64, f64) {
        let slot = &self.slots[slot];
        let neighbours = sides.iter().flat_map(|&side| &slot.links[side]).map(|&(it, _)| &self.slots[it]);
        let pulls = neighbours.map(|it| (it.place.x, if it.width + slot.width == 0.0 { 6.0 } else { 1.0 }));
        pulls.fold((slot.place.x, 1e-3), weighted_mean)
    }

    /// Sorts each row by barycentres, and keeps the order with the fewest crossings.
    fn order(&mut self) {
        let mut best = (usize::MAX, Vec::new());
        for number in 0..ORDERING_SWEEPS {
            let (side, ranks) = self.sweep(number);
            for rank in ranks {
                let row = self.rows[rank].iter().map(|&it| (self.pull(it, &[side]).0, it));
                self.rows[rank] = row.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, it)| it).collect();
                for (position, &slot) in self.rows[rank].iter().enumerate() {
                    self.slots[slot].place.x = position as f64;
                }
            }
            best = best.min((self.rows.iter().map(|row| self.crossings(row)).sum(), self.rows.clone()));
        }
        self.rows = best.1;
    }

    /// Of the lines that go down from a row.
    fn crossings(&self, row: &[usize]) -> usize {
        let (mut ends, mut crossings) = (Vec::new(), 0);
        for &slot in row {
            for end in self.slots[slot].links[BELOW].iter().map(|it| self.slots[it.0].place.x as usize).sorted() {
                let position = ends.partition_point(|&it| it <= end);
                crossings += ends.len() - position;
                ends.insert(position, end);
            }
        }
        crossings
    }

    /// Returns the width of the whole.
    fn place(&mut self) -> f64 {
        self.slots.iter_mut().for_each(|it| it.place.x = 0.0);
        for number in 0..PLACING_SWEEPS {
            self.sweep(number).1.into_iter().for_each(|rank| self.settle(rank));
        }
        let sides = self.slots.iter().flat_map(|it| [it.place.x - it.width / 2.0, it.place.x + it.width / 2.0]);
        let (left, right) = sides.minmax().into_option().unwrap_or_default();
        self.slots.iter_mut().for_each(|it| it.place.x += MARGIN - left);
        right - left + 2.0 * MARGIN
    }

    /// Moves a row's slots as near to where they are pulled as their order allows. Those that collide move as a block.
    fn settle(&mut self, rank: usize) {
        let (mut offsets, mut packed) = (Vec::new(), 0.0);
        let mut blocks: Vec<((f64, f64), usize)> = Vec::new();
        for &slot in &self.rows[rank] {
            let width = self.slots[slot].width;
            let half = width / 2.0 + if width == 0.0 { LINE_ROOM } else { NODE_ROOM };
            let (x, strength) = self.pull(slot, &[ABOVE, BELOW]);
            let (mut shift, mut size) = ((x - packed - half, strength), 1);
            while let Some((other, others)) = blocks.pop_if(|(other, _)| other.0 > shift.0) {
                (shift, size) = (weighted_mean(shift, other), size + others);
            }
            blocks.push((shift, size));
            offsets.push(packed + half);
            packed += 2.0 * half;
        }
        let shifts = blocks.into_iter().flat_map(|((shift, _), size)| std::iter::repeat_n(shift, size));
        for ((&slot, offset), shift) in self.rows[rank].iter().zip(offsets).zip(shifts) {
            self.slots[slot].place.x = offset + shift;
        }
    }

    /// From left to right.
    fn sort_links(&mut self) {
        let xs = self.slots.iter().map(|it| it.place.x).collect_vec();
        for links in self.slots.iter_mut().flat_map(|it| &mut it.links) {
            links.sort_by(|a, b| xs[a.0].total_cmp(&xs[b.0]).then(a.1.cmp(&b.1)));
        }
    }

    fn route(&self, chain: &[usize], kind: usize) -> Vec<Place> {
        let mut route = chain.iter().map(|&it| self.slots[it].place).collect_vec();
        let last = chain.len() - 1;
        route[0].x += self.attachment(chain[0], BELOW, (chain[1], kind));
        route[last].x += self.attachment(chain[last], ABOVE, (chain[last - 1], kind));
        route
    }

    /// How far from a node's middle a line meets it. Lines spread along its side, in the order of their other ends.
    fn attachment(&self, node: usize, side: usize, link: (usize, usize)) -> f64 {
        let (links, key) = (&self.slots[node].links[side], |it: (usize, usize)| (self.slots[it.0].place.x, it.1));
        let before = links.partition_point(|&it| key(it) < key(link)) as f64;
        let step = (self.slots[node].width / (links.len() + 1) as f64).min(18.0);
        (before - (links.len() - 1) as f64 / 2.0) * step
    }
}

/// Of two values with their weights.
fn weighted_mean(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    ((a.0 * a.1 + b.0 * b.1) / (a.1 + b.1), a.1 + b.1)
}
