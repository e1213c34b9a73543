//! The tactics that `raise` applies. Their order does not matter: the least general one that matches wins.

use std::sync::LazyLock;

use crate::{Tactic, tactic};

/// Every built-in tactic.
pub fn catalogue() -> &'static [Tactic] {
    static CATALOGUE: LazyLock<Vec<Tactic>> = LazyLock::new(|| {
        vec![
            tactic!(copy "a copy": y[i, n..] = x[i, n..]),
            tactic!(transpose "a transposition": B[n.., i, j] = A[n.., j, i]),
            tactic!(scal "a scaling": x[i, n..] = alpha * x[i, n..]),
            tactic!(axpy "a scaled addition": y[i, n..] += alpha * x[i, n..]),
            tactic!(dot "a dot product": s += alpha * x[i, n..] * y[i, n..]),
            tactic!(nrm2 "a sum of squares": s += alpha * x[i, n..]^2),
            tactic!(asum "a sum of magnitudes": s += alpha * abs(x[i, n..])),
            tactic!(amax "a greatest magnitude": s max= abs(x[i, n..])),
            //
            tactic!(gemv "a matrix-vector product": y[i] += alpha * A[i, j] * x[j]),
            tactic!(vecmat "a vector-matrix product": y[j] += alpha * x[i] * A[i, j]),
            tactic!(ger "a rank-1 update": A[i, j] += alpha * x[i] * y[j]),
            tactic!(syr "a rank-1 update of a triangle": A[i, j] += alpha * x[i] * y[j] where triangle(i, j)),
            tactic!(trmv "a triangular matrix-vector product": y[i] += alpha * A[i, j] * x[j] where triangle(i, j)),
            tactic!(trsv "a triangular solve": x[i] -= alpha * A[i, j] * x[j] where triangle(i, j)),
            tactic!(symv "a symmetric matrix-vector product":
                y[i] += alpha * A[i, j] * x[j] where triangle(i, j);
                z[i] += alpha * A[j, i] * x[j] where triangle(i, j)),
            //
            tactic!(gemm "a matrix product": C[i, j] += alpha * A[i, k] * B[k, j]),
            tactic!(batch_gemm "a batch of matrix products":
                C[b, n.., i, j] += alpha * A[b, n.., i, k] * B[b, n.., k, j]),
            tactic!(complex_gemm "a complex matrix product":
                Re[i, j] += alpha * Ar[i, k] * Br[k, j] - beta * Ai[i, k] * Bi[k, j];
                Im[i, j] += alpha * Ar[i, k] * Bi[k, j] + beta * Ai[i, k] * Br[k, j]),
            tactic!(gemmt "a triangle of a matrix product":
                C[i, j] += alpha * A[i, k] * B[k, j] where triangle(i, j)),
            tactic!(syrk "a symmetric rank-k update": C[i, j] += alpha * A[i, k] * A[j, k] where triangle(i, j)),
            tactic!(syr2k "a symmetric rank-2k update":
                C[i, j] += alpha * A[i, k] * B[j, k] + beta * B[i, k] * A[j, k] where triangle(i, j)),
            tactic!(trmm "a triangular matrix product": C[i, j] += alpha * A[i, k] * B[k, j] where triangle(i, k)),
            tactic!(trsm "a triangular solve for several vectors":
                X[i, j] -= alpha * A[i, k] * X[k, j] where triangle(i, k)),
            tactic!(symm "a symmetric matrix product":
                C[i, j] += alpha * A[i, k] * B[k, j] where triangle(i, k);
                D[i, j] += alpha * A[k, i] * B[k, j] where triangle(i, k)),
            //
            tactic!(contraction "a tensor contraction":
                C[b.., i.., j..] += alpha * A[b.., i.., k, l..] * B[b.., k, l.., j..] where convex),
            tactic!(convolution "a convolution":
                O[n.., g.., f.., x] += alpha * I[n.., g.., c.., x + u] * W[g.., f.., c.., u] where convex),
            tactic!(sum_pool "a sum pooling": O[n.., y, x] += alpha * I[n.., y, x, w.., v, u] where convex),
            tactic!(max_pool "a maximum pooling": O[n.., y, x] max= I[n.., y, x, w.., v, u] where convex),
            tactic!(min_pool "a minimum pooling": O[n.., y, x] min= I[n.., y, x, w.., v, u] where convex),
            tactic!(sum_window "a sliding sum": O[n.., x] += alpha * I[n.., x + u] where convex),
            tactic!(max_window "a sliding maximum": O[n.., x] max= I[n.., x + u] where convex),
            tactic!(min_window "a sliding minimum": O[n.., x] min= I[n.., x + u] where convex),
            //
            tactic!(min_plus "a min-plus product": C[i, j..] min= A[i, k] + B[k, j..] where convex),
            tactic!(max_plus "a max-plus product": C[i, j..] max= A[i, k] + B[k, j..] where convex),
            tactic!(max_times "a max-times product": C[i, j..] max= A[i, k] * B[k, j..] where convex),
            tactic!(max_min "a max-min product": C[i, j..] max= min(A[i, k], B[k, j..]) where convex),
            tactic!(min_max "a min-max product": C[i, j..] min= max(A[i, k], B[k, j..]) where convex),
            tactic!(distance "squared distances": D[i, j..] += alpha * (A[i, k] - B[j.., k])^2 where convex),
            tactic!(manhattan "Manhattan distances": D[i, j..] += alpha * abs(A[i, k] - B[j.., k]) where convex),
        ]
    });
    &CATALOGUE
}
