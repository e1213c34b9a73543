/* Replaces the lower triangle of a positive definite A by L, where A = L L', a row at a time. */
#include "harness.h"

static void cholesky(int n, double A[N][N]) {
#ifdef BY_HAND
  long order = n, status = 0;
  dpotrf_("U", &order, A, &order, &status, 1);
#else
  for (int row = 0; row < n; row++) {
    for (int column = 0; column < row; column++) {
      for (int k = 0; k < column; k++)
        A[row][column] -= A[row][k] * A[column][k];
      A[row][column] /= A[column][column];
    }
    for (int k = 0; k < row; k++)
      A[row][row] -= A[row][k] * A[row][k];
    A[row][row] = sqrt(A[row][row]);
  }
#endif
}

int main(void) {
  void *A = dominant_matrix(N, N);
  start_clock();
  cholesky(N, A);
  stop_clock();
  report_doubles(A, N * N);
}
