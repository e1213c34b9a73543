/* A flag chooses between subscripts: in place, in a variable or in a function. */
// options: --always
#include "case.h"

static inline int offset(int transposed, int i, int j, int ld) { return transposed ? j * ld + i : i * ld + j; }

NOINLINE void in_place(int ta, int tb, int n, int ld, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 4
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[ta ? k * ld + i : i * ld + k] * b[tb ? j * ld + k : k * ld + j];
      c[i * ld + j] = sum;
    }
}

NOINLINE void in_function(int ta, int n, int ld, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 4
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * ld + j] += a[offset(ta, i, k, ld)] * b[k * ld + j];
}

NOINLINE void stored(int tc, int n, int ld, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 4
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[tc ? j * ld + i : i * ld + j] += a[i * ld + k] * b[k * ld + j];
}

int main(void) {
  int n = opaque(35), ld = opaque(38);
  double *a = doubles(n * ld), *b = doubles(n * ld), *c = doubles(n * ld);
  for (int flags = 0; flags < 4; flags++) {
    in_place(flags & 1, flags & 2, n, ld, a, b, c), in_function(flags & 1, n, ld, a, b, c);
    stored(flags & 2, n, ld, a, b, c), result('d', c, n * ld);
  }
  for (int i = 0; i < n; i++) // left: data-dependent
    for (int j = 0; j < n; j++) c[i * ld + j] = a[b[j] > 0 ? j * ld + i : i * ld + j];
  result('d', c, n * ld);
}
