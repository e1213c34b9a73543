/* The sample covariance of M variables, from the N samples that are the rows of X. It centres X in place. */
#include "harness.h"

static void covariance(int m, int n, double X[N][M], double mean[M], double C[M][M]) {
#ifdef BY_HAND
  double ones[N];
  for (int s = 0; s < n; s++)
    ones[s] = 1;
  apply(TRANSPOSED, n, m, 1.0 / n, X, ones, 0, mean);
  for (int s = 0; s < n; s++)
    cblas_daxpy(m, -1, mean, 1, X[s], 1);
  cblas_dsyrk(ROWS, LOWER, TRANSPOSED, m, n, 1.0 / (n - 1), X, m, 0, C, m);
  mirror(m, C);
#else
  for (int v = 0; v < m; v++) {
    mean[v] = 0;
    for (int s = 0; s < n; s++)
      mean[v] += X[s][v];
    mean[v] /= n;
  }
  for (int s = 0; s < n; s++)
    for (int v = 0; v < m; v++)
      X[s][v] -= mean[v];
  for (int v = 0; v < m; v++)
    for (int w = v; w < m; w++) {
      C[v][w] = 0;
      for (int s = 0; s < n; s++)
        C[v][w] += X[s][v] * X[s][w];
      C[v][w] /= n - 1;
      C[w][v] = C[v][w];
    }
#endif
}

int main(void) {
  void *X = random_doubles(N * M), *mean = zeros(sizeof(double[M])), *C = zeros(sizeof(double[M][M]));
  start_clock();
  covariance(M, N, X, mean, C);
  stop_clock();
  report_doubles(C, M * M);
}
