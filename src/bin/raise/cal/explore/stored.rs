//! The files that an exploration reads and writes.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Write};
use std::path::Path;

use raise::files;
use raise_explore::model::Model;
use raise_explore::trace::dependences;
use raise_explore::weights::files::{File as WeightsFile, Side};
use raise_explore::{self as explore, Advice, Trace, Weights, show};

use crate::Error;

const TRACE: &str = "run.trace";
pub const MAPPING: &str = "mapping.xcf";
pub const BUFFERS: &str = "buffers.bxdf";
pub const REPORT: &str = "report.html";
const SMALLEST: &str = "smallest.bxdf";
const FIGURES: &str = "report.json";
const TIMELINE: &str = "timeline.json";
pub const ADVICE: [&str; 6] = [MAPPING, BUFFERS, SMALLEST, REPORT, FIGURES, TIMELINE];

fn open(path: &Path) -> Result<BufReader<File>, Error> {
    Ok(BufReader::with_capacity(1 << 16, File::open(path).map_err(raise::Error::io("read", path))?))
}

fn blame(path: &Path) -> impl FnOnce(explore::Error) -> Error {
    |source| Error::Stored { path: path.into(), source }
}

pub fn read_trace(path: &Path, current: &Model) -> Result<Trace, Error> {
    let trace = Trace::read(open(path)?).map_err(blame(path))?;
    trace.model.check_against(current).map_err(blame(path))?;
    Ok(trace)
}

/// One line of JSON for each firing.
pub fn print_trace(path: &Path) -> Result<(), Error> {
    let mut output = BufWriter::new(io::stdout().lock());
    let printed = dependences::for_each(open(path)?, |firing| {
        serde_json::to_writer(&mut output, firing)?;
        output.write_all(b"\n")
    });
    match printed.and(output.flush().map_err(Into::into)) {
        Err(explore::Error::Io(cause)) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.map_err(blame(path)),
    }
}

/// Only the weights of actions on the CPU must be there.
pub fn read_weights(folder: &Path, model: &Model) -> Result<Weights, Error> {
    let mut weights = Weights::blank(model);
    for file in WeightsFile::ALL {
        let path = folder.join(file.name());
        match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound && file != WeightsFile::Actions(Side::Cpu) => {}
            bytes => {
                let bytes = bytes.map_err(raise::Error::io("read", &path))?;
                weights.read(file, &String::from_utf8_lossy(&bytes), model).map_err(blame(&path))?;
            }
        }
    }
    Ok(weights)
}

pub fn copy_trace(folder: &Path, trace: &Path) -> Result<(), Error> {
    let path = folder.join(TRACE);
    // One that came through a pipe is gone.
    if files::is_special(trace) {
        replace(&path, None)
    } else if files::are_same(trace, &path) {
        Ok(())
    } else {
        Ok(files::write_from(&path, open(trace)?)?)
    }
}

/// Whether the weights came from the folder itself. They then stay, with all that another tool wrote in them.
pub fn has_weights_of(folder: &Path, source: &Path) -> bool {
    let name = WeightsFile::Actions(Side::Cpu).name();
    files::are_same(&folder.join(name), &source.join(name))
}

pub fn write_weights(folder: &Path, weights: &Weights, model: &Model) -> Result<(), Error> {
    WeightsFile::ALL.into_iter().try_for_each(|file| replace(&folder.join(file.name()), weights.text(file, model)))
}

pub fn write_advice(
    folder: &Path,
    Advice { mapping, smallest, findings }: &Advice,
    model: &Model,
) -> Result<(), Error> {
    let contents = [
        (MAPPING, Some(mapping.xcf(model))),
        (BUFFERS, Some(mapping.bxdf(model))),
        (SMALLEST, smallest.as_ref().map(|it| it.bxdf(model))),
        (REPORT, Some(show::report(findings))),
        (FIGURES, Some(serde_json::to_string_pretty(findings).expect("findings are plain data") + "\n")),
        (TIMELINE, Some(show::timeline(findings))),
    ];
    contents.into_iter().try_for_each(|(name, text)| replace(&folder.join(name), text))
}

/// A file that an earlier exploration left must not pass for this one's.
fn replace(path: &Path, text: Option<String>) -> Result<(), Error> {
    match text {
        Some(text) => files::write(path, text.as_bytes())?,
        None if path.is_file() => fs::remove_file(path).map_err(raise::Error::io("remove", path))?,
        None => {}
    }
    Ok(())
}
