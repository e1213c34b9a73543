/* The type-generic macros of tgmath.h and stdatomic.h. */
// options: --always
#include "case.h"
#include <stdatomic.h>
#include <tgmath.h>

static atomic_int calls;

int main(void) {
  int n = opaque(20), expected = 1;
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
  double complex z = a[0] + a[1] * I;
  float *f = floats(n);
  atomic_fetch_add(&calls, 1), atomic_compare_exchange_strong(&calls, &expected, 5);
  atomic_store(&calls, atomic_load(&calls) + (int)ldexp(fabs(z) + creal(z) + sqrt(4.0L), 2));
  for (int i = 0; i < n; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += fabs(a[i * n + k]) * b[k * n + j];
  result('d', c, n * n);
  for (int i = 0; i < n; i++) a[i] = sqrt(fabs(f[i])) + sqrt(i) + fmax(f[i] / 3, i) + lround(f[i]); // loops; ran
  for (int i = 0; i < n; i++) a[i] += atomic_fetch_add(&calls, 1); // left: volatile
  result('d', a, n);
}
