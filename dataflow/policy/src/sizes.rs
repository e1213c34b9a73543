//! How much a channel holds.

/// What a channel holds if the user has not said, unless that is fewer than `DEFAULT_WINDOWS` windows. With less, calls
/// cost more than the nearer cache saves.
const DEFAULT_BYTES: usize = 32 << 10;
const DEFAULT_WINDOWS: usize = 4;
/// Channels of a large network are shorter, so as to hold this much in all, but no less than `FEWEST_BYTES` each.
const BYTES_IN_ALL: usize = 8 << 20;
const FEWEST_BYTES: usize = 1 << 10;
/// How many times longer a channel without a size becomes when it first connects two threads.
const CROSSING_FACTOR: usize = 4;
/// The same three sizes for the channels of actors on the GPU, whose launches should be wide.
const GPU_BYTES: usize = 8 << 20;
const GPU_BYTES_IN_ALL: usize = 256 << 20;
const FEWEST_GPU_BYTES: usize = 256 << 10;
/// The bytes beyond which a channel does not grow.
pub const GROWTH_LIMIT: usize = 128 << 20;

/// The bytes of a channel without a size, in a network that has so many.
pub fn default_bytes(channels: usize) -> usize {
    (BYTES_IN_ALL / channels.max(1)).clamp(FEWEST_BYTES, DEFAULT_BYTES)
}

/// The same at an actor on the GPU, if those actors have so many ports.
pub fn gpu_bytes(ports: usize) -> usize {
    (GPU_BYTES_IN_ALL / ports.max(1)).clamp(FEWEST_GPU_BYTES, GPU_BYTES)
}

/// The fewest tokens that a channel without a size holds between two threads.
pub fn crossing(default_bytes: usize, token_bytes: usize) -> usize {
    (CROSSING_FACTOR * default_bytes).div_ceil(token_bytes)
}

/// The bytes of an output that nobody reads, given those of a channel on the GPU if it is there.
pub fn discarded_bytes(gpu_bytes: Option<usize>) -> usize {
    gpu_bytes.unwrap_or(FEWEST_BYTES)
}

/// How many tokens a channel holds, given the windows of its writer and its reader.
pub fn capacity(written: usize, read: usize, given: Option<usize>, default_tokens: usize) -> usize {
    let window = written.max(read).max(1);
    // With less, the writer could lack room while the reader lacks tokens.
    let needed = written.max(1).saturating_add(read.max(1) - 1);
    given.unwrap_or(default_tokens.div_ceil(window).max(DEFAULT_WINDOWS).saturating_mul(window)).max(needed)
}
