//! The one computation behind every routine: `output = alpha * (a sum of products) + beta * output`.

use std::ops::{Add, Mul, Range};

use crate::memory::{Memory, overlap};

pub trait Real: Copy + PartialEq + From<f32> + Add<Output = Self> + Mul<Output = Self> + Send + 'static {
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
    fn to_tf32(self) -> Self;
}

impl Real for f32 {
    fn read(bytes: &[u8]) -> Self {
        Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
    }

    fn write(self, bytes: &mut [u8]) {
        bytes[..4].copy_from_slice(&self.to_le_bytes());
    }

    fn to_tf32(self) -> Self {
        if self.is_finite() { Self::from_bits((self.to_bits() + 0x1000) & !0x1fff) } else { self }
    }
}

impl Real for f64 {
    fn read(bytes: &[u8]) -> Self {
        Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
    }

    fn write(self, bytes: &mut [u8]) {
        bytes[..8].copy_from_slice(&self.to_le_bytes());
    }

    fn to_tf32(self) -> Self {
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    Lower,
    Upper,
}

/// A batch of matrices. Its steps count bytes.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub address: u64,
    pub rows: usize,
    pub columns: usize,
    pub row_step: i64,
    pub column_step: i64,
    pub batch_step: i64,
    pub part: Part,
}

impl Matrix {
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_step: self.column_step, column_step: self.row_step, ..self }
    }

    fn at(&self, member: usize, row: usize, column: usize) -> u64 {
        let steps = [(member, self.batch_step), (row, self.row_step), (column, self.column_step)];
        steps.iter().fold(self.address, |at, &(index, step)| at.wrapping_add_signed(step.wrapping_mul(index as i64)))
    }

    fn rows_of(&self, column: usize) -> Range<usize> {
        match self.part {
            Part::Whole => 0..self.rows,
            Part::Lower => column..self.rows,
            Part::Upper => 0..column + 1,
        }
    }

    /// From the lowest byte of a member to its highest.
    fn hull<T>(&self, member: usize) -> Range<u64> {
        let (first, last) = (self.at(member, 0, 0), self.at(member, self.rows - 1, self.columns - 1));
        first.min(last)..first.max(last).saturating_add(size_of::<T>() as u64)
    }

    fn bytes<'a, T>(&self, member: usize, memory: &'a mut Memory) -> (u64, &'a mut [u8]) {
        let Range { start, end } = self.hull::<T>(member);
        require!(start.is_multiple_of(size_of::<T>() as u64), "the operand at {start:#x} is misaligned");
        (start, memory.range(start, (end - start) as usize))
    }

    /// Exactly the bytes of a member, since blocks of one array interleave without overlapping.
    fn runs<T>(self, member: usize) -> impl Iterator<Item = Range<u64>> {
        let size = size_of::<T>();
        let matrix = if self.row_step != size as i64 && self.part == Part::Whole { self.transposed() } else { self };
        (0..matrix.columns).flat_map(move |column| {
            let rows = matrix.rows_of(column);
            let length = if matrix.row_step == size as i64 { rows.len() } else { 1 };
            rows.step_by(length)
                .map(move |row| matrix.at(member, row, column))
                .map(move |at| at..at + (length * size) as u64)
        })
    }

    /// A member's elements, column after column.
    fn pack<T: Real>(&self, member: usize, tf32: bool, memory: &mut Memory) -> Vec<T> {
        let (start, bytes) = self.bytes::<T>(member, memory);
        let places = (0..self.columns).flat_map(|column| (0..self.rows).map(move |row| self.at(member, row, column)));
        let values = places.map(|at| T::read(&bytes[(at - start) as usize..]));
        values.map(|value| if tf32 { value.to_tf32() } else { value }).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// It may round its inputs to TF32.
    Gemm,
    /// It skips the columns whose factor is zero.
    RankOne,
}

pub struct Product<T> {
    pub kind: Kind,
    pub alpha: T,
    pub terms: Vec<(Matrix, Matrix)>,
    pub beta: T,
    pub output: Matrix,
    pub batch: usize,
}

impl<T: Real> Product<T> {
    /// Drops what is not to be read or written, and checks the rest.
    pub fn checked(mut self, memory: &mut Memory) -> Self {
        self.terms.retain(|(left, _)| left.columns > 0 && self.alpha != T::from(0.0));
        if self.output.rows == 0 || self.output.columns == 0 || (self.terms.is_empty() && self.beta == T::from(1.0)) {
            self.batch = 0;
        }
        let mut written = Vec::new();
        for member in 0..self.batch {
            self.output.bytes::<T>(member, memory);
            written.extend(self.output.runs::<T>(member));
        }
        written.sort_unstable_by_key(|run| run.start);
        require!(written.is_sorted_by(|a, b| a.end <= b.start), "the outputs of the batch overlap");
        let is_written = |run: Range<u64>| {
            written.get(written.partition_point(|other| other.end <= run.start)).is_some_and(|next| overlap(next, &run))
        };
        for input in self.terms.iter().flat_map(|&(left, right)| [left, right]) {
            for member in 0..self.batch {
                input.bytes::<T>(member, memory);
                let clash = is_written(input.hull::<T>(member)) && input.runs::<T>(member).any(is_written);
                require!(!clash, "the output overlaps an input");
            }
        }
        self
    }

    pub fn compute(&self, tf32: bool, memory: &mut Memory) {
        let (zero, rows, tf32) = (T::from(0.0), self.output.rows, tf32 && self.kind == Kind::Gemm);
        let mut sums = vec![zero; rows];
        for member in 0..self.batch {
            let mut pack = |matrix: &Matrix| matrix.pack::<T>(member, tf32, memory);
            let terms: Vec<_> = self.terms.iter().map(|(left, right)| (pack(left), pack(right), right.rows)).collect();
            let (start, output) = self.output.bytes::<T>(member, memory);
            for column in 0..self.output.columns {
                if self.kind == Kind::RankOne && terms.iter().all(|(_, right, _)| right[column] == zero) {
                    continue;
                }
                // The one value that adding leaves every other unchanged.
                sums.fill(T::from(-0.0));
                for (left, right, depth) in &terms {
                    for (left, &factor) in left.chunks(rows).zip(&right[column * depth..]) {
                        sums.iter_mut().zip(left).for_each(|(sum, &value)| *sum = *sum + value * factor);
                    }
                }
                for row in self.output.rows_of(column) {
                    let place = &mut output[(self.output.at(member, row, column) - start) as usize..];
                    let old = if self.beta == zero { zero } else { self.beta * T::read(place) };
                    (if terms.is_empty() { old } else { self.alpha * sums[row] + old }).write(place);
                }
            }
        }
    }
}
