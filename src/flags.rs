//! What each flag of gcc and clang means to us. A flag that is not here makes the wrapper step aside.

use Obstacle::*;
use Role::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Output,
    /// `-x`.
    Language,
    /// Where compilation stops.
    Stop(Stage),
    /// It matters only to the preprocessor.
    Preprocess,
    /// It matters to every run of the compiler.
    General,
    /// It matters after preprocessing. `-g3` would put macro definitions into the preprocessed text.
    Debug,
    Link,
    /// It asks for messages or side files, which come from the untouched source alone.
    Report,
    /// A general flag under which nothing is optimised.
    Raises(Obstacle),
    /// A general flag that undoes those.
    Clears(Obstacle),
}

/// The earliest stage asked for wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    NoCode,
    Assembly,
    Object,
    Linked,
}

/// Why nothing is optimised. Each completes "`FLAG` …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("asks for unoptimised code")]
    Unoptimised,
    #[error("checks the program's accesses, and would not see those of a kernel")]
    Sanitizer,
    #[error("counts or profiles the code as written")]
    Instrumentation,
    #[error("leaves code generation to the linker")]
    LinkTime,
    #[error("targets something other than 64-bit x86 Linux")]
    Target,
    #[error("builds code that may have no C library, threads or vector registers")]
    Freestanding,
    #[error("changes arithmetic in a way that kernels do not follow")]
    Arithmetic,
    #[error("sets rules for machine code that kernels do not follow")]
    Convention,
    #[error("asks for the compiler's own intermediate results")]
    Intermediates,
    #[error("may name a macro, which clang leaves unexpanded in preprocessed text")]
    UnexpandedMacro,
    #[error("has an effect that raise does not know")]
    Unknown,
}

/// Patterns are separated by spaces, and the first that matches decides.
///
/// `-a` matches only itself, and `-a*` any flag that starts so. `-a:` takes a value, joined or in the next word, and
/// `-a=` takes one after `=` or in the next word.
const TABLE: &[(Role, &str)] = &[
    (Raises(Unknown), "-objcmt* -object* -Xclang: -Xpreprocessor: -mllvm= -fplugin* -fpass-plugin* -wrapper="),
    (
        Raises(Unknown),
        "-fpreprocessed -fdirectives-only -fmodule* -include-pch= -fopenacc -foffload* -fopenmp-targets*",
    ),
    (Raises(Unknown), "-fdriver-only -gen-* -fembed-* -fcompare-debug* -fdebug-cpp -fpch-* -frewrite-*"),
    (Output, "-o:"),
    (Language, "-x:"),
    (Stop(Stage::Object), "-c"),
    (Stop(Stage::Assembly), "-S"),
    (Stop(Stage::NoCode), "-E -M -MM -fsyntax-only -### --version --help* --target-help -print-* --print-*"),
    (Stop(Stage::NoCode), "-dumpversion -dumpfullversion -dumpmachine -dumpspecs --analyze"),
    (Raises(Unoptimised), "-O0 -Og"),
    (Clears(Unoptimised), "-O*"),
    (Raises(Sanitizer), "-fsanitize=*"),
    (Clears(Sanitizer), "-fno-sanitize=all"),
    (Raises(LinkTime), "-flto -flto=*"),
    (Clears(LinkTime), "-fno-lto"),
    (Raises(Instrumentation), "--coverage -coverage -ftest-coverage -fcoverage-mapping -fcondition-coverage -p -pg"),
    (Raises(Instrumentation), "-fprofile-* -fcs-profile-* -fauto-profile* -fbranch-probabilities -fmemory-profile*"),
    (Raises(Instrumentation), "-finstrument-function* -fxray-instrument -fsanitize-coverage*"),
    (Raises(Target), "-m16 -m32 -mx32 -miamcu -arch="),
    (Clears(Target), "-m64"),
    (Raises(Freestanding), "-ffreestanding -fno-hosted -nostdinc -nostdlib -nodefaultlibs -nolibc"),
    (Raises(Freestanding), "-nostartfiles -mcmodel=kernel -mno-red-zone -mgeneral-regs-only -mno-implicit-float"),
    (Raises(Freestanding), "-mno-sse -mno-sse2 -msoft-float"),
    (General, "-mfpmath=sse -ffp-exception-behavior=ignore -ffp-eval-method=source -mabi=sysv -masm=att"),
    (Raises(Arithmetic), "-mfpmath=* -fsingle-precision-constant -ftrapv* -fsignaling-nans -fnon-call-exceptions"),
    (Raises(Arithmetic), "-ffp-exception-behavior=* -ffp-eval-method=* -fsso-struct=*"),
    (Raises(Convention), "-mabi=* -masm=* -mcmodel=large -ffixed-* -fcall-* -fsplit-stack -fleading-underscore"),
    (Raises(Convention), "-mpreferred-stack-boundary=3 -mstack-alignment=* -fpcc-struct-return -mrtd"),
    (Raises(Convention), "-mindirect-branch=thunk* -mfunction-return=thunk* -mretpoline* -mlvi-* -mharden-sls=*"),
    (Raises(Convention), "-mspeculative-load-hardening -fzero-call-used-regs=*"),
    (Raises(Intermediates), "-save-temps* --save-temps* -emit-* -fdump-* -fstack-usage -fcallgraph-info*"),
    (Report, "-MD -MMD -MP -MG -MV -MF: -MT: -MQ: -MJ: -Wp,-MD,* -Wp,-MMD,* -gsplit-dwarf* -aux-info="),
    (Report, "-v --verbose -H -Q -time -C -CC -P -dD -dumpbase= -dumpbase-ext= -dumpdir= --serialize-diagnostics="),
    (Report, "-Werror* -pedantic* --pedantic* -Rpass* -fopt-info* -fdiagnostics-* -fcolor-diagnostics -fanalyzer*"),
    (Report, "-ftime-* -fmem-report* -fsave-optimization-record* -foptimization-record-* -fproc-stat-report*"),
    (Preprocess, "-I: -D: -U: -include: -imacros: -isystem: -iquote: -idirafter: -isysroot: -iprefix: -imultilib:"),
    (Preprocess, "-iwithprefixbefore: -iwithprefix: -undef -trigraphs -finput-charset=* -Wp,-D* -Wp,-U* -Wp,-I*"),
    (Raises(Unknown), "-Wp,*"),
    (Link, "-l: -L: -Wl,* -Xlinker= -T: -u: -z: -e= -r -s -shared* -static* -pie -no-pie -rdynamic -fuse-ld=*"),
    (Link, "--ld-path=* -rtlib=* --rtlib=* -stdlib=* --shared --static"),
    (Debug, "-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf*"),
    (General, "-std=* --std= -ansi -pthread -pipe -w -B: --sysroot= -specs= --specs= --param= -Xassembler="),
    (General, "-target= --target=* --gcc-toolchain=* --gcc-install-dir=* -no-canonical-prefixes -Qunused-arguments"),
    (General, "-integrated-as -no-integrated-as -f* -m* -g* -W*"),
];

