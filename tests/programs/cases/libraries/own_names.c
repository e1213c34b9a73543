/* The program exports functions with the libraries' names, as one that links GSL does. Kernels must call none of them. */
// calls: dgemm
// flags: -rdynamic
#include "case.h"

void cblas_dgemm(void) { abort(); }
void dgemm(void) { abort(); }
void DGEMM(void) { abort(); }
void xerbla_(void) { abort(); }
void lsame_(void) { abort(); }

NOINLINE void dgemm_(int n, double a[n][n], double b[n][n], double c[n][n]) {
  for (int i = 0; i < n; i++) // ran: 1
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}

int main(void) {
  int n = opaque(150);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
  dgemm_(n, (void *)a, (void *)b, (void *)c), result('d', c, n * n);
}
