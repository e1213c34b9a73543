//! One run of a region: its arrays go to the device, its work is queued, and its results come back or are dropped.

use cudarc::driver::sys::CUdeviceptr;
use raise_cuda_loader::interface::access::{ALARM, COVERS, READS, WRITES};
use raise_cuda_loader::interface::{Array, Route};

use crate::device::{self, Current};
use crate::failure::{Failure, Result, Status};
use crate::lane::{self, Home};
use crate::shape::Shape;
use crate::workspace::Workspace;
use crate::{buffer, copy, driver, pages};

/// What the driver gives a block of its own, and cuBLAS likes.
const ALIGNMENT: usize = 256;
const COPIES: &str = "the arrays can be copied";

pub struct Session {
    workspace: Workspace,
    arrays: Vec<Resident>,
    /// The start of the memory on the device, and of the pinned memory.
    memory: CUdeviceptr,
    staging: *mut u8,
    outcome: Result,
    _current: Current,
}

/// An array, with its offsets in the session's memory.
struct Resident {
    shape: Shape,
    home: Home,
    /// Whether its results go straight to its home.
    is_direct: bool,
    offset: usize,
    /// Where it is gathered on its way in, unless it need not go or can go directly.
    old: Option<usize>,
    /// Where it arrives on its way out.
    new: Option<usize>,
}

impl Resident {
    /// `used` counts the bytes on the device and those that are pinned.
    fn new(shape: Shape, used: &mut [usize; 2]) -> Self {
        let bytes = shape.bytes().next_multiple_of(ALIGNMENT);
        let mut take = |side: usize| {
            used[side] += bytes;
            used[side] - bytes
        };
        let home = lane::home(&shape);
        let mut it = Self { offset: 0, shape, home, is_direct: false, old: None, new: None };
        it.is_direct = match it.home {
            Home::Shadow(_) => return Self { is_direct: true, ..it },
            // A copy that fails may spoil it, so the CPU must have no use for what it holds.
            Home::Pinned => lane::is_tentative() || it.has(COVERS) && !it.has(READS),
            Home::Elsewhere | Home::Scattered(..) => false,
        };
        it.offset = take(0);
        // A tentative session closes without waiting, and the driver does not promise to have read pageable memory by then.
        let may_change = lane::is_tentative() && matches!(it.home, Home::Elsewhere);
        it.old = (it.is_compared() || it.goes_in() && (may_change || it.shape.as_block().is_none())).then(|| take(1));
        it.new =
            (it.is_stored() || it.has(ALARM)).then(|| it.old.filter(|_| !it.is_compared()).unwrap_or_else(|| take(1)));
        it
    }

    fn has(&self, access: i64) -> bool {
        self.shape.access & access != 0 && self.shape.length > 0
    }

    /// Whether the host stores its results, once all have arrived.
    fn is_stored(&self) -> bool {
        self.has(WRITES) && !self.is_direct
    }

    /// Whether only a comparison can tell which elements were written.
    fn is_compared(&self) -> bool {
        self.is_stored() && !self.has(COVERS)
    }

    fn goes_in(&self) -> bool {
        self.has(READS) || self.is_compared()
    }

    /// On the device, where the session's own starts at `memory`.
    fn address(&self, memory: CUdeviceptr) -> CUdeviceptr {
        if let Home::Shadow(address) = self.home { address } else { memory + self.offset as u64 }
    }
}

impl Session {
    /// # Safety
    /// `table` holds so many arrays.
    pub unsafe fn open(mut table: *mut Array, count: i64) -> Result<Self> {
        let (mut arrays, mut entries, mut used) = (Vec::new(), Vec::new(), [0; 2]);
        for _ in 0..count {
            // SAFETY: the caller's promise.
            let (shape, next) = unsafe { Shape::read(table) }.ok_or(Failure(c"the GPU has enough memory"))?;
            arrays.push(Resident::new(shape, &mut used));
            entries.push(std::mem::replace(&mut table, next));
        }
        let current = device::get()?.enter()?;
        let mut workspace = lane::borrow()?;
        let (memory, staging) = match workspace.reserve(used) {
            Ok(blocks) => blocks,
            Err(failure) => {
                lane::give_back(workspace);
                return Err(failure);
            }
        };
        for (entry, array) in entries.into_iter().zip(&arrays) {
            // SAFETY: the caller's promise.
            unsafe { (*entry).device = array.address(memory) };
        }
        let mut session = Self { workspace, arrays, memory, staging, outcome: Ok(()), _current: current };
        session.outcome = session.arrays.iter().try_for_each(|array| session.upload(array));
        match session.outcome {
            Ok(()) => Ok(session),
            // SAFETY: after a failure it stores nothing.
            Err(failure) => unsafe { session.close() }.and(Err(failure)),
        }
    }

