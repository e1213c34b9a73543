/* B = alpha L' B, where L is lower triangular with ones on its diagonal. */
#include "harness.h"

static void trmm(int m, int n, double alpha, double L[M][M], double B[M][N]) {
#ifdef BY_HAND
  cblas_dtrmm(ROWS, LEFT, LOWER, TRANSPOSED, UNIT, m, n, alpha, L, m, B, n);
#else
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int k = i + 1; k < m; k++)
        B[i][j] += L[k][i] * B[k][j];
      B[i][j] *= alpha;
    }
#endif
}

int main(void) {
  void *L = random_doubles(M * M), *B = random_doubles(M * N);
  start_clock();
  trmm(M, N, 0.7, L, B);
  stop_clock();
  report_doubles(B, M * N);
}
