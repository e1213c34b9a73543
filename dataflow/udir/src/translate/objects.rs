//! The variables that are in memory. Nothing recurses, so a local one needs just one object for each call site.

use raise_scop::{Type, VarId};

use super::{State, Translator};
use crate::Result;
use crate::graph::{Input, MOST_MEMORY, Object};
use crate::value::{address_of, split_address};

/// A name that the text form can hold.
pub fn identifier(name: &str) -> String {
    let name = name.replace(|it: char| !it.is_alphanumeric() && it != '.', "_");
    if name.is_empty() { "_".into() } else { name }
}

impl Translator<'_> {
    pub(super) fn address(&mut self, variable: VarId) -> Result<Input> {
        if let Some(&address) = self.locals.get(&variable).or(self.statics.get(&variable)) {
            return Ok(address);
        }
        let (name, layout) = (&self.source.program.variable(variable).name, self.source.layout.objects.get(&variable));
        let size = match layout {
            Some(it) => {
                it.size.ok_or_else(|| self.refusal(format!("the external variable `{name}` is not supported")))?
            }
            None => self.type_of(variable)?.size().into(),
        } as usize;
        self.memory = self.memory.saturating_add(size);
        if self.memory > MOST_MEMORY {
            return Err(self.refusal(format!("with `{name}`, the variables take more than 1 GiB")));
        }
        let (number, stem) = (self.draft.graph.objects.len(), identifier(name));
        let name = if self.names.insert(stem.clone()) { stem } else { format!("{stem}.{number}") };
        let (lasting, address) =
            (layout.filter(|it| it.is_static), Input::int(Type::Pointer, address_of(number).into()));
        let shown = lasting.filter(|it| !it.is_constant);
        let element = shown.map(|it| it.element.filter(|ty| ty.size() <= 8).unwrap_or(Type::Bool.in_memory()));
        self.draft.graph.objects.push(Object { name, size, element, data: Vec::new() });
        if lasting.is_some() { &mut self.statics } else { &mut self.locals }.insert(variable, address);
        self.uninitialised.extend(lasting.map(|_| variable));
        Ok(address)
    }

    pub(super) fn initialise_statics(&mut self) -> Result<()> {
        self.remembered.clear();
        while let Some(variable) = self.uninitialised.pop() {
            (self.state, self.initialised) = (State::default(), self.statics[&variable].bits());
            self.list(&self.source.layout.objects[&variable].initialiser)?;
        }
        for Object { data, .. } in &mut self.draft.graph.objects {
            data.truncate(data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        }
        Ok(())
    }

    /// What an initialiser has put at an address so far. A bit-field's reads its neighbours.
    pub(super) fn preset_value(&self, address: Input, ty: Type) -> Option<Input> {
        let (object, offset) = split_address(address.bits().filter(|_| ty.is_integer())?);
        let bytes =
            self.draft.graph.objects.get(object).filter(|_| Some(address_of(object)) == self.initialised)?.data.iter();
        let bytes = bytes.skip(usize::try_from(offset).ok()?).take(ty.size() as usize);
        Some(Input::int(ty, bytes.rev().fold(0, |word, &byte| word << 8 | i128::from(byte))))
    }

    /// Puts a value into the data that an object starts with.
    pub(super) fn preset(&mut self, address: Input, value: Input) -> Result<()> {
        let (refusal, size) =
            (self.refusal("this initialiser is not supported"), self.draft.type_of(value).size() as usize);
        let mut write = || {
            let (object, offset) = split_address(address.bits()?);
            let (object, offset) = (self.draft.graph.objects.get_mut(object)?, usize::try_from(offset).ok()?);
            object.data.resize(object.data.len().max(offset + size).min(object.size), 0);
            object.data.get_mut(offset..offset + size)?.copy_from_slice(&value.bits()?.to_le_bytes()[..size]);
            Some(())
        };
        write().ok_or(refusal)
    }
}
