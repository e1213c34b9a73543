//! Where each array lives on the device, and what of it is copied.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use raise_cuda_loader::interface::access::{ALARM, COVERS, READS, WRITES};
use raise_isl::{PwAff, Set, Tuple};
use raise_scop::{ArrayId, Element, Expr, ExprKind, Origin, Scop, Statement, Type, VarId};

use super::{Job, Method, statements, would_set_errno};
use crate::draft::existence;
use crate::guard::{self, Footprints};
use crate::number::Number;
use crate::plan::{Array, Dimension, Node, Offload, Resident, Source, Storage};
use crate::prelude::Prelude;
use crate::scalars::{Web, shared_depth};
use crate::{Result, storage};

/// The driver reserves a thread's memory for every thread that the device can hold.
const MOST_PRIVATE_BYTES: i128 = 1024;
/// With more stores to an array, proving that they cover it takes longer than it is worth.
const MOST_COVERING_STORES: usize = 8;

/// By array, the least and the greatest subscripts of those that each thread has to itself.
pub type Private = BTreeMap<ArrayId, Vec<[i128; 2]>>;

/// Takes from each web the dimensions that threads and launches do not need.
pub fn contract(scop: &mut Scop, jobs: &mut [Job], webs: &[Web]) -> Result<Private> {
    let mut private = Private::new();
    for web in webs {
        let uses = |statement: &&Statement| web.is_used_by(statement);
        let users = jobs.iter().filter(|job| job.statements.iter().any(|it| uses(&it))).collect_vec();
        let shared = shared_depth(users.iter().flat_map(|job| &job.statements).filter(uses)).min(web.depth);
        let shorten = |count: usize| {
            move |element: &mut Element| {
                _ = element.subscripts.drain(..if element.array == web.array { count } else { 0 })
            }
        };
        let mut dropped = users.iter().map(|job| job.depth).fold(shared, usize::min);
        if let [Job { statements, depth, method: Method::Loops, .. }] = users[..]
            && web.depth >= *depth
        {
            scop.statements.clone_from(statements);
            scop.statements.iter_mut().for_each(|statement| statement.edit_elements(shorten(shared)));
            let size = i128::from(scop.array(web.array).element.size());
            let is_small = |sides: &Vec<[i128; 2]>| {
                sides.iter().map(|[low, high]| high - low + 1).product::<i128>() * size <= MOST_PRIVATE_BYTES
            };
            if let Some(sides) = storage::local_box(scop, web.array)?.filter(is_small) {
                (_, dropped) = (private.insert(web.array, sides), shared);
            }
        }
        for job in jobs.iter_mut() {
            job.edit_elements(&mut shorten(dropped));
        }
    }
    scop.statements = statements(jobs);
    Ok(private)
}

/// The arrays of a plan: those of the host at their own positions, and then those of the device.
pub struct Memory {
    arrays: Vec<Array>,
    footprints: Footprints,
    /// What stands for each of the SCoP's arrays, and the subscripts of its first element.
    places: BTreeMap<ArrayId, (ArrayId, Vec<Expr>)>,
    /// The arrays in which the SCoP reads values that it has not written.
    inputs: BTreeSet<ArrayId>,
    /// The stores that are sure to happen, for each array of the program that has any store.
    stores: BTreeMap<ArrayId, Vec<Statement>>,
    residents: Vec<Resident>,
    alarm: ArrayId,
}

impl Memory {
    /// Writes the guard, and leaves the SCoP with the `statements` of the body.
    pub fn on_host(prelude: &mut Prelude, statements: Vec<Statement>) -> Result<Self> {
        let alarm = prelude.scop.add_array("alarm", Type::Int { bits: 32, signed: true }, Origin::TEMPORARY);
        let (arrays, footprints) = guard::arrays_and_checks(prelude)?;
        let scop = &mut prelude.scop;
        scop.statements = statements;
        let (mut inputs, mut stores) = (BTreeSet::new(), BTreeMap::new());
        for array in used(scop).into_iter().filter(|array| !scop.array(*array).is_owned()) {
            if !scop.is_written(array) || scop.reads_earlier_values(array)? {
                inputs.insert(array);
            }
            let is_sure = |it: &&Statement| {
                let may_keep =
                    matches!(it.value.kind, ExprKind::Select(..)) && it.value.elements().contains(&it.target);
                it.target.array == array && !may_keep
            };
            stores.extend(
                scop.is_written(array).then(|| (array, scop.statements.iter().filter(is_sure).cloned().collect())),
            );
        }
        Ok(Self { arrays, footprints, places: BTreeMap::new(), inputs, stores, residents: Vec::new(), alarm })
    }

