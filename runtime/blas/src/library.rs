//! Finding a library, and keeping it to the thread that calls it.

use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU8, AtomicUsize};

use crate::lineage::PerProcess;
use crate::loader::{self, Scope};
use crate::text::{self, Text};
use crate::{Routine, sys};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    OpenBlas,
    Mkl,
}

/// Why the generated kernel runs instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Missing,
    /// It lacks a routine, or was built without threads, and so perhaps without locks.
    Unsuitable,
    Loading,
    /// The process is a copy of one in which a thread may have held the library's locks.
    Forked,
    ZeroFactor,
    NotFinite,
    Layout,
}

impl Obstacle {
    /// What could not be confirmed.
    pub(crate) fn claim(self) -> &'static CStr {
        match self {
            Self::Missing => c"the library can be loaded",
            Self::Unsuitable => c"the library has every routine and supports threads",
            Self::Loading => c"another thread has finished loading the library",
            Self::Forked => c"no thread was in the library at `fork`",
            Self::ZeroFactor => c"the factor is not zero",
            Self::NotFinite => c"the elements are finite",
            Self::Layout => c"the sizes and strides suit the library",
        }
    }
}

pub struct Loaded {
    file: &'static CStr,
    routines: [*mut c_void; Routine::COUNT],
    threads: Threads,
    /// How many threads may be inside at once.
    seats: usize,
    /// The instruction set of the code that it chose, as the runtime numbers them, if it tells.
    pub isa: Option<c_int>,
}

/// The library's own limit on threads.
enum Threads {
    Exchanged(extern "C" fn(c_int) -> c_int),
    Set { get: extern "C" fn() -> c_int, set: extern "C" fn(c_int) },
}

/// `runtime/mkl` builds the last.
const MKL_FILES: [&[u8]; 4] = [b"/libmkl_rt.so.3", b"/libmkl_rt.so.2", b"/libmkl_rt.so.1", b"/libraise_mkl.so"];

const UNTRIED: u8 = 0;
const LOADING: u8 = 1;
const SETTLED: u8 = 2;

struct Slot {
    state: AtomicU8,
    outcome: UnsafeCell<Option<Result<Loaded, Obstacle>>>,
}

// SAFETY: one thread writes the outcome, and none reads it before the state says so.
unsafe impl Sync for Slot {}

static SLOTS: [Slot; 2] = [const { Slot { state: AtomicU8::new(UNTRIED), outcome: UnsafeCell::new(None) } }; 2];

/// The threads that are inside a library. A child inherits the count, and not the threads.
static INSIDE: AtomicUsize = AtomicUsize::new(0);

/// Whether [`INSIDE`] was above zero when this process began.
fn is_torn_copy() -> bool {
    /// One more than the answer, or zero.
    // SAFETY: it is a number.
    static ANSWER: PerProcess<AtomicU8> = unsafe { PerProcess::zeroed() };
    let answer = ANSWER.get();
    if answer.load(SeqCst) == 0 {
        _ = answer.compare_exchange(0, 1 + u8::from(INSIDE.load(SeqCst) > 0), SeqCst, SeqCst);
    }
    answer.load(SeqCst) > 1
}

