//! The network's own ports, in a program and in a library, and the command line.

use std::ffi::c_void;
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::{fs, io, ptr, thread};

use super::actors::{adder, head, relay};
use super::{Plan, bytes};
use crate::{__raise1_dpn_destroy, __raise1_dpn_init, __raise1_dpn_pop, __raise1_dpn_push, __raise1_dpn_step};

/// Adds two streams, and copies the first.
fn sum_and_copy() -> Plan {
    let mut plan = Plan::default();
    plan.port("input", "A").port("input", "B").port("output", "Sum").port("output", "Copy").add("add", adder());
    plan.link("A", "add.in0").link("B", "add.in1").link("add.out0", "Sum").link("A", "Copy");
    plan
}

fn run_on_files(a: &[u8], b: &[u8]) -> (Result<(), String>, [Vec<u8>; 2]) {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a", "b", "sum", "copy"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&paths[0], a).and(fs::write(&paths[1], b)).unwrap();
    let result = sum_and_copy().run(&paths.each_ref().map(String::as_str));
    (result, [2, 3].map(|index| fs::read(&paths[index]).unwrap()))
}

#[test]
fn ports_are_files_of_any_lengths() {
    let (result, files) = run_on_files(&bytes(0..100_000), &bytes(0..10_000));
    assert_eq!(result, Ok(()));
    assert!(files == [bytes((0..10_000).map(|token| 2 * token)), bytes(0..100_000)]);
}

#[test]
fn a_broken_token_is_reported_after_the_whole_ones() {
    let (result, files) = run_on_files(&bytes(1..4)[..11], &bytes(1..4));
    assert!(result.unwrap_err().ends_with("a ends 3 bytes into a token of 4"));
    assert_eq!(files, [bytes([2, 4]), bytes([1, 2])]);
}

#[test]
fn output_is_flushed_before_a_pipe_is_awaited() {
    let ((input, mut requests), (mut replies, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let peer = thread::spawn(move || {
        let mut ask = |token: u32| {
            let mut reply = [0; 4];
            token.to_le_bytes().iter().for_each(|&byte| requests.write_all(&[byte]).unwrap());
            replies.read_exact(&mut reply).unwrap();
            u32::from_le_bytes(reply)
        };
        [7, 1 << 30, 9].map(&mut ask)
    });
    let mut plan = Plan::default();
    plan.port("input", "In").port("output", "Out").add("relay", relay());
    let paths = [input.as_raw_fd(), output.as_raw_fd()].map(|file| format!("/dev/fd/{file}"));
    plan.link("In", "relay.in0").link("relay.out0", "Out").run(&[&paths[0], &paths[1]]).unwrap();
    assert_eq!(peer.join().unwrap(), [7, 1 << 30, 9]);
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let [file, alias] = ["file", "alias"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&file, bytes(0..3)).and(fs::hard_link(&file, &alias)).unwrap();
    let null = "/dev/null";
    for arguments in [
        &[null, &file, null, &alias][..],
        &["-i", &file, "-w", &alias, null, null, null, null],
        &["-o", &file, null, null, &alias, null],
    ] {
        assert!(sum_and_copy().run(arguments).unwrap_err().contains("alias is both an input and an output"));
    }
    assert_eq!((sum_and_copy().run(&[&file, &alias, null, null]), fs::read(file).unwrap()), (Ok(()), bytes(0..3)));
}

#[test]
fn wrong_arguments_are_refused() {
    for (arguments, message) in [
        (&["a"][..], "expected 4 files, for A, B, Sum, Copy, and got 1"),
        (&["-x"], "there is no flag -x"),
        (&["-ni"], "-i needs a value"),
        (&["-l", "many"], "-l needs a count, not \"many\""),
        (&["/no/such/file", "-", "-", "-"], "cannot open /no/such/file"),
        (&["-h"], "Runs the network test.\n\nUsage: program [FLAGS] A B Sum Copy"),
    ] {
        let said = sum_and_copy().run(arguments).unwrap_err();
        assert!(said.starts_with(message), "{said}");
    }
}

/// The calls that the C of a library makes.
struct Library(*mut c_void);

impl Library {
    /// The plan must outlive it.
    fn new(plan: &mut Plan) -> Self {
        let (network, actors) = plan.compile();
        // SAFETY: `compile` has described these actors.
        Self(unsafe { __raise1_dpn_init(network.as_ptr(), actors.as_ptr(), 0, ptr::null()) })
    }

    /// Steps until nothing fires.
    fn settle(&self) -> i32 {
        // SAFETY: the network is alive.
        std::iter::repeat_with(|| unsafe { __raise1_dpn_step(self.0) }).find(|&result| result != 1).unwrap()
    }

    fn push(&self, port: i32, tokens: &[u32]) -> usize {
        // SAFETY: the network is alive, and its tokens are `u32`.
        unsafe { __raise1_dpn_push(self.0, port, tokens.as_ptr().cast(), tokens.len() as i64) as usize }
    }

    fn pop(&self, port: i32, most: usize) -> Vec<u32> {
        let mut tokens = vec![0; most];
        // SAFETY: as in `push`.
        let count = unsafe { __raise1_dpn_pop(self.0, port, tokens.as_mut_ptr().cast(), most as i64) };
        tokens.truncate(count as usize);
        tokens
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: nothing uses the network again.
        unsafe { __raise1_dpn_destroy(self.0) }
    }
}

#[test]
fn a_library_streams_in_pieces_of_any_size() {
    let (mut plan, mut random) = (sum_and_copy(), fastrand::Rng::with_seed(1));
    let library = Library::new(&mut plan);
    let tokens: Vec<u32> = (0..60_000).collect();
    let (mut rests, mut outputs) = ([&tokens[..]; 2], [Vec::new(), Vec::new()]);
    while outputs.iter().any(|output| output.len() < tokens.len()) {
        let port = random.usize(..2);
        let piece = &rests[port][..random.usize(..9_000).min(rests[port].len())];
        rests[port] = &rests[port][library.push(port as i32, piece)..];
        assert_eq!(library.settle(), 0);
        outputs[port].extend(library.pop(port as i32, random.usize(..3_000)));
    }
    assert!(outputs == [tokens.iter().map(|token| 2 * token).collect(), tokens.clone()]);
    assert_eq!((library.push(2, &[1]), library.pop(-1, 1)), (0, vec![]));
}

#[test]
fn a_library_does_not_let_a_reader_that_stops_starve_its_caller() {
    let mut plan = Plan::default();
    plan.port("input", "In").port("output", "Out").add("relay", relay()).add("head", head(1));
    plan.link("In", "relay.in0").link("relay.out0", "head.in0").link("relay.out0", "Out");
    let library = Library::new(&mut plan);
    for _ in 0..100 {
        assert_eq!((library.push(0, &[5; 200]), library.settle(), library.pop(0, 999)), (200, 0, vec![5; 200]));
    }
}

#[test]
fn a_library_reports_a_deadlock_at_every_step() {
    let mut plan = Plan::default();
    plan.port("input", "In").add("add", adder()).link("In", "add.in0").link("add.out0", "add.in1");
    let library = Library::new(&mut plan);
    assert_eq!(library.settle(), 0);
    assert_eq!((library.push(0, &[1]), library.settle(), library.settle()), (1, -1, -1));
}
