/* Pairs of loops: the first is what `almost.tactics` describes, and the second differs in a way that its function cannot know. */
#include <stdint.h>
#include <stdio.h>

#define UP_TO(i, end) for (int i = 0; i < (end); i++)

static double a[9][9], c[9][9], y[4];
static long x[4] = {1, 2, 3, 4}, z[4];
static uint32_t u[3] = {100000, 100000, 7};

int main(int count, char **words) {
  int n = 3 + count;
  uint64_t wide = 0, wrapped = 0;
  UP_TO(i, 81) a[i / 9][i % 9] = i % 7;
  UP_TO(i, n) UP_TO(j, i + 1) UP_TO(k, n) c[i][j] += a[i][k] * a[j][k];
  UP_TO(i, n) UP_TO(j, i) UP_TO(k, n) c[i][j] += a[i][k] * a[j][k];
  UP_TO(i, n) UP_TO(k, n - 2) y[i] += a[1][i + k] * a[2][k];
  UP_TO(i, n) UP_TO(k, n - 2) y[i] += a[1][2 * i + k] * a[2][k];
  UP_TO(i, n) z[i] += 50L * count * x[i];
  UP_TO(i, n) z[i] += 5000000000L * count * x[i];
  UP_TO(i, n - 2) wide += (uint64_t)u[i] * u[i + 1];
  UP_TO(i, n - 2) wrapped += u[i] * u[i + 1];
  printf("%g %g %g %ld %lu %lu\n", c[3][1], c[2][0], y[3], z[1], wide, wrapped);
}
