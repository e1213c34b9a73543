//! A report in the style of a compiler's diagnostics.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;

use super::report::{Blas, Fate, Nest, OnGpu, Remark, Report};
use super::source::Place;

/// With colours, which the stream removes if it must.
pub fn report(report: &Report) -> String {
    let groups = report
        .nests
        .iter()
        .map(nest)
        .chain(report.gpu.iter().map(on_gpu))
        .chain(report.notes.iter().map(note))
        .chain([Group::with_title(Level::NOTE.primary_title(summary(report)))]);
    groups.map(|group| Renderer::styled().render(&[group])).join("\n\n")
}

fn summary(report: &Report) -> String {
    let file = &report.file;
    if let Some(reason) = &report.steps_aside {
        return format!("raise-cc steps aside and compiles {file} as written, because {reason}");
    }
    let optimised = report.nests.iter().filter(|nest| nest.is_optimised()).count();
    let fp = report.fp.as_deref().unwrap_or_default();
    match report.nests.len() {
        0 => format!("{file} has no loop nests"),
        1 => format!("{file}: {optimised} of 1 loop nest optimised, with {fp} floating point"),
        all => format!("{file}: {optimised} of {all} loop nests optimised, with {fp} floating point"),
    }
}

fn nest(nest: &Nest) -> Group<'_> {
    let loops = if nest.parallel { "parallel affine loops" } else { "serial affine loops" };
    let (level, title) = match nest.outcome {
        Fate::Raised => {
            let tactics = nest.operations.iter().map(|operation| &operation.tactic).unique().join(", ");
            (Level::HELP.with_name("raised"), format!("this nest in `{}` becomes {tactics}", nest.function))
        }
        Fate::Loops => {
            (Level::HELP.with_name("optimised"), format!("this nest in `{}` becomes {loops}", nest.function))
        }
        Fate::Unprofitable | Fate::Left => {
            (Level::WARNING.with_name("left"), format!("this nest in `{}` stays as written", nest.function))
        }
    };
    let mut title = level.primary_title(title);
    let (mut labels, mut notes) = (Vec::new(), Vec::new());
    if let Some(remark) = &nest.remark {
        title = title.id(&remark.code);
        labels.push((&remark.location, remark.message.as_str()));
        notes.extend(remark.help.as_ref().map(|help| Level::HELP.message(help)));
    } else {
        labels.extend(nest.operations.iter().map(|operation| (&operation.location, operation.description.as_str())));
        if nest.outcome == Fate::Raised && nest.loops {
            notes.push(Level::NOTE.message(format!("the rest becomes {loops}")));
        }
        for Blas { routine, library } in nest.operations.iter().flat_map(|operation| &operation.blas).unique() {
            notes.push(Level::NOTE.message(match library {
                Some(library) => format!("it calls {routine} of {library}, and has generated code for when it cannot"),
                None => format!("it calls {routine} of a BLAS library where that is installed and known to be faster"),
            }));
        }
        if !nest.checks.is_empty() {
            let claims = nest.checks.iter().map(|claim| format!("\n- {claim}")).join("");
            notes.push(Level::NOTE.message(format!("the original loops run unless a check confirms that{claims}")));
        }
        if nest.gated {
            notes.push(Level::NOTE.message("small sizes stay in the original loops"));
        }
    }
    title.elements(excerpts(&nest.location, &labels)).elements(notes)
}

fn on_gpu(OnGpu { function, location, routines, kernels, remark }: &OnGpu) -> Group<'_> {
    if let Some(remark) = remark {
        let title = match remark.code == super::actors::REFUSED_ACTOR {
            true => format!("the actor `{function}` cannot go to the GPU"),
            false => format!("this nest in `{function}` stays on the CPU"),
        };
        let title = Level::NOTE.primary_title(title).id(&remark.code);
        return title.elements(excerpts(location, &[(&remark.location, &remark.message)]));
    }
    let calls = (!routines.is_empty()).then(|| format!("{} of cuBLAS", routines.join(", ")));
    let kernels =
        (!kernels.is_empty()).then(|| format!("{} kernel{}", kernels.len(), if kernels.len() == 1 { "" } else { "s" }));
    let work = calls.into_iter().chain(kernels).join(" and ");
    let title =
        format!("lines {} to {} in `{function}` can run on the GPU, as {work}", location.line, location.end_line);
    Level::HELP.with_name("gpu").primary_title(title).elements(excerpts(location, &[]))
}

fn note(note: &Remark) -> Group<'_> {
    let title = Level::NOTE.primary_title(&note.message).id(&note.code);
    title.elements(excerpts(&note.location, &[])).elements(note.help.as_ref().map(|help| Level::HELP.message(help)))
}

/// The nest's first line and the labels, grouped by file.
fn excerpts<'a>(nest: &'a Place, labels: &[(&'a Place, &'a str)]) -> Vec<Element<'a>> {
    let range = |place: &Place| place.excerpt.as_ref().map(|excerpt| excerpt.range.clone());
    let is_nest = |place: &Place| (&place.file, place.line, range(place)) == (&nest.file, nest.line, range(nest));
    let bare_nest = (!labels.iter().any(|(place, _)| is_nest(place))).then_some((nest, None));
    let marks = bare_nest.into_iter().chain(labels.iter().map(|&(place, label)| (place, Some(label))));
    let marks = marks.unique_by(|&(place, label)| (&place.file, place.line, place.column, label));

    let mut elements = Vec::new();
    for (_, marks) in &marks.chunk_by(|(place, _)| (&place.file, place.excerpt.is_some())) {
        let marks: Vec<_> = marks.collect();
        if let Some((Place { file, excerpt: Some(excerpt), .. }, _)) = marks.first() {
            let annotations = marks.iter().filter_map(|&(place, label)| {
                let kind = if is_nest(place) { AnnotationKind::Primary } else { AnnotationKind::Context };
                Some(kind.span(range(place)?).label(label))
            });
            elements.push(Snippet::source(&excerpt.file.contents).path(file).annotations(annotations).into());
        } else {
            for (place, label) in marks {
                elements.push(Origin::path(&place.file).line(place.line).char_column(place.column).into());
                elements.extend(label.map(|label| Level::NOTE.message(label).into()));
            }
        }
    }
    elements
}
