/* Zero and negative sizes, with null pointers that the loops never follow. */
// options: --always
#include "case.h"

struct shape { int inner; };

__attribute__((noinline)) void multiply(int m, int n, const struct shape *s, const float *a, const float *b, float *c) {
  for (int i = 0; i < m; i++) // raised: gemm
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 0;
      for (int k = 0; k < s->inner; k++) c[i * n + j] += a[i * s->inner + k] * b[k * n + j];
    }
}

int main(void) {
  int n = opaque(300);
  float *c = floats(n * n), *d = floats(n * n);
  struct shape none = {opaque(0)}, negative = {opaque(-4)};
  multiply(opaque(0), n, NULL, NULL, NULL, NULL);
  multiply(n, opaque(-1), NULL, NULL, NULL, NULL);
  multiply(opaque(-300), opaque(-300), NULL, NULL, NULL, NULL);
  multiply(n, n, &none, NULL, NULL, c), result('f', c, n * n);
  multiply(n, n, &negative, NULL, NULL, d), result('f', d, n * n);
}
