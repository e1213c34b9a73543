/* Limits of a window that stand for "none", and a weight that is infinite only once it is narrowed. */
// options: --always
// kernels: relaxed
#include <limits.h>

#include "case.h"

NOINLINE void filter(long n, long stride, long low, long high, const double *in, const double *w, double *out) {
  for (long x = 0; x < n; x++) // raised: convolution; ran: 1; declined: 32 bits
    for (long u = 0; u < 5; u++)
      if (x * stride + u - 2 >= low && x * stride + u - 2 < high) out[x] += in[x * stride + u - 2] * w[u];
  result('d', out, n);
}

int main(void) {
  int n = opaque(40);
  double *in = doubles(3 * n) + 2, *w = doubles(5), *out = doubles(n);
  volatile long limits[3][2] = {{0, 50}, {LONG_MIN, 50}, {LONG_MAX, LONG_MIN}};
  for (int at = 0; at < opaque(3); at++) filter(n, opaque(2), limits[at][0], limits[at][1], in, w, out);
  w[0] = 1e300;
  for (int x = 0; x < n; x++) // declined: finite
    for (int u = 0; u < 5; u++) out[x] += (x + u >= 2 && x + u < n ? in[x + u - 2] : 0) * (float)w[u];
  result('d', out, n);
}
