/* The two products in a step of the biconjugate gradient method: Ax = A x and yA = A' y. */
#include "harness.h"

static void both_sides(int m, int n, double A[N][M], double x[M], double y[N], double Ax[N], double yA[M]) {
#ifdef BY_HAND
  apply(TRANSPOSED, n, m, 1, A, y, 0, yA);
  apply(PLAIN, n, m, 1, A, x, 0, Ax);
#else
  for (int j = 0; j < m; j++)
    yA[j] = 0;
  for (int i = 0; i < n; i++) {
    Ax[i] = 0;
    for (int j = 0; j < m; j++) {
      yA[j] += y[i] * A[i][j];
      Ax[i] += A[i][j] * x[j];
    }
  }
#endif
}

int main(void) {
  void *A = random_doubles(N * M), *x = random_doubles(M), *y = random_doubles(N);
  void *Ax = zeros(sizeof(double[N])), *yA = zeros(sizeof(double[M]));
  start_clock();
  both_sides(M, N, A, x, y, Ax, yA);
  stop_clock();
  report_doubles(Ax, N);
  report_doubles(yA, M);
}
