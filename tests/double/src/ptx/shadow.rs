//! Finds data races, by remembering who last used each piece of memory.
//!
//! A thread's run from one barrier to the next is a turn. Turns are numbered in the order in which they are
//! interpreted, across all launches, so the number alone says whether anything orders an earlier turn before this one.

const PAGE: usize = 4096;

/// The current turn, and the first ones of its launch, of its block and since the last barrier.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub launch: u32,
    pub block: u32,
    pub phase: u32,
    pub now: u32,
}

impl Clock {
    #[inline]
    fn races_with(&self, turn: u32) -> bool {
        (self.launch..self.block).contains(&turn) || (self.phase..self.now).contains(&turn)
    }
}

/// Of several turns, each field keeps one that races with the most later turns.
#[derive(Clone, Copy, Default)]
struct Users {
    writer: u32,
    reader: u32,
}

/// It is divided as finely as the narrowest access to it needed.
#[derive(Default)]
struct Page {
    cell_bits: u32,
    cells: Vec<Users>,
}

#[derive(Default)]
pub struct Shadow(Vec<Page>);

pub type Verdict<T = ()> = Result<T, &'static str>;

impl Shadow {
    /// Records a read, and says whether this launch wrote all of it.
    #[inline]
    pub fn read(&mut self, offset: usize, bytes: usize, clock: &Clock) -> Verdict<bool> {
        let mut written = true;
        for users in self.cells(offset, bytes) {
            if clock.races_with(users.writer) {
                return Err("a data race: it reads what another thread writes");
            }
            if !clock.races_with(users.reader) {
                users.reader = clock.now;
            }
            written &= users.writer >= clock.launch;
        }
        Ok(written)
    }

    #[inline]
    pub fn write(&mut self, offset: usize, bytes: usize, changes: bool, clock: &Clock) -> Verdict {
        for users in self.cells(offset, bytes) {
            if clock.races_with(users.reader) {
                return Err("a data race: it writes what another thread reads");
            }
            if !clock.races_with(users.writer) {
                users.writer = clock.now;
            } else if changes {
                return Err("a data race: another thread writes another value there");
            }
        }
        Ok(())
    }

    /// The access is aligned, so it is inside one page.
    #[inline]
    fn cells(&mut self, offset: usize, bytes: usize) -> &mut [Users] {
        let (index, bits) = (offset / PAGE, bytes.trailing_zeros());
        if self.0.get(index).is_none_or(|page| page.cells.is_empty() || page.cell_bits > bits) {
            self.refine(index, bits);
        }
        let page = &mut self.0[index];
        &mut page.cells[(offset % PAGE) >> page.cell_bits..][..bytes >> page.cell_bits]
    }

    #[cold]
    fn refine(&mut self, index: usize, cell_bits: u32) {
        self.0.resize_with(self.0.len().max(index + 1), Page::default);
        let old = &self.0[index];
        let inherit = |cell: usize| old.cells.get(cell << cell_bits >> old.cell_bits).copied().unwrap_or_default();
        self.0[index] = Page { cell_bits, cells: (0..PAGE >> cell_bits).map(inherit).collect() };
    }
}
