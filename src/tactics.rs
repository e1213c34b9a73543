//! Loads the file that `--tactics` names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use raise_matchers::Rule;

use crate::Error;

const MAX_BYTES: u64 = 1 << 20;

pub fn load(path: &Path) -> Result<Vec<Rule>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::io("read", path))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::Tactics {
            place: path.display().to_string(),
            message: "a tactics file has 1 MiB at most".into(),
        });
    }
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let position = |offset: usize| {
        let lines = || text[..offset].split('\n');
        (lines().count(), lines().next_back().unwrap_or_default().chars().count() + 1)
    };
    Rule::parse_file(text).map_err(|error| {
        let (line, column) = position(error.offset);
        let earlier = error.earlier.map(|offset| format!(" (the earlier one is on line {})", position(offset).0));
        let message = error.message + &earlier.unwrap_or_default();
        Error::Tactics { place: format!("{}:{line}:{column}", path.display()), message }
    })
}
