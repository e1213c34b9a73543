//! Rewrites that take several operations at once.

mod chains;
mod order;
mod sweeps;
mod temporaries;
mod transposes;

use crate::Result;
use crate::draft::Draft;

pub fn rewrite(draft: &mut Draft) -> Result<()> {
    transposes::fold(draft)?;
    chains::reorder(draft)?;
    sweeps::fuse(draft)
}
