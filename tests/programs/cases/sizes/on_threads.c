/* Sizes that fill several cache blocks and several threads, with a scalar that each iteration needs for itself. */
#include "case.h"

int main(void) {
  int n = opaque(1100);
  double(*a)[n] = (void *)doubles(n * n), (*b)[n] = (void *)doubles(n * n), *x = doubles(n), *y = doubles(n), t;
  for (int i = 0; i < n; i++) // raised: gemv; ran
    for (int j = 0; j < n; j++) y[i] += a[i][j] * x[j];
  result('d', y, n);
  for (int i = 0; i < n; i++) // raised: vecmat; ran
    for (int j = 0; j < n; j++) x[j] += y[i] * a[i][j];
  result('d', x, n);
  for (int i = 0; i < n; i++) // raised: ger; ran
    for (int j = 0; j < n; j++) a[i][j] += x[i] * y[j];
  result('d', a[n - 40], 40 * n);
  for (int i = 1; i < n - 1; i++) // loops; ran
    for (int j = 1; j < n - 1; j++) {
      t = a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1];
      b[i][j] = t / (1 + t * t);
    }
  result('d', b, n * n);
}
