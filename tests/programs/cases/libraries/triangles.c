/* Either triangle reaches syrk and syr2k, by rows and by columns, and the other triangle keeps its NaN. */
// calls: ssyrk 2, dsyrk 2, ssyr2k 2, dsyr2k 2
#include "case.h"

NOINLINE void lower(int n, int k, double alpha, double beta, double a[n][k], double c[n][n]) {
  for (int i = 0; i < n; i++) { // ran
    for (int j = 0; j <= i; j++) c[i][j] *= beta;
    for (int l = 0; l < k; l++)
      for (int j = 0; j <= i; j++) c[i][j] += alpha * a[i][l] * a[j][l];
  }
}

NOINLINE void upper(int n, int k, float a[k][n], float c[n][n]) {
  for (int i = 0; i < n; i++) // ran
    for (int j = i; j < n; j++) {
      c[i][j] = 0;
      for (int l = 0; l < k; l++) c[i][j] += a[l][i] * a[l][j];
    }
}

NOINLINE void lower_of_two(int n, int k, double alpha, double a[n][k], double b[n][k], double c[n][n]) {
  for (int i = 0; i < n; i++) // ran
    for (int l = 0; l < k; l++)
      for (int j = 0; j <= i; j++) c[i][j] += a[j][l] * alpha * b[i][l] + b[j][l] * alpha * a[i][l];
}

NOINLINE void upper_of_two(int n, int k, float a[k][n], float b[k][n], float c[n][n]) {
  for (int j = 0; j < n; j++) // ran
    for (int i = 0; i <= j; i++)
      for (int l = 0; l < k; l++) c[i][j] -= a[l][i] * b[l][j] + b[l][i] * a[l][j];
}

/* These are close to the routines, and are none of them. */
NOINLINE void near_misses(int n, int k, double a[n][k], double b[n][k], double c[n][n]) {
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j < i; j++)
      for (int l = 0; l < k; l++) c[i][j] += a[i][l] * a[j][l];
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j <= i; j++)
      for (int l = 0; l < k; l++) c[i][j] += a[i][l] * b[j][l];
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j <= i; j++)
      for (int l = 0; l < k; l++) c[i][j] += a[i][l] * b[j][l] - b[i][l] * a[j][l];
}

int main(void) {
  int n = opaque(203), k = opaque(67);
  double *a = doubles(n * k), *b = doubles(n * k), *c = doubles(n * n);
  float *x = floats(n * k), *y = floats(n * k), *z = floats(n * n);
  c[1] = z[1] = z[n] = NAN;
  for (volatile int spoilt = 0; spoilt < 2; spoilt++) {
    lower(n, k, 1.5, -0.5, (void *)a, (void *)c), result('d', c, n * n);
    lower_of_two(n, k, 0.75, (void *)a, (void *)b, (void *)c), result('d', c, n * n);
    near_misses(n, k, (void *)a, (void *)b, (void *)c), result('d', c, n * n);
    upper(n, k, (void *)x, (void *)z), result('f', z, n * n);
    upper_of_two(n, k, (void *)x, (void *)y, (void *)z), result('f', z, n * n);
    /* A NaN must spread through a line of zeros. */
    memset(a + 9 * k, 0, k * sizeof *a), memset(b + 9 * k, 0, k * sizeof *b), a[20 * k + 3] = b[5 * k] = NAN;
    memset(x + 9 * n, 0, n * sizeof *x), memset(y + 9 * n, 0, n * sizeof *y), x[9 * n + 30] = NAN;
  }
}
