//! The nodes that a thread has yet to call. A round takes them in the network's order.

/// One bit for each node.
pub struct Ready(pub Vec<u64>);

impl Ready {
    pub fn none(nodes: usize) -> Self {
        Self(vec![0; nodes.div_ceil(64)])
    }

    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// Takes out the first node that is not before `start`.
    #[inline]
    pub fn take_from(&mut self, start: usize) -> Option<usize> {
        let mut word = start / 64;
        let mut bits = self.0.get(word)? & (u64::MAX << (start % 64));
        while bits == 0 {
            word += 1;
            bits = *self.0.get(word)?;
        }
        self.0[word] ^= 1 << bits.trailing_zeros();
        Some(word * 64 + bits.trailing_zeros() as usize)
    }
}
