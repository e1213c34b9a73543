//! The ports of an entity, with each array of them spelt out.

use std::collections::HashMap;

use crate::check::{Checker, Names};
use crate::diagnostic::{Diagnostic, Reported};
use crate::generator::Unroller;
use crate::library::Library;
use crate::syntax::ast::{Name, Port};

const MAX_ARRAY: usize = 65_536;

/// Its inputs or its outputs.
pub struct Ports<'a> {
    library: &'a Library,
    pub direction: &'static str,
    /// An element of an array has a name such as `In[2]`.
    pub flat: Vec<(Name, &'a Port)>,
    /// Where each declaration starts among those, and its length if it is an array.
    declared: HashMap<&'a str, (usize, Option<usize>, &'a Name)>,
}

impl<'a> Ports<'a> {
    /// The inputs and the outputs.
    pub fn both(
        library: &'a Library,
        checker: &mut Checker,
        names: &Names,
        [inputs, outputs]: [&'a [Port]; 2],
    ) -> Result<[Self; 2], Reported> {
        let inputs = Self::new(library, checker, names, "input", inputs);
        let outputs = Self::new(library, checker, names, "output", outputs);
        Ok([inputs?, outputs?])
    }

    fn new(
        library: &'a Library,
        checker: &mut Checker,
        names: &Names,
        direction: &'static str,
        ports: &'a [Port],
    ) -> Result<Self, Reported> {
        let (mut flat, mut declared) = (Vec::new(), HashMap::new());
        for port @ Port { name, count, .. } in ports {
            let length = count.as_ref().map(|count| {
                let value = checker.evaluate(names, count)?;
                Unroller::new(library).count(&value, "the number of ports", [0, MAX_ARRAY], count.span)
            });
            let length = length.transpose()?;
            if let Some((_, _, first)) = declared.insert(name.text.as_str(), (flat.len(), length, name)) {
                return Err(library.report(Diagnostic::twice(name, first.span)));
            }
            let element = |index| (Name { text: format!("{name}[{index}]"), span: name.span }, port);
            match length {
                None => flat.push((name.clone(), port)),
                Some(length) => flat.extend((0..length).map(element)),
            }
        }
        Ok(Self { library, direction, flat, declared })
    }

    pub fn has(&self, name: &Name) -> bool {
        self.declared.contains_key(name.text.as_str())
    }

    /// Where a port or an array starts, and the length of an array.
    pub fn find(&self, name: &Name, is_indexed: bool, owner: &str) -> Result<(usize, usize), Reported> {
        let error = |message| Diagnostic::error(name.span, message);
        Err(self.library.report(match self.declared.get(name.text.as_str()) {
            Some(&(first, length, _)) if length.is_some() == is_indexed => return Ok((first, length.unwrap_or(1))),
            Some(_) if is_indexed => error(format!("`{name}` is one port, so it takes no subscript")),
            Some(_) => error(format!("`{name}` is an array of ports, so it needs a subscript")),
            None => {
                error(format!("{owner} has no {} `{name}`", self.direction)).suggest(&name.text, self.declared.keys())
            }
        }))
    }
}
