//! Orcc's natives and flags, through actors that use them as its programs do.

use std::ffi::{CStr, CString, c_char};
use std::process::Command;
use std::{env, fs};

use super::actors::{Tape, counter, model, relay};
use super::{Model, Plan};

unsafe extern "C" {
    safe fn __raise1_native_source_sizeOfFile() -> i64;
    safe fn __raise1_native_source_isMaxLoopsReached() -> i64;
    safe fn __raise1_native_source_readByte() -> i64;
    safe fn __raise1_native_source_decrementNbLoops();
    safe fn __raise1_native_source_rewind();
    safe fn __raise1_native_source_exit(status: i64);
    safe fn __raise1_native_displayYUV_getNbFrames() -> i64;
    safe fn __raise1_native_displayYUV_getFlags() -> i64;
    safe fn __raise1_native_displayYUV_displayPicture(y: &[u8; 4], u: &u8, v: &u8, width: i64, height: i64);
    safe fn __raise1_native_compareYUV_comparePicture(y: &[u8; 4], u: &u8, v: &u8, width: i64, height: i64);
    safe fn __raise1_native_compare_byte(byte: i64);
    safe fn __raise1_native_Writer_write(byte: i64);
    safe fn __raise1_native_writer_closeAndQuit(file: i64);
    safe fn __raise1_text_of_int(value: i64) -> *const c_char;
    safe fn __raise1_text_of_float(value: f64) -> *const c_char;
    fn __raise1_native_writer_open(name: *const c_char) -> i64;
    fn __raise1_native_writer_writeNTokens(file: i64, bytes: *const u8, count: i64);
    fn __raise1_text_join(first: *const c_char, second: *const c_char) -> *const c_char;
    fn __raise1_text_compare(first: *const c_char, second: *const c_char) -> i32;
}

/// Sends its file again and again. It counts the loops, but looks at the count only if it `is_polite`.
fn source(is_polite: bool) -> Model {
    let mut sent = 0;
    let actor = model(&[], &[1], move |ports| {
        if (is_polite && __raise1_native_source_isMaxLoopsReached() != 0) || !ports[0].has(1) {
            return false;
        }
        let byte = __raise1_native_source_readByte();
        ports[0].take(1)[0] = byte as u32;
        sent += 1;
        if sent % __raise1_native_source_sizeOfFile() == 0 {
            __raise1_native_source_decrementNbLoops();
            __raise1_native_source_rewind();
        }
        true
    });
    actor.with("serial")
}

/// Shows frames of 2 by 2, and exits as soon as it hears that the source is done.
fn display() -> Model {
    let mut frames = 0;
    let actor = model(&[6], &[], move |ports| {
        if __raise1_native_source_isMaxLoopsReached() != 0 || frames == __raise1_native_displayYUV_getNbFrames() {
            __raise1_native_source_exit(0);
        }
        if !ports[0].has(6) {
            return false;
        }
        let window = ports[0].take(6);
        let [y @ .., u, v]: [u8; 6] = std::array::from_fn(|index| window[index] as u8);
        if __raise1_native_displayYUV_getFlags() != 0 {
            __raise1_native_displayYUV_displayPicture(&y, &u, &v, 2, 2);
        }
        __raise1_native_compareYUV_comparePicture(&y, &u, &v, 2, 2);
        frames += 1;
        true
    });
    actor.with("serial")
}

fn consumer(mut consume: impl FnMut(i64) + Send + 'static) -> Model {
    let actor = model(&[1], &[], move |ports| ports[0].has(1).then(|| consume(ports[0].take(1)[0].into())).is_some());
    actor.with("serial")
}

fn film() -> Vec<u8> {
    (0..18_000u32).map(|index| (index % 251) as u8).collect()
}

/// Sends the film to `last`, with `reference` for `-o`, and gives what is written to `-w`.
fn play(source: Model, last: Model, reference: &[u8], flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [i, o, w] = ["i", "o", "w"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&i, film()).and(fs::write(&o, reference)).unwrap();
    let mut plan = Plan { partitions: vec![0, 1, 2], ..Plan::default() };
    plan.add("source", source).add("relay", relay()).add("last", last);
    plan.link("source.out0", "relay.in0").link("relay.out0", "last.in0");
    plan.run(&[&["-i", &i, "-o", &o, "-w", &w], flags].concat()).unwrap();
    fs::read(w).unwrap_or_default()
}

#[test]
fn a_display_gets_every_frame_that_the_flags_ask_for() {
    let endless = film().repeat(3);
    for (flags, frames) in [
        (&[][..], 3_000),
        (&["-n", "-c1"], 3_000),
        (&["-l", "2"], 6_000),
        (&["-l0"], 0),
        (&["-f", "7"], 7),
        (&["-f", "7000"], 7_000),
        (&["-f", "7000", "-l", "1"], 3_000),
    ] {
        assert!(play(source(true), display(), &film(), flags) == endless[..6 * frames], "{flags:?}");
    }
}

#[test]
fn a_source_that_ignores_the_last_loop_is_stopped() {
    let writer = consumer(|byte| __raise1_native_Writer_write(byte));
    assert!(play(source(false), writer, &[], &["-l", "2"]) == film().repeat(2));
}

