/* Strides that BLAS rejects, or that overflow a 32-bit integer, beside the nearest ones that it takes. */
// options: --always
// calls: sgemm 4
#include "case.h"
#include <sys/mman.h>

NOINLINE void multiply(int m, int n, int k, long lda, long ldb, const float *a, const float *b, float *c) {
  for (long i = 0; i < m; i++) // raised: gemm
    for (long j = 0; j < n; j++)
      for (long l = 0; l < k; l++) c[i * n + j] += a[i * lda + l] * b[l * ldb + j];
}

int main(void) {
  int n = opaque(40);
  float *a = floats(n * n), *b = floats(n * n), *c = floats(n * n);
  /* An empty matrix has a leading dimension of zero, which a library reports as an error. */
  multiply(n, n, 0, 0, n, a, b, c), multiply(n, 0, n, n, 0, a, b, c), multiply(0, n, n, n, n, a, b, c);
  /* So it does one that is less than a row, even if there is only one row. */
  multiply(1, n, n, 0, n, a, b, c), multiply(n, n, 1, 1, 0, a, b, c), multiply(1, 1, 1, 0, 0, a, b, c);
  multiply(n, n, n, 0, n, a, b, c), multiply(n, n, n, n - 1, 1, a, b, c);
  multiply(n, n, n, -n, n, a + n * (n - 1), b, c);
  result('f', c, n * n);

  long far = 1L << 26;
  float *sparse = mmap(NULL, n * far * sizeof(float), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  for (int i = 0; i < n; i++) {
    if (sparse == MAP_FAILED || mprotect(sparse + i * far, 4096, PROT_READ | PROT_WRITE)) return 1;
    memcpy(sparse + i * far, a + i * n, n * sizeof *a);
  }
  multiply(31, n, n, far, n, sparse, b, c), multiply(n, n, n, far, n, sparse, b, c);
  multiply(n, n, n, n, far, a, sparse, c);
  result('f', c, n * n);
}
