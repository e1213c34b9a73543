/* Products on parts of larger arrays: offsets, leading dimensions, steps, and indices that run backwards. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(30), ld = opaque(70), size = ld * ld;
  double *a = doubles(size), *b = doubles(size), *c = doubles(size);
  for (int i = 3; i < n; i++) // raised: gemm; ran
    for (int j = 1; j <= n; j++)
      for (int k = 5; k < n + 2; k++) c[i * ld + j + 2] += a[(i + 1) * ld + k] * b[(k - 5) * ld + j];
  result('d', c, size);
  for (int i = 0; i < n; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * ld + 2 * j] += a[2 * i * ld + k] * b[k * ld + 2 * j + 1];
  result('d', c, size);
  for (int i = 0; i < n; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[(n - i) * ld + j] += a[i * ld + n - k] * b[k * ld + n - j];
  result('d', c, size);
  double *middle = c + size / 2;
  for (int i = -n; i < 0; i++) // raised: gemv; ran
    for (int j = 0; j < n; j++) middle[i] += a[(i + n) * ld + j] * b[j * ld];
  result('d', c, size);
}
