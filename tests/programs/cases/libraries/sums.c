/* Sums reach dot and axpy. A sum of squares is a dot, so it overflows and underflows where the loop does. */
// options: --always
// calls: sdot 3, ddot 2, saxpy 3, daxpy 1
#include "case.h"

NOINLINE double dot(int n, double start, double *x, double *y) {
  for (int i = 0; i < n; i++) start -= x[2 * i] * y[n - 1 - i]; // ran
  return start;
}

NOINLINE float squares(int n, float *x) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * x[i]; // ran
  return sqrtf(sum);
}

NOINLINE void row_by_row(int m, int n, double a[m][n], double b[m][n], double *y) {
  for (int i = 0; i < m; i++) // ran
    for (int j = 0; j < n; j++) y[i] += a[i][j] * b[i][j];
}

NOINLINE void add(int m, int n, int ld, double alpha, double a[m][ld], double b[m][ld], float *x, float *y) {
  for (int i = 0; i < m; i++) // ran
    for (int j = 0; j < n; j++) b[i][j] += alpha * a[i][j];
  for (int i = 0; i < n; i++) y[3 * i] -= x[n - 1 - i]; // ran
}

int main(void) {
  int m = opaque(301), n = opaque(517);
  double *a = doubles(m * n), *b = doubles(m * n), *y = doubles(m);
  float *u = floats(3 * n), *v = floats(3 * n);
  result('d', &(double){dot(n, 2.5, a, b)}, 1);
  result('f', &(float){squares(n, u)}, 1);
  result('f', &(float){squares(opaque(2), (float[]){3e30f, 4e30f})}, 1);
  result('f', &(float){squares(opaque(2), (float[]){3e-30f, 4e-30f})}, 1);
  row_by_row(m, n, (void *)a, (void *)b, y), result('d', y, m);
  a[7] = NAN;
  add(m, n, n, 0, (void *)a, (void *)b, u, v), result('d', b, m * n);
  add(m, n, n, -1.5, (void *)a, (void *)b, u, v), add(m, n - 9, n, 2, (void *)a, (void *)b, u, v);
  result('d', b, m * n), result('f', v, 3 * n);
}
