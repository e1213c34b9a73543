//! Small programs, through the public interface.

mod fuzz;
mod mappings;
mod names;
mod networks;
mod rewriting;
mod syntax;

use std::fs;
use std::path::Path;

use itertools::Itertools;
use raise_cal::{Compiled, Request, Severity};
use raise_dpn::{End, Network};

/// It passes tokens on.
const PASS: &str = "actor Pass() int In ==> int Out: action In:[x] ==> Out:[x] end end";

struct Outcome(Compiled<Network>);

/// Those files that end in `xcf` or `bxdf` are the mappings. A `top` that is one of the files is given as a file.
fn compile_with(files: &[(&str, impl AsRef<[u8]>)], top: &str, arguments: &[(&str, &str)]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let paths = files.iter().map(|(name, _)| folder.path().join(name)).collect_vec();
    for (path, (_, text)) in paths.iter().zip(files) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let file = folder.path().join(top);
    let is_mapping = |path: &Path| path.extension().is_some_and(|it| it == "xcf" || it == "bxdf");
    Outcome(raise_cal::network(&Request {
        roots: &[folder.path().to_owned()],
        top: if file.is_file() { file.to_str().unwrap() } else { top },
        arguments: &arguments.iter().map(|&(name, value)| (name.into(), value.into())).collect_vec(),
        configs: &paths.into_iter().filter(|path| is_mapping(path)).collect_vec(),
        ..Request::default()
    }))
}

fn compile(files: &[(&str, &str)], top: &str) -> Outcome {
    compile_with(files, top, &[])
}

/// The entity `Top` of a file that also has `Pass`.
fn nl(text: &str) -> Outcome {
    compile(&[("a.cal", &format!("namespace n: {PASS} {text} end"))], "n.Top")
}

impl Outcome {
    /// Each is the first line of the text that it marks, and its message.
    fn messages(&self, severity: Severity) -> Vec<String> {
        let all = self.0.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity);
        all.map(|diagnostic| {
            let marked = diagnostic.span.map(|span| self.0.sources.locate(span));
            let marked = marked.and_then(|at| at.text[at.range].lines().next());
            let help =
                diagnostic.help.iter().filter(|help| help.starts_with("did you")).map(|help| format!(" ({help})"));
            format!("{}: {}{}", marked.unwrap_or_default(), diagnostic.message, help.format(""))
        })
        .collect()
    }

    #[track_caller]
    fn refused(&self, expected: &[&str]) {
        assert_eq!(self.messages(Severity::Error), expected);
        assert!(self.0.result.is_none());
    }

    #[track_caller]
    fn network(&self) -> &Network {
        assert_eq!(self.messages(Severity::Error), [""; 0]);
        self.0.result.as_ref().unwrap()
    }

    /// Each is like `a.Out > b.In`, with its capacity if it has one.
    #[track_caller]
    fn links(&self) -> Vec<String> {
        let network = self.network();
        let owner = |end: End| end.instance.map_or(String::new(), |at| format!("{}.", network.instances[at].name));
        let links = network.links.iter().map(|link| {
            let (source, target) = (network.source(link), network.target(link));
            assert_eq!(source.token, target.token);
            let capacity = link.capacity.map_or(String::new(), |capacity| format!(" {capacity}"));
            format!("{}{} > {}{}{capacity}", owner(link.from), source.name, owner(link.to), target.name)
        });
        links.collect()
    }

    /// Each instance, with the values of its parameters.
    #[track_caller]
    fn instances(&self) -> Vec<String> {
        let network = self.network();
        let instances = network.instances.iter().map(|instance| {
            let values = network.actors[instance.actor].parameters.iter().map(|(_, value)| value);
            format!("{}({})", instance.name, values.format(", "))
        });
        instances.collect()
    }
}
