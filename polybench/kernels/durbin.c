/* Solves the Yule-Walker equations T y = -r by Durbin's recursion. T is the symmetric Toeplitz matrix whose first
   row is 1, r[0], r[1] and so on. */
#include "harness.h"

static void yule_walker(int n, double r[N], double y[N]) {
  double next[N], reflection = -r[0], error = 1;
  y[0] = reflection;
  for (int order = 1; order < n; order++) {
    error *= 1 - reflection * reflection;
    double predicted = 0;
    for (int i = 0; i < order; i++)
      predicted += r[order - 1 - i] * y[i];
    reflection = -(r[order] + predicted) / error;
    for (int i = 0; i < order; i++)
      next[i] = y[i] + reflection * y[order - 1 - i];
    for (int i = 0; i < order; i++)
      y[i] = next[i];
    y[order] = reflection;
  }
}

int main(void) {
  double *r = random_doubles(N), *y = zeros(sizeof(double[N]));
  /* This makes the diagonal of T dominant. */
  for (int i = 0; i < N; i++)
    r[i] /= 2 * N;
  start_clock();
  yule_walker(N, r, y);
  stop_clock();
  report_doubles(y, N);
}
