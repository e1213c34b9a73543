/* The functions that `examples/library.tactics` and `almost.tactics` name. Each says that it was called. */
#include <stddef.h>
#include <stdint.h>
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

#define UP_TO(i, end) for (int i = 0; i < (end); i++)

void my_syrk(int n, int p, double *a, int lda, double *c, int ldc) {
  fputs("my_syrk\n", stderr);
  UP_TO(i, n) UP_TO(j, i + 1) UP_TO(k, p) c[i * ldc + j] += a[i * lda + k] * a[j * lda + k];
}

void my_filter(int n, int taps, double *in, double *weights, double *out) {
  fputs("my_filter\n", stderr);
  UP_TO(x, n) UP_TO(u, taps) out[x] += in[x + u] * weights[u];
}

void my_axpy(int n, int alpha, long *x, long *y) {
  fputs("my_axpy\n", stderr);
  UP_TO(i, n) y[i] += alpha * x[i];
}

void my_dot(int n, uint32_t *x, uint32_t *y, uint64_t *sum) {
  fputs("my_dot\n", stderr);
  UP_TO(i, n) *sum += (uint64_t)x[i] * y[i];
}
