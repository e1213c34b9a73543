//! Iterations that run in lockstep, as `vector` operations.
//!
//! An expression that mentions the lane is a vector, and any other stays a scalar. A lane that takes no part repeats
//! the first, so it raises no floating-point flag that the source would not.

use itertools::Itertools;
use melior::ir::{Type, TypeLike, ValueLike};
use raise_passes::plan::Lanes;
use raise_scop::{self as scop, ArrayId, Comparison, Element, Expr, VarId};

use super::{layout::scalar_type, scope::Scope};
use crate::builder::{self, Value};

#[derive(Clone)]
pub(super) struct Vectors<'c> {
    lane: VarId,
    count: i64,
    private: Vec<ArrayId>,
    /// How many lanes take part, if not all, and their mask.
    active: Option<(Expr, Value<'c>)>,
    /// The lanes that chose the arms of the selections around.
    chosen: Option<Value<'c>>,
}

impl<'c> Scope<'_, 'c> {
    pub fn lanes(&mut self, Lanes { lane, count, active, private, body }: &Lanes) {
        let vectors = Vectors { lane: *lane, count: *count, private: private.clone(), active: None, chosen: None };
        self.vectors = Some(vectors.clone());
        if let Some(active) = active {
            let (b, limit) = (self.b, self.value(&active.clone().convert(scop::Type::Int { bits: 32, signed: true })));
            let test = b.op("arith.cmpi").operands(&[self.lane_numbers(), self.broadcast(limit)]);
            let test = test.attribute("predicate", b.i64_attribute(builder::Comparison::Less as i64));
            let mask = test.value(self.vector_of(b.integer_type(1)));
            self.vectors = Some(Vectors { active: Some((active.clone(), mask)), ..vectors });
        }
        self.nodes(body);
    }

    pub fn is_vector(&self, expr: &Expr) -> bool {
        self.vectors.as_ref().is_some_and(|vectors| expr.variables().contains(&vectors.lane))
    }

    /// `ty`, or a vector of it if `whole` is one.
    pub fn type_like(&self, whole: &Expr, ty: scop::Type) -> Type<'c> {
        let scalar = scalar_type(self.b, ty);
        if self.is_vector(whole) { self.vector_of(scalar) } else { scalar }
    }

    /// The value of `part`, as a vector if `whole` is one.
    pub fn value_like(&mut self, whole: &Expr, part: &Expr) -> Value<'c> {
        let value = self.value(part);
        if self.is_vector(whole) { self.broadcast(value) } else { value }
    }

    /// 0, 1, 2 and so on, in 32 bits.
    pub fn lane_numbers(&self) -> Value<'c> {
        let numbers = format!("dense<[{}]>", (0..self.state().count).join(", "));
        self.function.constant(numbers, self.vector_of(self.b.integer_type(32)))
    }

    /// The scopes of the lanes in which `condition` holds, and of the others.
    pub fn on_either_side(&self, condition: Value<'c>) -> [Self; 2] {
        let (b, vectors) = (self.b, self.state());
        let opposite = b.binary("arith.xori", condition, self.function.constant("dense<true>", condition.r#type()));
        [condition, opposite].map(|side| {
            let chosen = Some(vectors.chosen.map_or(side, |outer| self.narrowed(outer, side)));
            Self { vectors: Some(Vectors { chosen, ..vectors.clone() }), ..self.clone() }
        })
    }

    /// Loads an element that no lane moves, unless no lane has chosen the arm that reads it.
    pub fn load_shared(&mut self, element: &Element) -> Value<'c> {
        let is_conditional =
            self.vectors.as_ref().is_some_and(|it| it.chosen.is_some()) && !self.function.is_scalar(element.array);
        let Some(mask) = is_conditional.then(|| self.mask()).flatten() else { return self.load(element) };
        let (b, zero) = (self.b, self.zero_like(element));
        let any = b.op("vector.reduction").operands(&[mask]).attribute("kind", b.parse_attribute("#vector.kind<or>"));
        b.choose(any.value(b.integer_type(1)), |b| vec![self.at(b).load(element)], |_| vec![zero])[0]
    }

    fn zero_like(&mut self, element: &Element) -> Value<'c> {
        self.value(&Expr::zero(self.function.emitter.plan.arrays[element.array.0].element))
    }

    pub fn load_lanes(&mut self, element: &Element) -> Value<'c> {
        let (b, vectors, scalar) = (self.b, self.state().clone(), self.element_type(element));
        let ty = self.vector_of(scalar);
        let Some((place, is_reversed)) = self.run(element) else { return self.gather(element) };
        let Some(mask) = self.mask().filter(|_| !vectors.private.contains(&element.array)) else {
            return self.in_order(b.op("vector.load").operands(&place).value(ty), is_reversed);
        };
        let others = match vectors.chosen {
            Some(_) => self.zero_like(element),
            None => self.load(&vectors.element(element, 0)),
        };
        let rest = [self.in_order(mask, is_reversed), self.broadcast(others)];
        self.in_order(b.op("vector.maskedload").operands(&place).operands(&rest).value(ty), is_reversed)
    }

    fn gather(&mut self, element: &Element) -> Value<'c> {
        let (b, vectors, ty) = (self.b, self.state().clone(), self.vector_of(self.element_type(element)));
        let mask = vectors.chosen.and(self.mask());
        let load = |lane| {
            let source = vectors.element(element, lane);
            let Some(mask) = mask else { return self.load(&source) };
            let zero = self.zero_like(element);
            b.choose(self.extract(mask, lane, b.integer_type(1)), |b| vec![self.at(b).load(&source)], |_| vec![zero])[0]
        };
        b.op("vector.from_elements").operands(&(0..vectors.count).map(load).collect_vec()).value(ty)
    }

    pub fn store_lanes(&mut self, value: Value<'c>, element: &Element) {
        let (b, vectors, mut value) = (self.b, self.state().clone(), self.broadcast(value));
        let Some((place, is_reversed)) = self.run(element) else { return self.scatter(value, element) };
        let is_private = vectors.private.contains(&element.array);
        if let Some(chosen) = vectors.chosen.filter(|_| is_private) {
            value = b.select(chosen, value, self.load_lanes(element));
        }
        let value = self.in_order(value, is_reversed);
        match self.mask().filter(|_| !is_private) {
            Some(mask) => {
                b.op("vector.maskedstore").operands(&place).operands(&[self.in_order(mask, is_reversed), value])
            }
            None => b.op("vector.store").operands(&[value]).operands(&place),
        }
        .build();
    }

    /// From the last lane to the first, which so has the last word over those that repeat it.
    fn scatter(&mut self, value: Value<'c>, element: &Element) {
        let (b, vectors, ty) = (self.b, self.state().clone(), self.element_type(element));
        let mask = vectors.chosen.and(self.mask());
        for lane in (0..vectors.count).rev() {
            let (value, target) = (self.extract(value, lane, ty), vectors.element(element, lane));
            match mask {
                Some(mask) => {
                    b.if_then(self.extract(mask, lane, b.integer_type(1)), |b| self.at(b).store(value, &target))
                }
                None => self.store(value, &target),
            }
        }
    }

    fn extract(&self, vector: Value<'c>, lane: i64, ty: Type<'c>) -> Value<'c> {
        self.b
            .op("vector.extract")
            .operands(&[vector])
            .attribute("static_position", self.b.i64_array(&[lane]))
            .value(ty)
    }

    /// The memref and the subscripts of the lowest address, if the lanes are neighbours, and whether they go down.
    fn run(&mut self, element: &Element) -> Option<(Vec<Value<'c>>, bool)> {
        let Vectors { lane, count, .. } = *self.state();
        let is_reversed = self.function.emitter.plan.arrays[element.array.0].direction(element, lane)? < 0;
        let lowest = with_lane(element, lane, &Expr::index(if is_reversed { count - 1 } else { 0 }.into()));
        let (memref, subscripts) = self.locate(&lowest);
        Some(([memref].into_iter().chain(subscripts.iter().map(|it| self.index(it))).collect(), is_reversed))
    }

    fn mask(&self) -> Option<Value<'c>> {
        let Vectors { active, chosen, .. } = self.state();
        active.iter().map(|(_, mask)| *mask).chain(*chosen).reduce(|active, chosen| self.narrowed(active, chosen))
    }

    /// Not a plain `and`, since the `inner` test may be poison in a lane that the `outer` one has ruled out.
    fn narrowed(&self, outer: Value<'c>, inner: Value<'c>) -> Value<'c> {
        self.b.select(outer, inner, self.function.constant("dense<false>", outer.r#type()))
    }

    fn in_order(&self, vector: Value<'c>, is_reversed: bool) -> Value<'c> {
        if !is_reversed {
            return vector;
        }
        let picks = self.b.i64_array(&(0..self.state().count).rev().collect_vec());
        self.b.op("vector.shuffle").operands(&[vector; 2]).attribute("mask", picks).value(vector.r#type())
    }

    fn broadcast(&self, value: Value<'c>) -> Value<'c> {
        let ty = value.r#type();
        if ty.is_vector() { value } else { self.b.cast("vector.broadcast", value, self.vector_of(ty)) }
    }

    fn element_type(&self, element: &Element) -> Type<'c> {
        scalar_type(self.b, self.function.emitter.plan.arrays[element.array.0].element)
    }

    fn vector_of(&self, element: Type<'c>) -> Type<'c> {
        Type::vector(&[self.state().count.unsigned_abs()], element)
    }

    fn state(&self) -> &Vectors<'c> {
        self.vectors.as_ref().expect("only vector code has lanes")
    }
}

impl Vectors<'_> {
    /// What one lane accesses.
    fn element(&self, element: &Element, lane: i64) -> Element {
        let number = Expr::index(lane.into());
        let takes_part = |(active, _): &(Expr, _)| Expr::compare(Comparison::Lt, number.clone(), active.clone());
        let takes_part = self.active.as_ref().filter(|_| lane > 0).map_or(Expr::truth(true), takes_part);
        with_lane(element, self.lane, &Expr::select(takes_part, number, Expr::index(0)))
    }
}

fn with_lane(element: &Element, lane: VarId, number: &Expr) -> Element {
    let subscript = |subscript: &Expr| subscript.substitute(|it| (it == lane).then(|| number.clone())).normalised();
    Element { array: element.array, subscripts: element.subscripts.iter().map(subscript).collect() }
}
