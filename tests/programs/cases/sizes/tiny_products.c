/* Many 3x3 products: none of them is worth a call. */
#include "case.h"

NOINLINE void multiply(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) // raised: gemm; not called
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(void) {
  int n = opaque(3), count = 1000;
  double *a = doubles(count * 9), *b = doubles(count * 9), *c = doubles(count * 9);
  for (int r = 0; r < 10000; r++) multiply(n, a + r % 1000 * 9, b + r % 997 * 9, c + r % 991 * 9);
  result('d', c, count * 9);
}
