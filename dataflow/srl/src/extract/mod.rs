//! From a function of the program form to SRL, through its SCoP.

mod assumptions;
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
use raise_scop::{Cause, Remark};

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
        let (assumptions, mut warnings) = assumptions::unchecked(&model, has_guard);
        rewrites::name_guarded_reads(&mut model.scop);
        let test = if has_guard { guard::test(&model).map_err(failed)? } else { None };
        let mut body = model.definitions()?;
        body.extend(has_guard.then(|| model.requirements()).transpose()?.into_iter().flatten());
        rewrites::unroll_short_loops(&mut model.scop).map_err(failed)?;
        rewrites::split_local_tables(&mut model.scop);
        let careful = test.as_ref().map(|_| Nest::build(&mut model, true)).transpose()?;
        rewrites::keep_elements(&mut model.scop).map_err(failed)?;
        let (streamed, slow) = Nest::build(&mut model, false)?;
        warnings.extend(slow);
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
        let (name, Model { inputs, outputs, .. }) = (function.name.clone(), model);
        Ok(Extracted { program: Program { version: VERSION, name, assumptions, inputs, outputs, body }, warnings })
    })
}