impl Library {
    pub(crate) fn numbered(number: c_long) -> Option<Self> {
        [Self::OpenBlas, Self::Mkl].into_iter().find(|library| *library as c_long == number)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::OpenBlas => "OpenBLAS",
            Self::Mkl => "MKL",
        }
    }

    /// The environment variable that names its file.
    pub fn variable(self) -> &'static CStr {
        match self {
            Self::OpenBlas => c"RAISE_OPENBLAS",
            Self::Mkl => c"RAISE_MKL",
        }
    }

    /// Loads the library as a program would, and says from where.
    pub fn file(self) -> Result<&'static CStr, Obstacle> {
        Ok(self.load()?.file)
    }

    /// No thread waits for another, which may itself be waiting for the dynamic linker.
    pub(crate) fn load(self) -> Result<&'static Loaded, Obstacle> {
        let Slot { state, outcome } = &SLOTS[self as usize];
        if is_torn_copy() {
            return Err(Obstacle::Forked);
        }
        if state.load(Relaxed) == UNTRIED && state.compare_exchange(UNTRIED, LOADING, Acquire, Relaxed).is_ok() {
            let found = sys::keeping_errno(|| {
                let global = Scope::global().ok_or(Obstacle::Missing)?;
                let found = self.open(global).ok_or(Obstacle::Missing);
                let bound = found.and_then(|library| self.bind(global, library).ok_or(Obstacle::Unsuitable));
                global.forget_errors();
                bound
            });
            // SAFETY: this thread alone changed the state.
            unsafe { outcome.get().write(Some(found)) };
            state.store(SETTLED, Release);
        }
        // SAFETY: a settled outcome never changes.
        let settled = (state.load(Acquire) == SETTLED).then(|| unsafe { (*outcome.get()).as_ref() }).flatten();
        settled.ok_or(Obstacle::Loading)?.as_ref().map_err(|obstacle| *obstacle)
    }

    /// A function that no other library has.
    pub fn mark(self) -> &'static CStr {
        match self {
            Self::OpenBlas => c"openblas_get_config",
            Self::Mkl => c"MKL_Set_Num_Threads_Local",
        }
    }

    fn open(self, global: Scope) -> Option<Scope> {
        // The inner calls of a second copy would bind to the program's.
        if let Some(own) = global.file_of(self.mark()) {
            return global.if_loaded(own);
        }
        let open = |folder: &[u8], name: &[u8]| {
            let file = Text::of(&[folder, name]);
            global.if_loaded(file.as_c_str()).or_else(|| global.load(file.as_c_str()).inspect(|new| self.prepare(*new)))
        };
        match (loader::trusted_variable(self.variable()), self) {
            (named @ [_, ..], _) => open(b"", named),
            (_, Self::OpenBlas) => open(b"", b"libopenblas.so.0").or_else(|| open(b"", b"libopenblas64.so.0")),
            (_, Self::Mkl) => MKL_FILES.iter().find_map(|name| {
                let root = loader::trusted_variable(c"MKLROOT");
                let under = |folder| open(Text::of(&[root, folder]).as_c_str().to_bytes(), name);
                let chosen = || [&b"/lib"[..], b"/lib/intel64"].into_iter().find_map(under);
                (!root.is_empty()).then(chosen).flatten().or_else(|| open(b"", name.get(1..)?))
            }),
        }
    }

    /// Left alone, MKL would load Intel's OpenMP, and end the program if that is missing.
    fn prepare(self, library: Scope) {
        const SEQUENTIAL: c_int = 1;
        // SAFETY: this is its documented type.
        let choose = unsafe { library.find::<extern "C" fn(c_int) -> c_int>(c"MKL_Set_Threading_Layer") };
        if let (Self::Mkl, Some(choose)) = (self, choose) {
            choose(SEQUENTIAL);
        }
    }

    /// Routines are looked up in the library itself, so the program's own `dgemm_` or `cblas_dgemm` is never called.
    fn bind(self, global: Scope, library: Scope) -> Option<Loaded> {
        const PTHREADS: c_int = 1;
        const OPENMP: c_int = 2;
        let (file, mut routines) = (library.file_of(self.mark())?, [ptr::null_mut(); _]);
        // SAFETY: each function is given its documented type, and the configuration is a string.
        unsafe {
            for (routine, address) in Routine::all().zip(&mut routines) {
                *address = library.find(Text::of(&[routine.name().to_bytes(), b"_"]).as_c_str())?;
            }
            if self == Self::Mkl {
                let threads = Threads::Exchanged(library.find(self.mark())?);
                return Some(Loaded { file, routines, threads, seats: usize::MAX, isa: None });
            }
            let (scope, get, set) = match library.find::<extern "C" fn() -> c_int>(c"openblas_get_parallel")?() {
                PTHREADS => (library, c"openblas_get_num_threads", c"openblas_set_num_threads"),
                // The library's calls bind to the program's OpenMP, if that has one.
                OPENMP => {
                    let scope = if global.file_of(c"omp_set_num_threads").is_some() { global } else { library };
                    (scope, c"omp_get_max_threads", c"omp_set_num_threads")
                }
                _ => return None,
            };
            let configuration = CStr::from_ptr(library.find::<extern "C" fn() -> *const c_char>(self.mark())?());
            let threads = Threads::Set { get: scope.find(get)?, set: scope.find(set)? };
            let words = configuration.to_bytes().split(|byte| *byte == b' ');
            Some(Loaded { file, routines, threads, seats: openblas_seats(words.clone()), isa: openblas_isa(words) })
        }
    }
}

/// OpenBLAS has a fixed number of buffers, which is enough for the threads that it was built for.
fn openblas_seats<'a>(mut configuration: impl Iterator<Item = &'a [u8]>) -> usize {
    configuration.find_map(|word| text::number(word.strip_prefix(b"MAX_THREADS=")?)).map_or(1, usize::from)
}

fn openblas_isa<'a>(configuration: impl Iterator<Item = &'a [u8]>) -> Option<c_int> {
    const CORES: [(&str, c_int); 5] =
        [("Haswell", 1), ("Zen", 1), ("SkylakeX", 2), ("Cooperlake", 2), ("SapphireRapids", 2)];
    let isa =
        |word: &[u8]| CORES.iter().find(|(core, _)| word.eq_ignore_ascii_case(core.as_bytes())).map_or(0, |it| it.1);
    configuration.map(isa).max()
}

impl Loaded {
    pub fn address(&self, routine: Routine) -> *mut c_void {
        self.routines[routine.position()]
    }

    /// The limit is put back, since the program may use the library too. Only OpenBLAS with pthreads has one limit for
    /// all threads: there, only a caller that found it above one restores it, so callers may overlap in any order.
    pub fn without_threads(&self, work: impl FnOnce()) {
        let exchange = |limit| {
            sys::keeping_errno(|| match self.threads {
                Threads::Exchanged(exchange) => exchange(limit),
                Threads::Set { get, set } => {
                    let previous = get();
                    if previous != limit {
                        set(limit);
                    }
                    previous
                }
            })
        };
        INSIDE.fetch_add(1, SeqCst);
        let previous = exchange(1);
        work();
        if previous != 1 {
            exchange(previous);
        }
        INSIDE.fetch_sub(1, SeqCst);
    }

    /// Waits until the library has room for one more thread.
    pub fn in_a_seat(&self, work: impl FnOnce()) {
        static TAKEN: AtomicUsize = AtomicUsize::new(0);
        while TAKEN.fetch_update(Acquire, Relaxed, |taken| (taken < self.seats).then_some(taken + 1)).is_err() {
            sys::yield_now();
        }
        self.without_threads(|| sys::keeping_errno(work));
        TAKEN.fetch_sub(1, Release);
    }
}
