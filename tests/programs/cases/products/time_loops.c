/* Products inside a loop that carries a dependence, and inside one that cannot be analysed. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(43), steps = opaque(4);
  double(*a)[n] = (void *)doubles(n * n), (*b)[n] = (void *)doubles(n * n), (*c)[n] = (void *)doubles(n * n);
  double *x = doubles(n), *y = doubles(n);
  for (int t = 0; t < steps; t++) { // raised: gemv; ran: 1
    for (int i = 0; i < n; i++) {
      y[i] = 0;
      for (int j = 0; j < n; j++) y[i] += a[i][j] * x[j];
    }
    for (int i = 0; i < n; i++) x[i] = y[i] / (t + 2);
  }
  result('d', x, n);
  for (int t = 0; t < steps; t++) { // left: call
    for (int i = 0; i < n; i++) // raised: gemm; ran: 4
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
    fflush(stdout);
  }
  result('d', c, n * n);
  double(*batch)[n][n] = (void *)doubles(steps * n * n);
  for (int t = 1; t < steps; t++) // raised: contraction; ran: 1
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) c[i][j] += batch[t][i][k] * batch[t - 1][k][j];
  result('d', c, n * n);
}
