/* A += a b' + c d', then x += beta A' y + z, then w += alpha A x. */
#include "harness.h"

static void gemver(int n, double A[N][N], double a[N], double b[N], double c[N], double d[N], double alpha,
                   double beta, double w[N], double x[N], double y[N], double z[N]) {
#ifdef BY_HAND
  cblas_dger(ROWS, n, n, 1, a, 1, b, 1, A, n);
  cblas_dger(ROWS, n, n, 1, c, 1, d, 1, A, n);
  apply(TRANSPOSED, n, n, beta, A, y, 1, x);
  cblas_daxpy(n, 1, z, 1, x, 1);
  apply(PLAIN, n, n, alpha, A, x, 1, w);
#else
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][j] = A[i][j] + a[i] * b[j] + c[i] * d[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x[i] += beta * A[j][i] * y[j];
  for (int i = 0; i < n; i++)
    x[i] += z[i];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      w[i] += alpha * A[i][j] * x[j];
#endif
}

int main(void) {
  void *A = random_doubles(N * N);
  void *a = random_doubles(N), *b = random_doubles(N), *c = random_doubles(N), *d = random_doubles(N);
  void *w = random_doubles(N), *x = random_doubles(N), *y = random_doubles(N), *z = random_doubles(N);
  start_clock();
  gemver(N, A, a, b, c, d, 0.7, 1.3, w, x, y, z);
  stop_clock();
  report_doubles(A, N * N);
  report_doubles(x, N);
  report_doubles(w, N);
}
