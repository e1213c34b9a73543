//! Applies XCF and BXDF to a network.

use std::path::PathBuf;

use itertools::Itertools;
use raise_dpn::Network;
use raise_mapping::Reader;

use crate::diagnostic::Reported;
use crate::library::{self, Library};
use crate::sources::span_of;

pub fn apply(files: &[PathBuf], network: &mut Network, library: &Library) -> Result<(), Reported> {
    if files.is_empty() {
        return Ok(());
    }
    let names = network.instances.iter().map(|instance| instance.name.as_str()).collect_vec();
    let links = network.links.iter().map(|link| {
        [(link.from.instance, network.source(link).name.as_str()), (link.to.instance, &network.target(link).name)]
    });
    let mut reader = Reader::new(&names, links);
    for file in files {
        let text = library::read(file).map_err(|error| library.unreadable(file, &error))?;
        reader.read(&text, library.add_text(file, &text));
    }
    let mapping = reader.finish().map_err(|problems| library.report_all(problems))?;
    for (instance, place) in network.instances.iter_mut().zip(mapping.places) {
        (instance.partition, instance.on_gpu) = (Some(place.partition), place.is_gpu.then(|| span_of(place.span)));
    }
    for (link, size) in network.links.iter_mut().zip(mapping.sizes) {
        link.capacity = size.or(link.capacity).or(mapping.default_size);
    }
    Ok(())
}
