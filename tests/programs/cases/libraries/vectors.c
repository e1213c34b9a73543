/* Vectors with any stride, forwards and backwards, reach gemv and ger. */
// calls: sgemv, dgemv, sger, dger
#include "case.h"

NOINLINE void by_rows(int m, int n, double a[m][n], double *x, double *y) {
  for (int i = 0; i < m; i++) // ran
    for (int j = 0; j < n; j++) y[2 * (m - 1 - i)] += a[i][j] * x[3 * j];
}

NOINLINE void by_columns(int m, int n, float a[m][n], float *x, float *y) {
  for (int i = 0; i < m; i++) // ran
    for (int j = 0; j < n; j++) y[j] += 2 * x[m - 1 - i] * a[i][j];
}

NOINLINE void update(int m, int n, double a[m][n], double *x, double *y) {
  for (int i = 0; i < m; i++) // ran
    for (int j = 0; j < n; j++) a[i][j] -= x[2 * i] * y[n - 1 - j];
}

NOINLINE void update_floats(int m, int n, float a[m][n], float *x, float *y) {
  for (int j = 0; j < n; j++) // ran
    for (int i = 0; i < m; i++) a[i][j] += y[j] * x[i];
}

int main(void) {
  int m = opaque(531), n = opaque(613);
  double *a = doubles(m * n), *x = doubles(3 * n), *y = doubles(3 * n);
  float *b = floats(m * n), *u = floats(n), *v = floats(n);
  by_rows(m, n, (void *)a, x, y), result('d', y, 3 * n);
  by_columns(m, n, (void *)b, u, v), result('f', v, n);
  update(m, n, (void *)a, x, y), result('d', a, m * n);
  update_floats(m, n, (void *)b, u, v), result('f', b, m * n);
}
