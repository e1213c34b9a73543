/* Matrices as tables of rows: products, 1-based and ragged rows, a fixed row, and rows inside structs. */
// options: --always
#include "case.h"

static double **rows(int count, int length) {
  double **m = malloc(count * sizeof *m);
  for (int i = 0; i < count; i++) m[i] = doubles(length + i % 3);
  return m;
}

static void show(double **m, int count, int length) {
  for (int i = 0; i < count; i++) result('d', m[i], length);
}

NOINLINE void multiply(int m, int n, int p, double **a, double **b, double **c) {
  for (int i = 0; i < m; i++) // raised: gemm; ran: 3; declined: no row of
    for (int j = 0; j < n; j++) {
      c[i][j] = 0;
      for (int k = 0; k < p; k++) c[i][j] += a[i][k] * b[k][j];
    }
}

struct vector { int id; double *data; };

int main(void) {
  int m = opaque(23), n = opaque(31), p = opaque(19);
  double **a = rows(m, p), **b = rows(p, n), **c = rows(m, n), *x = doubles(n), *y = doubles(m);
  multiply(m, n, p, a, b, c), show(c, m, n);
  multiply(m, n, opaque(0), NULL, NULL, c), show(c, m, n);
  a[3] = a[4];
  multiply(m, n, p, a, b, c), show(c, m, n);
  a[5] = c[6] + n - p;
  multiply(m, n, p, a, b, c), show(c, m, n);
  for (int i = 1; i < m; i++) // loops; ran: 1
    for (int j = 1; j < n; j++) c[i][j] += c[0][j] * c[i - 1][j - 1];
  show(c, m, n);
  for (int i = 0; i < m; i++) // raised: dot; ran: 1
    for (int j = 0; j < n; j++) y[i] += c[i][j] * x[j];
  result('d', y, m);
  struct vector *v = malloc(m * sizeof *v);
  for (int i = 0; i < m; i++) v[i] = (struct vector){7, c[i]};
  for (int i = 0; i < m; i++) // loops; ran: 1
    for (int j = 0; j < n; j++) v[i].data[j] *= y[i];
  show(c, m, n);
}
