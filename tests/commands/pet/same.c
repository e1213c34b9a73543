/* Nests of which both front ends must build the very same model. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef float real;
struct body { double mass, position[3]; };

void product(int n, int m, double alpha, double c[n][m], double a[n][n], double b[n][m]) {
  int i, j, k;
#pragma scop
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++) {
      c[i][j] *= 0.5;
      for (k = 0; k < n; k++)
        c[i][j] += alpha * a[i][k] * b[k][j];
    }
#pragma endscop
}

void flat(int n, int m, double *y, double *a, double *x) {
#pragma scop
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < m; j++)
      sum += a[i * m + j] * x[j];
    y[i] = sum;
  }
#pragma endscop
}

void backwards(int n, double a[n][n], double *x) {
#pragma scop
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      x[i] -= a[i][j] * x[j] / 64;
#pragma endscop
}

void conversions(int n, double *x, double *y) {
#pragma scop
  for (int i = 0; i < n; i++)
    if (x[i] > 1)
      y[i] = (real)x[i] * 0.1f + sqrtf(x[i]) / 3;
#pragma endscop
}

void fields(int n, struct body *bodies) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int d = 0; d < 3; d++)
      bodies[i].position[d] *= bodies[i].mass;
#pragma endscop
}

enum { N = 19, M = 23 };
static double data[3][M * M];

int main(void) {
  for (int at = 0; at < 3 * M * M; at++)
    data[at % 3][at / 3] = rand() % 1000 / 317.0;
  product(N, M, 1.5, (void *)data[0], (void *)data[1], (void *)data[2]);
  flat(N, M, data[1], data[0], data[2]);
  backwards(N, (void *)data[2], data[0]);
  conversions(M, data[2], data[1]);
  fields(N, (void *)data[2]);
  for (int at = 0; at < 3 * M * M; at++)
    printf("%a\n", data[at % 3][at / 3]);
}
