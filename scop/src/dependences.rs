//! Exact dependences between the instances of statements.

use itertools::Itertools;
use raise_isl::{Flow, Result, UnionMap};

use crate::{ArrayId, Element, Fold, Scop, Statement};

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
        Self::among(scop, &scop.statements, |_| false)
    }

    /// Those between some statements. Two that are both `reorderable` may fold their terms into an element in any order.
    pub fn among(scop: &Scop, statements: &[Statement], reorderable: impl Fn(&Statement) -> bool) -> Result<Self> {
        let fold = |statement: &Statement| statement.fold().filter(|_| reorderable(statement));
        let is_written = |array| statements.iter().any(|statement| statement.target.array == array);
        let reads = statements.iter().flat_map(|statement| scop.reads(statement));
        let inputs = reads.filter(|read| *read.element != read.statement.target || fold(read.statement).is_none());
        let (reads, schedule) = (scop.relations(inputs, is_written)?.coalesce(), scop.schedule_of(statements, 0));
        let writes = |chosen: &dyn Fn(Option<Fold>) -> bool| {
            scop.relations(statements.iter().filter(|it| chosen(fold(it))).map(|it| scop.write(it)), |_| true)
        };
        let between = |earlier: &UnionMap, later: &UnionMap| Flow::earlier(later, earlier, &schedule).dependences();
        let mut output = UnionMap::empty();
        for kind in statements.iter().map(fold).unique() {
            output = output.union(&between(&writes(&|it| it.is_none() || it != kind)?, &writes(&|it| it == kind)?));
        }
        let writes = writes(&|_| true)?;
        Ok(Self { flow: between(&writes, &reads), anti: between(&reads, &writes), output })
    }

    /// The pairs with no write of their element in between. All the others follow from these.
    pub fn direct(scop: &Scop, statements: &[Statement]) -> Result<UnionMap> {
        let is_written = |array| statements.iter().any(|statement| statement.target.array == array);
        let reads = scop.relations(statements.iter().flat_map(|statement| scop.reads(statement)), is_written)?;
        let writes = scop.relations(statements.iter().map(|statement| scop.write(statement)), |_| true)?;
        let schedule = scop.schedule_of(statements, 0);
        let flow = Flow::latest(&reads, &writes, &schedule).dependences();
        Ok(flow.union(&Flow::overwritten(&writes, &reads, &schedule).dependences()).coalesce())
    }

    /// Every pair of instances whose order a schedule must keep.
    pub fn all(&self) -> UnionMap {
        self.flow.union(&self.anti).union(&self.output).coalesce()
    }
}

impl Scop {
    /// The inputs of a statement that some of `members` wrote before, in the same iteration of `depth` loops.
    pub fn fed_by(&self, members: &[Statement], statement: &Statement, depth: usize) -> Result<Vec<Element>> {
        let writes = self.relations(members.iter().map(|member| self.write(member)), |_| true)?;
        let (schedule, mut fed) = (self.schedule_of(members, 0), Vec::new());
        for read in self.reads(statement).into_iter().filter(|read| *read.element != statement.target) {
            for pairs in Flow::earlier(&self.relation(&read)?.to_union(), &writes, &schedule).dependences().maps()? {
                fed.extend((!pairs.equate_prefix(depth).is_empty()?).then(|| read.element.clone()));
            }
        }
        Ok(fed)
    }

    /// From each instance that writes `array` to those that read the value which it wrote.
    pub fn dataflow(&self, array: ArrayId) -> Result<UnionMap> {
        Ok(self.sources(array)?.dependences())
    }

    /// Whether an element of `array` may be read before the SCoP has written it.
    pub fn reads_earlier_values(&self, array: ArrayId) -> Result<bool> {
        Ok(!self.sources(array)?.without_source().is_empty()?)
    }

    fn sources(&self, array: ArrayId) -> Result<Flow> {
        let uses = |statement: &&Statement| statement.elements().any(|element| element.array == array);
        let users: Vec<Statement> = self.statements.iter().filter(uses).cloned().collect();
        let reads = self.relations(users.iter().flat_map(|user| self.reads(user)), |other| other == array)?;
        let writes = self.relations(users.iter().map(|user| self.write(user)), |other| other == array)?;
        Ok(Flow::latest(&reads, &writes, &self.schedule_of(&users, 0)))
    }
}
