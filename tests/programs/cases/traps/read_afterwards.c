/* Counters, an accumulator and the middle of a chain are all read after the loops. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(220), i, j = -1, k = -1;
  double *a = doubles(n * n), *b = doubles(n * n), *t = doubles(n * n), *x = doubles(n), *y = doubles(n), sum = 0;
  for (i = 0; i < n; i++) // raised: gemm; ran
    for (j = 0; j < n; j++) {
      sum = 0;
      for (k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      t[i * n + j] = sum;
    }
  for (i = 0; i < n - 1; i++) { // raised: gemv; ran
    y[i] = 0;
    for (j = 0; j < n; j++) y[i] += t[i * n + j] * x[j];
  }
  result('i', (int[]){i, j, k}, 3);
  /* Each arm leaves the same counter with a value of its own. */
  for (i = 0; i < n - 1; i++) // loops; ran
    if (i % 2 == 0)
      for (j = 0; j < n - 5; j++) t[i * n + j] += 1;
    else
      for (j = 0; j < n - 9; j++) t[i * n + j] -= 1;
  result('i', &j, 1);
  result('d', &sum, 1), result('d', t, n * n), result('d', y, n);
}
