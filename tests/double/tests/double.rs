//! Runs the scenarios of `client.c` against the shared library.

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use raise_double::{Libraries, install, lower_kernels, read_log};

static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("double-client");
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }
    install(&folder, Libraries::DriverAndCublas).unwrap();
    let client = folder.join("client");
    let options = "client.c -w -Wno-implicit-function-declaration -lcuda -lcublas -lm -Wl,-rpath,$ORIGIN -L";
    printed(clang(options).arg(&folder).arg("-o").arg(&client));
    client
});
static PTX: LazyLock<String> = LazyLock::new(|| ptx("-march=sm_60 --cuda-feature=+ptx60"));

fn clang(options: &str) -> Command {
    let mut command = Command::new("clang-22");
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests")).args(["-ffp-contract=off", "-fno-math-errno"]);
    command.args(options.split(' '));
    command
}

fn ptx(target: &str) -> String {
    printed(&mut clang(&format!("--target=nvptx64-nvidia-cuda {target} -ffreestanding -O3 -S kernels.c -o -")))
}

fn client(scenario: &str, ptx: &str) -> Command {
    let mut command = Command::new(&*CLIENT);
    command.args([scenario, ptx]).env_clear().current_dir(CLIENT.parent().unwrap());
    command
}

#[track_caller]
fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{status}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[test]
fn the_interpreter_agrees_with_the_processor() {
    printed(&mut client("arithmetic", &PTX));
    printed(client("arithmetic", &ptx("-march=sm_100 --cuda-feature=+ptx87")).env("DOUBLE_CAPABILITY", "10.0"));
    assert_eq!(printed(&mut client("reverse", &PTX)), "3969 4096");
}

#[test]
fn lowered_kernels_take_the_place_of_the_ptx() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("kernels.so");
    lower_kernels(include_str!("reverse.mlir"), &library).unwrap();
    let parameters = [".param .u64 p"; 5].join(", ");
    let ptx = format!(".version 6.0 .target sm_60 .address_size 64 .entry reverse({parameters}) {{ trap; }}");
    assert_eq!(printed(client("reverse", &ptx).env("DOUBLE_KERNELS", library)), "63 64");
}

#[test]
fn work_waits_for_its_stream() {
    printed(&mut client("asynchrony", &PTX));
}

#[test]
fn cublas_computes_its_routines() {
    printed(&mut client("routines", &PTX));
}

#[test]
fn the_host_cannot_read_device_memory() {
    let status = client("dereference", &PTX).status().unwrap();
    assert!(matches!(status.signal(), Some(libc::SIGSEGV | libc::SIGBUS)), "{status}");
}

#[test]
fn broken_rules_abort() {
    for (scenario, complaint) in [
        ("uninitialised", "before cuInit"),
        ("no context", "no current context"),
        ("fork", "forked child"),
        ("empty", "size is zero"),
        ("long copy", "not inside one live allocation"),
        ("freed", "not inside one live allocation"),
        ("stale stream", "not a live handle"),
        ("busy", "a queued copy"),
        ("large block", "the block"),
        ("empty grid", "the grid"),
        ("approximate", "not exact"),
        ("unknown", "`membar.gl`"),
        ("parameters", "4 KB"),
        ("shared", "48 KB"),
        ("leading", "leading dimension"),
        ("aliased", "overlaps an input"),
        ("batch", "batch overlap"),
        ("kernel overrun", "out of bounds"),
        ("kernel shared_overrun", "out of bounds"),
        ("kernel misaligned", "a misaligned access"),
        ("kernel divergent", "same barrier"),
        ("kernel unwritten", "nothing wrote"),
        ("kernel shared_race", "reads what another thread writes"),
        ("kernel write_race", "writes another value"),
        ("kernel read_race", "writes what another thread reads"),
        ("kernel block_race", "reads what another thread writes"),
    ] {
        let output = client(scenario, &PTX).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(errors.starts_with("double: ") && errors.contains(complaint), "{scenario}: {errors}");
        assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{scenario}");
    }
}

#[test]
fn variables_inject_failures() {
    for (variable, value, statuses) in [
        ("DOUBLE_FAIL", "cuLaunchKernel:2", "0 0 0 1"),
        ("DOUBLE_FAIL", "cuInit:2,cuLaunchKernel", "701 0 0 ffffffffffffffff"),
        ("DOUBLE_FAIL", "cuMemcpyDtoHAsync", "0 999 0 a5a5a5a5"),
        ("DOUBLE_FAIL", "fault", "0 719 719 a5a5a5a5"),
        ("DOUBLE_DEVICES", "0", "100"),
        ("DOUBLE_MEMORY", "1000", "2"),
        ("DOUBLE_CAPABILITY", "5.2", "218"),
    ] {
        assert_eq!(printed(client("statuses", &PTX).env(variable, value)), statuses, "{variable}={value}");
    }
}

#[test]
fn the_log_describes_each_call() {
    let log = tempfile::NamedTempFile::new().unwrap();
    printed(client("statuses", &PTX).env("DOUBLE_LOG", log.path()).env("DOUBLE_FAIL", "fault"));
    let calls = read_log(log.path()).unwrap();
    let [.., launch, copy, _] = &calls[..] else { panic!("{calls:?}") };
    assert_eq!((&*launch.name, launch.text("kernel"), launch.failed()), ("cuLaunchKernel", Some("flag"), false));
    assert_eq!(["blocks", "threads", "stream"].map(|key| launch.number(key)), [2, 64, 1].map(Some));
    assert_eq!(["bytes", "pinned", "error"].map(|key| copy.number(key)), [8, 0, 719].map(Some));
}
