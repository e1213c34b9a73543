/* The two parts of a complex product are one call, with any factor and either operand conjugated. */
// calls: cgemm 1, zgemm 3
// flags: -fcx-limited-range
#include "case.h"
#include <complex.h>

#define EACH for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
#define SUM for (int k = 0; k < n; k++)

typedef struct { float re, im; } Pair;

NOINLINE void scaled(int n, double complex alpha, double complex a[n][n], double complex b[n][n], double complex c[n][n]) {
  EACH SUM c[i][j] += alpha * a[i][k] * b[k][j]; // ran
}

NOINLINE void adjoint(int n, double complex a[n][n], double complex b[n][n], double complex c[n][n]) {
  EACH SUM c[i][j] -= conj(a[k][i]) * b[k][j]; // ran
}

NOINLINE void thin(int n, int depth, float complex a[n][n], float complex b[n][n], float complex c[n][n]) {
  EACH for (int k = 0; k < depth; k++) c[i][j] += a[i][k] * conjf(b[j][k]); // ran
}

/* No routine conjugates without transposing. */
NOINLINE void conjugate(int n, double complex a[n][n], double complex b[n][n], double complex c[n][n]) {
  EACH SUM c[i][j] += conj(a[i][k]) * conj(b[j][k]); // ran
}

NOINLINE void pairs(int n, Pair a[n][n], Pair b[n][n], Pair c[n][n]) {
  EACH { // ran
    float re = 0, im = 0;
    SUM {
      im += a[i][k].im * b[j][k].re - a[i][k].re * b[j][k].im;
      re += a[i][k].re * b[j][k].re + a[i][k].im * b[j][k].im;
    }
    c[i][j].im = im, c[i][j].re = re;
  }
}

/* Split-complex numbers differ in one sign. */
NOINLINE void split(int n, Pair a[n][n], Pair b[n][n], Pair c[n][n]) {
  EACH SUM { // ran
    c[i][j].re += a[i][k].re * b[k][j].re + a[i][k].im * b[k][j].im;
    c[i][j].im += a[i][k].re * b[k][j].im + a[i][k].im * b[k][j].re;
  }
}

int main(void) {
  int n = opaque(93), all = 2 * n * n;
  void *a = doubles(all), *b = doubles(all), *x = floats(all), *y = floats(all);
  double *c = doubles(all);
  float *z = floats(all);
  z[3] = NAN;
  scaled(n, 0.5 - 1.25 * I, a, b, (void *)c), result('d', c, all);
  scaled(n, I, a, b, (void *)c), result('d', c, all);
  adjoint(n, a, b, (void *)c), result('d', c, all);
  conjugate(n, a, b, (void *)c), result('d', c, all);
  pairs(n, x, y, (void *)z), result('f', z, all);
  split(n, x, y, (void *)z), result('f', z, all);
  /* One part of the output that is not finite must not reach the other. */
  z[6] = NAN, z[91] = INFINITY;
  for (volatile int depth = 1; depth < 4; depth++) thin(n, depth, x, y, (void *)z), result('f', z, all);
}
