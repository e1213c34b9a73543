//! Calls of functions that are written in C.

use raise_dpn::External;
use raise_scop::{self as scop, MathFunction};

use super::Lowering;
use super::integer::wrap;
use crate::check::tree::Routine;
use crate::syntax::ast::Linkage;
use crate::types::{Integer, Precision, Type};

impl Lowering<'_> {
    /// The function of C's mathematics library that an external declares, with the type that it works in.
    pub(super) fn mathematics(&self, routine: &Routine) -> Option<(MathFunction, scop::Type)> {
        let function = MathFunction::named(&routine.name).filter(|_| routine.linkage != Linkage::Defined)?;
        let ty = routine.result.as_ref().filter(|ty| matches!(ty, Type::Float(_)))?;
        let agrees = routine.parameters.iter().all(|parameter| self.definitions[*parameter].ty == *ty);
        (agrees && routine.parameters.len() == function.arity()).then(|| (function, ty.machine()))
    }

    pub(super) fn call_external(&mut self, routine: &Routine, values: Vec<scop::Expr>) -> Option<scop::Expr> {
        let (name, is_native) = (self.symbol(routine), routine.linkage == Linkage::Native);
        if self.actor.externals.iter().all(|known| known.name != name) {
            self.actor.externals.push(External { name: name.clone(), span: routine.span, is_native });
        }
        // Orcc's `bool` is an `int`, and Tycho's a `_Bool`.
        let c_type = |ty: &Type| if *ty == Type::Bool && is_native { Integer::INT.machine() } else { ty.token() };
        let result = self.invoke(&name, values, routine.result.as_ref().map(c_type))?;
        Some(match routine.result.as_ref()? {
            Type::Int(ty) => wrap(result, *ty),
            ty => result.convert(ty.machine()),
        })
    }

    /// Some of Orcc's standard natives have the names of functions of the C library, with other types.
    fn symbol(&self, routine: &Routine) -> String {
        let parameters: Vec<_> = routine.parameters.iter().map(|parameter| &self.definitions[*parameter].ty).collect();
        match (routine.name.as_str(), &parameters[..], &routine.result) {
            ("floor" | "round", [Type::Float(Precision::Single)], Some(Type::Int(_)))
            | (
                "random",
                [Type::Float(Precision::Single), Type::Float(Precision::Single)],
                Some(Type::Float(Precision::Single)),
            )
            | ("read", [], Some(Type::String))
            | ("write", [Type::Int(_), Type::String], None) => format!("__raise1_native_{}", routine.name),
            _ => routine.name.clone(),
        }
    }
}
