/* Bounds that go through floating point. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(21), *a = ints(n * n, -9, 9), *b = ints(n * n, -9, 9), *c = ints(n * n, -9, 9);
  for (int i0 = 0; i0 < n; i0 += 8) // raised: gemm; ran: 1
    for (int k0 = 0; k0 < n; k0 += 8) {
      int end = (int)fmin(k0 + 8, n);
      for (int i = i0; i < fmin(i0 + 8, n); i++)
        for (int k = k0; k < end; k++)
          for (int j = 0; j < fminf(n, 100); j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  for (volatile int round = 0; round < 2; round++) {
    int first = round << 24;
    for (int i = first; i < fminf(first + 5, first + n); i++) c[i - first] += 1; // loops; ran: 1; declined: exact
  }
  for (int i = 0; i < fmin(n, 2.5); i++) c[i] += 1; // left: data-dependent
  result('i', c, n * n);
}
