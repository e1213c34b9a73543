/* What comes before and after a product stays with it, and so do the loops around it, on threads or not. */
// calls: sgemm, dgemm
#include "case.h"

NOINLINE void layer(int m, int n, int k, float x[m][k], float w[n][k], float *bias, float y[m][n]) {
  for (int i = 0; i < m; i++) // ran
    for (int j = 0; j < n; j++) {
      float sum = bias[j];
      for (int l = 0; l < k; l++) sum += x[i][l] * w[j][l];
      y[i][j] = sum > 0 ? sum : 0;
    }
}

NOINLINE void solve(int m, int n, double a[m][m], double x[m][n]) {
  for (int i = 0; i < m; i++) // ran
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < i; k++) x[i][j] -= a[i][k] * x[k][j];
      x[i][j] /= a[i][i] + m;
    }
}

/* The first two indices are one only if the rows have no gap. */
NOINLINE void contract(int p, int q, int ld, int n, double a[p][ld][n], double b[n][n], double c[p][ld][n]) {
  for (int h = 0; h < p; h++) // ran: 2
    for (int i = 0; i < q; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) c[h][i][j] += a[h][i][k] * b[k][j];
}

int main(void) {
  int m = opaque(421), n = opaque(67), k = opaque(90);
  float *x = floats(m * k), *w = floats(n * k), *bias = floats(n), *y = floats(m * n);
  layer(m, n, k, (void *)x, (void *)w, bias, (void *)y), result('f', y, m * n);
  double *a = doubles(m * m), *b = doubles(m * n), *c = doubles(m * n);
  solve(m, n, (void *)a, (void *)b), result('d', b, m * n);
  contract(20, 21, 21, n, (void *)a, (void *)b, (void *)c), result('d', c, m * n);
  contract(20, 19, 21, n, (void *)a, (void *)b, (void *)c), result('d', c, m * n);
}
