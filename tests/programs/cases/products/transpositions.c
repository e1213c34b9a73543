/* Every transposition of the inputs and of the output, on flat arrays. */
// options: --always
#include "case.h"

#define NEST for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) for (int k = 0; k < p; k++)

int main(void) {
  int m = opaque(37), n = opaque(41), p = opaque(29);
  float *a = floats(m * p), *b = floats(p * n), *c = floats(m * n);
  NEST c[i * n + j] += a[k * m + i] * b[k * n + j]; // raised: gemm; ran
  result('f', c, m * n);
  NEST c[i * n + j] += a[i * p + k] * b[j * p + k]; // raised: gemm; ran
  result('f', c, m * n);
  NEST c[i * n + j] += a[k * m + i] * b[j * p + k]; // raised: gemm; ran
  result('f', c, m * n);
  NEST c[j * m + i] += a[i * p + k] * b[k * n + j]; // raised: gemm; ran
  result('f', c, m * n);
  NEST c[i + j * m] += a[i + k * m] * b[k + j * p]; // raised: gemm; ran
  result('f', c, m * n);
  NEST c[i * n + j] += b[i * p + k] * b[j * p + k]; // raised: gemm; ran
  result('f', c, m * n);
}
