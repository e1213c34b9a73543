//! Rewrites that take several operations at once.

mod chains;
mod order;
pub mod sweeps;
mod temporaries;
mod transposes;

use crate::Result;
use crate::draft::Draft;

pub fn rewrite(draft: &mut Draft) -> Result<()> {
    transposes::fold(draft)?;
    chains::reorder(draft)
}
