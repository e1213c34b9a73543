/* The lower triangle of C = alpha A A' + beta C. */
#include "harness.h"

static void syrk(int m, int n, double alpha, double A[N][M], double beta, double C[N][N]) {
#ifdef BY_HAND
  cblas_dsyrk(ROWS, LOWER, PLAIN, n, m, alpha, A, m, beta, C, n);
#else
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++)
      C[i][j] *= beta;
    for (int k = 0; k < m; k++)
      for (int j = 0; j <= i; j++)
        C[i][j] += alpha * A[i][k] * A[j][k];
  }
#endif
}

int main(void) {
  void *A = random_doubles(N * M), *C = random_doubles(N * N);
  start_clock();
  syrk(M, N, 0.7, A, 1.3, C);
  stop_clock();
  report_doubles(C, N * N);
}
