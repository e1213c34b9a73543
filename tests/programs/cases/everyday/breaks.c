/* A `break` on an affine condition is a bound of its loop. */
// options: --always
#include "case.h"

static void scale(int n, int limit, double *x) {
  for (int j = 0; j < n; j++) {
    if (j >= limit) return;
    x[j] *= 2;
  }
}

int main(void) {
  int n = opaque(37), i, j;
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n), *x = doubles(n), *y = doubles(n);
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++)
      for (int block = 0; block < n; block += 8)
        for (int k = block; k < block + 8; k++) {
          if (k >= n) break;
          c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
  i = 0;
  for (;;) { // raised: gemv; ran: 1
    if (i >= n) break;
    for (j = 0;; j++) {
      if (j < n) y[i] += a[i * n + j] * x[j];
      else break;
    }
    i++;
  }
  result('d', c, n * n), result('d', y, n), result('i', (int[]){i, j}, 2);
  double *p = c;
  for (i = 0; i < n; i++) { // loops; ran: 1
    p = c + i * n;
    for (j = 0; j < n - 5; j++) {
      *p++ += a[i * n + j];
      if (j == i) {
        y[i] += j;
        break;
      }
      if (j % 2) continue;
      b[i * n + j] = 0;
    }
  }
  result('d', b, n * n), result('d', c, n * n), result('d', y, n), result('i', (int[]){i, j, (int)(p - c)}, 3);
  for (int steps = 1; steps < opaque(4); steps++) {
    int t = 0;
    while (1) { // loops; ran: 3
      for (int k = 0; k < n; k++) y[k] = x[k] / 2 + t;
      double *old = x;
      x = y, y = old;
      if (++t >= steps) break;
    }
    result('d', x, n), result('i', &t, 1);
  }
  for (i = 0; i < n; i++) scale(n, i, a + i * n); // loops; ran: 1
  for (i = 0; i < n; i++) { // left: early-exit
    if (i % 2) continue;
    if (i > 6) break;
    a[i] += 1;
  }
  for (i = 0; i < n; i++) { // left: early-exit
    if (a[i] < 0) break;
    a[i] += 1;
  }
  result('d', a, n * n), result('i', &i, 1);
}
