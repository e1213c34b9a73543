/* Batches, and contractions whose indices are interleaved. */
// options: --always
#include "case.h"

#define UP_TO(i, end) for (int i = 0; i < (end); i++)

int main(void) {
  int g = opaque(3), m = opaque(13), n = opaque(17), p = opaque(7), q = opaque(5), size = g * m * n * p * q;
  float *a = floats(size), *b = floats(size), *c = floats(size);
  UP_TO(s, g) UP_TO(i, m) UP_TO(j, n) UP_TO(k, p) // raised: batch_gemm; ran
    c[(s * m + i) * n + j] += a[(s * m + i) * p + k] * b[(s * p + k) * n + j];
  result('f', c, size);
  UP_TO(h, g) UP_TO(i, m) UP_TO(j, n) { // raised: batch_gemm; ran
    float score = 0;
    UP_TO(k, p) score += a[(i * g + h) * p + k] * b[(j * g + h) * p + k];
    c[(h * m + i) * n + j] = score * 0.125f;
  }
  result('f', c, size);
  UP_TO(i, m) UP_TO(s, g) UP_TO(j, n) UP_TO(k, p) UP_TO(l, q) // raised: contraction; ran
    c[(i * n + j) * g + s] += a[((i * p + k) * g + s) * q + l] * b[(l * n + j) * p + k];
  result('f', c, size);
  UP_TO(i, m) UP_TO(s, g) UP_TO(k, p) c[s * m + i] += a[(i * p + k) * g + s] * b[k]; // raised: contraction; ran
  result('f', c, size);
}
