/* The reference BLAS skips elements that are zero. A NaN that meets one must still spread, and reach nothing else. */
// calls: dgemm 6, dgemv 12, dger 3
#include "case.h"

NOINLINE void product(int n, double a[n][n], double b[n][n], double c[n][n]) {
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}

NOINLINE void by_rows(int n, double a[n][n], double *x, double *y) {
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j < n; j++) y[i] += a[i][j] * x[j];
}

NOINLINE void by_columns(int n, double a[n][n], double *x, double *y) {
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j < n; j++) y[j] += x[i] * a[i][j];
}

NOINLINE void update(int n, double a[n][n], double *x, double *y) {
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j < n; j++) a[i][j] += x[i] * y[j];
}

int main(void) {
  for (volatile int size = 67; size < 300; size += 110) {
    int n = size, all = n * n;
    double *zeros = calloc(all, sizeof *zeros), *spoilt = doubles(all), *c;
    spoilt[3] = spoilt[all - 1] = NAN, spoilt[n - 1] = spoilt[40 * n + 20] = INFINITY;
    product(n, (void *)zeros, (void *)spoilt, (void *)(c = doubles(all))), result('d', c, all);
    product(n, (void *)spoilt, (void *)zeros, (void *)(c = doubles(all))), result('d', c, all);
    by_rows(n, (void *)spoilt, zeros, c = doubles(n)), result('d', c, n);
    by_rows(n, (void *)zeros, spoilt, c = doubles(n)), result('d', c, n);
    by_columns(n, (void *)spoilt, zeros, c = doubles(n)), result('d', c, n);
    by_columns(n, (void *)zeros, spoilt, c = doubles(n)), result('d', c, n);
    update(n, (void *)(c = doubles(all)), zeros, spoilt), result('d', c, all);
    update(n, (void *)(c = doubles(all)), spoilt, zeros), result('d', c, all);
    update(n, (void *)c, spoilt + n, zeros), result('d', c, all);
  }
}
