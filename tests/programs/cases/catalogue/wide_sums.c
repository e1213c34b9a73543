/* Sums that cannot live in their output are kept for one tile at a time. */
// options: --always
#include "case.h"

#define UP_TO(i, end) for (int i = 0; i < (end); i++)

int main(void) {
  int m = opaque(27), n = opaque(37), p = opaque(19), *bias = ints(n, -999, 999), *nearest = ints(m, 0, 0);
  int8_t *a = bytes(m * p), *b = bytes(n * p), *c = bytes(m * n);
  UP_TO(i, m) UP_TO(j, n) { // raised: gemm; ran
    int sum = bias[j];
    UP_TO(k, p) sum += a[i * p + k] * b[j * p + k];
    sum >>= 8;
    c[i * n + j] = sum > 127 ? 127 : sum < -128 ? -128 : sum;
  }
  result('b', c, m * n);
  UP_TO(i, m) { // raised: distance; ran
    int least = INT32_MAX;
    UP_TO(j, n) {
      int sum = 0;
      UP_TO(k, p) sum += (a[i * p + k] - b[j * p + k]) * (a[i * p + k] - b[j * p + k]);
      if (sum < least) least = sum, nearest[i] = j;
    }
  }
  result('i', nearest, m);
}