#[test]
fn an_exit_stops_an_endless_source_and_lets_the_rest_drain() {
    let (mut plan, tape) = (Plan::default(), Tape::default());
    let quitter = consumer(|token| {
        if token == 10 {
            __raise1_native_source_exit(0)
        }
    });
    plan.add("count", counter(u32::MAX)).add("quit", quitter).add("relay", relay()).add("sink", tape.sink());
    plan.link("count.out0", "quit.in0").link("count.out0", "relay.in0").link("relay.out0", "sink.in0");
    plan.run(&[]).unwrap();
    assert!(tape.tokens().len() > 10 && tape.tokens().into_iter().zip(0..).all(|(token, index)| token == index));
}

#[test]
fn the_last_writer_to_close_ends_the_program() {
    let (mut plan, folder) = (Plan::default(), tempfile::tempdir().unwrap());
    for (name, length) in [("short", 3), ("long", 50_000)] {
        let (path, mut file) = (CString::new(name).unwrap(), 0);
        let write = consumer(move |token| {
            if token == 0 {
                // SAFETY: it is a string.
                file = unsafe { __raise1_native_writer_open(path.as_ptr()) };
            }
            match token {
                // SAFETY: there is one byte.
                _ if token < length => unsafe { __raise1_native_writer_writeNTokens(file, &1, 1) },
                _ if token == length => __raise1_native_writer_closeAndQuit(file),
                _ => {}
            }
        });
        plan.add(name, write);
    }
    plan.add("count", counter(u32::MAX));
    plan.sized_link("count.out0", "short.in0", Some(2)).sized_link("count.out0", "long.in0", Some(2));
    plan.run(&["-c1", "-w", folder.path().to_str().unwrap()]).unwrap();
    assert_eq!(["short", "long"].map(|name| fs::read(folder.path().join(name)).unwrap().len()), [3, 50_000]);
}

/// Runs the current test again in a process of its own, which `body` must end. Gives the status and the errors.
fn in_a_process(body: impl FnOnce()) -> (Option<i32>, String) {
    const MARK: &str = "RAISE_TEST_IS_CHILD";
    if env::var_os(MARK).is_some() {
        body();
        std::process::exit(0);
    }
    let (test, folder) = (std::thread::current(), tempfile::tempdir().unwrap());
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", test.name().unwrap()]).env(MARK, "1").env("TMPDIR", folder.path());
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn a_frame_that_differs_fails_the_program() {
    let mut reference = film();
    reference[6 * 5 + 3] = 0;
    let (status, said) = in_a_process(|| drop(play(source(true), display(), &reference, &[])));
    assert!(status == Some(1) && said.starts_with("error: Y at (1, 1) of frame 5 is 33, but "), "{said}");
}

#[test]
fn a_reference_that_is_too_short_fails_the_program() {
    let checker = consumer(|byte| __raise1_native_compare_byte(byte));
    let (status, said) = in_a_process(|| drop(play(source(true), checker, &film()[..100], &[])));
    assert!(status == Some(1) && said.ends_with("ends before byte 100 of the output\n"), "{said}");
}

#[test]
fn an_actor_chooses_the_status_of_a_failure() {
    let quitter = consumer(|_| __raise1_native_source_exit(3));
    assert_eq!(in_a_process(|| drop(play(source(true), quitter, &[], &[]))).0, Some(3));
}

#[test]
fn an_actor_that_overflows_its_stack_is_named() {
    unsafe extern "C" {
        fn signal(number: i32, handler: usize) -> usize;
    }
    fn descend(depth: i64) -> i64 {
        if depth < 0 { 0 } else { std::hint::black_box([descend(depth + 1); 64])[0] }
    }
    let (status, said) = in_a_process(|| {
        // SAFETY: this removes Rust's handler of `SIGSEGV`, which a program in C does not have.
        unsafe { signal(11, 0) };
        play(source(true), consumer(|depth| _ = descend(depth)), &[], &[]);
    });
    assert_eq!((status, said.as_str()), (None, "error: last overflowed its stack\n"));
}

#[test]
fn strings_are_joined_and_compared() {
    // SAFETY: all are strings, and null is the empty one.
    unsafe {
        let joined = __raise1_text_join(__raise1_text_of_int(-4), __raise1_text_of_float(0.5));
        assert_eq!(CStr::from_ptr(joined), c"-40.500000");
        assert_eq!(__raise1_text_join(joined, std::ptr::null()), joined);
        assert_eq!([c"-4", c"-40.500000", c"a"].map(|other| __raise1_text_compare(joined, other.as_ptr())), [1, 0, -1]);
    }
}

#[test]
fn the_list_has_every_native_that_libc_does_not_name() {
    const LIKE_LIBC: [&str; 11] =
        ["cos", "exp", "fabs", "floor", "log", "random", "read", "round", "sin", "sqrt", "write"];
    let mut defined = Vec::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/natives")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        let lines = text.lines().skip_while(|&line| line != "natives! {");
        defined.extend(lines.filter_map(|line| Some(line.strip_prefix("    fn ")?.split_once('(')?.0.to_owned())));
    }
    let mut listed: Vec<&str> = include_str!("../../natives").lines().chain(LIKE_LIBC).collect();
    defined.sort();
    listed.sort();
    assert_eq!(defined, listed);
}
