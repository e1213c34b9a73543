/* The two products of each term are huge and equal. Adding them to the total one by one would lose the total. */
#include "case.h"

NOINLINE void triangular(int n, const double *a, const double *b, const double *c, const double *d, double *z) {
  for (int i = 0; i < n; i++) // raised: trmm; ran: 1
    for (int j = 0; j < n; j++)
      for (int k = 0; k <= i; k++) z[i * n + j] += a[i * n + k] * b[k * n + j] - c[i * n + k] * d[k * n + j];
}

int main(void) {
  int n = opaque(70);
  double *huge = doubles(n * n), *z = doubles(n * n);
  for (int i = 0; i < n * n; i++) huge[i] = 0x1p40;
  triangular(n, huge, huge, huge, huge, z);
  result('d', z, n * n);
}
