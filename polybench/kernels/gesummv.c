/* y = alpha A x + beta B x. */
#include "harness.h"

static void gesummv(int n, double alpha, double A[N][N], double beta, double B[N][N], double x[N], double Ax[N],
                    double y[N]) {
#ifdef BY_HAND
  apply(PLAIN, n, n, alpha, A, x, 0, y);
  apply(PLAIN, n, n, beta, B, x, 1, y);
#else
  for (int i = 0; i < n; i++) {
    Ax[i] = 0;
    y[i] = 0;
    for (int j = 0; j < n; j++) {
      Ax[i] += A[i][j] * x[j];
      y[i] += B[i][j] * x[j];
    }
    y[i] = alpha * Ax[i] + beta * y[i];
  }
#endif
}

int main(void) {
  void *A = random_doubles(N * N), *B = random_doubles(N * N), *x = random_doubles(N);
  void *Ax = zeros(sizeof(double[N])), *y = zeros(sizeof(double[N]));
  start_clock();
  gesummv(N, 0.7, A, 1.3, B, x, Ax, y);
  stop_clock();
  report_doubles(y, N);
}
