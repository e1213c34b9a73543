/* A variable-length array keeps the length that it was declared with. */
// options: --always
#include "case.h"

NOINLINE void multiply(int n, double a[n][n], double b[n][n], double c[n][n]) {
  n -= 9;
  for (int i = 0; i < n; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}

int main(void) {
  int n = opaque(40), size = n * n;
  double *a = doubles(size), *b = doubles(size), *c = doubles(size);
  multiply(n, (void *)a, (void *)b, (void *)c), result('d', c, size);
  double cube[3][n / 2][n + 1];
  memset(cube, 0, sizeof cube);
  n = opaque(11);
  for (int i = 0; i < 3; i++) // loops; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) cube[i][j][k] = a[j * n + k] + i;
  result('d', cube, sizeof cube / sizeof(double));
}
