/* Vectors go across recurrences: abreast if those are independent, and staggered if not. */
// options: --always
#include "case.h"

NOINLINE void relaxation(int steps, int n, double a[n][n]) {
  for (int t = 0; t < steps; t++) // loops; ran
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        double sum = 0;
        for (int u = -1; u <= 1; u++)
          for (int v = -1; v <= 1; v++) sum += a[i + u][j + v];
        a[i][j] = sum / 9;
      }
}

/* The rows have a constant length, and only their inside is swept. */
NOINLINE void downwards(int steps, float *a) {
  enum { n = 70 };
  for (int t = 0; t < steps; t++) // loops; ran
    for (int j = n - 2; j > 0; j--)
      for (int i = n - 2; i > 0; i--) {
        float mean = (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[(i - 1) * n + j + 1]) / 4;
        a[i * n + j] += 0.9f * (mean - a[i * n + j]); // noted: in lockstep
      }
}

NOINLINE void triangle(int n, double a[n][n]) {
  for (int i = 0; i < n; i++) // loops; ran
    for (int j = 1; j <= i; j++) a[i][j] = 0.5 * (a[i][j] + a[i][j - 1]); // noted: in lockstep
}

NOINLINE void filters(int n, float x[n][n], float y[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++) { // loops; ran
    float last = 0, before = 0;
    for (int j = 0; j < n; j++) {
      y[i][j] = x[i][j] + 0.5f * last - 0.25f * before; // noted: in lockstep
      before = last, last = y[i][j];
    }
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) x[i][j] *= y[i][j];
  for (int j = 0; j < n; j++) {
    float last = 0;
    for (int i = n - 1; i >= 0; i--) {
      if (x[i][j] > 0) last = 0.5f * last + x[i][j]; // noted: in lockstep
      if (last > 1) y[i][j] = last;
    }
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) x[i][j] = y[i][j] * j;
#pragma endscop
}

/* Both buffers keep what the last column left in them. */
NOINLINE void tridiagonal(int n, double u[n][n], double *p, double *q) {
  for (int i = 0; i < n; i++) { // loops; ran
    p[0] = 0.25, q[0] = u[0][i];
    for (int j = 1; j < n; j++) {
      double pivot = 4 - p[j - 1]; // noted: in lockstep
      p[j] = 1 / pivot;
      q[j] = (u[j][i] - q[j - 1]) / pivot;
    }
    for (int j = n - 2; j >= 0; j--) u[j][i] = q[j] - p[j] * u[j + 1][i];
  }
}

NOINLINE void alignment(int n, const int *a, const int *b, int t[n][n]) {
  for (int i = 1; i < n; i++) // loops; ran
    for (int j = 1; j < n; j++) {
      int diagonal = t[i - 1][j - 1] + (a[i] == b[j]), side = t[i - 1][j] > t[i][j - 1] ? t[i - 1][j] : t[i][j - 1];
      t[i][j] = diagonal > side ? diagonal : side; // noted: as a wavefront
    }
}

int main(void) {
  for (int n = opaque(1); n < 200; n += 1 + n) {
    int steps = opaque(n % 5 + 1);
    void *a = doubles(n * n), *p = doubles(n), *q = doubles(n), *f, *g = floats(n * n), *t = ints(n * n, 0, 2);
    relaxation(steps, n, a), result('d', a, n * n);
    downwards(steps, f = floats(70 * 70)), result('f', f, 70 * 70);
    triangle(n, a = doubles(n * n)), result('d', a, n * n);
    filters(n, f = floats(n * n), g), result('f', f, n * n), result('f', g, n * n);
    tridiagonal(n, a, p, q), result('d', a, n * n), result('d', p, n), result('d', q, n);
    int *letters = ints(2 * n, 0, 3);
    alignment(n, letters, letters + n, t), result('i', t, n * n);
  }
}
