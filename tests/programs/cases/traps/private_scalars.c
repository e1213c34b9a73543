/* An iteration of a parallel loop stays whole, with its private scalars, whatever comes after the loop. */
// options: --always
#include "case.h"

NOINLINE double last_read(int n, const double *v) {
  double last = 1;
  for (int i = 0; i < n; i++) // loops; ran: 2
    for (int j = 0; j <= i; j++)
      for (int k = j > 2 ? j - 2 : 0; k < (j + 3 < n ? j + 3 : n); k += 2) last = v[k];
  return last;
}

NOINLINE void before_a_product(int n, const double *a, const double *x, double *y) {
  for (int i = 0; i < n; i++) { // raised: gemv; ran: 1
    double sum = 0;
    for (int j = 0; j < n; j++)
      if (a[j] > 0) sum += a[j];
    y[i] = sum;
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
  }
}

int main(void) {
  int n = opaque(23);
  double *a = doubles(n * n), *x = doubles(n), *y = doubles(n);
  double last[] = {last_read(opaque(2), x), last_read(n, x)};
  result('d', last, 2);
  before_a_product(n, a, x, y), result('d', y, n);
}