    fn upload(&self, array: &Resident) -> Result {
        let (target, bytes, stream) = (array.address(self.memory), array.shape.bytes(), self.workspace.stream());
        if array.has(ALARM) {
            // SAFETY: the bytes are the array's.
            return unsafe { driver::cuMemsetD8Async(target, 0, bytes, stream) }.confirms(COPIES);
        } else if !array.goes_in() || matches!(array.home, Home::Shadow(_)) {
            return Ok(());
        } else if matches!(array.home, Home::Elsewhere) && !pages::can_read(&array.shape) {
            return Err(Failure(c"the whole box around the elements of each array can be read"));
        }
        self.relay(array, Route::ToHost)?;
        let gathered = array.old.map(|old| self.staging.wrapping_add(old));
        // SAFETY: the box can be read, and has its room on both sides.
        unsafe {
            gathered.inspect(|dense| copy::gather(&array.shape, *dense));
            let source = gathered.or(array.shape.as_block()).unwrap_or_default();
            driver::cuMemcpyHtoDAsync_v2(target, source.cast(), bytes, stream).confirms(COPIES)
        }
    }

    /// Copies a scattered array between its shadow and the host.
    fn relay(&self, array: &Resident, route: Route) -> Result {
        let Home::Scattered(buffer, span) = &array.home else { return Ok(()) };
        // SAFETY: the span is part of the buffer.
        unsafe { buffer::copy_on(&self.workspace, buffer, route, [span.start; 2], span.len()) }
    }

    /// Does some work, unless any before it has failed.
    pub fn queue(&mut self, work: impl FnOnce(&mut Workspace) -> Result) {
        self.outcome = self.outcome.and_then(|()| work(&mut self.workspace));
    }

    /// # Safety
    /// The source would store to each element that the queued work changes.
    pub unsafe fn close(mut self) -> Result {
        self.outcome = self.outcome.and_then(|()| self.arrays.iter().try_for_each(|array| self.download(array)));
        if self.outcome.is_ok() && lane::is_tentative() && !self.arrays.iter().any(Resident::is_stored) {
            lane::keep_running(self);
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.finish(lane::give_back) }
    }

    /// Waits for a session that has queued its last copy, and stores its results if all is well. The context is still
    /// current in `give_back`, which may free memory.
    ///
    /// # Safety
    /// As for [`Self::close`].
    pub unsafe fn finish(self, give_back: impl FnOnce(Workspace)) -> Result {
        let mut outcome = self.outcome.and(self.workspace.wait()).and_then(|()| self.check_alarms());
        for array in self.arrays.iter().filter(|array| array.is_stored()) {
            let at = |offset| self.staging.wrapping_add(offset).cast_const();
            let (new, old) = (array.new.map(at), array.old.filter(|_| array.is_compared()).map(at));
            outcome = outcome.and_then(|()| {
                // SAFETY: the caller's promise, and the copies have arrived.
                new.inspect(|new| unsafe { copy::scatter(&array.shape, *new, old) });
                // Only a tentative session has shadows, so this may fail after a store.
                self.relay(array, Route::ToShadow)
            });
        }
        give_back(self.workspace);
        outcome
    }

    fn download(&self, array: &Resident) -> Result {
        let direct = array.shape.as_block().filter(|_| array.has(WRITES) && matches!(array.home, Home::Pinned));
        let Some(target) = array.new.map(|new| self.staging.wrapping_add(new)).or(direct) else { return Ok(()) };
        let (source, stream) = (array.address(self.memory), self.workspace.stream());
        // SAFETY: the array has its room on both sides.
        unsafe { driver::cuMemcpyDtoHAsync_v2(target.cast(), source, array.shape.bytes(), stream) }.confirms(COPIES)
    }

    fn check_alarms(&self) -> Result {
        let mut alarms = self.arrays.iter().filter(|array| array.has(ALARM)).filter_map(|array| array.new);
        // SAFETY: each is an `int` that has arrived.
        match alarms.any(|offset| unsafe { self.staging.add(offset).cast::<i32>().read() } != 0) {
            true => Err(Failure(c"no call of math.h sets errno, and the operands that cuBLAS needs finite are so")),
            false => Ok(()),
        }
    }
}
