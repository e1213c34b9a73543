/* Operands and sums that are kept one block at a time, over several blocks in every direction. */
// options: --always
#include "case.h"

static double **rows(int count, int length) {
  double **m = malloc(count * sizeof *m);
  for (int i = 0; i < count; i++) m[i] = doubles(length + i % 3);
  return m;
}

static void show(double **m, int count, int length) {
  for (int i = 0; i < count; i++) result('d', m[i], length);
}

int main(void) {
  int l = opaque(5), m = opaque(37), n = opaque(35), p = opaque(19);
  double **u = rows(m, m), **v = rows(m, n), **w = rows(m, m);
  double *a = doubles(l * l * m * p), *b = doubles(p * n), *x = doubles(m), *y = doubles(n);
  float *f = floats(l * l * m * n);

  for (int i = m - 1; i > 0; i--) // raised: gemm; ran: 1
    for (int k = p - 1; k >= 2; k--)
      for (int j = 1; j < n; j++) w[i][j] += u[i][k] * v[k][j - 1];
  show(w, m, m);
  for (int i = 0; i < m; i++) // raised: syrk; ran: 1
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < p; k++) w[i][j] += u[i][k] * u[j][k];
  show(w, m, m);
  for (int i = 0; i < m; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) {
      double s = 0;
      for (int k = 0; k < p; k++) s += a[i * p + k] * v[k][j];
      w[i][j] = s;
    }
  show(w, m, m);
  for (int i = 0; i < p; i++) // raised: trsm; ran: 1
    for (int j = 0; j < n; j++)
      for (int k = 0; k < i; k++) w[i][j] -= u[i][k] * w[k][j];
  show(w, m, m);

  for (int g = 0; g < l; g++) // raised: contraction; ran: 1
    for (int h = 0; h < l; h++)
      for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
          double s = 0;
          for (int k = 0; k < p; k++) s += a[((g * l + h) * m + i) * p + k] * b[k * n + j];
          f[((h * l + g) * m + i) * n + j] = s;
        }
  result('f', f, l * l * m * n);
  for (int i = 0; i < m; i++) { // raised: gemm; ran: 1
    double scale = x[i]++;
    for (int j = 0; j < n; j++) {
      double s = 0;
      for (int k = 0; k < p; k++) s += a[i * p + k] * b[k * n + j];
      f[i * n + j] = s * scale;
    }
    x[i] *= f[i * n];
  }
  result('f', f, m * n), result('d', x, m);
  for (int i = 0; i < m; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) {
      double s = 0;
      for (int k = 0; k < p; k++) s += a[i * p + k] * b[k * n + j];
      y[j] = y[j] / 2 + s * s;
    }
  result('d', y, n);
  /* Each row needs a later column of the one before, so only the rows are cut. */
  for (int i = 1; i < m; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n - 1; j++) {
      double s = 0;
      for (int k = 0; k < p; k++) s += a[i * p + k] * b[k * n + j];
      f[i * n + j] = f[(i - 1) * n + j + 1] / 2 + s * s;
    }
  result('f', f, m * n);
}
