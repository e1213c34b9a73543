//! Exact dependences between the instances of statements.

use raise_isl::{Flow, Result, UnionMap};

use crate::{ArrayId, Scop};

/// Each relation goes from an instance to the later ones that touch the same element.
#[derive(Clone, Debug)]
pub struct Dependences {
    /// A write, then a read.
    pub flow: UnionMap,
    /// A read, then a write.
    pub anti: UnionMap,
    /// Two writes.
    pub output: UnionMap,
}

impl Dependences {
    pub fn of(scop: &Scop) -> Result<Self> {
        let reads = scop.read_relation(|array| scop.is_written(array))?.coalesce();
        let (writes, schedule) = (scop.write_relation(|_| true)?, scop.schedule());
        let between = |earlier, later| Flow::earlier(later, earlier, &schedule).dependences();
        Ok(Self { flow: between(&writes, &reads), anti: between(&reads, &writes), output: between(&writes, &writes) })
    }

    /// Every pair of instances whose order a schedule must keep.
    pub fn all(&self) -> UnionMap {
        self.flow.union(&self.anti).union(&self.output).coalesce()
    }
}

impl Scop {
    /// From each instance that writes `array` to those that read the value which it wrote.
    pub fn dataflow(&self, array: ArrayId) -> Result<UnionMap> {
        let chosen = |other| other == array;
        Ok(Flow::latest(&self.read_relation(chosen)?, &self.write_relation(chosen)?, &self.schedule()).dependences())
    }
}
