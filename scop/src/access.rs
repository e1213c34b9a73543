//! Access relations, derived from the subscripts in each statement.

use raise_isl::{Error, Map, PwAff, Result, Set, Tuple, UnionMap};

use crate::{ArrayId, Element, Expr, ExprKind, Origin, Polynomial, Scop, Statement, VarId};

/// One read or write in a statement.
#[derive(Clone, Debug)]
pub struct Access<'a> {
    pub statement: &'a Statement,
    pub element: &'a Element,
    /// When it may happen, with the counters as parameters. An affine `?:` makes this narrower than the statement's.
    pub condition: Set,
}

impl Scop {
    pub fn write<'a>(&self, statement: &'a Statement) -> Access<'a> {
        Access { statement, element: &statement.target, condition: statement.condition.clone() }
    }

    pub fn reads<'a>(&self, statement: &'a Statement) -> Vec<Access<'a>> {
        let mut reads = Vec::new();
        let mut pending: Vec<(&Expr, Set)> = vec![(&statement.value, statement.condition.clone())];
        while let Some((expr, condition)) = pending.pop() {
            if let ExprKind::Element(element) = &expr.kind {
                reads.push(Access { statement, element, condition });
            } else if let ExprKind::Select(test, then, otherwise) = &expr.kind
                && let Some(holds) = self.variables.set(test)
            {
                pending.extend([(&**otherwise, condition.subtract(&holds)), (&**then, condition.intersect(&holds))]);
            } else {
                pending.extend(expr.operands().into_iter().rev().map(|operand| (operand, condition.clone())));
            }
        }
        reads
    }

    /// Every read and write of an array.
    pub fn accesses(&self, array: ArrayId) -> Vec<Access<'_>> {
        let users =
            self.statements.iter().filter(|statement| statement.elements().any(|element| element.array == array));
        let all = users.flat_map(|statement| self.reads(statement).into_iter().chain([self.write(statement)]));
        all.filter(|access| access.element.array == array).collect()
    }

    /// An expression that the model knows to be affine, as isl's function.
    pub fn function(&self, index: &Expr) -> Result<PwAff> {
        self.variables.function(index).ok_or_else(|| Error::Failed(format!("{} is not affine", self.show(index))))
    }

    /// The least and greatest values of an index as `counters` run through `condition`, as functions of the rest.
    pub fn extremes(
        &self,
        index: &Expr,
        condition: &Set,
        counters: impl IntoIterator<Item = VarId>,
    ) -> Result<[PwAff; 2]> {
        let values = self.variables.values(&self.function(index)?, condition, counters);
        Ok([values.dim_min(0), values.dim_max(0)])
    }

    /// [`Self::extremes`] as expressions. They mean nothing where no value of the counters meets the condition.
    pub fn bounds(
        &self,
        index: &Expr,
        condition: &Set,
        counters: impl IntoIterator<Item = VarId>,
    ) -> Result<[Expr; 2]> {
        let [least, greatest] =
            self.extremes(index, condition, counters)?.map(|bound| self.variables.expression(&bound, &Set::universe()));
        Ok([least?, greatest?])
    }

    /// The pairs of instances in which two accesses touch one element, within one iteration of `depth` shared loops.
    pub fn collisions(&self, first: &Access, second: &Access, depth: usize) -> Result<Map> {
        Ok(self.relation(first)?.apply_range(&self.relation(second)?.reverse()).equate_prefix(depth))
    }

    /// Whether, within one iteration of `depth` loops, the element that an access touches determines these counters.
    pub fn determines(&self, access: &Access, counters: impl IntoIterator<Item = VarId>, depth: usize) -> Result<bool> {
        let subscripts = counters.into_iter().map(|counter| self.variables.read(counter)).collect();
        let by_counters = Access { element: &Element { array: access.element.array, subscripts }, ..access.clone() };
        self.collisions(access, access, depth)?.is_subset(&self.collisions(&by_counters, &by_counters, depth)?)
    }

    /// From each instance of the statement to the element that it accesses.
    pub fn relation(&self, access: &Access) -> Result<Map> {
        let Access { statement, element, condition } = access;
        self.graph(statement, condition, &element.subscripts, &self.array(element.array).name)
    }

    /// From each instance of a statement to the values of some indices.
    pub fn times(&self, statement: &Statement, indices: &[Expr]) -> Result<Map> {
        self.graph(statement, &statement.condition, indices, "time")
    }

    fn graph(&self, statement: &Statement, condition: &Set, indices: &[Expr], name: &str) -> Result<Map> {
        let members: Vec<String> = (0..indices.len()).map(|dimension| format!("#s{dimension}")).collect();
        let mut graph = condition.clone();
        for (member, index) in members.iter().zip(indices) {
            graph = graph.intersect(&self.function(index)?.eq_set(&PwAff::parameter(member)));
        }
        let values = graph.unbind(&Tuple { name: name.into(), members });
        Ok(values.unbind_as_domain(&self.tuple(statement)).without_range_names())
    }

    /// The relations of those accesses that are to a `chosen` array.
    pub(crate) fn relations<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>>,
        chosen: impl Fn(ArrayId) -> bool,
    ) -> Result<UnionMap> {
        accesses.filter(|access| chosen(access.element.array)).map(|access| self.relation(&access)).collect()
    }

    /// How many elements apart an access to plain memory is in neighbouring iterations of a loop.
    pub fn stride(&self, element: &Element, counter: VarId) -> Option<Polynomial> {
        let (array, counter) = (self.array(element.array), self.variables.read(counter));
        let steps = element
            .subscripts
            .iter()
            .zip(&array.strides)
            .map(|(subscript, stride)| self.expand(stride).scale(Polynomial::of(subscript).coefficient(&counter)));
        matches!(array.origin, Origin::Memory(_)).then(|| steps.fold(Polynomial::default(), |sum, step| &sum + &step))
    }

    pub fn is_written(&self, array: ArrayId) -> bool {
        self.statements.iter().any(|statement| statement.target.array == array)
    }
}
