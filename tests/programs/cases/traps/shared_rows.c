/* Row pointers that repeat, and one that points into another matrix. */
// options: --always
#include "case.h"

__attribute__((noinline)) void update(int n, double **a, double **b, double **c) {
  for (int i = 0; i < n; i++) // raised: gemm; declined: no row of
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j] / n;
}

static double **rows(int n) {
  double **m = malloc(n * sizeof *m);
  for (int i = 0; i < n; i++) m[i] = doubles(n);
  return m;
}

int main(void) {
  int n = opaque(180);
  double **a = rows(n), **b = rows(n), **c = rows(n), **d = rows(n);
  c[150] = c[20];
  update(n, a, b, c);
  d[70] = b[100];
  update(n, a, b, d);
  for (int i = 0; i < n; i++) result('d', c[i], n), result('d', d[i], n);
}
