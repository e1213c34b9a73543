/* The output is an input, overlaps one by a single element, or has rows that overlap each other. */
#include "case.h"

__attribute__((noinline)) void update(int n, const double *a, const double *b, double *c, int ldc) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1; declined: do not overlap
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * ldc + j] = 0.5 * c[i * ldc + j] + sum / n;
    }
}

int main(void) {
  int n = opaque(200), size = n * n;
  double *a = doubles(3 * size), *b = doubles(size), *c = doubles(size);
  update(n, a, b, a, n), result('d', a, size);
  update(n, a, b, b, n), result('d', b, size);
  update(n, a, b, a + size - 1, n), result('d', a, 2 * size);
  update(n, a, b, c, opaque(n - 7)), result('d', c, size);
  update(n, a, b, c, opaque(0)), result('d', c, size);
  update(n, a, b, c + size - n, opaque(-n)), result('d', c, size);
}
