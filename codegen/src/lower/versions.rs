//! Compiles each kernel's body for each instruction set, and chooses among the copies at run time.

use itertools::Itertools;
use melior::{
    Context,
    ir::{
        Module, Operation, TypeLike, ValueLike,
        attribute::{ArrayAttribute, DictionaryAttribute},
        operation::{OperationLike, OperationMutLike},
    },
};
use raise_passes::FloatMode;

use super::{
    BODY, USE_THREADS_IF, WAVEFRONT_IF, WORKER,
    code::{Code, Function, Inlining, Int, State},
    edit,
    linalg::Library,
    parallel,
};
use crate::{
    Error, Isa, Target,
    builder::{self, BlockRef, Builder, Op, Value},
};

pub fn generate<'c>(context: &'c Context, module: &Module<'c>, mode: FloatMode, target: &Target) -> Result<(), Error> {
    let top = Builder::in_module(context, module);
    let state = State::new(top, target.cpu.as_deref());
    let code = Code::new(&state);
    let mut library = Library::new(code, mode, target.always_packs);
    let mut isas: Vec<_> = target.versions.iter().copied().sorted().dedup().collect();
    if isas.is_empty() {
        isas.push(Isa::Baseline);
    }

    for function in edit::children(top.block()).into_iter().filter(|function| function.has_attribute(BODY)) {
        let [block] = edit::blocks(function)[..] else {
            return Err(Error::Unsupported("a body with unstructured control flow".into()));
        };
        let original = Operation::clone(&function);
        edit::children(block).into_iter().rev().for_each(edit::erase);
        code.at(top.at_end(block), || {
            let version = |&isa| (isa, code.for_isa(isa, || copy(code, &mut library, function, &original)));
            let versions: Vec<_> = isas.iter().map(version).collect();
            code.builder().op("func.return").operands(&dispatch(code, &versions, None)).build();
        });
    }
    for operation in edit::descendants(top.block()) {
        if edit::is(operation, "linalg.index") {
            // Plain loops would read the elements that a constraint rules out.
            return Err(Error::Unsupported("constraints on a region that is not arithmetic".into()));
        } else if [USE_THREADS_IF, WAVEFRONT_IF, WORKER].iter().any(|marker| edit::calls(operation, marker)) {
            // Nothing defines these, so the user's link would fail.
            return Err(Error::Unsupported("a parallel loop that cannot be handed to threads".into()));
        }
    }
    Ok(())
}

/// A closure over the parameters of `function` that does what `original` does.
fn copy<'c>(code: Code<'c>, library: &mut Library<'c>, function: Op<'c>, original: &Operation<'c>) -> Function<'c> {
    let parameters = builder::body(&function).map(builder::arguments).unwrap_or_default();
    let exclusive = unaliased(function, &parameters);
    code.function_over(&exclusive, edit::symbol(function).unwrap_or_default(), Inlining::Allowed, &[], |_| {
        let (b, copy) = (code.builder(), original.clone());
        let returned = edit::splice(b, builder::body(&copy).expect("the original has a block"), &parameters);
        keep_vector_loops(code, b.block());
        library.replace_operations(b.block());
        parallel::outline_loops(code, b.block(), &exclusive);
        returned
    })
}

/// LLVM would only make more code of a loop that is on vectors already.
fn keep_vector_loops<'c>(code: Code<'c>, block: BlockRef<'c>) {
    let is_vector = |operation: Op| operation.results().any(|result| result.r#type().is_vector());
    for operation in edit::descendants(block).into_iter().filter(|&operation| edit::is(operation, "scf.for")) {
        if edit::blocks(operation).into_iter().flat_map(edit::descendants).any(is_vector) {
            let (name, hints) = code.as_written();
            edit::mutable(operation).set_attribute(name, hints);
        }
    }
}

fn unaliased<'c>(function: Op<'c>, parameters: &[Value<'c>]) -> Vec<Value<'c>> {
    let promises = |position| {
        let all = ArrayAttribute::try_from(function.attribute("arg_attrs").ok()?).ok()?;
        DictionaryAttribute::try_from(all.element(position).ok()?).ok()
    };
    let is_unaliased = |position| promises(position).is_some_and(|own| own.element_by_name("llvm.noalias").is_some());

    (0..parameters.len()).filter(|&position| is_unaliased(position)).map(|position| parameters[position]).collect()
}

/// Calls the last of `versions` that the processor can run, or else the first.
fn dispatch<'c>(code: Code<'c>, versions: &[(Isa, Function<'c>)], processor: Option<Int<'c>>) -> Vec<Value<'c>> {
    match versions {
        [] => Vec::new(),
        [(_, only)] => only.call(&[]),
        [lesser @ .., (isa, best)] => {
            let processor = processor.unwrap_or_else(|| code.processor_isa());
            code.choose(processor.at_least(*isa as i64), || best.call(&[]), || dispatch(code, lesser, Some(processor)))
        }
    }
}