    /// The array that statements set to make the kernel decline.
    pub fn alarm_array(&self) -> ArrayId {
        self.alarm
    }

    /// Gives a place on the device to each array that these final statements use.
    pub fn lay_out(&mut self, prelude: &mut Prelude, statements: Vec<Statement>, private: &Private) -> Result<()> {
        prelude.scop.statements = statements;
        for array in &prelude.scop.arrays[self.arrays.len()..] {
            let (name, element) = (array.name.clone(), array.element);
            self.arrays.push(Array { name, element, storage: Storage::Local, dimensions: Vec::new() });
        }
        let mut all = used(&prelude.scop);
        if prelude.scop.statements.iter().flat_map(|it| it.value.walk()).any(|it| would_set_errno(it).is_some()) {
            all.insert(self.alarm);
        }
        for array in all {
            let place = match private.get(&array) {
                Some(sides) => {
                    let sizes = sides.iter().map(|[low, high]| Expr::index(high - low + 1)).collect();
                    let first = sides.iter().map(|[low, _]| Expr::index(*low)).collect();
                    (self.add_like(prelude, array, Storage::Local, sizes), first)
                }
                None => self.place(prelude, array)?,
            };
            self.places.insert(array, place);
        }
        Ok(())
    }

    fn place(&mut self, prelude: &mut Prelude, array: ArrayId) -> Result<(ArrayId, Vec<Expr>)> {
        let (scop, sides) = (&prelude.scop, guard::subscripts(&prelude.scop, array)?);
        let users = scop.statements.iter().filter(|it| it.elements().any(|element| element.array == array));
        let is_used = users.fold(Set::empty(), |all, user| all.union(&existence(scop, user, 0)));
        let is_used = scop.variables.condition(&is_used, &Set::universe())?;
        let is_result = scop.results.iter().any(|(_, value)| value.elements().any(|element| element.array == array));
        let access = match self.stores.get(&array) {
            _ if array == self.alarm => ALARM.into(),
            _ if is_result => (WRITES | COVERS).into(),
            Some(stores) => Number::select(covers(scop, stores, &sides)?, WRITES | COVERS, WRITES),
            None => 0.into(),
        } + if self.inputs.contains(&array) { READS } else { 0 };

        let first = sides.iter().map(|[least, _]| prelude.define("first", least.clone())).collect_vec();
        let size = |(position, [least, greatest]): (usize, [Expr; 2])| {
            let size = (Number::from(greatest) - least + 1).max(0);
            prelude.define("size", if position == 0 { Number::select(is_used.clone(), size, 0).0 } else { size.0 })
        };
        let sizes = sides.into_iter().enumerate().map(size).collect();
        let touched = match self.footprints.get(&array).filter(|_| !prelude.scop.array(array).is_owned()) {
            Some(footprint) => Some(footprint.narrow_bytes()),
            None => is_result.then(|| [i64::MIN, i64::MAX].map(|bound| Number::from(bound).0)),
        };
        let source = touched.map(|touched| Source { first: Element { array, subscripts: first.clone() }, touched });
        let resident = self.add_like(prelude, array, Storage::Device, sizes);
        if let Some(own) = self.residents.last_mut() {
            (own.access, own.source) = (prelude.define("access", access.0), source);
        }
        Ok((resident, first))
    }

