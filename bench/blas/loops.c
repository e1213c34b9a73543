/* Each operation as a program would write it. `c` is `m` by `n`, and sums have `k` terms. */

#define LOOPS(T, name) void name(int m, int n, int k, const T *a, const T *b, T *c)
#define FOR(i, n) for (int i = 0; i < (n); i++)

#define OPERATIONS(T, x)                                                                            \
  LOOPS(T, x##gemm) { FOR(i, m) FOR(j, n) FOR(l, k) c[i * n + j] += a[i * k + l] * b[l * n + j]; } \
  LOOPS(T, x##gemv) { FOR(i, m) FOR(l, k) c[i] += a[i * k + l] * b[l]; }                            \
  LOOPS(T, x##gevm) { FOR(l, k) FOR(j, n) c[j] += a[l] * b[l * n + j]; }                            \
  LOOPS(T, x##ger) { FOR(i, m) FOR(j, n) c[i * n + j] += a[i] * b[j]; }                             \
  LOOPS(T, x##dot) { FOR(l, k) c[0] += a[l] * b[l]; }                                               \
  LOOPS(T, x##axpy) { T alpha = b[0]; FOR(i, m) c[i] += alpha * a[i]; }                             \
  LOOPS(T, x##syrk) { FOR(i, n) FOR(j, i + 1) FOR(l, k) c[i * n + j] += a[i * k + l] * a[j * k + l]; } \
  LOOPS(T, x##complex) {                                                                            \
    const _Complex T *left = (const void *)a, *right = (const void *)b;                             \
    _Complex T *out = (void *)c;                                                                    \
    FOR(i, m) FOR(j, n) FOR(l, k) out[i * n + j] += left[i * k + l] * right[l * n + j];             \
  }                                                                                                 \
  LOOPS(T, x##syr2k) {                                                                              \
    FOR(i, n) FOR(j, i + 1) FOR(l, k) c[i * n + j] += a[i * k + l] * b[j * k + l] + b[i * k + l] * a[j * k + l]; \
  }

OPERATIONS(float, s)
OPERATIONS(double, d)
