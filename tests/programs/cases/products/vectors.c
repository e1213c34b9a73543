/* Products of a matrix and a vector, and rank-1 updates, in both loop orders and with factors. */
// options: --always
#include "case.h"

#define I for (int i = 0; i < m; i++)
#define J for (int j = 0; j < n; j++)

int main(void) {
  int m = opaque(53), n = opaque(71);
  double alpha = uniform(), (*a)[n] = (void *)doubles(m * n), *x = doubles(n), *y = doubles(m);
  I J y[i] += a[i][j] * x[j]; // raised: gemv; ran
  result('d', y, m);
  J I y[i] = y[i] + alpha * x[j] * a[i][j]; // raised: gemv; ran
  result('d', y, m);
  I { // raised: gemv; ran
    double sum = 0;
    J sum += a[i][j] * x[j];
    y[i] = alpha * sum - 0.25 * y[i];
  }
  result('d', y, m);
  I J x[j] += y[i] * a[i][j]; // raised: vecmat; ran
  result('d', x, n);
  J { // raised: vecmat; ran
    x[j] = 0;
    I x[j] -= a[i][j] * y[i] * alpha;
  }
  result('d', x, n);
  I J a[i][j] += y[i] * x[j]; // raised: ger; ran
  result('d', a, m * n);
  J I a[i][j] = a[i][j] - x[j] * alpha * y[i]; // raised: ger; ran
  result('d', a, m * n);
}
