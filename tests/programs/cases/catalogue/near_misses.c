/* Nests with the arithmetic of a product, and what `explain` says keeps each from being one. */
#include "case.h"

#define IJ for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
#define K for (int k = 0; k < n; k++)

int main(void) {
  int n = opaque(20);
  double (*a)[n] = (void *)doubles(n * n), (*b)[n] = (void *)doubles(n * n), (*c)[n] = (void *)doubles(n * n);
  double (*d)[n] = (void *)doubles(n * n);
  IJ K {
    c[i][j] += a[i][k] * b[k][j]; // noted: this would be a matrix product, but line 13 reads `c` before the sum ends
    d[i][k] += c[i][j];
  }
  IJ K c[i][j] += 0.01 * c[i][k] * b[k][j]; // noted: it reads elements of `c` that it also writes
  IJ K c[i][j] += a[i][k] * exp(b[k][j]); // noted: it calls `exp`
  result('d', c, n * n);
  result('d', d, n * n);
}
