/* Calls of the mathematics library give its own bits in both modes, and set errno as it does. */
// options: --always
#include "case.h"
#include <errno.h>

int main(void) {
  int n = opaque(500);
  double *x = doubles(n), *y = doubles(4 * n);
  float *f = floats(n), *g = floats(2 * n);
  errno = 0;
  for (int i = 0; i < n; i++) { // loops; ran
    y[4 * i] = pow(2, x[i]);
    y[4 * i + 1] = atan2(exp(x[i]), sqrt(fabs(x[i])));
    y[4 * i + 2] = copysign(floor(8 * x[i]), f[i]);
    y[4 * i + 3] = fmax(fma(x[i], x[i], -0.25), round(3 * x[i]));
    g[2 * i] = tanhf(f[i]);
    g[2 * i + 1] = x[i] > 0 ? logf(x[i]) : ceilf(5 * f[i]);
  }
  result('i', (int[]){errno}, 1), result('b', y, 4 * n * sizeof *y), result('b', g, 2 * n * sizeof *g);
  errno = 0;
  for (int i = 0; i < n; i++) y[i] = sqrt(x[i]); // loops; ran
  result('i', (int[]){errno}, 1), result('d', y, n);
  errno = 0;
  for (int i = 0; i < n; i++) y[i] = exp(1000 + x[i]); // loops; ran
  result('i', (int[]){errno}, 1), result('d', y, n);
}
