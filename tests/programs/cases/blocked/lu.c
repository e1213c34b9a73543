/* LU decompositions without pivoting, in the usual loop orders. */
// options: --always
#include "case.h"

NOINLINE void by_rows(int n, double a[n][n]) {
  for (int i = 0; i < n; i++) { // ran
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[k][j]; // noted: most of it is a product
      a[i][j] /= a[j][j];
    }
    for (int j = i; j < n; j++)
      for (int k = 0; k < i; k++) a[i][j] -= a[i][k] * a[k][j];
  }
}

NOINLINE void elimination(int n, double *a, double *b) {
  for (int k = 0; k < n - 1; k++) // ran
    for (int i = k + 1; i < n; i++) {
      double factor = a[i * n + k] / a[k * n + k];
      for (int j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j]; // noted: most of it is a product
      a[i * n + k] = factor;
      b[i] -= factor * b[k];
    }
}

NOINLINE void by_columns(int n, double *a) {
  for (int j = 1; j <= n; j++) { // ran
    for (int k = 1; k < j; k++)
      for (int i = k + 1; i <= n; i++)
        a[i - 1 + (j - 1) * n] -= a[i - 1 + (k - 1) * n] * a[k - 1 + (j - 1) * n]; // noted: most of it is a product
    for (int i = j + 1; i <= n; i++) a[i - 1 + (j - 1) * n] /= a[j - 1 + (j - 1) * n];
  }
}

NOINLINE void doolittle(int n, double a[n][n], double l[n][n], double u[n][n]) {
  for (int i = 0; i < n; i++) { // ran
    for (int k = i; k < n; k++) {
      double sum = 0;
      for (int j = 0; j < i; j++) sum += l[i][j] * u[j][k]; // noted: most of it is a product
      u[i][k] = a[i][k] - sum;
    }
    for (int k = i; k < n; k++) {
      if (i == k) {
        l[i][i] = 1;
        continue;
      }
      double sum = 0;
      for (int j = 0; j < i; j++) sum += l[k][j] * u[j][i];
      l[k][i] = (a[k][i] - sum) / u[i][i];
    }
  }
}

static void *dominant(int n) {
  double *a = doubles(n * n);
  for (volatile int i = 0; i < n; i++) a[i * n + i] += n;
  return a;
}

int main(void) {
  for (int n = opaque(1); n < 80; n += 1 + n / 2) {
    void *a = dominant(n), *b = doubles(n), *l = doubles(n * n), *u = doubles(n * n);
    by_rows(n, a), result('d', a, n * n);
    elimination(n, a = dominant(n), b), result('d', a, n * n), result('d', b, n);
    by_columns(n, a = dominant(n)), result('d', a, n * n);
    doolittle(n, dominant(n), l, u), result('d', l, n * n), result('d', u, n * n);
  }
}
