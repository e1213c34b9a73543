/* Solves L x = b by forward substitution. */
#include "harness.h"

static void substitute(int n, double L[N][N], double b[N], double x[N]) {
#ifdef BY_HAND
  memcpy(x, b, n * sizeof *x);
  cblas_dtrsv(ROWS, LOWER, PLAIN, NON_UNIT, n, L, n, x, 1);
#else
  for (int row = 0; row < n; row++) {
    x[row] = b[row];
    for (int k = 0; k < row; k++)
      x[row] -= L[row][k] * x[k];
    x[row] /= L[row][row];
  }
#endif
}

int main(void) {
  void *L = dominant_matrix(N, N), *b = random_doubles(N), *x = zeros(sizeof(double[N]));
  start_clock();
  substitute(N, L, b, x);
  stop_clock();
  report_doubles(x, N);
}
