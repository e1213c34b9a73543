/* Pearson's correlation of M variables, from the N samples that are the rows of X. It standardises X in place.
   A variable that hardly varies is not scaled. */
#include "harness.h"

static void correlation(int m, int n, double negligible, double X[N][M], double mean[M], double spread[M],
                        double R[M][M]) {
#ifdef BY_HAND
  double ones[N], squares[M] = {0}, scale[M];
  for (int s = 0; s < n; s++)
    ones[s] = 1;
  apply(TRANSPOSED, n, m, 1.0 / n, X, ones, 0, mean);
  for (int s = 0; s < n; s++)
    for (int v = 0; v < m; v++)
      squares[v] += (X[s][v] - mean[v]) * (X[s][v] - mean[v]);
  for (int v = 0; v < m; v++) {
    spread[v] = sqrt(squares[v] / n);
    spread[v] = spread[v] > negligible ? spread[v] : 1;
    scale[v] = 1 / (sqrt(n) * spread[v]);
  }
  for (int s = 0; s < n; s++)
    for (int v = 0; v < m; v++)
      X[s][v] = (X[s][v] - mean[v]) * scale[v];
  cblas_dsyrk(ROWS, LOWER, TRANSPOSED, m, n, 1, X, m, 0, R, m);
  mirror(m, R);
  for (int v = 0; v < m; v++)
    R[v][v] = 1;
#else
  for (int v = 0; v < m; v++) {
    mean[v] = 0;
    for (int s = 0; s < n; s++)
      mean[v] += X[s][v];
    mean[v] /= n;
  }
  for (int v = 0; v < m; v++) {
    spread[v] = 0;
    for (int s = 0; s < n; s++)
      spread[v] += (X[s][v] - mean[v]) * (X[s][v] - mean[v]);
    spread[v] = sqrt(spread[v] / n);
    spread[v] = spread[v] > negligible ? spread[v] : 1;
  }
  for (int s = 0; s < n; s++)
    for (int v = 0; v < m; v++)
      X[s][v] = (X[s][v] - mean[v]) / (sqrt(n) * spread[v]);
  for (int v = 0; v < m; v++) {
    R[v][v] = 1;
    for (int w = v + 1; w < m; w++) {
      R[v][w] = 0;
      for (int s = 0; s < n; s++)
        R[v][w] += X[s][v] * X[s][w];
      R[w][v] = R[v][w];
    }
  }
#endif
}

int main(void) {
  void *X = random_doubles(N * M), *mean = zeros(sizeof(double[M])), *spread = zeros(sizeof(double[M]));
  void *R = zeros(sizeof(double[M][M]));
  start_clock();
  correlation(M, N, 1e-3, X, mean, spread, R);
  stop_clock();
  report_doubles(R, M * M);
}
