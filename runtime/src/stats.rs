//! The counts that `RAISE_STATS=1` prints.

use core::ffi::{CStr, c_char};
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU64};

use crate::lineage::PerProcess;
use crate::machine::Fact;
use crate::sys;
use crate::text::Text;

/// One kernel and outcome, in a list that only grows.
struct Tally {
    kernel: &'static CStr,
    declined: Option<&'static CStr>,
    calls: AtomicU64,
    nanoseconds: AtomicU64,
    next: AtomicPtr<Self>,
}

// SAFETY: zero is the null pointer.
static FIRST: PerProcess<AtomicPtr<Tally>> = unsafe { PerProcess::zeroed() };

pub fn wanted() -> bool {
    static WANTED: Fact = Fact::unknown();
    WANTED.get(|| usize::from(!matches!(sys::variable(c"RAISE_STATS"), b"" | b"0"))) == 1
}

/// # Safety
/// `kernel` is a string that lives until [`report`]; so is `declined`, unless it is null.
#[cold]
pub unsafe fn record(kernel: *const c_char, declined: *const c_char, nanoseconds: i64) {
    // SAFETY: the caller's promise.
    let (kernel, declined) = unsafe { (CStr::from_ptr(kernel), declined.as_ref().map(|claim| CStr::from_ptr(claim))) };
    let mut link = FIRST.get();
    while let Some(tally) = follow(link).or_else(|| append(link, kernel, declined)) {
        if tally.kernel == kernel && tally.declined == declined {
            tally.calls.fetch_add(1, Relaxed);
            tally.nanoseconds.fetch_add(nanoseconds as u64, Relaxed);
            return;
        }
        link = &tally.next;
    }
}

pub fn report() {
    let mut next = FIRST.if_used().and_then(follow);
    while let Some(tally) = next {
        tally.print();
        next = follow(&tally.next);
    }
}

fn follow(link: &AtomicPtr<Tally>) -> Option<&'static Tally> {
    // SAFETY: a tally is complete before it is linked, and is never freed.
    unsafe { link.load(Acquire).as_ref() }
}

/// Returns what `link` then leads to, which is another thread's tally if that came first.
fn append(link: &AtomicPtr<Tally>, kernel: &'static CStr, declined: Option<&'static CStr>) -> Option<&'static Tally> {
    let tally = sys::map(size_of::<Tally>())? as *mut Tally;
    // SAFETY: the memory is new, and no other thread sees it unless the exchange succeeds.
    unsafe {
        tally.write(Tally { kernel, declined, calls: 0.into(), nanoseconds: 0.into(), next: AtomicPtr::default() });
        if link.compare_exchange(ptr::null_mut(), tally, AcqRel, Acquire).is_err() {
            sys::unmap(tally as usize, size_of::<Tally>());
        }
    }
    follow(link)
}

impl Tally {
    fn print(&self) {
        let calls = self.calls.load(Relaxed);
        let verb: &[u8] = if self.declined.is_some() { b": declined " } else { b": ran " };
        let mut line = Text::of(&[b"raise: ", self.kernel.to_bytes(), verb]);
        line.push_number(calls, 1);
        line.push(if calls == 1 { b" time, " } else { b" times, " });
        if let Some(claim) = self.declined {
            line.push(b"could not confirm that ");
            line.push(claim.to_bytes());
        } else {
            let microseconds = self.nanoseconds.load(Relaxed) / 1000;
            line.push_number(microseconds / 1000, 1);
            line.push(b".");
            line.push_number(microseconds % 1000, 3);
            line.push(b" ms");
        }
        line.push(b"\n");
        sys::write_stderr(line.as_c_str().to_bytes());
    }
}
