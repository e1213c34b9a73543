//! Exact dependences between the instances of statements.

use raise_isl::{Flow, Result, UnionMap};

use crate::{ArrayId, Scop, Statement};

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
        let reads = scop.statements.iter().flat_map(|statement| scop.reads(statement));
        let reads = scop.relations(reads, |array| scop.is_written(array))?.coalesce();
        let writes = scop.relations(scop.statements.iter().map(|statement| scop.write(statement)), |_| true)?;
        let schedule = scop.schedule();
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
        let uses = |statement: &&Statement| statement.elements().any(|element| element.array == array);
        let users: Vec<Statement> = self.statements.iter().filter(uses).cloned().collect();
        let reads = self.relations(users.iter().flat_map(|user| self.reads(user)), |other| other == array)?;
        let writes = self.relations(users.iter().map(|user| self.write(user)), |other| other == array)?;
        Ok(Flow::latest(&reads, &writes, &self.schedule_of(&users, 0)).dependences())
    }
}
