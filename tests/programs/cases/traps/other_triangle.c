/* The half of a matrix that the loops never touch holds NaN, and must be neither read nor written. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(240);
  double(*l)[n] = (void *)doubles(n * n), (*b)[n] = (void *)doubles(n * n), (*c)[n] = (void *)doubles(n * n);
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) l[i][j] = NAN;
  for (int i = 0; i < n; i++) // raised: trmm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < i; k++) c[i][j] += l[i][k] * b[k][j];
  result('d', c, n * n);
  for (int i = 0; i < n; i++) // raised: syrk; ran
    for (int j = 0; j < i; j++)
      for (int k = 0; k < n; k++) c[i][j] += b[i][k] * b[j][k];
  result('d', c, n * n);
}
