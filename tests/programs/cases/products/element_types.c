/* Integer products wrap at their own width, and mixed types keep theirs. */
// options: --always
#include "case.h"

#define NEST for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)

int main(void) {
  int n = opaque(45), size = n * n;
  int *a = ints(size, -99, 99), *b = ints(size, -99, 99), *c = ints(size, -99, 99);
  NEST c[i * n + j] += a[i * n + k] * b[k * n + j]; // raised: gemm; ran
  result('i', c, size);
  uint64_t *wide = bytes(8 * size), *wide_sum = bytes(8 * size);
  NEST wide_sum[i * n + j] += wide[i * n + k] * wide[k * n + j]; // raised: gemm; ran
  result('b', wide_sum, 8 * size);
  int8_t *small = bytes(size);
  uint8_t *positive = bytes(size), *small_sum = bytes(size);
  NEST c[i * n + j] += small[i * n + k] * positive[k * n + j]; // raised: gemm; ran
  result('i', c, size);
  NEST small_sum[i * n + j] += small[i * n + k] * positive[k * n + j]; // ran
  result('b', small_sum, size);
  float *single = floats(size);
  double *sum = doubles(size);
  NEST sum[i * n + j] += (double)single[i * n + k] * single[k * n + j]; // raised: gemm; ran
  result('d', sum, size);
}
