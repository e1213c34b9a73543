/* C's integer rules: wrapping, narrow types, division toward zero, and a bound that the loop overwrites. */
// options: --always
#include "case.h"

__attribute__((noinline)) void fill(const int *count, int *out) {
  for (int i = 0; i < *count; i++) out[i] = 600 - i; // loops; declined: overlap
}

int main(void) {
  int n = opaque(200), *a = ints(n * n, -30000, 30000), *b = ints(n * n, -30000, 30000), *c = ints(n * n, 0, 0);
  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j < n; j++) {
      short narrow = 0;
      for (int k = 0; k < n; k++) narrow += a[i * n + k] * b[k * n + j];
      c[i * n + j] = narrow;
    }
  result('i', c, n * n);
  for (int i = -n; i < n; i++) c[n + i / 3] += a[n + i % 7]; // loops; ran
  result('i', c, 2 * n);
  for (unsigned char u = 250; u != (unsigned char)n; u++) c[u] = u + 1;
  result('i', c, 256);
  for (unsigned u = n - 1; u < (unsigned)n; u--) c[u] += c[u + 1];
  result('i', c, 256);
  c[500] = 30000;
  fill(c + 500, c);
  result('i', c, n * n);
}
