/* Triangular solves, and triangular products in place, whose rows depend on each other. */
// options: --always
#include "case.h"

#define UP_TO(i, end) for (int i = 0; i < (end); i++)

int main(void) {
  int n = opaque(45), p = opaque(29);
  double alpha = uniform(), *x = doubles(n), *y = doubles(n);
  double (*t)[n] = (void *)doubles(n * n), (*b)[p] = (void *)doubles(n * p);
  UP_TO(i, opaque(n)) t[i][i] += 8;

  UP_TO(i, n) { // raised: trsv; ran
    x[i] = y[i];
    UP_TO(j, i) x[i] -= t[i][j] * x[j];
    x[i] /= t[i][i];
  }
  result('d', x, n);
  for (int i = n - 1; i >= 0; i--) { // raised: trsv; ran
    double rest = y[i];
    for (int j = i + 1; j < n; j++) rest -= t[i][j] * x[j];
    x[i] = rest / t[i][i];
  }
  result('d', x, n);
  for (int j = n - 1; j >= 0; j--) { // raised: trsv; ran
    double solved = x[j] /= t[j][j];
    for (int i = j - 1; i >= 0; i--) x[i] -= solved * t[j][i];
  }
  result('d', x, n);
  UP_TO(j, p) UP_TO(i, n) { // raised: trsm; ran
    UP_TO(k, i) b[i][j] -= t[i][k] * b[k][j];
    b[i][j] /= t[i][i];
  }
  result('d', b, n * p);
  UP_TO(i, n) UP_TO(j, p) { // raised: trmm; ran
    for (int k = i + 1; k < n; k++) b[i][j] += t[k][i] * b[k][j];
    b[i][j] *= alpha;
  }
  result('d', b, n * p);
}
