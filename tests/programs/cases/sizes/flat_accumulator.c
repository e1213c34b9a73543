/* Flat arrays, size_t counters and a scalar accumulator, at a size that pays for a kernel and at one that does not. */
#include "case.h"

NOINLINE void multiply(size_t m, size_t n, size_t p, const double *a, const double *b, double *c) {
  for (size_t i = 0; i < m; i++) // raised: gemm; ran: 1
    for (size_t j = 0; j < n; j++) {
      double sum = 0.0;
      for (size_t k = 0; k < p; k++) sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(void) {
  size_t m = opaque(301), n = opaque(203), p = opaque(450);
  double *a = doubles(m * p), *b = doubles(p * n), *c = doubles(m * n);
  multiply(m, n, p, a, b, c), result('d', c, m * n);
  multiply(2, 3, 2, a, b, c), result('d', c, m * n);
}
