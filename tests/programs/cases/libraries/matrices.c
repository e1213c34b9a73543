/* Every transposition reaches gemm, as parts of larger matrices, and down to a single row, column or term. */
// calls: sgemm 7, dgemm 10
#include "case.h"

NOINLINE void plain(int m, int n, int k, int ld, double alpha, double a[][ld], double b[][ld], double c[][ld]) {
  for (int i = 0; i < m; i++) // ran: 5
    for (int j = 0; j < n; j++)
      for (int l = 0; l < k; l++) c[i + 1][j + 2] += alpha * a[i + 3][l] * b[l][j + 1];
}

NOINLINE void left(int m, int n, int k, int ld, float a[][ld], float b[][ld], float c[][ld]) {
  for (int i = 0; i < m; i++) // ran: 5
    for (int j = 0; j < n; j++)
      for (int l = 0; l < k; l++) c[i][j] -= a[l][i] * b[l][j];
}

NOINLINE void right(int m, int n, int k, int ld, double a[][ld], double b[][ld], double c[][ld]) {
  for (int i = 0; i < m; i++) // ran: 5
    for (int j = 0; j < n; j++) {
      c[j][i] = 0;
      for (int l = 0; l < k; l++) c[j][i] += a[i][l] * b[j][l];
    }
}

NOINLINE void batched(int count, int n, float a[][n][n], float b[][n][n], float c[][n][n]) {
  for (int t = 0; t < count; t++) // ran: 2
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int l = 0; l < n; l++) c[t][i][j] += a[t][i][l] * b[t][l][j];
}

int main(void) {
  int ld = opaque(160), all = ld * ld, shapes[][3] = {{131, 149, 97}, {1, 150, 150}, {150, 1, 150}, {150, 150, 1}, {17, 17, 17}};
  void *a = doubles(all), *b = doubles(all), *x = floats(3 * all), *y = floats(3 * all);
  for (volatile int at = 0; at < 5; at++) {
    int m = shapes[at][0], n = shapes[at][1], k = shapes[at][2];
    double *c = doubles(all);
    float *z = floats(all);
    plain(m, n, k, ld, 1.5, a, b, (void *)c), result('d', c, all);
    left(m, n, k, ld, x, y, (void *)z), result('f', z, all);
    c[0] = NAN;
    right(m, n, k, ld, a, b, (void *)c), result('d', c, all);
  }
  float *z = floats(3 * all);
  batched(opaque(3), opaque(131), x, y, (void *)z), result('f', z, 3 * all);
  batched(opaque(70), opaque(33), x, y, (void *)z), result('f', z, 3 * all);
}
