//! Cuts the output of a product into blocks, one for each task of the runtime's pool. A sum is never split.

use core::ffi::{c_long, c_void};
use core::ptr;

use crate::library::Loaded;
use crate::product::Product;
use crate::{Form, Kind, Matrix, Routine, fortran};

/// The multiplications that pay for a thread, if they reuse their operands and if they do not.
const PACKED_WORK: i64 = 1 << 18;
const STREAMED_WORK: i64 = 1 << 16;
/// Blocks start at multiples of this, so that they share no cache line and have whole register tiles.
const ALIGNMENT: i64 = 16;

type Task = unsafe extern "C" fn(context: *mut c_void, index: c_long, worker: c_long);

unsafe extern "C" {
    safe fn __raise1_threads() -> c_long;
    fn __raise1_parallel(task: Task, context: *mut c_void, count: c_long);
}

struct Job<'a> {
    library: &'a Loaded,
    product: Product,
    /// How many parts the batch, the rows and the columns each fall into.
    parts: [i64; 3],
}

/// # Safety
/// `product` has no obstacle, and the elements of its output are distinct from all others.
pub unsafe fn compute(library: &Loaded, product: &Product) {
    unsafe extern "C" fn task(job: *mut c_void, index: c_long, _: c_long) {
        // SAFETY: the job outlives the tasks, each of which has a block of its own.
        unsafe { (*job.cast::<Job>()).run(index) }
    }
    let product = product.in_columns();
    let is_packed = matches!(product.routine.kind(), Kind::Gemm | Kind::Syrk | Kind::Syr2k);
    let wanted = product.work() / if is_packed { PACKED_WORK } else { STREAMED_WORK };
    let job =
        Job { library, product, parts: parts(&product, if wanted > 1 { wanted.min(__raise1_threads()) } else { 1 }) };
    // SAFETY: the caller's promise.
    library.without_threads(|| unsafe {
        __raise1_parallel(task, ptr::from_ref(&job).cast_mut().cast(), job.parts.iter().product());
    });
}

/// A long batch is shared whole. Otherwise blocks are as near square as they can be, which packs the least.
fn parts(product: &Product, threads: i64) -> [i64; 3] {
    let &Product { batch, rows, columns, .. } = product;
    if batch >= 4 * threads || batch.checked_rem(threads) == Some(0) || product.routine.kind() == Kind::Dot {
        return [threads.min(batch), 1, 1];
    }
    if product.c.form != Form::Plain {
        return [batch, 1, threads];
    }
    let across = |down| quotient(threads, down);
    let divisors = (1..=threads).filter(|&down| down * across(down) == threads);
    // Of equals, the first keeps the columns whole.
    let down = divisors.min_by_key(|&down| quotient(rows, down) + quotient(columns, across(down))).unwrap_or(1);
    [batch, down, across(down)]
}

/// Division by a positive number, in a form that cannot panic.
fn quotient(dividend: i64, divisor: i64) -> i64 {
    dividend.checked_div(divisor).unwrap_or(0)
}

/// Where part `part` of `parts` starts and ends, given where each would ideally start.
fn range(length: i64, part: i64, parts: i64, ideal: impl Fn(i64) -> i64) -> [i64; 2] {
    let aligned = |part| ((ideal(part) + ALIGNMENT / 2) / ALIGNMENT * ALIGNMENT).min(length);
    [aligned(part), if part + 1 == parts { length } else { aligned(part + 1) }]
}

fn even_range(length: i64, part: i64, parts: i64) -> [i64; 2] {
    range(length, part, parts, |part| quotient(length * part, parts))
}

/// Strips of a triangle with equal areas.
fn triangular_range(form: Form, length: i64, part: i64, parts: i64) -> [i64; 2] {
    let side = |share: i64| (quotient(length * length, parts) * share).unsigned_abs().isqrt().cast_signed();
    let start = |part| if form == Form::Upper { side(part) } else { length - side(parts - part) };
    range(length, part, parts, |part| if part == 0 { 0 } else { start(part) })
}

impl Job<'_> {
    unsafe fn run(&self, index: i64) {
        let (Product { batch, rows, columns, c, .. }, [shares, down, across]) = (self.product, self.parts);
        let (share, line) = (quotient(index, down * across), quotient(index, across));
        let (row, column) = (line - share * down, index - line * across);
        self.library.in_a_seat(|| {
            for member in quotient(batch * share, shares)..quotient(batch * (share + 1), shares) {
                // SAFETY: no other index leads to this block.
                unsafe {
                    match c.form {
                        Form::Lower | Form::Upper => self.strip(member, triangular_range(c.form, rows, column, across)),
                        _ => self.call(&self.product.block(
                            member,
                            even_range(rows, row, down),
                            even_range(columns, column, across),
                        )),
                    }
                }
            }
        });
    }

    /// Some columns of a triangle are a smaller triangle and a rectangle.
    unsafe fn strip(&self, member: i64, columns @ [left, right]: [i64; 2]) {
        let whole = &self.product;
        let Some(routine) = Routine::of(Kind::Gemm, whole.routine.number()) else { return };
        let rows = if whole.c.form == Form::Lower { [right, whole.rows] } else { [0, left] };
        let general = Product { routine, c: Matrix { form: Form::Plain, ..whole.c }, ..*whole };
        let mirrored = Product { a: whole.b.transposed(), b: whole.a.transposed(), beta: 1.0, ..general };
        // SAFETY: all three lie in the strip.
        unsafe {
            self.call(&whole.block(member, columns, columns));
            self.call(&general.block(member, rows, columns));
            if whole.routine.kind() == Kind::Syr2k {
                self.call(&mirrored.block(member, rows, columns));
            }
        }
    }

    unsafe fn call(&self, block: &Product) {
        if block.rows > 0 && block.columns > 0 {
            // SAFETY: the caller's promise.
            unsafe { fortran::call(self.library, block) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_cover_every_length_once() {
        for (length, parts) in (1..200).chain([46_340]).flat_map(|length| (1..40).map(move |parts| (length, parts))) {
            let ways: [&dyn Fn(i64) -> [i64; 2]; 3] = [
                &|part| even_range(length, part, parts),
                &|part| triangular_range(Form::Lower, length, part, parts),
                &|part| triangular_range(Form::Upper, length, part, parts),
            ];
            for way in ways {
                let follow = |end, [start, next]: [i64; 2]| (start == end && next >= start).then_some(next);
                assert_eq!((0..parts).map(way).try_fold(0, follow), Some(length), "{length} in {parts}");
            }
        }
    }
}
