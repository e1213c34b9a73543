/* Affine conditions, with quotients and remainders, and bounds that are a minimum or a maximum. */
// options: --always
#include "case.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

int main(void) {
  int n = opaque(67), width = opaque(5);
  double(*a)[n] = (void *)doubles(n * n), (*b)[n] = (void *)doubles(n * n);
  for (int i = 0; i < n; i++) // loops; ran
    for (int j = 0; j < n; j++) {
      if (i > 0 && j + i < n) a[i][j] += a[i - 1][j];
      else if (i == j || j != 2 * i - width) a[i][j] *= 0.5;
      else a[i][j] = 3;
    }
  result('d', a, n * n);
  for (int i = 0; i < n; i++) // loops; ran
    for (int j = 0; j < n; j++)
      if ((i + j) % 3 == 1 && !(j < i / 2)) b[i][j] -= a[i / 2][j % 4];
  result('d', b, n * n);
  for (int i = 0; i < n; i++) // loops; ran
    for (int j = MAX(0, i - width); j < MIN(n, i + width + 1); j++) b[i][j] += a[j][i];
  result('d', b, n * n);
}
