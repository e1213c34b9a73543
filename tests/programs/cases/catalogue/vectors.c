/* Sums over one vector or two, and the operations that take each element once. */
// options: --always
#include "case.h"

#define I for (int i = 0; i < n; i++)
#define J for (int j = 0; j < m; j++)

int main(void) {
  int n = opaque(203), m = opaque(37);
  double alpha = uniform(), *x = doubles(3 * n), *y = doubles(n), s[5] = {0};
  double (*a)[m] = (void *)doubles(n * m), (*b)[n] = (void *)doubles(n * m);
  double dot = 1, squares = 0, magnitudes = 0, greatest = 0, frobenius = 0;
  I dot += x[3 * i] * y[n - 1 - i]; // raised: dot; ran
  I squares += y[i] * y[i]; // raised: nrm2; ran
  I magnitudes += fabs(y[i]); // raised: asum; ran
  I if (fabs(y[i]) > greatest) greatest = fabs(y[i]); // raised: amax; ran
  I J frobenius += a[i][j] * a[i][j]; // raised: nrm2; ran
  s[0] = dot, s[1] = squares, s[2] = magnitudes, s[3] = greatest, s[4] = frobenius;
  result('d', s, 5);
  I dot += x[i] * y[i], squares += x[i] * x[i]; // ran
  s[0] = dot, s[1] = squares;
  result('d', s, 2);
  I y[i] += alpha * x[i]; // raised: axpy; ran
  result('d', y, n);
  I y[i] *= alpha; // raised: scal; ran
  result('d', y, n);
  I x[2 * i] = y[i]; // raised: copy; ran
  result('d', x, 3 * n);
  I J b[j][i] = a[i][j]; // raised: transpose; ran
  result('d', b, n * m);
}
