/* Time loops are cut into skewed tiles. */
// options: --always
#include "case.h"

NOINLINE void copied_back(int steps, int n, double *a, double *b) {
  for (int t = 0; t < steps; t++) { // ran
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        b[i * n + j] = 0.25 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1]); // noted: as a wavefront
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) a[i * n + j] = b[i * n + j];
  }
}

NOINLINE void taking_turns(int steps, int n, float a[2][n][n]) {
  for (int t = 0; t < steps; t++) // loops; ran
    for (int j = 2; j < n - 2; j++)
      for (int i = 2; i < n - 2; i++)
        a[(t + 1) % 2][i][j] = (a[t % 2][i - 2][j] + a[t % 2][i + 2][j + 1] + a[t % 2][i][j - 2]) / 3; // noted: as a wavefront
}

NOINLINE double *waves(int steps, int n, double *old, double *now, double *next, const double *source) {
  for (int t = 0; t < steps; t++) { // loops; ran
    now[0] += source[t];
    for (int i = 1; i < n - 1; i++) {
      double curvature = now[i - 1] - 2 * now[i] + now[i + 1];
      next[i] = 2 * now[i] - old[i] + 0.1 * curvature + 0.01 * curvature * curvature / (1 + curvature * curvature);
    }
    next[0] = next[1];
    double *spare = old;
    old = now, now = next, next = spare;
  }
  return now;
}

NOINLINE void with_residuals(int steps, int n, double a[n][n], double b[n][n], double *residuals) {
  for (int t = 0; t < steps; t++) { // ran
    double sum = 0;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        b[i][j] = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
        sum += fabs(b[i][j] - a[i][j]);
      }
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) a[i][j] = 0.5 * (a[i][j] + b[i][j]);
    residuals[t] = sum;
  }
}

NOINLINE void cube(int steps, int n, float a[n][n][n], float b[n][n][n]) {
  for (int t = steps; t > 0; t--) { // loops; ran
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < n - 1; j++)
        for (int k = 1; k < n; k++) b[i][j][k] = 0.25f * (a[i - 1][j][k] + a[i + 1][j][k] + a[i][j + 1][k] + a[i][j][k - 1]); // noted: as a wavefront
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n; j++)
        for (int k = 0; k < n - 1; k++) a[i][j][k] = 0.5f * (b[i][j - 1][k] + b[i][j][k + 1]);
  }
}

NOINLINE void on_rows(int steps, int n, double **a, double **b) {
  for (int t = 0; t < steps; t++) { // loops; ran
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) b[i][j] = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]); // noted: as a wavefront
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) a[i][j] = b[i][j] - 0.5 * b[i][j + 1];
  }
}

int main(void) {
  for (int n = opaque(1); n < 130; n += 1 + n) {
    int steps = opaque(n % 5 * 3 + 1), side = n / 2;
    double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n), *d = doubles(steps), *rows[2][n];
    void *f = floats(2 * n * n), *g = floats(side * side * side), *h = floats(side * side * side);
    copied_back(steps, n, a, b), result('d', a, n * n), result('d', b, n * n);
    taking_turns(steps, n, f), result('f', f, 2 * n * n);
    result('d', waves(steps, n, a, b, c, d), n), result('d', c, n);
    with_residuals(steps, n, (void *)a, (void *)b, d), result('d', a, n * n), result('d', d, steps);
    cube(steps, side, g, h), result('f', g, side * side * side);
    for (int i = 0; i < n; i++) rows[0][i] = doubles(n), rows[1][i] = doubles(n);
    on_rows(steps, n, rows[0], rows[1]);
    for (int i = 0; i < n; i++) result('d', rows[0][i], n);
  }
}
