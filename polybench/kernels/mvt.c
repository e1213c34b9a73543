/* u += A x and v += A' y. */
#include "harness.h"

static void two_updates(int n, double A[N][N], double x[N], double y[N], double u[N], double v[N]) {
#ifdef BY_HAND
  apply(PLAIN, n, n, 1, A, x, 1, u);
  apply(TRANSPOSED, n, n, 1, A, y, 1, v);
#else
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      u[i] += A[i][j] * x[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      v[i] += A[j][i] * y[j];
#endif
}

int main(void) {
  void *A = random_doubles(N * N), *x = random_doubles(N), *y = random_doubles(N);
  void *u = random_doubles(N), *v = random_doubles(N);
  start_clock();
  two_updates(N, A, x, y, u, v);
  stop_clock();
  report_doubles(u, N);
  report_doubles(v, N);
}
