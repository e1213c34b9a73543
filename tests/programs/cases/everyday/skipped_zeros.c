/* Loops that skip a zero factor are a product only while there is none: the skip also hides infinities. */
// options: --always
#include "case.h"

NOINLINE void update(int n, double alpha, const double *a, const double *b, double *c) {
  for (int k = 0; k < n; k++) // raised: gemm; ran: 1; declined: zero
    for (int i = 0; i < n; i++) {
      const double factor = alpha * a[i * n + k];
      if (factor != 0.0)
        for (int j = 0; j < n; j++) c[i * n + j] += factor * b[k * n + j];
    }
}

NOINLINE void apply(int n, const double *a, const double *x, double *y) {
  for (int j = 0; j < n; j++) { // raised: vecmat; ran: 1; declined: zero
    if (x[j] == 0) continue;
    for (int i = 0; i < n; i++) y[i] += x[j] * a[j * n + i];
  }
}

NOINLINE void behind_the_test(int n, const int *length, const double *x, double *c) {
  for (int i = 0; i < n; i++) // left: data-dependent
    if (x[i] != 0)
      for (int j = 0; j < *length; j++) c[i * n + j] += x[i] * x[j];
}

int main(void) {
  int n = opaque(29);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n), *x = doubles(n), *y = doubles(n);
  update(n, 2, a, b, c), result('d', c, n * n);
  apply(n, b, x, y), result('d', y, n);
  update(n, 0, a, NULL, c), behind_the_test(n, NULL, calloc(n, sizeof *x), c);
  a[n * n - 1] = x[n - 1] = 0, b[n * n - 1] = INFINITY;
  update(n, 2, a, b, c), result('d', c, n * n);
  apply(n, b, x, y), result('d', y, n);
  for (int k = 0; k < n; k++) // left: data-dependent
    if (c[k] != 0)
      for (int j = 0; j < n; j++) c[j] -= c[k] * x[j];
  result('d', c, n);
}
