//! The ways to build a kernel: ours, and the peers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::experiment::Experiment;
use crate::report::Absent;
use crate::settings::Peer;
use crate::workshop::Workshop;
use crate::{Error, Settings, Tools};

/// The contender that the others are compared with.
pub const SUBJECT: &str = "raise";
/// The peer that gives the reference results, and the baseline of the chart.
pub const BASELINE: &str = "clang";

const USUAL_PEERS: [&str; 5] = ["gcc", BASELINE, "polly", "polly-parallel", "blas"];
const VARIANTS: [&str; 4] = ["raise-affine", "raise-openblas", "raise-mkl", "raise-as-written"];

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    pub role: Role,
    /// The reference runs even if it was not asked for.
    pub is_listed: bool,
    pub command: Vec<OsString>,
    /// What comes after the kernel's own flags and source.
    pub ending: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// `raise-cc`, whose failure fails the benchmark.
    Ours {
        is_strict: bool,
    },
    Reference,
    Peer,
    /// It builds the version of a built-in kernel that calls BLAS and LAPACK.
    ByHand,
}

impl Contender {
    fn new(name: &str, role: Role, command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        let mut command: Vec<OsString> = command.into_iter().map_into().collect();
        for (prefix, usual) in [("-O", "-O3"), ("-march=", "-march=native")] {
            if !command.iter().any(|word| word.as_encoded_bytes().starts_with(prefix.as_bytes())) {
                command.push(usual.into());
            }
        }
        Self { name: name.into(), role, is_listed: true, command, ending: Vec::new() }
    }

    pub fn reference(tools: &Tools) -> Self {
        Self::new(BASELINE, Role::Reference, [&tools.clang])
    }

    /// The compiler that `raise-cc` wraps.
    pub fn plain(tools: &Tools) -> Self {
        Self::new("cc", Role::Reference, &tools.plain)
    }

    pub fn with(mut self, words: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.ending.extend(words.into_iter().map_into());
        self
    }

    pub fn is_ours(&self) -> bool {
        matches!(self.role, Role::Ours { .. })
    }
}

/// The contenders, with ours first, and the peers that this machine lacks.
pub fn line_up(
    settings: &Settings,
    tools: &Tools,
    workshop: &Workshop,
) -> Result<(Vec<Contender>, Vec<Absent>), Error> {
    let usual = settings.experiment.map_or(USUAL_PEERS.as_slice(), Experiment::peers);
    let names = settings.peers.as_ref().map_or(usual.to_vec(), |names| names.iter().map(String::as_str).collect());
    let is_replaced = |name: &str| settings.peer.iter().any(|peer| peer.name == name);

    let ours = Contender::new(SUBJECT, Role::Ours { is_strict: tools.is_strict }, &tools.raise);
    let ours = ours.with(settings.experiment.map(Experiment::options).unwrap_or_default());
    let (mut contenders, mut absent) = (vec![ours.clone()], Vec::new());
    for name in names.into_iter().unique().filter(|&name| name != "none" && !is_replaced(name)) {
        let known = || USUAL_PEERS.into_iter().chain(VARIANTS).chain(["none"]);
        let peer = built_in(name, &ours, tools).ok_or_else(|| Error::unknown("peer", name, known()))?;
        match peer.and_then(|peer| workshop.try_out(&peer).map(|()| peer)) {
            Ok(peer) => contenders.push(peer),
            Err(reason) => absent.push(Absent { name: name.into(), reason }),
        }
    }
    contenders.extend(settings.peer.iter().map(|Peer { name, command }| Contender::new(name, Role::Peer, command)));
    if let Some(name) = contenders.iter().map(|contender| &contender.name).duplicates().next() {
        return Err(Error::NameTaken(name.clone()));
    }
    if contenders.iter().all(|contender| contender.role != Role::Reference) {
        contenders.push(Contender { is_listed: false, ..Contender::reference(tools) });
    }
    Ok((contenders, absent))
}

/// The peer of that name, or the reason that it cannot run here.
fn built_in(name: &str, ours: &Contender, tools: &Tools) -> Option<Result<Contender, String>> {
    let clang = |role| Contender::new(name, role, [&tools.clang]);
    let polly = || clang(Role::Peer).with(["-mllvm", "-polly"]);
    let variant = |options: &[&str]| Contender { name: name.into(), ..ours.clone() }.with(options);
    let link = |library: PathBuf| {
        let folder = library.parent().unwrap_or(Path::new(".")).to_owned();
        [library, "-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder]
    };
    Some(match name {
        "gcc" => Ok(Contender::new(name, Role::Peer, ["gcc"])),
        BASELINE => Ok(Contender::reference(tools)),
        "polly" => Ok(polly()),
        "polly-parallel" => Ok(polly().with(["-mllvm", "-polly-parallel", "-lgomp"])),
        "blas" => tools.openblas.clone().map(|library| clang(Role::ByHand).with(["-DBY_HAND"]).with(link(library))),
        "raise-affine" => Ok(variant(Experiment::Affine.options())),
        "raise-openblas" => tools.openblas.clone().map(|_| variant(&["--raise-blas=openblas"])),
        "raise-mkl" => tools.mkl.clone().map(|_| variant(&["--raise-blas=mkl"])),
        "raise-as-written" => Ok(variant(&["-UDEAD_TEMPORARIES"])),
        _ => return None,
    })
}
