//! Patterns over access relations, and rewrites of them.
//!
//! ```
//! use raise_isl::UnionMap;
//! use raise_matchers::access::{Accesses, Pattern};
//!
//! let reads = UnionMap::parse("{ S[a, b] -> image[2a + b + 1]; S[a, b] -> taps[b] }")?;
//! let accesses = Accesses::new(&reads, &UnionMap::parse("{ S[a, b] -> out[a] }")?)?;
//! let found = Pattern::parse("write Y[i], read X[?step * i + k + ?], read W[k]")?.find_all(&accesses)?;
//! assert_eq!((found[0].array("X"), found[0].index("k"), found[0].number("step")), (Some("image"), Some(1), Some(2)));
//! # Ok::<(), raise_matchers::Error>(())
//! ```
//!
//! # Notation
//!
//! | Text | What it matches |
//! |---|---|
//! | `read A[i]`, `write A[i]`, `A[i]` | A read, a write, or either. No two match the same access |
//! | `A[i], B[i]` | Accesses of one statement |
//! | `A[i]; B[i]` | Accesses of different statements |
//! | `only write A[i], read B[i]` | All the accesses of a statement |
//! | `A`, `_`, `"x"` | An array that no other name stands for, any array, and the array called `x` |
//! | `i` | A loop that no other name in the statement stands for. In every statement, it has the same depth |
//! | `2 * i - j + 1` | A subscript with that value in every instance, however it is written |
//! | `?a * i`, `? * i` | Any coefficient but zero |
//! | `i + ?c`, `i + ?` | Any offset, which may depend on the parameters |
//! | `stride(1)`, `stride(?s, i)` | A subscript that moves so far from one iteration of the innermost loop, or of `i`, to the next |
//! | `_`, `$x` | Any one subscript |
//! | `..`, `$x..` | Any number of subscripts |
//!
//! A name stands for the same thing wherever it appears.

mod layout;
mod notation;
mod search;

use std::fmt;

use raise_isl::{Map, Result, ScheduleNode, Set, UnionMap};

use crate::timeline::Timeline;

pub use layout::{LayoutError, Replacement};
pub use notation::{Pattern, SyntaxError};
pub use search::Match;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
}

/// One reference to an array.
#[derive(Clone, Debug)]
pub struct Access {
    kind: Kind,
    relation: Map,
    /// From each instance to the values of the loops that an index may stand for.
    loops: Map,
    /// Tells apart the parts of a statement that run at different leaves.
    leaf: usize,
}

impl Access {
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// From each instance to the elements that it touches.
    pub fn relation(&self) -> &Map {
        &self.relation
    }

    pub fn statement(&self) -> String {
        self.relation.domain().label()
    }

    pub fn array(&self) -> String {
        self.relation.range().label()
    }

    fn shares_statement(&self, other: &Self) -> bool {
        self.leaf == other.leaf && self.statement() == other.statement()
    }

    fn depth(&self) -> Result<usize> {
        self.loops.range().rank()
    }

    fn rank(&self) -> Result<usize> {
        self.relation.range().rank()
    }

    /// From the values of the loops to one subscript.
    fn subscript(&self, dimension: usize) -> Result<Map> {
        self.loops.reverse().apply_range(&self.relation).range_member(dimension)
    }

    /// From each instance to its points: the values of the loops, followed by the subscripts.
    fn to_points(&self) -> Map {
        self.loops.flat_range_product(&self.relation)
    }

    fn points(&self) -> Set {
        self.to_points().range()
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.kind == Kind::Read { "read" } else { "write" }, self.relation)
    }
}

/// The reads and writes of a program.
#[derive(Clone, Debug, Default)]
pub struct Accesses(Vec<Access>);

impl Accesses {
    /// Takes relations from instances to elements. An index then stands for a dimension of a statement.
    ///
    /// Each tag, as in pet's `[S[i] -> tag[]] -> A[i]`, is one access. Without tags, each affine function is one. So do
    /// not coalesce the relations first: that may turn `A[i]` and `A[i + 1]` into one access to a range.
    pub fn new(reads: &UnionMap, writes: &UnionMap) -> Result<Self> {
        let mut all = Vec::new();
        for (kind, relations) in [(Kind::Read, reads), (Kind::Write, writes)] {
            for relation in references(relations)? {
                let loops = relation.domain().identity().with_range_label("");
                all.push(Access { kind, relation, loops, leaf: 0 });
            }
        }
        Ok(Self(all))
    }

    /// The accesses of the instances that run below `node`. An index then stands for a band member between the root
    /// and a leaf, and is numbered by its depth.
    pub fn under(&self, node: &ScheduleNode) -> Result<Self> {
        let (timeline, mut all) = (Timeline::at(node)?, Vec::new());
        for (leaf, part) in timeline.parts().into_iter().filter(|part| part.children.is_empty()).enumerate() {
            for access in &self.0 {
                for loops in nonempty(&part.times.intersect_domain(&access.relation.domain().to_union()))? {
                    let relation = access.relation.intersect_domain(&loops.domain());
                    all.push(Access { kind: access.kind, relation, loops, leaf });
                }
            }
        }
        Ok(Self(all))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Access> {
        self.0.iter()
    }

    pub fn reads(&self) -> UnionMap {
        self.relation(Kind::Read)
    }

    pub fn writes(&self) -> UnionMap {
        self.relation(Kind::Write)
    }

    fn relation(&self, kind: Kind) -> UnionMap {
        self.iter().filter(|access| access.kind == kind).map(|access| access.relation.clone()).collect()
    }
}

fn references(relations: &UnionMap) -> Result<Vec<Map>> {
    let mut all = Vec::new();
    for relation in nonempty(relations)? {
        if relation.is_tagged()? {
            all.push(relation.untag());
            continue;
        }
        // One reference has several convex parts if its statement's domain has.
        let first = all.len();
        'parts: for part in relation.convex_parts()? {
            for reference in &mut all[first..] {
                let both = part.union(reference);
                if both.affine_hull().is_single_valued()? {
                    *reference = both;
                    continue 'parts;
                }
            }
            if !part.is_empty()? {
                all.push(part);
            }
        }
    }
    Ok(all)
}

/// The parts that relate something, in an order that does not depend on isl's hash tables.
fn nonempty(relations: &UnionMap) -> Result<Vec<Map>> {
    let mut parts = Vec::new();
    for part in relations.maps()? {
        if !part.is_empty()? {
            parts.push(part);
        }
    }
    parts.sort_by_cached_key(Map::to_string);
    Ok(parts)
}
