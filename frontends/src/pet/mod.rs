//! The SCoPs that pet extracts, in place of what the C front end made of the same code.
//!
//! Each statement at the top of a SCoP is written out again as C, with loops from pet's domains and schedule, and
//! bodies from its expressions and accesses. The C front end lowers that text, which restores the types, conversions
//! and layouts that pet drops. Extraction then adds the assumptions that pet does not make, such as those about
//! aliasing. Every other loop is obstructed, so that no kernel comes from anything but pet's model.

mod admission;
mod body;
mod generate;
mod graft;
mod usage;

use raise_pet::{Extraction, Options, Scop};
use raise_scop::program::{Function, Program, Stmt, StmtKind, walk};
use raise_scop::{Cause, Remark, Span};

use crate::c::{self, Dialect, Error, Unit};
use admission::Site;
use generate::Code;
use graft::Grafts;

/// What pet is to read for a preprocessed file. Every offset stays as it is.
pub fn input(unit: &Unit, preprocessed: &[u8]) -> (Vec<u8>, Options) {
    let mut text = preprocessed.to_vec();
    // pet would take the promises of its other pragmas on trust.
    for line in text.split_mut(|&byte| byte == b'\n') {
        let Some(directive) = line.trim_ascii().strip_prefix(b"#").map(<[u8]>::trim_ascii) else { continue };
        let is_mark =
            directive.strip_prefix(b"pragma").is_some_and(|it| matches!(it.trim_ascii(), b"scop" | b"endscop"));
        if !is_mark && !directive.first().is_some_and(u8::is_ascii_digit) {
            line.fill(b' ');
        }
    }
    // What gcc's headers use and clang lacks. Only the C front end's view of these types matters.
    let mut definitions = vec!["__malloc__(...)=__malloc__".to_owned()];
    const TYPEDEF: &[u8] = b"float _Float32;";
    if !text.windows(TYPEDEF.len()).any(|window| window == TYPEDEF) {
        let floats = ["32=float", "64=double", "32x=double", "64x=long double", "128=__float128"];
        definitions.extend(floats.map(|float| format!("_Float{float}")));
    }
    let autodetect = unit.program().functions.iter().all(|function| function.marked.is_empty());
    (text, Options { autodetect, definitions })
}

/// The unit's program, in which only the SCoPs that pet extracted from [`input`] can be analysed.
///
/// It has the unit's functions, sites and variables, so the unit can splice its kernels in. `complaint` is the reason
/// for which pet stopped early, if it did.
pub fn program(
    unit: &Unit,
    preprocessed: &[u8],
    dialect: &Dialect,
    extraction: &Extraction,
    complaint: Option<&str>,
) -> Result<Program, Error> {
    let original = unit.program();
    let has_openmp = dialect.arguments.iter().any(|flag| flag.starts_with("-fopenmp"));
    let mut candidates = Vec::new();
    for function in &original.functions {
        for scop in extraction.scops.iter().filter(|scop| function.span.contains(span(scop))) {
            for stmt in outermost(&function.body, span(scop)).into_iter().filter(|stmt| matters(function, stmt)) {
                let site = Site { program: original, function, text: preprocessed, scop, stmt, has_openmp };
                candidates.push((site, site.admit().and_then(|integer| Code::of(site, integer))));
            }
        }
    }
    candidates.sort_by_key(|(site, _)| site.stmt.span);

    let (mut program, mut replacements) = (original.clone(), Vec::new());
    let codes = candidates.iter().filter_map(|(site, code)| Some((site.stmt.span, code.as_ref().ok()?)));
    let (text, blocks) = graft::insert(preprocessed, codes);
    let lowered = c::parse(text, dialect)?;
    let grafts = Grafts::new(original, lowered.program(), blocks);
    for (site, code) in candidates {
        replacements.push((site.stmt.span, code.and_then(|code| grafts.body(site, &code, &mut program.variables))));
    }
    let outside = Cause::Unsupported(match complaint {
        Some(complaint) => format!("pet stopped ({complaint}), and a nest outside its SCoPs"),
        None => "a nest outside pet's SCoPs".into(),
    });
    for function in &mut program.functions {
        replace(&mut function.body, &replacements, &outside);
    }
    Ok(program)
}

fn span(scop: &Scop) -> Span {
    Span { start: scop.range.start, end: scop.range.end }
}

/// The largest statements within a span.
fn outermost(body: &[Stmt], span: Span) -> Vec<&Stmt> {
    let within = |stmt| match stmt {
        &Stmt { span: own, .. } if span.contains(own) => vec![stmt],
        _ => stmt.bodies().into_iter().flat_map(|body| outermost(body, span)).collect(),
    };
    body.iter().flat_map(within).collect()
}

fn has_loop(body: &[Stmt]) -> bool {
    walk(body).any(|stmt| matches!(stmt.kind, StmtKind::Loop(_)))
}

/// Whether a statement may become part of a kernel.
fn matters(function: &Function, stmt: &Stmt) -> bool {
    let is_marked = function.marked.iter().any(|marked| marked.contains(stmt.span));
    stmt.is_site() && (is_marked || has_loop(std::slice::from_ref(stmt)))
}

/// Gives each site its new body or the reason for having none, and obstructs the loops outside those sites.
fn replace(body: &mut [Stmt], replacements: &[(Span, Result<Vec<Stmt>, Remark>)], outside: &Cause) {
    for stmt in body {
        let found = replacements.binary_search_by_key(&stmt.span, |(span, _)| *span).map(|at| &replacements[at].1);
        match (&mut stmt.kind, found) {
            (StmtKind::Site(body), Ok(Ok(new))) => body.clone_from(new),
            (StmtKind::Site(body), Ok(Err(remark))) => {
                obstruct_loops(body, remark);
                obstruct(body, remark);
            }
            (kind, _) => {
                if let StmtKind::Loop(repeated) = kind {
                    obstruct(&mut repeated.body, &Remark { span: stmt.span, cause: outside.clone() });
                }
                stmt.bodies_mut().into_iter().for_each(|body| replace(body, replacements, outside));
            }
        }
    }
}

fn obstruct_loops(body: &mut [Stmt], remark: &Remark) {
    for stmt in body {
        stmt.bodies_mut().into_iter().for_each(|body| obstruct_loops(body, remark));
        if let StmtKind::Loop(repeated) = &mut stmt.kind {
            obstruct(&mut repeated.body, remark);
        }
    }
}

fn obstruct(body: &mut Vec<Stmt>, remark: &Remark) {
    if !walk(body).any(|stmt| matches!(stmt.kind, StmtKind::Opaque { .. })) {
        let kind = StmtKind::Opaque { cause: remark.cause.clone(), variables: vec![], body: vec![], jumps: false };
        body.insert(0, Stmt { span: remark.span, kind });
    }
}

/// Names a construct, with its article, that only this front end refuses.
fn unsupported(construct: impl std::fmt::Display) -> Cause {
    Cause::Unsupported(format!("with pet, {construct}"))
}
