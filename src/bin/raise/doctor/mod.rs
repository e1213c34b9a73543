//! `raise doctor`: what was found, and how to get what was not.

use std::fs;
use std::path::Path;
use std::process::Command;

use raise::compiler::{Compiler, Driver};
use raise::invocation::Invocation;
use raise::{files, process};
use raise_blas::Library;

use crate::host::Host;
use crate::{Error, assembly, blas, clang, pet};

/// Prints what the runtime makes of this machine.
const MACHINE: &str = include_str!("machine.c");
/// Succeeds if its product is right.
const PRODUCT: &str = include_str!("product.c");

enum Finding {
    Found(String),
    /// Something that raise works without.
    Absent(String),
    Broken(String),
}

impl<E: ToString> From<Result<String, E>> for Finding {
    fn from(outcome: Result<String, E>) -> Self {
        outcome.map_or_else(|error| Self::Broken(error.to_string()), Self::Found)
    }
}

pub fn run() -> Result<(), Error> {
    let scratch = files::scratch()?;
    let checks: [(&str, &dyn Fn() -> Finding); _] = [
        ("C compiler", &|| c_compiler().into()),
        ("linker", &|| linker().into()),
        ("libclang", &|| raise_frontends::c::libclang_version().into()),
        ("clang-22", &|| clang::find().and_then(|path| version(&path, Command::new(&path))).into()),
        ("raise-cc", &|| files::sibling("raise-cc").map(|path| path.display().to_string()).into()),
        ("raise-c++", &cxx_wrapper),
        ("processor", &processor),
        ("runtime", &|| machine(scratch.path()).into()),
        ("libpet", &libpet),
        ("OpenBLAS", &|| blas_library(Library::OpenBlas, "--blas=openblas", scratch.path())),
        ("MKL", &|| blas_library(Library::Mkl, "--blas=mkl", scratch.path())),
        ("GPU", &|| gpu(scratch.path())),
        ("self-test", &|| product(scratch.path()).into()),
    ];
    let mut healthy = true;
    for (name, check) in checks {
        let (verdict, detail) = match check() {
            _ if process::interrupted() => break,
            Finding::Found(detail) => ("ok", detail),
            Finding::Absent(detail) => ("-", detail),
            Finding::Broken(detail) => {
                healthy = false;
                ("FAILED", detail)
            }
        };
        files::print(format!("{name:<11} {verdict:<6} {detail}\n").as_bytes())?;
    }
    if healthy { Ok(()) } else { Err(Error::Unhealthy) }
}

fn compiler() -> Result<Compiler, raise::Error> {
    Compiler::choose(Driver::C, &mut Vec::new())
}

fn first_line(command: &mut Command) -> Result<String, raise::Error> {
    Ok(String::from_utf8_lossy(&process::capture(command, &[])?).lines().next().unwrap_or_default().to_owned())
}

fn version(path: &Path, mut command: Command) -> Result<String, raise::Error> {
    Ok(format!("{}: {}", path.display(), first_line(command.arg("--version"))?))
}

fn c_compiler() -> Result<String, Error> {
    let Host { compiler, .. } = Host::probe(compiler()?, Invocation::parse(&[]), raise_frontends::c::Language::C)?;
    Ok(version(&compiler.program, compiler.command())?)
}

fn linker() -> Result<String, raise::Error> {
    let name = first_line(compiler()?.command().arg("-print-prog-name=ld"))?;
    let cure = "install it (on Debian, `apt install binutils`)";
    let path = which::which(&name).map_err(|_| raise::Error::Missing { name, cure })?;
    version(&path, Command::new(&path))
}

fn cxx_wrapper() -> Finding {
    match (files::sibling("raise-c++"), files::sibling("raise-cxx")) {
        (Ok(path), _) => Finding::Found(path.display().to_string()),
        (_, Ok(path)) => {
            let link = path.with_file_name("raise-c++");
            Finding::Absent(format!(
                "Cargo installs it as raise-cxx; for both names, `ln -s raise-cxx {}`",
                link.display()
            ))
        }
        (Err(error), _) => Finding::Absent(error.to_string()),
    }
}

fn libpet() -> Finding {
    match pet::probe() {
        Ok(()) => Finding::Found("it extracted a SCoP, so --frontend=pet works".into()),
        Err(error) => Finding::Absent(format!("needed only for --frontend=pet: {error}")),
    }
}

fn processor() -> Finding {
    let facts = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = facts.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    name.map_or(Finding::Absent("unknown".into()), |(_, name)| Finding::Found(name.into()))
}

fn build(mut compiler: Command, source: &str, scratch: &Path) -> Result<Command, raise::Error> {
    let program = scratch.join("program");
    process::capture(compiler.args(["-O2", "-xc", "-", "-o"]).arg(&program), source.as_bytes())?;
    Ok(Command::new(program))
}

fn machine(scratch: &Path) -> Result<String, raise::Error> {
    first_line(&mut build(compiler()?.command(), &format!("{MACHINE}{}", assembly::statement(&[])), scratch)?)
}

/// Those of a product that came out right.
fn statistics(option: &str, scratch: &Path) -> Result<String, raise::Error> {
    let mut wrapper = Command::new(files::sibling("raise-cc")?);
    wrapper.env("RAISE_FLAGS", format!("--always {option}")).env("RAISE_FALLBACK", "error");
    let statistics = process::capture(build(wrapper, PRODUCT, scratch)?.env("RAISE_STATS", "1"), &[])?;
    Ok(String::from_utf8_lossy(&statistics).into())
}

fn runs(what: &str, option: &str, scratch: &Path) -> Result<bool, raise::Error> {
    Ok(statistics(option, scratch)?.contains(&format!("({what}): ran 1 time")))
}

fn gpu(scratch: &Path) -> Finding {
    let reason = match statistics("--target=cuda", scratch) {
        Ok(statistics) => {
            let declined = statistics
                .lines()
                .filter(|line| line.contains("(GPU: "))
                .find_map(|line| line.split_once(" time, could"));
            match declined {
                Some((_, claim)) => format!("a program could{claim}"),
                None if statistics.contains("(GPU: ") => {
                    return Finding::Found("it computed a product, so --target=cuda works".into());
                }
                None => "a program did not try it".into(),
            }
        }
        Err(error) => format!("a program that uses it failed: {error}"),
    };
    Finding::Absent(format!("needed only to gain from --target=cuda: {reason}"))
}

fn blas_library(library: Library, option: &str, scratch: &Path) -> Finding {
    let tried = |file| match runs(library.name(), option, scratch) {
        Ok(true) => Ok(format!("{file} computed a product, so {option} works")),
        Ok(false) => Err(format!("{file} was found, but a program did not use it")),
        Err(error) => Err(format!("a program that uses {file} failed: {error}")),
    };
    match blas::find(library).and_then(tried) {
        Ok(detail) => Finding::Found(detail),
        Err(reason) => Finding::Absent(format!("needed only for {option}: {reason}")),
    }
}

fn product(scratch: &Path) -> Result<String, String> {
    match runs("gemm", "--blas=none", scratch).map_err(|error| error.to_string())? {
        true => Ok("a matrix product was raised, ran, and came out right".into()),
        false => Err("a matrix product came out right, but did not run as a kernel; please report it".into()),
    }
}
