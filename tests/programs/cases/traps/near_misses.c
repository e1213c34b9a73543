/* Loops that look like a matrix product and are not one. */
// options: --always
#include "case.h"

#define NEST for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)

int main(void) {
  int n = opaque(160);
  double(*a)[n] = (void *)doubles(n * n), (*b)[n] = (void *)doubles(n * n), (*c)[n] = (void *)doubles(n * n);
  NEST c[i][j] += a[i][k] * b[k][i]; // raised: dot; ran
  result('d', c, n * n);
  NEST c[i][j] = a[i][k] * b[k][j]; // loops; ran
  result('d', c, n * n);
  NEST c[i][j] += a[i][k] + b[k][j]; // loops; ran
  result('d', c, n * n);
  NEST c[i][j] = a[i][k] * b[k][j] - c[i][j]; // loops; ran
  result('d', c, n * n);
  NEST c[i][j] = 0.5 * c[i][j] + a[i][k] * b[k][j]; // loops; ran
  result('d', c, n * n);
  NEST if (k != i) c[i][j] += a[i][k] * b[k][j]; // loops; ran
  result('d', c, n * n);
  NEST c[i][j] += a[i][k] * c[k][j] / n; // loops; ran
  result('d', c, n * n);
}
