/* Each kind of generated kernel, at sizes that fill no tile. */
// options: --target=cuda --blas=none
#include "case.h"

NOINLINE double relax(int steps, int n, double a[n][n], double b[n][n]) {
  double change = 0;
  for (int t = 0; t < steps; t++) { // gpu: serial, tiles, loops, terms, reduction
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) b[i][j] = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) change += fabs(b[i][j] - a[i][j]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) a[i][j] = b[i][j];
  }
  return change;
}

NOINLINE void turn(int m, int n, const short *from, short *to) {
  for (int i = 0; i < m; i++) // gpu: tiles
    for (int j = 0; j < n; j++) to[j * m + i] = from[i * n + j];
}

NOINLINE void filter(int n, const float *x, const float *taps, float *y) {
  for (int i = 0; i < n; i++) // gpu: tiles
    for (int k = 0; k < 9; k++) y[i] += taps[k] * x[i + 8 - k];
}

NOINLINE void shortest(int m, int n, int p, int a[m][p], int b[p][n], int c[m][n]) {
  for (int i = 0; i < m; i++) // gpu: product
    for (int j = 0; j < n; j++)
      for (int k = p - 1; k >= i / 4; k--) c[i][j] = a[i][k] + b[k][j] < c[i][j] ? a[i][k] + b[k][j] : c[i][j];
}

NOINLINE void convolve(int f, int c, int n, float in[c][n][n], float w[f][c][3][3], float out[f][n][n]) {
  for (int o = 0; o < f; o++) // gpu: product
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        for (int i = 0; i < c; i++)
          for (int u = 0; u < 3; u++)
            for (int v = 0; v < 3; v++)
              if (y + u >= 1 && y + u <= n && x + v >= 1 && x + v <= n)
                out[o][y][x] += in[i][y + u - 1][x + v - 1] * w[o][i][u][v];
}

NOINLINE void extremes(int m, int n, float a[m][n], int b[m][n], float *greatest, int *least) {
  for (int i = 0; i < m; i++) // gpu: reduction
    for (int j = i; j < n; j++) {
      greatest[i] = a[i][j] > greatest[i] ? a[i][j] : greatest[i];
      least[i] = b[i][j] < least[i] ? b[i][j] : least[i];
    }
}

/* Its temporaries stay in each thread, and do not become n by n arrays. */
NOINLINE void forces(int n, const double *x, double *force) {
  for (int i = 0; i < n; i++) { // gpu: loops
    double own[2] = {0, 0};
    for (int j = 0; j < n; j++) {
      double distance = x[j] - x[i], weight = 1 / sqrt(distance * distance + 1);
      own[0] += distance * weight, own[1] += weight * weight;
    }
    force[i] = own[0] / own[1];
  }
}

NOINLINE void columns(int n, double a[n][n]) {
  for (int i = n - 2; i >= 0; i--) // gpu: loops
    for (int j = 0; j < n; j++) a[i][j] += 0.5 * a[i + 1][j];
}

int main(void) {
  int n = opaque(67), m = opaque(83);
  double *a = doubles(n * n), change = relax(3, n, (void *)a, (void *)doubles(n * n));
  columns(n, (void *)a);
  result('d', a, n * n), result('d', &change, 1);
  forces(n, doubles(n), a);
  result('d', a, n);

  short *turned = bytes(2 * m * n);
  turn(m, n, bytes(2 * m * n), turned);
  result('b', turned, 2 * m * n);
  int *c = ints(m * n, 0, 999), *lengths = ints(m * n, 0, 999);
  shortest(m, n, 19, (void *)lengths, (void *)(lengths + m * 19), (void *)c);
  float *y = floats(m * n), *x = floats(20 * 300);
  filter(m * 7, x + 9, x, y);
  convolve(18, 2, 9, (void *)x, (void *)(x + 2 * 81), (void *)(y + m * 7));
  x[400] = NAN;
  extremes(20, 300, (void *)x, (void *)ints(20 * 300, -999, 999), y, c);
  result('f', y, m * n), result('i', c, m * n);
}
