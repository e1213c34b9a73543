//! Applies the files of `-m` over what the network was built with.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use raise_mapping::{Problem, Reader};

use crate::description::{Description, Kind, Ports, Terminal};
use crate::error::{self, Error, Result};

const MOST_BYTES: u64 = 64 << 20;
const MOST_SHOWN: usize = 20;

/// The text of each file, as if they followed each other with a byte between.
struct Files<'a>(Vec<(&'a Path, String)>);

pub fn apply(paths: &[PathBuf], description: &mut Description) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let files = Files(paths.iter().map(|path| Ok((path.as_path(), read(path)?))).collect::<Result<_>>()?);
    let names: Vec<&str> = description.instances.iter().map(|instance| instance.name.as_str()).collect();
    let links = description.links.iter().map(|link| {
        let from = name(description, link.from, &description.inputs, |kind| &kind.outputs);
        [from, name(description, link.to, &description.outputs, |kind| &kind.inputs)]
    });
    let mut reader = Reader::new(&names, links);
    files.with_offsets().for_each(|(offset, _, text)| reader.read(text, offset));
    let mapping = reader.finish().map_err(|problems| {
        Error::Mapping(problems.iter().take(MOST_SHOWN).map(|problem| files.describe(problem)).collect())
    })?;

    for (instance, place) in description.instances.iter_mut().zip(mapping.places) {
        (instance.partition, instance.is_on_gpu) = (Some(place.partition), place.is_gpu);
        if let (true, Err(reason)) = (place.is_gpu, &instance.version) {
            let (place, name) = (files.locate(place.span.start), &instance.name);
            error::note(format_args!("warning: {place}: `{name}` cannot go to the GPU: {reason}"));
        }
    }
    for (link, size) in description.links.iter_mut().zip(mapping.sizes) {
        link.capacity = size.or(link.capacity).or(mapping.default_size);
    }
    Ok(())
}

fn name<'a>(
    description: &'a Description,
    Terminal { instance, port }: Terminal,
    own: &'a Ports,
    side: fn(&Kind) -> &Ports,
) -> raise_mapping::Terminal<'a> {
    let ports = instance.map_or(own, |instance| side(&description.kinds[description.instances[instance].kind]));
    (instance, &ports.list[port].name)
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let cause = match File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= MOST_BYTES => return Ok(String::from_utf8_lossy(&bytes).into()),
        Ok(_) => io::Error::other(format!("it is larger than {} MiB", MOST_BYTES >> 20)),
        Err(cause) => cause,
    };
    Err(Error::File { verb: "read", path: path.into(), cause })
}

impl Files<'_> {
    fn with_offsets(&self) -> impl Iterator<Item = (usize, &Path, &str)> {
        self.0
            .iter()
            .scan(0, |next, (path, text)| Some((std::mem::replace(next, *next + text.len() + 1), *path, text.as_str())))
    }

    /// As in `threads.xcf:12`.
    fn locate(&self, at: usize) -> String {
        let file = self.with_offsets().take_while(|&(offset, ..)| offset <= at).last();
        file.map_or_else(String::new, |(offset, path, text)| {
            let before = text.bytes().take(at - offset).filter(|&byte| byte == b'\n');
            format!("{}:{}", path.display(), before.count() + 1)
        })
    }

    fn describe(&self, Problem { span, message, first, help }: &Problem) -> String {
        let first = first.iter().map(|first| format!(", first at {}", self.locate(first.start)));
        let rest: String = first.chain(help.iter().map(|help| format!(" ({help})"))).collect();
        format!("{}: {message}{rest}", self.locate(span.start))
    }
}
