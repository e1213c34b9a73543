/* Contractions whose sum or product is another operation, and products that widen their integers. */
// options: --always
#include "case.h"

#define IJK for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) for (int k = 0; k < p; k++)
#define A a[i * p + k]
#define B b[k * n + j]
#define C c[i * n + j]
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))

NOINLINE void reals(int m, int n, int p, const float *a, const float *b, float *c) {
  IJK if (A + B < C) C = A + B; // raised: min_plus; ran
  result('f', c, m * n);
  IJK C = MAX(C, A + B); // raised: max_plus; ran
  result('f', c, m * n);
  IJK C = MIN(C, MAX(A, B)); // raised: min_max; ran
  result('f', c, m * n);
  IJK C = MAX(MIN(A, B), C); // raised: max_min; ran
  result('f', c, m * n);
  IJK C += (A - B) * (A - B); // raised: distance; ran
  result('f', c, m * n);
  IJK C += fabsf(A - B); // raised: manhattan; ran
  result('f', c, m * n);
  IJK C = fmaf(A, B, C); // raised: gemm; ran
  result('f', c, m * n);
}

NOINLINE void integers(int m, int n, int p, const int8_t *a, const uint8_t *b, int32_t *c) {
  IJK C += A * B; // raised: gemm; ran
  result('i', c, m * n);
  IJK C += (A - 3) * (B - 128); // raised: gemm; ran
  result('i', c, m * n);
  IJK C = MIN(C, A + B); // raised: min_plus; ran
  result('i', c, m * n);
}

int main(void) {
  int m = opaque(37), n = opaque(41), p = opaque(29);
  float *a = floats(m * p), *b = floats(p * n), *c = floats(m * n);
  void *narrow = bytes(m * p), *wide = bytes(p * n);
  a[5] = NAN;
  reals(m, n, p, a, b, c);
  integers(m, n, p, narrow, wide, ints(m * n, -9, 9));
}
