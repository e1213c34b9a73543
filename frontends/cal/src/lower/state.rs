//! The state of an actor, and its constant tables.

use raise_dpn::{Lifetime, Memory};
use raise_scop::{self as scop, VarId};

use super::code::address_of;
use super::interval::Interval;
use super::place::Place;
use super::{Binding, Lowering};
use crate::check::tree::VariableId;
use crate::types::Type;
use crate::value::Value;

/// A longer run of equal elements is made by code, and is not part of the program's file.
const MAX_RUN: usize = 1 << 12;

impl Lowering<'_> {
    /// Binds all that outlives a firing, and makes the function that computes what has no constant contents.
    pub(super) fn state(&mut self) {
        let computed: Vec<_> = self.usage.state.iter().copied().filter(|id| !self.bind_state(*id)).collect();
        if computed.is_empty() {
            return;
        }
        let name = self.function_names.unique("setup");
        self.actor.setup = Some(self.function(name, self.actor.span, |this| {
            computed.into_iter().for_each(|id| this.at(this.definitions[id].span, |this| this.compute_state(id)));
            None
        }));
    }

    /// Says whether it starts with its value.
    fn bind_state(&mut self, id: VariableId) -> bool {
        let variable = &self.definitions[id];
        let (name, ty) = (&variable.name, &variable.ty);
        let fixed = variable.initial().filter(|_| !self.usage.is_written(id)).and_then(|value| match ty {
            Type::List(..) => self.table(name, value, ty).map(Binding::List),
            _ => Some(Binding::Scalar(self.constant(value, ty), value.as_int().map(Interval::only))),
        });
        if let Some(binding) = fixed {
            self.bindings.insert(id, binding);
            return true;
        }
        let contents = variable.initial().and_then(|value| image(value, ty));
        let (is_ready, lengths) = (contents.is_some() || variable.value.is_none(), self.lengths(ty, variable.span));
        let (element, length) = (ty.token(), lengths.iter().product());
        let memory = Memory { element, length, lifetime: Lifetime::State, contents: contents.unwrap_or_default() };
        let binding = match ty.is_list() {
            true => Binding::List(Place::dense(address_of(self.memory(name, None, memory)), ty.scalar(), &lengths)),
            false => Binding::Scalar(scop::Expr::variable(element, self.memory(name, Some(element), memory)), None),
        };
        self.bindings.insert(id, binding);
        is_ready
    }

    fn compute_state(&mut self, id: VariableId) {
        let Some(value) = &self.definitions[id].value else { return };
        match self.bindings[&id].clone() {
            Binding::List(place) => self.fill(&place, value),
            Binding::Scalar(variable, _) => {
                let value = self.scalar(value);
                self.set(&variable, value);
            }
        }
    }

    /// Memory that is never written, unless the list is better made by code.
    pub(super) fn table(&mut self, name: &str, value: &Value, ty: &Type) -> Option<Place> {
        let (lengths, length, element) = (ty.lengths()?, ty.count()?, ty.token());
        let variable = self.intern(name, value, ty, || {
            let contents = image(value, ty)?;
            let zeros = length - contents.len() / element.size() as usize;
            let lifetime = if zeros > MAX_RUN { Lifetime::State } else { Lifetime::Constant };
            Some(Memory { element, length, lifetime, contents })
        })?;
        Some(Place::dense(address_of(variable), ty.scalar(), &lengths))
    }

    pub(super) fn string(&mut self, text: &str) -> scop::Expr {
        let (element, lifetime) = (Type::Bool.token(), Lifetime::Constant);
        let memory = || Some(Memory { element, length: text.len() + 1, lifetime, contents: text.into() });
        let variable = self.intern("text", &Value::String(text.into()), &Type::String, memory);
        variable.map_or(scop::Expr::zero(scop::Type::Pointer), address_of)
    }

    fn intern(&mut self, name: &str, value: &Value, ty: &Type, make: impl FnOnce() -> Option<Memory>) -> Option<VarId> {
        let key = (value.clone(), ty.clone());
        if let Some(known) = self.tables.get(&key) {
            return Some(*known);
        }
        let variable = self.memory(name, None, make()?);
        self.tables.insert(key, variable);
        Some(variable)
    }
}

/// The bytes of a value, without the zeros at its end. Strings and long runs have none.
fn image(value: &Value, ty: &Type) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    if !value.is_zero() {
        if *ty.scalar() == Type::String || (value.uniform().is_some() && ty.count()? > MAX_RUN) {
            return None;
        }
        write(value, ty, &mut bytes);
    }
    Some(bytes)
}

fn write(value: &Value, ty: &Type, bytes: &mut Vec<u8>) {
    let size = ty.token().size() as usize;
    let bits = match (value, ty) {
        (Value::List(_), Type::List(element, _)) => {
            let (start, stride) = (bytes.len(), element.count().unwrap_or(0) * size);
            for (at, value) in value.significant().enumerate() {
                bytes.resize(start + at * stride, 0);
                write(value, element, bytes);
            }
            return;
        }
        (Value::Bool(value), _) => u64::from(*value),
        (Value::Int(value), _) => *value as u64,
        (Value::Float(bits), _) if size == 4 => (f64::from_bits(*bits) as f32).to_bits().into(),
        (Value::Float(bits), _) => *bits,
        _ => 0,
    };
    bytes.extend(&bits.to_le_bytes()[..size]);
}
