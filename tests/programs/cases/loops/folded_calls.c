/* Calls that compilers fold have the compiler's bits, and not the library's. */
// options: --always
#include "case.h"

static double power(double base, double exponent) { return pow(base, exponent); }

int main(void) {
  int n = opaque(20000), m = opaque(24);
  double *x = doubles(n), *y = doubles(6 * n), *d = doubles(m * m);
  float *f = floats(n), *g = floats(n);
  for (int i = 0; i < n; i++) { // loops; ran
    y[6 * i] = pow(x[i] + 0.1, 2);
    y[6 * i + 1] = pow(x[i] + 0.1, -1);
    y[6 * i + 2] = power(x[i] / 3, 2);
    y[6 * i + 3] = pow(x[i], 1) + pow(x[i], 0) + pow(1, x[i]);
    y[6 * i + 4] = fmax(0, x[i] * 0);
    y[6 * i + 5] = fmin(0, x[i] * 0);
    g[i] = powf(f[i], 2);
  }
  result('d', y, 6 * n), result('f', g, n);

  for (int i = 0; i < m; i++) // raised: gemm; ran
    for (int j = 0; j < m; j++)
      for (int k = 0; k < m; k++) d[i * m + j] += pow(x[i * m + k], 2) * y[k * m + j];
  result('d', d, m * m);
}
