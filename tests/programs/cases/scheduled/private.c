/* Loops that only a buffer or a reduction ties together run on threads. */
// options: --always
#include "case.h"

NOINLINE void transform(int n, double a[n][n][n], double c[n][n], double *row) {
  for (int r = n - 1; r >= 0; r--) // raised: gemm; ran
    for (int q = 0; q < n; q++) {
      for (int p = 0; p < n; p++) {
        row[p] = 0;
        for (int s = 0; s < n; s++) row[p] += a[r][q][s] * c[s][p];
      }
      for (int p = 0; p < n; p++) a[r][q][p] = row[p];
    }
}

/* Each element of the buffer is left by another iteration. */
NOINLINE void shrinking(int n, double a[n][n], double *row) {
  for (int i = 0; i < n; i++) { // ran
    for (int j = i; j < n; j++) row[j] = a[i][j] * a[i][j];
    for (int j = i; j < n; j++) a[i][j] = row[n - 1 - j + i];
  }
}

/* The first element comes from the caller, and then from the iteration before. */
NOINLINE void not_private(int n, double a[n][n], double *row) {
  for (int i = 0; i < n; i++) { // ran
    for (int j = 1; j < n; j++) row[j] = a[i][j];
    for (int j = 1; j < n; j++) a[i][j] = row[j] - row[j - 1];
    row[0] = a[i][n - 1];
  }
}

NOINLINE double statistics(int n, double a[n][n], double *columns, int *counts) {
  double energy = 0, most = -2;
  int positive = 0;
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j < n; j++) {
      double v = exp(a[i][j]) - 1;
      energy += v * v;
      columns[j] += v;
      positive += v > 0;
      if (v > most) most = v;
    }
  *counts = positive;
  return energy + most;
}

NOINLINE unsigned checksum(int n, const unsigned *x) {
  unsigned sum = 7;
  for (int i = 0; i < n; i++) // loops; ran
    for (int j = 0; j < i; j++) sum += x[i] ^ x[j] >> 3;
  return sum;
}

int main(void) {
  for (int n = opaque(1); n < 80; n += 1 + n) {
    void *a = doubles(n * n * n), *c = doubles(n * n), *row = doubles(n);
    int count;
    transform(n, a, c, row), result('d', a, n * n * n), result('d', row, n);
    shrinking(n, c, row), result('d', c, n * n), result('d', row, n);
    not_private(n, c, row), result('d', c, n * n), result('d', row, n);
    double total = statistics(n, c, row, &count);
    result('d', &total, 1), result('d', row, n), result('i', &count, 1);
    count = checksum(n, bytes(4 * n)), result('i', &count, 1);
  }
}
