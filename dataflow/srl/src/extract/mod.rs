//! From a function of the program form to SRL, through its SCoP.

mod expression;
mod function;
mod guard;
mod nest;
mod rewrites;
mod variables;

use std::time::Duration;

use raise_isl::Budget;
use raise_scop::layout::Layout;
use raise_scop::program::{self, Function};
use raise_scop::{Assumption, Cause, Remark};

pub use self::expression::show;
use self::function::Model;
use self::nest::Nest;
use crate::syntax::{Kind, Program, Statement, VERSION};
use crate::{Error, Result};

const BUDGET: Budget = Budget { operations: 50_000_000, processor_time: Duration::from_secs(30) };

pub struct Extracted {
    pub program: Program,
    /// The accesses that cannot stream through even their innermost loop, and what the program takes for granted unchecked.
    pub warnings: Vec<Error>,
}

impl From<Remark> for Error {
    fn from(Remark { span, cause }: Remark) -> Self {
        Self::at(span, format!("this cannot stream: {cause}"))
    }
}

/// The program must have been normalised. With a guard, the result tests whether arrays overlap, and if so takes them
/// an element at a time.
pub fn extract(program: &program::Program, layout: &Layout, function: &Function, has_guard: bool) -> Result<Extracted> {
    BUDGET.run(|| {
        let mut model = Model::of(program, layout, function)?;
        let failed = |error| Error::from(Remark { span: function.span, cause: Cause::from(error) });
        rewrites::name_guarded_reads(&mut model.scop);
        let test = if has_guard { guard::test(&model).map_err(failed)? } else { None };
        let mut body = model.definitions()?;
        let careful = test.as_ref().map(|_| Nest::build(&mut model, true)).transpose()?;
        rewrites::unroll_short_loops(&mut model.scop).map_err(failed)?;
        rewrites::keep_elements(&mut model.scop).map_err(failed)?;
        let (streamed, mut warnings) = Nest::build(&mut model, false)?;
        match test.zip(careful) {
            Some((test, (careful, _))) => body.extend(model.choose(&test, streamed, careful)?),
            None => body.extend(streamed),
        }
        for (_, value) in model.scop.results.clone() {
            let (target, value) = (model.outputs[0].name.clone(), model.value(&value)?);
            let kind = (!value.mentions(&target)).then_some(Kind::Assign { target, value });
            body.extend(kind.map(|kind| Statement { kind, span: function.span }));
        }
        variables::declare(&mut body, &model.variables());

        let is_unchecked = |it: &&Assumption| !(it.limits_a_parameter() || has_guard && guard::covers(it));
        let unchecked = model.assumptions().filter(is_unchecked).collect::<Vec<_>>();
        let surprising = unchecked.iter().filter(|it| !guard::covers(it));
        warnings.extend(
            surprising
                .map(|it| Error::at(function.span, format!("the streams are right only if {}", model.scop.claim(it)))),
        );
        let assumptions = unchecked.iter().map(|it| model.scop.claim(it)).collect();
        let (name, Model { inputs, outputs, .. }) = (function.name.clone(), model);
        Ok(Extracted { program: Program { version: VERSION, name, assumptions, inputs, outputs, body }, warnings })
    })
}