/// The role of a word, and whether the next word is its value.
pub fn classify(word: &[u8]) -> (Role, bool) {
    match word {
        [b'@', ..] => return (Raises(Unknown), false),
        [b'-', _, ..] => {}
        _ => return (Input, false),
    }
    if mixes_dependencies_and_macros(word) {
        return (Raises(Unknown), false);
    }
    let mut patterns = TABLE.iter().flat_map(|(role, row)| row.split(' ').map(move |pattern| (*role, pattern)));
    patterns
        .find_map(|(role, pattern)| Some((role, fit(pattern.as_bytes(), word)?)))
        .unwrap_or((Raises(Unknown), false))
}

/// If `word` fits `pattern`, whether it needs the next word.
fn fit(pattern: &[u8], word: &[u8]) -> Option<bool> {
    match pattern {
        [name @ .., b'*'] => word.starts_with(name).then_some(false),
        [name @ .., b':'] => word.strip_prefix(name).map(<[u8]>::is_empty),
        [name @ .., b'='] => (word == name || word.starts_with(pattern)).then_some(word == name),
        _ => (word == pattern).then_some(false),
    }
}

/// `-Wp,` may pack several flags into a word, which can have only one role.
fn mixes_dependencies_and_macros(word: &[u8]) -> bool {
    let Some(packed) = word.strip_prefix(b"-Wp,") else { return false };
    let flags = || packed.split(|&byte| byte == b',').filter(|part| part.starts_with(b"-"));
    flags().any(|flag| flag.starts_with(b"-M")) && !flags().all(|flag| flag.starts_with(b"-M"))
}

#[test]
fn the_first_pattern_decides() {
    for (word, role, takes_next) in [
        ("-", Input, false),
        ("-o", Output, true),
        ("-ofile", Output, false),
        ("-O0", Raises(Unoptimised), false),
        ("-Ofast", Clears(Unoptimised), false),
        ("-undef", Preprocess, false),
        ("-umain", Link, false),
        ("-include-pch", Raises(Unknown), true),
        ("--sysroot", General, true),
        ("--sysroot=/", General, false),
        ("-mfpmath=sse", General, false),
        ("-mfpmath=sse,387", Raises(Arithmetic), false),
        ("-mno-sse4.2", General, false),
        ("-Wp,-MD,a.d", Report, false),
        ("-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3", Preprocess, false),
        ("-Wp,-MD,a.d,-DN=1", Raises(Unknown), false),
        ("--novel", Raises(Unknown), false),
    ] {
        assert_eq!(classify(word.as_bytes()), (role, takes_next), "{word}");
    }
}