    fn add_like(&mut self, prelude: &mut Prelude, original: ArrayId, storage: Storage, sizes: Vec<Expr>) -> ArrayId {
        let original = prelude.scop.array(original).clone();
        self.add(prelude, &original.name, original.element, storage, sizes)
    }

    /// A dense array, whose subscripts start at zero.
    pub fn add(
        &mut self,
        prelude: &mut Prelude,
        name: &str,
        element: Type,
        storage: Storage,
        sizes: Vec<Expr>,
    ) -> ArrayId {
        let (array, mut stride) = (prelude.scop.add_array(name, element, Origin::TEMPORARY), Number::from(1));
        let mut dimensions = Vec::new();
        for size in sizes.into_iter().rev() {
            dimensions.insert(0, Dimension { stride: prelude.define("stride", stride.0.clone()), size: size.clone() });
            stride = stride * size;
        }
        if matches!(storage, Storage::Device) {
            self.residents.push(Resident { array, access: Expr::index(0), source: None });
        }
        self.arrays.push(Array { name: prelude.scop.array(array).name.clone(), element, storage, dimensions });
        array
    }

    /// Those on the device of one of the SCoP's arrays.
    pub fn dimensions(&self, array: ArrayId) -> &[Dimension] {
        &self.arrays[self.places[&array].0.0].dimensions
    }

    /// Whether an element of one of the SCoP's arrays has a place.
    pub fn holds(&self, element: &Element) -> Expr {
        let sides = self.places[&element.array].1.iter().zip(self.dimensions(element.array));
        element.subscripts.iter().zip(sides).fold(Expr::truth(true), |all, (subscript, (first, dimension))| {
            let offset = Number::from(subscript.clone()) - first.clone();
            all.and(offset.clone().at_least(0)).and((Number::from(dimension.size.clone()) - 1).at_least(offset))
        })
    }

    /// Makes some nodes use the places of the SCoP's arrays.
    pub fn relocate(&self, nodes: &mut [Node]) {
        let mut relocate = |element: &mut Element| {
            let Some((array, first)) = self.places.get(&element.array) else { return };
            element.array = *array;
            for (subscript, first) in element.subscripts.iter_mut().zip(first) {
                *subscript = (Number::from(subscript.clone()) - first.clone()).0;
            }
        };
        nodes.iter_mut().for_each(|node| node.edit_elements(&mut relocate));
    }

    /// Each array that is copied, once for each direction.
    pub fn transfers(&self) -> impl Iterator<Item = &Array> {
        let directions = self.inputs.iter().chain(self.stores.keys());
        directions.filter_map(|array| self.places.get(array)).map(|(place, _)| &self.arrays[place.0])
    }

    pub fn finish(self, session: VarId) -> (Vec<Array>, Offload) {
        let alarm = self.places.get(&self.alarm).map(|(place, _)| *place);
        (self.arrays, Offload { session, residents: self.residents, alarm })
    }
}

fn used(scop: &Scop) -> BTreeSet<ArrayId> {
    scop.statements.iter().flat_map(Statement::elements).map(|element| element.array).collect()
}

/// Whether some stores to one array write all of a box.
fn covers(scop: &Scop, stores: &[Statement], sides: &[[Expr; 2]]) -> Result<Expr> {
    let Some(first) = stores.first().filter(|_| stores.len() <= MOST_COVERING_STORES) else {
        return Ok(Expr::truth(false));
    };
    let members = (0..sides.len()).map(|dimension| format!("#b{dimension}")).collect_vec();
    let tuple = Tuple { name: scop.array(first.target.array).name.clone(), members };
    let mut rest = Set::universe();
    for (member, [least, greatest]) in tuple.members.iter().map(|name| PwAff::parameter(name)).zip(sides) {
        rest =
            rest.intersect(&scop.function(least)?.le_set(&member)).intersect(&member.le_set(&scop.function(greatest)?));
    }
    for store in stores {
        rest = rest.subtract(&scop.relation(&scop.write(store))?.range().bind(&tuple));
    }
    Ok(scop.variables.condition(&rest.unbind(&tuple).params().complement(), &Set::universe())?)
}
