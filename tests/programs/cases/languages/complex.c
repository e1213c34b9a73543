/* Complex numbers, whose parts are separate sums. */
// options: --always
// flags: -fcx-limited-range
#include "case.h"
#include <complex.h>

#define EACH for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
#define SUM for (int k = 0; k < n; k++)

struct matrix { double complex *data; };

NOINLINE void multiply(int n, struct matrix *a, struct matrix *b, struct matrix *c) {
  EACH SUM c->data[i * n + j] += a->data[i * n + k] * b->data[k * n + j]; // raised: complex_gemm; ran
}

int main(void) {
  int n = opaque(23);
  double complex alpha = 0.5 - 1.25 * I * opaque(1);
  double complex(*a)[n] = (void *)doubles(2 * n * n), (*b)[n] = (void *)doubles(2 * n * n);
  double complex(*c)[n] = (void *)doubles(2 * n * n);
  EACH SUM c[i][j] += alpha * a[i][k] * b[k][j]; // raised: complex_gemm; ran
  result('d', c, 2 * n * n);
  EACH SUM c[i][j] -= 2.0 * I * (a[i][k] * b[k][j]); // raised: gemm; ran
  result('d', c, 2 * n * n);
  EACH { // raised: complex_gemm; ran
    double complex sum = 0;
    SUM sum += a[i][k] * conj(b[j][k]);
    c[i][j] = alpha * sum + alpha * c[i][j];
  }
  result('d', c, 2 * n * n);
  EACH { // loops; ran
    double complex z = a[i][j];
    z *= z;
    a[i][j] = z * a[i][j];
  }
  result('d', a, 2 * n * n);
  multiply(n, &(struct matrix){*a}, &(struct matrix){*b}, &(struct matrix){*c});
  result('d', c, 2 * n * n);
}
