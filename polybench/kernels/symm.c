/* C = alpha S B + beta C, where S is symmetric and only its lower triangle is read. */
#include "harness.h"

static void symm(int m, int n, double alpha, double S[M][M], double B[M][N], double beta, double C[M][N]) {
#ifdef BY_HAND
  cblas_dsymm(ROWS, LEFT, LOWER, m, n, alpha, S, m, B, n, beta, C, n);
#else
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double left_of_diagonal = 0;
      for (int k = 0; k < i; k++) {
        C[k][j] += alpha * S[i][k] * B[i][j];
        left_of_diagonal += S[i][k] * B[k][j];
      }
      C[i][j] = beta * C[i][j] + alpha * S[i][i] * B[i][j] + alpha * left_of_diagonal;
    }
#endif
}

int main(void) {
  void *S = random_doubles(M * M), *B = random_doubles(M * N), *C = random_doubles(M * N);
  start_clock();
  symm(M, N, 0.7, S, B, 1.3, C);
  stop_clock();
  report_doubles(C, M * N);
}
