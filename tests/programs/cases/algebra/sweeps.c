/* Operations that each read one matrix once share a sweep over it. A transposition that only feeds a product vanishes. */
// options: --always
// kernels: relaxed
#include "case.h"

#define I for (int i = 0; i < m; i++)
#define J for (int j = 0; j < n; j++)

NOINLINE void normal_equations(int m, int n, double a[m][n], double *x, double *t, double *y) {
  I { // ran
    t[i] = 0;
    J t[i] += a[i][j] * x[j]; // noted: 2 operations share one sweep over `a`
    J y[j] += a[i][j] * t[i];
  }
  result('d', y, n), result('d', t, m);
}

NOINLINE void both_ways(int m, int n, double a[m][n], double *x, double *u, double *y, double *v) {
  I J u[i] += a[i][j] * x[j]; // noted: 2 operations share; ran
  J I y[j] += a[i][j] * v[i];
  result('d', y, n), result('d', u, m);
}

NOINLINE void update_then_use(int m, int n, double a[m][n], double *x, double *u, double *y, double *v) {
  I J a[i][j] += u[i] * x[j]; // noted: 2 operations share; ran
  J I y[j] += a[i][j] * v[i];
  I J u[i] += a[i][j] * y[j];
  result('d', a, m * n), result('d', u, m);
}

/* The short loop in between must not be split, though it stays within one block of rows. */
NOINLINE void carried(int m, int n, double a[m][n], double *x, double *u, double *y, double *v) {
  I J u[i] += a[i][j] * x[j]; // ran
  for (int i = 0; i < 2; i++) u[i] += v[i], v[i + 1] = u[i];
  I J y[j] += a[i][j] * u[i];
  result('d', y, n);
}

NOINLINE void transposed(int m, int n, double a[m][n], double c[m][m]) {
  double t[n][m];
  I J t[j][i] = a[i][j]; // noted: the copy into `t` is folded; ran
  I for (int k = 0; k < m; k++) J c[i][k] += a[i][j] * t[j][k];
  result('d', c, m * m);
}

int main(void) {
  for (int m = opaque(3); m < 200; m *= 7) {
    int n = opaque(37);
    void *a = doubles(m * n), *c = doubles(m * m);
    double *x = doubles(n), *y = doubles(n), *u = doubles(m), *v = doubles(m);
    normal_equations(m, n, a, x, u, y);
    both_ways(m, n, a, x, u, y, v);
    update_then_use(m, n, a, x, u, y, v);
    carried(m, n, a, x, u, y, v);
    transposed(m, n, a, c);
  }
}
