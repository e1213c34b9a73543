//! Inserts the calls of kernels into the preprocessed text, keeping every line where it was.

use std::cmp::Reverse;

use raise_scop::program::Region;
use raise_scop::{Cause, Expr, Remark, Slot, Source, Span, Type, VarId};

use super::names::{Form, Spelling};
use super::{Error, Language, Unit, gate};

/// A kernel to try in place of a region.
#[derive(Clone, Copy, Debug)]
pub struct KernelCall<'a> {
    pub region: &'a Region,
    pub symbol: &'a str,
    pub slots: &'a [Slot],
    /// The values that follow the slots in the frame, in terms of the program's variables.
    pub evaluated: &'a [(VarId, Expr)],
    /// Whether the kernel is worth calling, in terms of the program's variables.
    pub gate: &'a Expr,
}

fn prototype(symbol: &str) -> String {
    format!("int {symbol}(void *) __attribute__((__visibility__(\"hidden\"), __nothrow__)); ")
}

impl Unit {
    /// Whether every variable that a call needs can be named where its region starts. An inlined one may not.
    pub fn can_call(&self, call: &KernelCall) -> Result<(), Remark> {
        self.attempt(call).map(drop).map_err(|error| {
            let cause = match error {
                Error::Splice(reason) => Cause::Unsupported(format!("a nest for which {reason}")),
                other => Cause::Failed(other.to_string()),
            };
            Remark { span: call.region.span, cause }
        })
    }

    /// The preprocessed text, in which each region runs only if its gate is shut or its kernel declines.
    ///
    /// Kernels for one region are tried in their order.
    /// It is an error if regions overlap without one being inside the other, or if [`Self::can_call`] refuses a call.
    pub fn splice(&self, calls: &[KernelCall]) -> Result<Vec<u8>, Error> {
        let mut calls: Vec<_> = calls.iter().collect();
        calls.sort_by_key(|call| (call.region.span.start, Reverse(call.region.span.end)));
        let text = &self.source.text;
        let (mut spliced, mut copied) = (Vec::with_capacity(text.len()), 0);
        if self.language == Language::Cxx && !calls.is_empty() {
            // C linkage can only be asked for outside functions.
            let first = self.source.tokens.first().map_or(0, |token| token.span.start);
            copied = self.source.pragmas.first().map_or(first, |pragma| pragma.span.start.min(first));
            spliced.extend(&text[..copied]);
            calls.iter().for_each(|call| spliced.extend(format!("extern \"C\" {}", prototype(call.symbol)).bytes()));
            spliced.extend(format!("\n# {}\n", self.source.lines.line(copied)).bytes());
        }
        let mut open: Vec<Span> = Vec::new();
        for call in calls.into_iter().map(Some).chain([None]) {
            while let Some(ended) = open.pop_if(|it| call.is_none_or(|call| it.end <= call.region.span.start)) {
                spliced.extend(&text[copied..ended.end]);
                spliced.extend(b" } }");
                copied = ended.end;
            }
            let Some(call) = call else { break };
            let span = call.region.span;
            let start =
                self.sites.opening(span).ok_or_else(|| Error::Splice("its region is not a run of sites".into()))?;
            if start < copied || open.last().is_some_and(|outer| !outer.contains(span)) {
                return Err(Error::Splice("its region overlaps another".into()));
            }
            spliced.extend(&text[copied..start]);
            spliced.extend(format!("{{ if (!__extension__ ({})) {{ ", self.attempt(call)?).bytes());
            if start < span.start {
                // A pragma comes next, and needs a line of its own.
                spliced.extend(format!("\n# {}\n", self.source.lines.line(start)).bytes());
            }
            open.push(span);
            copied = start;
        }
        spliced.extend(&text[copied..]);
        Ok(spliced)
    }

