//! Where the elements of a box are in the program's memory.

use std::ops::Range;
use std::slice;

use raise_cuda_loader::interface::{Array, Dimension};

pub struct Shape {
    pub access: i64,
    pub element_bytes: usize,
    /// How many elements there are.
    pub length: usize,
    rows: Option<*const usize>,
    first: i64,
    touched: Range<i64>,
    /// With strides in bytes. Neighbours that step through memory as one are merged, and there is at least one.
    dimensions: Vec<Dimension>,
}

/// Elements that follow each other in the dense copy.
pub struct Run {
    /// That of the first, in the dense copy.
    pub position: usize,
    pub address: *mut u8,
    pub length: usize,
    /// In bytes.
    pub stride: isize,
}

impl Shape {
    /// With the array that follows it. Nothing, if no machine has that many bytes.
    ///
    /// # Safety
    /// The array is followed by its dimensions.
    pub unsafe fn read(array: *mut Array) -> Option<(Self, *mut Array)> {
        // SAFETY: the caller's promise.
        let (Array { access, element_bytes, rows, first, touched: [low, high], .. }, given) =
            unsafe { (*array, slice::from_raw_parts(array.add(1).cast::<Dimension>(), (*array).rank as usize)) };
        let sizes = || given.iter().map(|dimension| dimension.size.max(0) as usize);
        let length = if sizes().any(|size| size == 0) { 0 } else { sizes().try_fold(1, usize::checked_mul)? };
        length.checked_mul(element_bytes as usize).filter(|bytes| *bytes < 1 << 48)?;

        let (table, within) = given.split_at(usize::from(rows != 0));
        let mut dimensions: Vec<Dimension> = Vec::new();
        for &Dimension { size, stride } in within.iter().filter(|dimension| dimension.size > 1) {
            let stride = stride.wrapping_mul(element_bytes);
            let outer = dimensions.pop_if(|outer| outer.stride == stride.wrapping_mul(size));
            dimensions.push(Dimension { size: outer.map_or(size, |outer| outer.size.wrapping_mul(size)), stride });
        }
        dimensions.extend(dimensions.is_empty().then_some(Dimension { size: 1, stride: element_bytes }));
        dimensions.splice(0..0, table.iter().copied());
        let (rows, element_bytes) = ((rows != 0).then_some(rows as *const usize), element_bytes as usize);
        let shape = Self { access, element_bytes, length, rows, first, touched: low..high, dimensions };
        Some((shape, given.as_ptr_range().end.cast_mut().cast()))
    }

    pub fn bytes(&self) -> usize {
        self.length * self.element_bytes
    }

    /// The addresses of its row pointers, which are none if it has none.
    pub fn table(&self) -> Range<usize> {
        self.rows.map_or(0..0, |rows| rows.addr()..rows.wrapping_add(self.dimensions[0].size as usize).addr())
    }

    /// The addresses that the source may touch, if they are one range that is known.
    pub fn span(&self) -> Option<Range<usize>> {
        let span = self.touched.start.try_into().ok()?..self.touched.end.try_into().ok()?;
        (self.rows.is_none() && self.length > 0).then_some(span)
    }

    /// Its address, if the program's memory is just like the dense copy.
    pub fn as_block(&self) -> Option<*mut u8> {
        let is_dense = matches!(self.dimensions[..], [only] if only.stride == self.element_bytes as i64);
        let is_whole =
            self.touched.start <= self.first && self.first.saturating_add(self.bytes() as i64) <= self.touched.end;
        (is_dense && is_whole).then_some(self.first as *mut u8)
    }

    /// The elements at some positions, but for those outside what the source touches.
    ///
    /// # Safety
    /// The [table](Self::table) can be read.
    pub unsafe fn runs(&self, mut positions: Range<usize>) -> impl Iterator<Item = Run> {
        let (outer, Dimension { size, stride }) =
            (self.dimensions.len() - 1, self.dimensions[self.dimensions.len() - 1]);
        let whole = std::iter::from_fn(move || {
            let position = positions.clone().next()?;
            let (mut rest, column) = (position / size as usize, position % size as usize);
            let length = (size as usize - column).min(positions.len());
            positions.start += length;
            let mut offset = self.first.wrapping_add(stride.wrapping_mul(column as i64));
            for dimension in self.dimensions[usize::from(self.rows.is_some())..outer].iter().rev() {
                offset = offset.wrapping_add(dimension.stride.wrapping_mul(rest as i64 % dimension.size));
                rest /= dimension.size as usize;
            }
            // SAFETY: the caller's promise.
            Some((position, self.rows.map_or(0, |rows| unsafe { rows.add(rest).read_unaligned() }), offset, length))
        });
        whole.filter_map(move |(position, row, offset, length)| {
            let at = |step: usize| offset.wrapping_add(stride.wrapping_mul(step as i64));
            let is_touched = |step: &usize| self.touched.contains(&at(*step));
            let (first, last) = ((0..length).find(is_touched)?, (0..length).rfind(is_touched)?);
            let address = row.wrapping_add(at(first) as usize) as *mut u8;
            Some(Run { position: position + first, address, length: last - first + 1, stride: stride as isize })
        })
    }
}

impl Run {
    pub fn element(&self, step: usize) -> *mut u8 {
        self.address.wrapping_offset(self.stride.wrapping_mul(step as isize))
    }

    /// From its least address to its greatest.
    pub fn span(&self, element_bytes: usize) -> Range<usize> {
        let [first, last] = [0, self.length - 1].map(|step| self.element(step).addr());
        first.min(last)..first.max(last).saturating_add(element_bytes)
    }
}
