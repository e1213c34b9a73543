//! Damages valid programs. Each must then compile, or have an error that can be shown.

use fastrand::Rng;
use itertools::Itertools;
use raise_cal::Severity;

use crate::{PASS, compile_with, mappings, networks};

const ORCC: &str = r#"package p; import p.U.*;
@note(a = "b") actor A(int n = 4) int(size=9) In, bool Flag ==> uint(size=8) Out :
    List(type: int, size=n) history := [0 : for int i in 1 .. n]; int count := 0; float gain := 1.5e0;
    function clip(int x) --> int var int most = 0xff : if x > most then most elsif x < 0 then 0 else x end end
    procedure shift(int x) begin foreach int i in 1 .. n - 1 do history[i - 1] := history[i]; end history[n - 1] := x; end
    initialize ==> Out:[0] do println("a\n" + count); end
    take.one: action In:[x], Flag:[f] ==> guard f and not (x = 0) do shift(x << 1); count := count + TABLE[1]; end
    give: action In:[y] repeat 2 ==> Out:[[clip(y[i] & ~3) : for int i in 0 .. 1]] repeat 2
    do while count > #history do count := count mod 3; end end
    schedule fsm s : s (take) --> t; t (give, take.one) --> s; end
    priority give > take; end
end"#;

const UNIT: &str = "package p; unit U : int TABLE[2] = [1, 2]; @native function f(int x) --> int end end";

const TYCHO: &str = "namespace n: import all System.math; alias Byte : uint(size=8) end
    actor Split(type T, int n) T In ==> T Out[n]:
        foreach int i in 0 .. n - 1 generate a: action In:[x] ==> Out[i]:[let y = x : y end] end end
        b: action In:[x] repeat n ==> Out[0 .. n - 1]:[x] end
        schedule regexp (a b?)* end
    end
    actor Sum() Byte In ==> int Out: int x; int sum;
        repeat foreach int i in 0 .. 2 do In --> x; if x > 'a' then sum := sum + x; else Out <-- (x as int); end end end
    end
    network Top(int n = 2) Byte In ==> int Out: var int m = n + 1;
    entities split = Split(T : Byte, n = m); sums = [if i > 0 then Sum() else Sum() end : for i in 0 .. n];
    structure In --> split.In { bufferSize = 4; };
        foreach int i in 0 .. n do split.Out[i] --> sums[i].In; if i = 0 then sums[i].Out --> Out; end end
    end
end";

const STRAYS: &[&[u8]] = &[
    b"0",
    b"-1",
    b"99999999999999999999",
    b"65536",
    b"(",
    b"[",
    b"{",
    b"\"",
    b"'",
    b"/*",
    b"<!--",
    b"&a;",
    b"\xff",
    b"\0",
    b"\r",
    b"\xc3\xa9",
    b" end ",
    b"..",
    b".",
    b"_",
];

fn damage(text: &str, rng: &mut Rng) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric();
    let mut pieces = text.as_bytes().chunk_by(|left, right| is_word(left) && is_word(right)).collect_vec();
    let words = pieces.iter().positions(|piece| is_word(&piece[0])).collect_vec();
    for _ in 0..rng.usize(1..=2) {
        let (at, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        let (word, other_word) = (words[rng.usize(..words.len())], words[rng.usize(..words.len())]);
        match rng.u8(..16) {
            0 => pieces[at..].fill(b""),
            1..4 => pieces[at] = b"",
            4..6 => pieces.swap(at, other),
            6..8 => pieces[at] = STRAYS[rng.usize(..STRAYS.len())],
            8..10 => pieces[word] = STRAYS[rng.usize(..4)],
            _ => pieces[word] = pieces[other_word],
        }
    }
    pieces.concat()
}

/// `RAISE_FUZZ_RUNS` asks for a longer run.
fn fuzz(files: &[(&str, &str)], top: &str) {
    compile_with(files, top, &[]).network();
    let runs = std::env::var("RAISE_FUZZ_RUNS").map_or(200, |runs| runs.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..runs {
        let mut damaged = files.iter().map(|&(name, text)| (name, text.as_bytes().to_vec())).collect_vec();
        damaged[0].1 = damage(files[0].1, &mut Rng::with_seed(seed));
        let text = String::from_utf8_lossy(&damaged[0].1);
        let run = || {
            let outcome = compile_with(&damaged, top, &[]);
            assert!(outcome.0.diagnostics.iter().all(|it| !it.render(&outcome.0.sources).is_empty()));
            assert_eq!(outcome.0.result.is_some(), outcome.messages(Severity::Error).is_empty());
            outcome.0.result.is_some().then(|| outcome.links())
        };
        let links = std::panic::catch_unwind(run).unwrap_or_else(|_| panic!("seed {seed}:\n{text}"));
        accepted += u64::from(links.is_some());
    }
    assert!((1..runs).contains(&accepted), "{accepted} of {runs} were accepted");
}

#[test]
fn rvc_cal() {
    fuzz(&[("p/A.cal", ORCC), ("p/U.cal", UNIT)], "p.A");
}

#[test]
fn cal_with_nl() {
    fuzz(&[("a.cal", TYCHO)], "n.Top");
}

#[test]
fn xdf() {
    let scale = "actor Scale(int k) int In ==> int Out: end";
    fuzz(&[("p/Inner.xdf", networks::INNER), ("p/Outer.xdf", networks::OUTER), ("Scale.cal", scale)], "p.Outer");
}

#[test]
fn xcf_and_bxdf() {
    let network = format!("{PASS} {}", mappings::NETWORK);
    fuzz(&[("m.xcf", mappings::STREAMBLOCKS), ("a.cal", &network)], "Top");
    fuzz(&[("m.bxdf", mappings::BXDF), ("a.cal", &network)], "Top");
}
