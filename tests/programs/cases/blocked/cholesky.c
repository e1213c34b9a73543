/* Cholesky and LDL decompositions, in place and not. */
// options: --always
#include "case.h"

NOINLINE void by_rows(int n, double *a, double *l) {
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j <= i; j++) {
      double s = 0;
      for (int k = 0; k < j; k++) s += l[i * n + k] * l[j * n + k]; // noted: most of it is a product
      l[i * n + j] = i == j ? sqrt(a[i * n + i] - s) : 1 / l[j * n + j] * (a[i * n + j] - s);
    }
}

NOINLINE void in_place(int n, double a[n][n]) {
  for (int j = 0; j < n; j++) // ran
    for (int i = j; i < n; i++) {
      double s = a[i][j];
      for (int k = 0; k < j; k++) s -= a[i][k] * a[j][k]; // noted: most of it is a product
      if (i == j) a[j][j] = sqrt(s);
      else a[i][j] = s / a[j][j];
    }
}

NOINLINE void upper(int n, double a[n][n]) {
  for (int k = 0; k < n; k++) { // ran
    a[k][k] = sqrt(a[k][k]);
    for (int j = k + 1; j < n; j++) a[k][j] /= a[k][k];
    for (int i = k + 1; i < n; i++)
      for (int j = i; j < n; j++) a[i][j] -= a[k][i] * a[k][j]; // noted: most of it is a product
  }
}

NOINLINE void ldl(int n, double a[n][n], double d[n]) {
  for (int j = 0; j < n; j++) { // ran
    d[j] = a[j][j];
    for (int k = 0; k < j; k++) d[j] -= a[j][k] * a[j][k] * d[k];
    for (int i = j + 1; i < n; i++) {
      for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[j][k] * d[k]; // noted: most of it is a product
      a[i][j] /= d[j];
    }
  }
}

static void *dominant(int n) {
  double *a = doubles(n * n);
  for (volatile int i = 0; i < n; i++) a[i * n + i] += n + 1;
  return a;
}

int main(void) {
  for (int n = opaque(1); n < 80; n += 1 + n / 2) {
    void *a = dominant(n), *l = doubles(n * n), *d = doubles(n);
    by_rows(n, a, l), result('d', l, n * n);
    in_place(n, a = dominant(n)), result('d', a, n * n);
    upper(n, a = dominant(n)), result('d', a, n * n);
    ldl(n, a = dominant(n), d), result('d', a, n * n), result('d', d, n);
  }
}
