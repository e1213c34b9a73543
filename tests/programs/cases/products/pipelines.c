/* Several operations in one marked region, with their scalings and initialisations, at the default thresholds. */
#include "case.h"

enum { ROOM = 80 };
typedef double Matrix[ROOM][ROOM];

NOINLINE void two_products(int m, int n, double alpha, double beta, Matrix a, Matrix b, Matrix middle, Matrix c) {
  int i, j, k;
#pragma scop
  for (i = 0; i < m; i++) // raised: gemm; ran: 1
    for (j = 0; j < n; j++) {
      middle[i][j] = 0;
      for (k = 0; k < m; k++) middle[i][j] += alpha * a[i][k] * b[k][j];
    }
  for (i = 0; i < m; i++) {
    for (j = 0; j < m; j++) c[i][j] *= beta;
    for (k = 0; k < n; k++)
      for (j = 0; j < m; j++) c[i][j] += middle[i][k] * b[j][k];
  }
#pragma endscop
}

NOINLINE void both_ways(int m, int n, Matrix a, const double *x, double *y, double *z) {
  int i, j;
#pragma scop
  for (j = 0; j < n; j++) z[j] = 0; // raised: gemv, vecmat, ger; ran: 1
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++) a[i][j] = a[i][j] + y[i] * x[j] + x[i] * y[j];
  for (i = 0; i < m; i++) {
    y[i] = 0;
    for (j = 0; j < n; j++) y[i] = y[i] + a[i][j] * x[j];
    for (j = 0; j < n; j++) z[j] = z[j] + a[i][j] * y[i];
  }
#pragma endscop
}

int main(void) {
  int m = opaque(71), n = opaque(77), size = ROOM * ROOM;
  void *a = doubles(size), *b = doubles(size), *middle = doubles(size), *c = doubles(size);
  double *x = doubles(ROOM), *y = doubles(ROOM), *z = doubles(ROOM);
  two_products(m, n, 1.5, 1.25, a, b, middle, c), result('d', middle, size), result('d', c, size);
  both_ways(m, n, a, x, y, z), result('d', a, size), result('d', y, ROOM), result('d', z, ROOM);
}
