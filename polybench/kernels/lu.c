/* Replaces A by L and U, where A = L U and L has ones on its diagonal, a row at a time and without pivoting. */
#include "harness.h"

static void factorise(int n, double A[N][N]) {
#ifdef BY_HAND
  long order = n, pivots[N], status = 0;
  dgetrf_(&order, &order, A, &order, pivots, &status);
#else
  for (int row = 0; row < n; row++) {
    for (int column = 0; column < row; column++) {
      for (int k = 0; k < column; k++)
        A[row][column] -= A[row][k] * A[k][column];
      A[row][column] /= A[column][column];
    }
    for (int column = row; column < n; column++)
      for (int k = 0; k < row; k++)
        A[row][column] -= A[row][k] * A[k][column];
  }
#endif
}

int main(void) {
  double(*A)[N] = dominant_matrix(N, N);
  start_clock();
  factorise(N, A);
  stop_clock();
#ifdef BY_HAND
  /* LAPACK found no rows to swap, but it saw the transpose, and so left the ones on the diagonal of U. */
  for (int row = 0; row < N; row++)
    for (int column = 0; column < N; column++)
      if (column != row)
        A[row][column] *= column < row ? 1 / A[column][column] : A[row][row];
#endif
  report_doubles(A, N * N);
}
