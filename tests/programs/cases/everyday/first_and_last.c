/* Sums that start in their first iteration, or that are stored in every one. */
// options: --always
#include "case.h"

NOINLINE void products(int m, int n, int p, const double *a, const double *b, double *c, double *d) {
  for (int i = 0; i < m; i++) // raised: gemm; ran: 2
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++) c[i * n + j] = (k == 0 ? 0 : c[i * n + j]) + a[i * p + k] * b[k * n + j];
  result('d', c, m * n);
  for (int i = 0; i < m; i++) // raised: gemm; ran: 2
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] = a[i * p + k] * b[k * n + j] + (k ? c[i * n + j] : 0.5 * c[i * n + j]);
  result('d', c, m * n);
  for (int i = 0; i < m; i++) // raised: gemm; ran: 2
    for (int j = 0; j < n; j++) {
      double s = 1;
      for (int k = 0; k < p; k++) {
        s += a[i * p + k] * b[k * n + j];
        d[i * n + j] = s;
      }
    }
  result('d', d, m * n);
  /* The store misses the last terms. */
  for (int i = 0; i < m; i++) // ran: 2
    for (int j = 0; j < n; j++) {
      double s = 0;
      for (int k = 0; k < p; k++) {
        s += a[i * p + k] * b[k * n + j];
        if (k < 3) d[i * n + j] = s;
      }
    }
  result('d', d, m * n);
  /* The sum starts again half way. */
  for (int i = 0; i < m; i++) // ran: 2
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) c[i * n + j] = (k % 4 == 0 ? 0 : c[i * n + j]) + a[i * p + k] * b[k * n + j];
  result('d', c, m * n);
}

int main(void) {
  int m = opaque(13), n = opaque(17), p = opaque(11);
  double *a = doubles(m * p), *b = doubles(p * n), *c = doubles(m * n), *d = doubles(m * n);
  products(m, n, p, a, b, c, d);
  products(m, n, 0, a, b, c, d);
}
