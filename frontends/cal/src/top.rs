//! The entity that the user asks for, and the values of its parameters.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use raise_scop::Span;

use crate::check::{Argument, Checker, Given, Names};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::{Global, Kind, Library, Scope};
use crate::syntax::ast::{self, Declaration, TypeKind};
use crate::syntax::parse_expression;
use crate::value::Value;

pub fn is_file(top: &str) -> bool {
    top.contains('/') || Path::new(top).extension().is_some_and(|it| ["cal", "nl", "xdf"].iter().any(|own| it == *own))
}

pub fn named<'a>(name: &str, library: &'a Library) -> Result<Global<'a>, Reported> {
    library.outside().entity(&ast::Path { parts: name.split('.').map(str::to_owned).collect(), span: Span::default() })
}

/// The one entity of the file that no other in it uses. Of several, it is the only network, or has the file's name.
pub fn of_file<'a>(file: &Path, scope: Scope<'a>) -> Result<Global<'a>, Reported> {
    let declarations = scope.declarations();
    let inside =
        |it: &'a Declaration| it.classes().into_iter().map(ast::Path::last).filter(|&own| own != it.name().text);
    let used: HashSet<_> = declarations.iter().flat_map(inside).collect();
    let entities = || declarations.iter().filter(|it| Kind::of(it) == Kind::Entity);
    let outermost = || entities().filter(|it| !used.contains(it.name().text.as_str()));
    let top = (outermost().exactly_one().ok())
        .or_else(|| outermost().filter(|it| matches!(it, Declaration::Network(_))).exactly_one().ok())
        .or_else(|| entities().find(|it| file.file_stem().is_some_and(|stem| *stem == *it.name().text)));
    top.map(|declaration| Global { declaration, scope }).ok_or_else(|| {
        let error = |what| Diagnostic::error(None, format!("`{}` declares {what}", file.display()));
        let choices = if outermost().next().is_some() { outermost().collect_vec() } else { entities().collect() };
        let names = choices.iter().take(8).map(|it| format!("`{}`", scope.qualify(&it.name().text))).join(", ");
        scope.library.report(match choices.len() {
            0 => error("no actor and no network"),
            _ => error("several actors or networks").help(format!("name one of them: {names}")),
        })
    })
}

/// Each text is an expression. That of a string needs no quotes.
pub fn arguments(checker: &mut Checker, top: Global, texts: &[(String, String)]) -> Result<Vec<Argument>, Reported> {
    let (library, parameters) = (top.scope.library, top.declaration.parameters());
    // As with a C compiler's definitions, the last of a name counts.
    let arguments = texts.iter().rev().unique_by(|(name, _)| name).map(|(name, text)| {
        let Some(parameter) = parameters.iter().find(|parameter| parameter.name.text == *name) else {
            let error = Diagnostic::error(None, format!("`{}` has no parameter `{name}`", top.declaration.name()));
            return Err(library.report(error.suggest(name, parameters.iter().map(|it| &it.name.text))));
        };
        let start = library.add_text(Path::new("<command line>"), &format!("{name}={text}")) + name.len() + 1;
        let is_string = parameter.ty.as_ref().is_some_and(|ty| matches!(ty.kind, TypeKind::String));
        let value = if is_string && !text.starts_with('"') {
            Value::String(text.as_str().into())
        } else {
            let expression = parse_expression(text, start).map_err(|errors| library.report_all(errors))?;
            checker.evaluate(&Names::new(top.scope), &expression)?
        };
        Ok(Argument { name: name.clone(), given: Given::Value(value), span: Span { start, end: start + text.len() } })
    });
    arguments.collect_vec().into_iter().collect()
}
