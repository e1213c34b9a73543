//! The report on the actors of a CAL file or of a network.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use raise::options::Options;
use raise_cal::{Location, Request, Wrapping};
use raise_scop::Span;

use super::report::{OnGpu, Remark, Report};
use super::source::{Excerpt, Place, Places, Text};
use crate::Error;
use crate::cal::offload::{self, Refusal};
use crate::cal::optimise::Optimiser;
use crate::cal::{accept, parameter};

/// The code of a remark that keeps a whole actor from the GPU.
pub const REFUSED_ACTOR: &str = "actor-not-on-gpu";

pub fn is_cal(file: &Path) -> bool {
    file.extension().is_some_and(|extension| ["cal", "nl", "xdf"].iter().any(|own| extension == *own))
}

/// The values of a flag such as `-I`, in either of a compiler's spellings.
fn values(flags: &[OsString], flag: &str) -> Vec<String> {
    let (mut words, mut values) = (flags.iter().map(|word| word.to_string_lossy()), Vec::new());
    while let Some(word) = words.next() {
        match word.strip_prefix(flag) {
            Some("") => values.extend(words.next().map(String::from)),
            value => values.extend(value.map(String::from)),
        }
    }
    values
}

pub fn report(file: &Path, options: &Options, flags: &[OsString]) -> Result<Report, Error> {
    let roots: Vec<PathBuf> = values(flags, "-I").into_iter().map(PathBuf::from).collect();
    let arguments: Vec<_> = values(flags, "-D").iter().filter_map(|definition| parameter(definition).ok()).collect();
    let (name, wrapping) = (file.to_string_lossy(), Wrapping::default());
    let (sources, mut actors) = if file.extension().is_some_and(|extension| extension == "xdf") {
        let request = Request { roots: &roots, top: &name, arguments: &arguments, configs: &[], wrapping };
        accept(raise_cal::network(&request), &name).map(|(sources, network)| (sources, network.actors))?
    } else {
        accept(raise_cal::actors(file, &roots, &arguments, wrapping), &name)?
    };
    actors.iter_mut().for_each(|actor| Optimiser::prepare(options, actor));

    let optimiser = Optimiser::new(options)?;
    let (mut report, mut places) = (Report::empty(file, optimiser.mode), Files { sources, texts: HashMap::new() });
    for actor in &actors {
        let (outcomes, excluded) = optimiser.run(actor);
        let short = actor.name.rsplit('.').next().unwrap_or_default();
        let name = |function: usize| format!("{short}.{}", actor.program.functions[function].name);
        report.add(&outcomes, &excluded, name, optimiser.blas, &mut places);
        match actor.gpu_version.as_ref().map(|version| offload::plan(version, &optimiser)).transpose()? {
            Some(Ok(version)) => report.add_gpu(&version.regions, name, &mut places),
            Some(Err(Refusal { span, reason: message })) => {
                let remark =
                    Some(Remark { code: REFUSED_ACTOR.into(), message, help: None, location: places.place(span) });
                let (location, (routines, kernels)) = (places.place(actor.span), Default::default());
                report.gpu.push(OnGpu { function: short.into(), location, routines, kernels, remark });
            }
            None => {}
        }
    }
    Ok(report)
}

struct Files {
    sources: raise_cal::Sources,
    texts: HashMap<PathBuf, Arc<Text>>,
}

impl Places for Files {
    fn place(&mut self, span: Span) -> Place {
        let Location { path, text, range, line, column } = self.sources.locate(span);
        let end = self.sources.locate(Span { start: span.end, end: span.end });
        let file = self.texts.entry(path.into()).or_insert_with(|| Arc::new(Text::decode(text.as_bytes()))).clone();
        let first_line = text[range.clone()].find('\n').unwrap_or(range.len());
        let excerpt = Some(Excerpt { file, range: range.start..range.start + first_line });
        Place { file: path.display().to_string(), line, column, end_line: end.line, end_column: end.column, excerpt }
    }
}
