//! Calls of functions and procedures.

use raise_scop as scop;

use super::place::{Layout, Place};
use super::{Binding, Lowering};
use crate::check::tree::{Body, Expr, Routine, RoutineId, VariableId};
use crate::syntax::ast::Linkage;
use crate::types::{Integer, Type};

/// A list that is seen through more types is copied, so that a recursion has only so many instances.
const MAX_VIEWS: usize = 4;

/// A routine is lowered once for each way in which its lists lie, so that none is copied.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    routine: RoutineId,
    /// For each parameter that is a list.
    layouts: Vec<Layout>,
    /// The address of a result that is a list comes after the parameters.
    result: Option<Layout>,
}

impl Lowering<'_> {
    /// Gives a scalar result, and writes a list into `target`.
    pub(super) fn call(&mut self, id: RoutineId, arguments: &[Expr], target: Option<&Place>) -> Option<scop::Expr> {
        let routine = &self.definitions[id];
        if let Some((function, ty)) = self.mathematics(routine) {
            let arguments = arguments.iter().map(|argument| self.scalar(argument)).collect();
            return Some(scop::Expr::new(ty, scop::ExprKind::Math(function, arguments)));
        }
        let (mut values, mut layouts, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        for (&parameter, argument) in routine.parameters.iter().zip(arguments) {
            values.push(match &argument.ty {
                Type::List(..) => {
                    let Place { address, layout } = self.reference(routine, parameter, argument, &mut copies);
                    layouts.push(layout);
                    address
                }
                _ if routine.linkage == Linkage::Defined => self.scalar(argument),
                // This suits every integer type that C may declare.
                Type::Bool | Type::Int(_) => self.scalar(argument).convert(scop::Type::INDEX),
                Type::String => self.c_string(argument),
                Type::Float(_) => self.scalar(argument),
            });
        }
        let result = match routine.linkage {
            Linkage::Defined => self.call_instance(Instance { routine: id, layouts, result: None }, values, target),
            _ => self.call_external(routine, values),
        };
        copies.iter().for_each(|(original, copy)| self.copy(original, copy));
        result
    }

    /// The list that a routine gets. If it is a copy that may change, `copies` gets the original with it.
    fn reference(
        &mut self,
        routine: &Routine,
        parameter: VariableId,
        argument: &Expr,
        copies: &mut Vec<(Place, Place)>,
    ) -> Place {
        let (ty, place) = (&self.definitions[parameter].ty, self.place(argument));
        let is_assignable = argument.root().is_some_and(|root| self.definitions[root].is_assignable);
        let is_written = self.usage.is_written(parameter);
        let element = match ty.scalar() {
            Type::Bool if routine.linkage == Linkage::Native => &Type::Int(Integer::INT),
            scalar => scalar,
        };
        let is_usable = match (routine.linkage, &place.layout.scalars[..]) {
            (Linkage::Defined, scalars) => scalars.len() < MAX_VIEWS,
            (_, scalars) => place.layout.is_dense() && scalars.iter().all(|own| have_same_bytes(own, element)),
        };
        let place = place.seen_as(ty);
        if is_usable && (is_assignable || !is_written || routine.result.is_some()) {
            return place;
        }
        let copy = self.duplicate("argument", &place, element).seen_as(ty);
        if is_assignable && is_written {
            copies.push((self.pin(place), copy.clone()));
        }
        copy
    }

    fn call_instance(
        &mut self,
        mut instance: Instance,
        mut values: Vec<scop::Expr>,
        target: Option<&Place>,
    ) -> Option<scop::Expr> {
        let routine = &self.definitions[instance.routine];
        let result = routine.result.as_ref();
        if let Some((target, ty)) = target.zip(result).filter(|(target, _)| target.layout.scalars.len() > MAX_VIEWS) {
            let copy = self.duplicate("result", target, ty);
            self.call_instance(instance, values, Some(&copy));
            self.copy(target, &copy);
            return None;
        }
        instance.result = target.map(|target| target.layout.clone());
        values.extend(target.map(|target| target.address.clone()));
        let name = self.instances.entry(instance).or_insert_with_key(|instance| {
            self.pending.push(instance.clone());
            self.function_names.unique(&routine.name)
        });
        let name = name.clone();
        self.invoke(&name, values, result.filter(|ty| !ty.is_list()).map(Type::machine))
    }

    /// Defines all that are called, and those that they call.
    pub(super) fn define_instances(&mut self) {
        while let Some(instance) = self.pending.pop() {
            let (name, span) = (self.instances[&instance].clone(), self.definitions[instance.routine].span);
            self.function(name, span, |this| this.define_instance(instance));
        }
    }

    fn define_instance(&mut self, Instance { routine, layouts, result }: Instance) -> Option<scop::Expr> {
        let (routine, mut layouts) = (&self.definitions[routine], layouts.into_iter());
        for &id in &routine.parameters {
            let variable = &self.definitions[id];
            let binding = match variable.ty.is_list().then(|| layouts.next()).flatten() {
                Some(layout) => {
                    Binding::List(Place { address: self.parameter(&variable.name, scop::Type::Pointer), layout })
                }
                None => Binding::Scalar(self.parameter(&variable.name, variable.ty.machine()), None),
            };
            self.bindings.insert(id, binding);
        }
        match (&routine.body, result) {
            (Body::Value(value), None) => return Some(self.scalar(value)),
            (Body::Value(list), Some(layout)) => {
                let address = self.parameter("result", scop::Type::Pointer);
                self.fill(&Place { address, layout }, list);
            }
            (Body::Statements(body), _) => self.statements(body),
            _ => unreachable!("an actor without errors calls only routines that are checked"),
        }
        None
    }
}

fn have_same_bytes(first: &Type, second: &Type) -> bool {
    first == second
        || (matches!((first, second), (Type::Int(_), Type::Int(_))) && first.token().size() == second.token().size())
}
