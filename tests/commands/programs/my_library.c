/* The functions that `examples/library.tactics` names. Each says that it was called. */
#include <stddef.h>
#include <stdio.h>

void my_gemm(int m, int n, int p, double alpha, const double *a, int lda, const double *b, int ldb, double *c, int ldc) {
  fprintf(stderr, "my_gemm %d %d %d %g %d %d %d\n", m, n, p, alpha, lda, ldb, ldc);
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) c[i * ldc + j] += alpha * a[i * lda + k] * b[k * ldb + j];
}

void my_distance(size_t n, const float *x, ptrdiff_t step, const float *y, float *sum) {
  fprintf(stderr, "my_distance %zu %td\n", n, step);
  for (size_t i = 0; i < n; i++) *sum += (x[i * step] - y[i]) * (x[i * step] - y[i]);
}
