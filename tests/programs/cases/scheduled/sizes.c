/* The paths that only real sizes take. */
#include "case.h"

/* No iteration reads `extra`, which is null. */
NOINLINE void staggered(int n, double a[n][n], int wanted[n][n], const double *extra) {
  for (int i = 1; i < n - 1; i++) // loops; ran
    for (int j = 1; j < n - 1; j++)
      a[i][j] = (a[i - 1][j + 1] + a[i][j - 1]) * 0.25 + (wanted[i][j] ? extra[j] : 0);
}

/* The rows of one call are a multiple of a page apart. */
NOINLINE void abreast(int n, int m, double a[n][m], double b[n][m]) {
  for (int i = 0; i < n; i++) // loops; ran: 2
    for (int j = 1; j < m; j++) a[i][j] = a[i][j - 1] * 0.5 + b[i][j]; // noted: in lockstep
}

NOINLINE void column_maxima(int n, int m, int a[n][m], int *most, int *sum) {
  for (int i = 0; i < n; i++) // loops; ran
    for (int j = 0; j < m; j++) {
      if (a[i][j] > most[j]) most[j] = a[i][j];
      sum[j] += a[i][j] & 7;
    }
}

/* Copies of the buffer would cost more than one row takes. */
NOINLINE void one_row(int n, int m, double a[n][m], double *row) {
  for (int i = 0; i < n; i++) { // loops; not called
    row[0] = a[i][0];
    for (int j = 1; j < m; j++) row[j] = row[j - 1] * 0.5 + a[i][j];
    for (int j = 0; j < m; j++) a[i][j] = row[m - 1 - j];
  }
}

int main(void) {
  int n = opaque(301);
  void *a = doubles(512 * n), *b = doubles(512 * n), *t = ints(512 * n, -99, 99), *most = ints(1024, -99, 0);
  staggered(n, a, calloc(n * n, sizeof(int)), 0), result('d', a, n * n);
  abreast(n, opaque(512), a, b), result('d', a, 512 * n);
  abreast(n, opaque(500), a, b), result('d', a, 512 * n);
  column_maxima(n, opaque(512), t, most, (int *)most + 512), result('i', most, 1024);
  one_row(opaque(1), 512 * n, a, b), result('d', a, 512 * n);
}
