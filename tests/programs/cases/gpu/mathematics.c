/* The GPU's own exp, log and tanh stay within a few last bits of the C library's, and errno is left to the CPU. */
// options: --target=cuda --blas=none
#include <errno.h>
#include "case.h"

enum { N = 4200 };

NOINLINE void rounded(int n, const double *x, double *y, float *z) {
  for (int i = 0; i < n; i++) { // gpu: loops; gpu declined: errno
    y[i] = sqrt(x[i]) + floor(9 * x[i]) * copysign(round(x[i] * 5), 0.5 - x[i]) / 3;
    z[i] = sqrtf(x[i]) / ceilf(x[i] + 1) + fmaf(x[i], 3, truncf(x[i] * -7));
  }
}

NOINLINE void curves(int n, const double *x, const double *positive, double y[3][N]) {
  for (int i = 0; i < n; i++) // gpu: loops; gpu declined: errno
    y[0][i] = exp(x[i]), y[1][i] = tanh(x[i]), y[2][i] = log(positive[i]);
}

static int is_close(double value, double wanted) {
  return value == wanted || fabs(value - wanted) <= 0x3p-52 * fabs(wanted) || (isnan(value) && isnan(wanted));
}

static void check_curves(int n, double *x, double *positive) {
  static double y[3][N];
  curves(n, x, positive, y);
  int counts[4] = {errno};
  for (volatile int i = 0; i < n; i++) {
    counts[1] += is_close(y[0][i], exp(x[i])), counts[2] += is_close(y[1][i], tanh(x[i]));
    counts[3] += is_close(y[2][i], log(positive[i]));
  }
  result('i', counts, 4);
}

int main(void) {
  int n = opaque(N);
  double *x = doubles(N), *positive = doubles(N), *y = doubles(N);
  float *z = floats(N);
  for (volatile int i = 0; i < N; i++) x[i] = fabs(x[i]);
  for (int turn = 0; turn < 2; turn++, x[7] = -1) {
    errno = 0;
    rounded(n, x, y, z);
    int code = errno;
    result('i', &code, 1), result('d', y, N), result('f', z, N);
  }

  for (volatile int i = 0; i < N; i++) {
    x[i] = ldexp(uniform() * 700, -(i % 40));
    positive[i] = i % 2 ? ldexp(2 + uniform(), i % 2000 - 1000) : 1 + ldexp(uniform(), -(i % 50) - 1);
  }
  x[0] = -INFINITY, x[1] = NAN, x[2] = -0.0, positive[0] = INFINITY, positive[1] = NAN, positive[2] = 1;
  errno = 0;
  check_curves(n, x, positive);
  x[9] = 800;
  check_curves(n, x, positive);
}
