/* One matrix product in all six loop orders. */
// options: --always
#include "case.h"

#define I for (int i = 0; i < m; i++)
#define J for (int j = 0; j < n; j++)
#define K for (int k = 0; k < p; k++)

int main(void) {
  int m = opaque(37), n = opaque(41), p = opaque(29);
  double(*a)[p] = (void *)doubles(m * p), (*b)[n] = (void *)doubles(p * n), (*c)[n] = (void *)doubles(m * n);
  I J K c[i][j] += a[i][k] * b[k][j]; // raised: gemm; ran
  result('d', c, m * n);
  I K J c[i][j] += b[k][j] * a[i][k]; // raised: gemm; ran
  result('d', c, m * n);
  J I K c[i][j] = c[i][j] + a[i][k] * b[k][j]; // raised: gemm; ran
  result('d', c, m * n);
  J K I c[i][j] = a[i][k] * b[k][j] + c[i][j]; // raised: gemm; ran
  result('d', c, m * n);
  K I J c[i][j] = b[k][j] * a[i][k] + c[i][j]; // raised: gemm; ran
  result('d', c, m * n);
  K J I c[i][j] -= a[i][k] * b[k][j]; // raised: gemm; ran
  result('d', c, m * n);
}
