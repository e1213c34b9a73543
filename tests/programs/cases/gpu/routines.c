/* Each level-2 and level-3 tactic reaches cuBLAS, in whatever layout its operands have. */
// options: --target=cuda --blas=none
#include "case.h"

NOINLINE void general(int m, int n, int p, int ld, float alpha, const float *a, const float *b, float *c) {
  for (int i = 0; i < m; i++) // gpu: sgemm, loops
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < p; k++) sum += a[k * ld + i] * b[j * ld + k];
      c[i + j * ld] = alpha * sum + 0.5f * c[i + j * ld];
    }
}

NOINLINE void rows(int n, double **a, double **b, double **c) {
  for (int i = 0; i < n; i++) // gpu: dgemm
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i][j] -= a[i][k] * b[k][j];
}

NOINLINE void batch(int count, int n, double a[][n][n], double b[][n][n], double c[][n][n]) {
  for (int t = 0; t < count; t++) // gpu: dgemm
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) c[t][i][j] += a[t][i][k] * b[t][j][k];
}

NOINLINE void contraction(int n, double a[n][n][n], double b[n][n][n], double c[n][n]) {
  for (int i = 0; i < n; i++) // gpu: dgemm, loops
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        for (int l = 0; l < n; l++) c[i][j] += a[k][i][l] * b[l][k][n - 1 - j];
}

NOINLINE void vectors(int n, double a[n][n], const double *x, double *y, double *z) {
  for (int i = 0; i < n; i++) // gpu: dger, dgemv, loops
    for (int j = 0; j < n; j++) {
      a[i][j] += x[i] * x[n + j];
      y[i] += a[i][j] * x[j];
      z[j] += a[i][j] * x[i];
    }
}

NOINLINE void updates(int n, int p, double a[n][p], double b[n][p], double c[n][n], double d[n][n]) {
  for (int i = 0; i < n; i++) { // gpu: dsyrk, dsyr2k
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < p; k++) c[i][j] += 2 * a[i][k] * a[j][k];
    for (int j = i; j < n; j++)
      for (int k = 0; k < p; k++) d[i][j] += a[i][k] * b[j][k] + b[i][k] * a[j][k];
  }
}

NOINLINE void triangles(int n, double a[n][n], double b[n][n], double c[n][n]) {
  for (int i = 0; i < n; i++) // gpu: dgemm, loops; gpu declined: finite
    for (int k = 0; k < i; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}

NOINLINE void symmetric(int n, double a[n][n], const double *x, double *y) {
  for (int i = 0; i < n; i++) // gpu: dgemv, loops, tiles
    for (int j = 0; j < n; j++) y[i] += (j <= i ? a[i][j] : a[j][i]) * x[j];
}

NOINLINE void solve(int n, int m, double a[n][n], double x[n][m]) {
  for (int i = 0; i < n; i++) // gpu: dgemm, loops
    for (int k = 0; k < i; k++)
      for (int j = 0; j < m; j++) x[i][j] -= a[i][k] * x[k][j];
}

/* Its two products are huge and equal, so they must meet before the total does. */
NOINLINE void cancelling(int n, double a[n][n], double b[n][n], double c[n][n]) {
  for (int i = 0; i < n; i++) // gpu: dgemm, loops
    for (int j = 0; j < i; j++)
      for (int k = 0; k <= i; k++) c[i][j] += a[i][k] * a[k][j] - b[i][k] * b[k][j];
}

NOINLINE void complex_product(int n, double _Complex a[n][n], double _Complex b[n][n], double _Complex c[n][n]) {
  for (int i = 0; i < n; i++) // gpu: dgemm, loops
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) {
        __real__ c[i][j] += __real__ a[i][k] * __real__ b[k][j] - __imag__ a[i][k] * __imag__ b[k][j];
        __imag__ c[i][j] += __real__ a[i][k] * __imag__ b[k][j] + __imag__ a[i][k] * __real__ b[k][j];
      }
}

int main(void) {
  int n = opaque(70), small = opaque(17);
  float *f = floats(3 * n * n);
  general(n - 9, n - 3, small, n, 1.5f, f + n * n, f + 2 * n * n, f);
  result('f', f, n * n);

  double *c = doubles(n * n), *d = doubles(n * n), *y = doubles(2 * n), *table[3][70];
  void *left = doubles(2 * n * n), *right = doubles(2 * n * n);
  for (volatile int i = 0; i < n; i++) table[0][i] = doubles(n), table[1][i] = doubles(n), table[2][i] = c + (n - 1 - i) * n;
  rows(n, table[0], table[1], table[2]);
  batch(3, 2 * small, left, right, (void *)d);
  contraction(small, left, right, (void *)d);
  vectors(n, (void *)c, left, y, y + n);
  updates(n, small, left, right, (void *)c, (void *)d);
  symmetric(n, left, right, y);
  complex_product(small, left, right, (void *)d);
  double *huge = doubles(n * n);
  for (volatile int i = 0; i < n * n; i++) huge[i] = 0x1p40;
  cancelling(n, (void *)huge, (void *)huge, (void *)c);
  result('d', c, n * n);
  triangles(n, left, right, (void *)c);
  ((double *)right)[n * n / 2] = INFINITY;
  triangles(n, left, right, (void *)c);
  result('d', c, n * n), result('d', d, n * n), result('d', y, 2 * n);

  int tall = opaque(210);
  double *a = doubles(tall * tall), *x = doubles(tall * 9);
  for (volatile int i = 0; i < tall * tall; i++) a[i] /= tall;
  solve(tall, 9, (void *)a, (void *)x);
  result('d', x, tall * 9);
}
