/* Matrices at offsets in one buffer, and planes of one array. */
// options: --always
#include "case.h"

NOINLINE void in_workspace(int m, int n, int p, double *work, int a, int b, int c) {
  for (int i = 0; i < m; i++) // raised: gemm; ran: 1; declined: overlap
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) work[c + i * n + j] += work[a + i * p + k] * work[b + k * n + j];
}

NOINLINE void planes(int rows, int columns, double t[3][rows][columns], int n, int from, int to) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) t[2][i][j] += t[0][i][k] * t[1][k][j];
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) {
      t[to][i][j] = 0;
      for (int k = 0; k < n; k++) t[to][i][j] += t[from][i][k] * t[from][k][j];
    }
}

int main(void) {
  int m = opaque(13), n = opaque(17), p = opaque(11), size = 3 * n * n;
  double *work = doubles(size);
  in_workspace(m, n, p, work, 0, m * p, m * p + p * n), result('d', work, size);
  in_workspace(m, n, p, work, 0, m * p, m * p + p * n - 1), result('d', work, size);
  planes(m, n, (void *)work, p, opaque(2), opaque(0)), result('d', work, size);
}
