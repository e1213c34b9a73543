/* Labels as f2c and hardware synthesis write them. */
#include "case.h"

static double dot(int n, const double *x, const double *y, int step) {
  double sum = 0;
terms:
  for (int k = 0; k < n; k++) sum += x[k] * y[k * step];
  return sum;
}

int main(void) {
  int n = opaque(20), i, j, l;
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
rows:
  for (i = 0; i < n; i++) // raised: gemm; ran
  columns:
    for (j = 0; j < n; j++) c[i * n + j] = dot(n, a + i * n, b + j, n);
  for (j = 1; j <= n; ++j) { // raised: gemm; ran
    if (j == 1) goto L30;
    for (l = 1; l <= n; ++l) {
      for (i = 1; i <= n; ++i) {
        c[i - 1 + (j - 1) * n] += b[l - 1 + (j - 1) * n] * a[i - 1 + (l - 1) * n];
      L10:;
      }
    L20:;
    }
  L30:;
  }
  result('d', c, n * n);
  for (i = 0; i < n; i++) { // left: unsupported
  again:
    c[i] += 1;
    if (c[i] < 3) goto again;
  }
  if (a[0] < 2) goto inside;
  for (i = 0; i < n; i++)
  inside:
    for (j = 0; j < n; j++) c[j] += a[j];
  result('d', c, n * n);
}
