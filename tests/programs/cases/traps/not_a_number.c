/* A factor of zero still spreads NaN and infinity; BLAS skips those operands, the C loops do not. */
// calls: dgemm 1
#include "case.h"

__attribute__((noinline)) void update(int n, double alpha, double beta, double a[n][n], double b[n][n], double c[n][n]) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 2
    for (int j = 0; j < n; j++) {
      c[i][j] *= beta;
      for (int k = 0; k < n; k++) c[i][j] += alpha * a[i][k] * b[k][j];
    }
}

int main(void) {
  int n = opaque(200);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n), *d = doubles(n * n);
  c[5] = NAN, c[777] = INFINITY;
  update(n, 1, opaque(0), (void *)a, (void *)b, (void *)c), result('d', c, n * n);
  a[3 * n + 9] = NAN;
  update(n, opaque(0), 1, (void *)a, (void *)b, (void *)d), result('d', d, n * n);
}
