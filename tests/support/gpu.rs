//! What stands in for a GPU: the double of the driver and cuBLAS, and NVIDIA's assembler.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, process};

use raise_double::{Libraries, install};

/// A folder for `LD_LIBRARY_PATH`.
pub static DOUBLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("double.{}", process::id()));
    fs::remove_dir_all(&folder).ok();
    install(&folder, Libraries::DriverAndCublas).unwrap();
    folder
});

static PTXAS: LazyLock<String> = LazyLock::new(|| crate::libraries::fetch("ptxas"));

/// Assembles the PTX that is in a program or a text, for the oldest processor and for a recent one. There must be some.
pub fn assemble(file: &Path) -> Result<(), String> {
    let contents = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
    let modules: Vec<_> = contents.split('\0').filter_map(|text| Some(&text[text.find("\n.version ")?..])).collect();
    for (module, processor) in modules.iter().flat_map(|module| [(module, "sm_60"), (module, "sm_90")]) {
        let ptx = file.with_extension("module.ptx");
        fs::write(&ptx, module).unwrap();
        let flags = ["--warning-as-error", "-o", "/dev/null", "-arch", processor];
        let output = Command::new(&*PTXAS).args(flags).arg(ptx).output().unwrap();
        if !output.status.success() {
            return Err(format!("ptxas, for {processor}: {}", String::from_utf8_lossy(&output.stderr)));
        }
    }
    if modules.is_empty() { Err(format!("{} holds no PTX", file.display())) } else { Ok(()) }
}
