/* Sizes on both sides of every register tile, including one and zero. */
// options: --always
#include "case.h"

NOINLINE void multiply(int m, int n, int p, const float *a, const float *b, float *c) {
  for (int i = 0; i < m; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) c[i * n + j] += a[i * p + k] * b[k * n + j];
}

NOINLINE void apply(int m, int n, const float *a, const float *x, float *y) {
  for (int i = 0; i < m; i++) // raised: gemv; ran
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
}

NOINLINE void apply_transposed(int m, int n, const float *a, const float *x, float *y) {
  for (int i = 0; i < m; i++) // raised: vecmat; ran
    for (int j = 0; j < n; j++) y[j] += x[i] * a[i * n + j];
}

int main(void) {
  static const int sizes[] = {0, 1, 2, 5, 6, 7, 8, 15, 16, 17, 33, 64, 65};
  enum { COUNT = sizeof sizes / sizeof *sizes, MOST = 66 * 66 };
  float *a = floats(MOST), *b = floats(MOST), *c = floats(MOST);
  for (int s = 0; s < COUNT * COUNT; s++) {
    int m = sizes[s / COUNT], n = sizes[s % COUNT];
    multiply(m, n, sizes[s * 5 % COUNT], a, b, c), result('f', c, m * n + 66);
    apply(m, n, a, b, c), result('f', c, 130);
    apply_transposed(m, n, a, b, c), result('f', c, 130);
  }
}
