/* The lower triangle of C = alpha A B' + alpha B A' + beta C. */
#include "harness.h"

static void syr2k(int m, int n, double alpha, double A[N][M], double B[N][M], double beta, double C[N][N]) {
#ifdef BY_HAND
  cblas_dsyr2k(ROWS, LOWER, PLAIN, n, m, alpha, A, m, B, m, beta, C, n);
#else
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++)
      C[i][j] *= beta;
    for (int k = 0; k < m; k++)
      for (int j = 0; j <= i; j++)
        C[i][j] += alpha * A[i][k] * B[j][k] + alpha * B[i][k] * A[j][k];
  }
#endif
}

int main(void) {
  void *A = random_doubles(N * M), *B = random_doubles(N * M), *C = random_doubles(N * N);
  start_clock();
  syr2k(M, N, 0.7, A, B, 1.3, C);
  stop_clock();
  report_doubles(C, N * N);
}
