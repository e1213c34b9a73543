/* Products that read or write one triangle. The other holds NaN where it is an input, and must stay out of the results. */
// options: --always
#include "case.h"

#define UP_TO(i, end) for (int i = 0; i < (end); i++)

int main(void) {
  int n = opaque(61), p = opaque(43);
  double alpha = uniform(), beta = uniform(), *x = doubles(n), *y = doubles(n);
  double (*a)[p] = (void *)doubles(n * p), (*b)[p] = (void *)doubles(n * p), (*d)[p] = (void *)doubles(n * p);
  double (*c)[n] = (void *)doubles(n * n), (*lower)[n] = (void *)doubles(n * n);
  UP_TO(i, n) for (int j = i + 1; j < opaque(n); j++) lower[i][j] = NAN;

  UP_TO(i, n) { // raised: syrk; ran
    UP_TO(j, i + 1) c[i][j] *= beta;
    UP_TO(k, p) UP_TO(j, i + 1) c[i][j] += alpha * a[i][k] * a[j][k];
  }
  result('d', c, n * n);
  UP_TO(i, n) for (int j = i; j < n; j++) UP_TO(k, p) c[i][j] += a[j][k] * alpha * b[i][k] + b[j][k] * alpha * a[i][k]; // raised: syr2k; ran
  result('d', c, n * n);
  UP_TO(i, n) UP_TO(j, i) UP_TO(k, p) c[i][j] -= a[i][k] * b[j][k]; // raised: gemmt; ran
  result('d', c, n * n);
  UP_TO(i, n) UP_TO(j, p) UP_TO(k, i + 1) d[i][j] += lower[i][k] * b[k][j]; // raised: trmm; ran
  result('d', d, n * p);
  UP_TO(i, n) UP_TO(j, p) UP_TO(k, n) d[i][j] += (k <= i ? lower[i][k] : lower[k][i]) * b[k][j]; // raised: symm; ran
  result('d', d, n * p);
  UP_TO(i, n) UP_TO(j, p) { // raised: symm; ran
    double sum = 0;
    UP_TO(k, i) {
      d[k][j] += alpha * b[i][j] * lower[i][k];
      sum += b[k][j] * lower[i][k];
    }
    d[i][j] = beta * d[i][j] + alpha * b[i][j] * lower[i][i] + alpha * sum;
  }
  result('d', d, n * p);
  UP_TO(i, n) UP_TO(j, i + 1) y[i] += lower[i][j] * x[j]; // raised: trmv; ran
  result('d', y, n);
  UP_TO(i, n) { // raised: symv; ran
    double sum = 0;
    UP_TO(j, i) {
      y[j] += lower[i][j] * x[i];
      sum += lower[i][j] * x[j];
    }
    y[i] += lower[i][i] * x[i] + sum;
  }
  result('d', y, n);
  /* A band whose other bound is as good as none. */
  unsigned none = opaque(-1);
  for (int again = 0; again < opaque(999); again++)
    UP_TO(i, 9) for (long k = i; k < i + 3 && k < none; k++) UP_TO(j, p) d[i][j] += c[i][k] * b[k][j]; // raised: trmm; ran
  result('d', d, n * p);
  UP_TO(i, n) UP_TO(j, i + 1) c[i][j] += alpha * x[i] * x[j]; // raised: syr; ran
  result('d', c, n * n);
}
