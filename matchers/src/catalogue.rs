//! The tactics that `raise` applies.

use std::sync::LazyLock;

use crate::{Tactic, tactic};

/// Every built-in tactic.
pub fn catalogue() -> &'static [Tactic] {
    static CATALOGUE: LazyLock<Vec<Tactic>> = LazyLock::new(|| {
        vec![
            tactic!(gemm "a matrix product": C[i, j] += alpha * A[i, k] * B[k, j]),
            tactic!(gemv "a matrix-vector product": y[i] += alpha * A[i, j] * x[j]),
            tactic!(vecmat "a vector-matrix product": y[j] += alpha * x[i] * A[i, j]),
            tactic!(ger "a rank-1 update": A[i, j] += alpha * x[i] * y[j]),
        ]
    });
    &CATALOGUE
}
