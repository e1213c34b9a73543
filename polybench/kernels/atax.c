/* y = A' (A x). */
#include "harness.h"

static void normal_product(int m, int n, double A[M][N], double x[N], double Ax[M], double y[N]) {
#ifdef BY_HAND
  apply(PLAIN, m, n, 1, A, x, 0, Ax);
  apply(TRANSPOSED, m, n, 1, A, Ax, 0, y);
#else
  for (int j = 0; j < n; j++)
    y[j] = 0;
  for (int i = 0; i < m; i++) {
    Ax[i] = 0;
    for (int j = 0; j < n; j++)
      Ax[i] += A[i][j] * x[j];
    for (int j = 0; j < n; j++)
      y[j] += A[i][j] * Ax[i];
  }
#endif
}

int main(void) {
  void *A = random_doubles(M * N), *x = random_doubles(N);
  void *Ax = zeros(sizeof(double[M])), *y = zeros(sizeof(double[N]));
  start_clock();
  normal_product(M, N, A, x, Ax, y);
  stop_clock();
  report_doubles(y, N);
}
