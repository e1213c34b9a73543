//! The ways into the front end.

use std::path::{Path, PathBuf};
use std::{panic, thread};

use crate::check::Checker;
use crate::diagnostic::{Diagnostic, Reported};
use crate::elaborate::{self, Class};
use crate::library::{Global, Library, Scope};
use crate::syntax::ast::{Declaration, Linkage};
use crate::{Sources, Wrapping, mapping, top};

/// Parsing, checking and evaluation recurse up to their limits. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 512 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The folders in which names are looked for. Without any, it is the current one.
    pub roots: &'a [PathBuf],
    /// The qualified name of a network or an actor, or a file.
    pub top: &'a str,
    /// The names of its parameters, and their values as CAL spells them.
    pub arguments: &'a [(String, String)],
    /// Files of XCF and BXDF.
    pub configs: &'a [PathBuf],
    pub wrapping: Wrapping,
}

#[derive(Debug)]
pub struct Compiled<T> {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// There is none after an error.
    pub result: Option<T>,
}

/// Compiles a network, or an actor as a network that has the same ports.
pub fn network(request: &Request) -> Compiled<raise_dpn::Network> {
    let build = |top: Result<Global, Reported>| {
        let (top, mut checker) = (top?, Checker::new(request.wrapping));
        let arguments = top::arguments(&mut checker, top, request.arguments)?;
        let mut network = elaborate::flatten(checker, top, arguments)?;
        mapping::apply(request.configs, &mut network, top.scope.library).map(|()| network)
    };
    on_deep_stack(|| {
        if top::is_file(request.top) {
            let file = Path::new(request.top);
            in_file(file, request.roots, |scope| build(top::of_file(file, scope)))
        } else {
            let library = Library::new(request.roots);
            let result = build(top::named(request.top, &library));
            conclude(library, result)
        }
    })
}

/// Checks all that a file declares and compiles its actors, or those of its network if it declares none.
///
/// Each actor takes the arguments that it has parameters for. One whose sizes need more is left out, with a warning.
pub fn actors(
    file: &Path,
    roots: &[PathBuf],
    arguments: &[(String, String)],
    wrapping: Wrapping,
) -> Compiled<Vec<raise_dpn::Actor>> {
    let build = |scope: Scope| {
        let (mut checker, mut outcomes) = (Checker::new(wrapping), Vec::new());
        for declaration in scope.declarations() {
            match declaration {
                Declaration::Actor(actor) if let Some(ty) = actor.type_parameters.first() => {
                    scope
                        .library
                        .report(Diagnostic::warning(ty.span, format!("only a network can give `{ty}` a type")));
                }
                Declaration::Actor(actor) if actor.linkage == Linkage::Defined => {
                    let is_own = |name: &str| actor.parameters.iter().any(|parameter| parameter.name.text == name);
                    let own: Vec<_> = arguments.iter().filter(|(name, _)| is_own(name)).cloned().collect();
                    let class = top::arguments(&mut checker, Global { declaration, scope }, &own)
                        .and_then(|arguments| Class::new(&mut checker, actor, scope, &arguments));
                    outcomes.push(class.and_then(|class| class.lower(&checker, &class.checked()?.inputs)));
                }
                _ => checker.check_global(Global { declaration, scope }),
            }
        }
        if outcomes.is_empty() && scope.declarations().iter().any(|it| matches!(it, Declaration::Network(_))) {
            let top = top::of_file(file, scope)?;
            let arguments = top::arguments(&mut checker, top, arguments)?;
            return elaborate::flatten(checker, top, arguments).map(|network| network.actors);
        }
        Ok(outcomes.into_iter().flatten().collect())
    };
    on_deep_stack(|| in_file(file, roots, build))
}

fn in_file<T>(file: &Path, roots: &[PathBuf], build: impl FnOnce(Scope) -> Result<T, Reported>) -> Compiled<T> {
    let (library, module) = Library::around(file, roots);
    let result = module.and_then(|module| library.enter(module)).and_then(build);
    conclude(library, result)
}

fn conclude<T>(library: Library, result: Result<T, Reported>) -> Compiled<T> {
    let result = result.ok().filter(|_| !library.has_errors());
    let (sources, diagnostics) = library.finish();
    Compiled { sources, diagnostics, result }
}

fn on_deep_stack<T: Send>(compile: impl FnOnce() -> Compiled<T> + Send) -> Compiled<T> {
    thread::scope(|scope| match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, compile) {
        Ok(thread) => thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
        Err(error) => {
            let error = Diagnostic::error(None, format!("cannot start the thread that reads CAL: {error}"));
            Compiled { sources: Sources::default(), diagnostics: vec![error], result: None }
        }
    })
}
