/* Loops for `examples/library.tactics`. All values are small integers, so every order gives the same sums. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

NOINLINE void subtract(int m, int n, int p, double a[m][9], double b[p][9], double c[m][9]) {
  for (int k = 0; k < p; k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < m; i++) c[i][j] -= b[k][j] * a[i][k] * 2;
}

NOINLINE void transposed(int n, double a[n][9], double b[n][9], double c[n][9]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[j][k];
}

NOINLINE float distance(int n, const float *x, const float *y) {
  float sum = 1;
  for (int i = 0; i < n; i++) {
    float difference = x[2 * i] - y[i];
    sum += difference * difference;
  }
  return sum;
}

static double a[9][9], b[9][9], c[9][9];
static float x[81];

int main(void) {
  volatile int zero = 0;
  for (int i = 0; i < 81; i++) a[i / 9][i % 9] = i % 5, b[i / 9][i % 9] = i % 7 - zero, x[i] = i % 3;
  subtract(3 + zero, 4 + zero, 5 + zero, a, b, c);
  subtract(3 + zero, 4 + zero, zero, a, b, c);
  subtract(2 + zero, 2 + zero, 2 + zero, c, b, c);
  transposed(6 + zero, a, b, c);
  for (int i = 0; i < 81; i++) printf("%g ", c[i / 9][i % 9]);
  printf("%g\n", distance(20 + zero, x, x + 41));
}
