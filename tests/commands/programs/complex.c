/* Succeeds if a complex product of the given size comes out right. */
#include <complex.h>
#include <stdlib.h>

enum { MOST = 600 * 600 };
static double complex a[MOST], b[MOST], c[MOST];

int main(int count, char **words) {
  int n = atoi(words[1]);
  for (volatile int at = 0; at < n * n; at++) a[at] = 1 + 2 * I, b[at] = 3 - I;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
  for (volatile int at = 0; at < n * n; at++)
    if (c[at] != n * (5 + 5 * I)) return 1;
  return 0;
}
