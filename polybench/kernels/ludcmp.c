/* Solves A x = b: factorises A = L U in place without pivoting, then solves L y = b and U x = y. */
#include "harness.h"

static void solve(int n, double A[N][N], double b[N], double y[N], double x[N]) {
#ifdef BY_HAND
  long order = n, one = 1, pivots[N], status = 0;
  dgetrf_(&order, &order, A, &order, pivots, &status);
  memcpy(x, b, n * sizeof *x);
  dgetrs_("T", &order, &one, A, &order, pivots, x, &order, &status, 1);
#else
  for (int row = 0; row < n; row++) {
    for (int column = 0; column < row; column++) {
      double rest = A[row][column];
      for (int k = 0; k < column; k++)
        rest -= A[row][k] * A[k][column];
      A[row][column] = rest / A[column][column];
    }
    for (int column = row; column < n; column++) {
      double rest = A[row][column];
      for (int k = 0; k < row; k++)
        rest -= A[row][k] * A[k][column];
      A[row][column] = rest;
    }
  }
  for (int row = 0; row < n; row++) {
    double rest = b[row];
    for (int k = 0; k < row; k++)
      rest -= A[row][k] * y[k];
    y[row] = rest;
  }
  for (int row = n - 1; row >= 0; row--) {
    double rest = y[row];
    for (int k = row + 1; k < n; k++)
      rest -= A[row][k] * x[k];
    x[row] = rest / A[row][row];
  }
#endif
}

int main(void) {
  void *A = dominant_matrix(N, N), *b = random_doubles(N);
  void *y = zeros(sizeof(double[N])), *x = zeros(sizeof(double[N]));
  start_clock();
  solve(N, A, b, y, x);
  stop_clock();
  report_doubles(x, N);
}