    /// An expression that tries the kernel, and says whether it ran.
    fn attempt(&self, call: &KernelCall) -> Result<String, Error> {
        let (symbol, offset) = (call.symbol, call.region.span.start);
        let gate = gate::print(call.gate, &|source| self.read(source, offset))?;
        let [mut fields, mut locals, mut fill, mut write_back] = [const { String::new() }; 4];
        let mut declare = |position: usize, ty: &str| {
            // The size of the union, unlike an alignment, survives `#pragma pack`. An unnamed type would change how
            // C++ numbers the function's own.
            fields += &format!("union __raise_slot{position} {{ {ty} value; long size; }} s{position}; ");
            format!("__raise_frame.s{position}.value")
        };
        for (position, slot) in call.slots.iter().enumerate() {
            let ty = gate::type_name(slot.ty)?;
            let field = declare(position, &ty);
            let mut load = format!("{field} = ({ty})({}); ", self.read(slot.source, offset)?);
            if slot.written {
                let (target, is_contended) = self.target(slot.source, offset)?;
                if is_contended {
                    // Storing what the loops left alone could undo another thread's store. The `asm` is no instruction,
                    // but gives a variable that was never assigned a value that can be compared.
                    let old = format!("__raise_old{position}");
                    locals += &format!("{ty} {old}; ");
                    load = format!("__asm__(\"\" : \"+m\"({target})); {old} = {load}");
                    write_back += &format!("if (__builtin_memcmp(&{old}, &{field}, sizeof {old})) ");
                }
                write_back += &match (self.language, slot.ty) {
                    (Language::Cxx, _) => format!("{target} = (__typeof__({target})){field}; "),
                    (Language::C, Type::Pointer) => format!("{target} = (void *){field}; "),
                    (Language::C, _) => format!("{target} = {field}; "),
                };
            }
            fill += &load;
        }
        for (position, (_, value)) in (call.slots.len()..).zip(call.evaluated) {
            let field = declare(position, &gate::type_name(value.ty)?);
            fill += &format!("{field} = {}; ", gate::print(value, &|source| self.read(source, offset))?);
        }
        let declaration =
            if self.language == Language::C { format!("extern {}", prototype(symbol)) } else { String::new() };
        Ok(format!(
            "__builtin_expect({gate}, 0) && ({{ \
             {declaration}struct __raise_slots {{ {fields}}} __raise_frame __attribute__((__aligned__(8))); \
             int __raise_ran; {locals}\
             {fill}__raise_ran = {symbol}(&__raise_frame); if (__raise_ran) {{ {write_back}}} __raise_ran; }})"
        ))
    }

    fn read(&self, source: Source, offset: usize) -> Result<String, Error> {
        match source {
            Source::Value(variable) => Ok(self.spelling(variable, offset)?.text.clone()),
            Source::Address(variable) => match self.spelling(variable, offset)? {
                Spelling { form: Form::Object, text, .. } if self.language == Language::C => Ok(format!("&{text}")),
                Spelling { form: Form::Object, text, .. } => Ok(format!("__builtin_addressof({text})")),
                _ => Err(self.unusable(variable, "has no address")),
            },
        }
    }

    /// The lvalue that a slot is assigned to, and whether another thread may be using it.
    fn target(&self, source: Source, offset: usize) -> Result<(&str, bool), Error> {
        let (Source::Value(variable) | Source::Address(variable)) = source;
        match (source, self.spelling(variable, offset)?) {
            (Source::Value(_), Spelling { form: Form::Register, text, .. }) => Ok((text, false)),
            (Source::Value(_), Spelling { form: Form::Object, text, .. }) => {
                Ok((text, self.program.variable(variable).shared || self.names.contended.contains(&variable)))
            }
            _ => Err(self.unusable(variable, "cannot be assigned")),
        }
    }

    fn spelling(&self, variable: VarId, offset: usize) -> Result<&Spelling, Error> {
        self.names.at(variable, offset).ok_or_else(|| self.unusable(variable, "is not in scope"))
    }

    fn unusable(&self, variable: VarId, reason: &str) -> Error {
        let name = self.program.variables.get(variable.0).map_or("", |variable| &variable.name);
        Error::Splice(format!("`{name}` {reason}"))
    }
}
