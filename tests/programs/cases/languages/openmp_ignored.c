/* Without -fopenmp, a private variable is an ordinary one. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(29), i = -1, j = -2;
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n), sum = 3;
#pragma omp parallel for private(j, sum) collapse(2)
  for (i = 0; i < n; i++) // raised: gemm; ran: 1
    for (j = 0; j < n; j++) {
      sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  result('i', (int[]){i, j}, 2);
  result('d', &sum, 1);
  result('d', c, n * n);
}
