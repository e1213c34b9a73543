/* OpenMP directives keep their meaning. */
// options: --always
// flags: -fopenmp
#include "case.h"

#define PRODUCT for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j]

NOINLINE void orphaned(int n, double *a, double *b, double *c) {
#pragma omp for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) PRODUCT; // raised: vecmat; ran: 29
}

int main(void) {
  int n = opaque(29), i = -1, j = -2, total = 5, last = 0, *counts = ints(n * n, 0, 9);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(4 * n * n), sum = 3;
#pragma omp parallel for private(j, sum) schedule(dynamic)
  for (i = 0; i < n; i++) // raised: gemm; ran: 1
    for (j = 0; j < n; j++) {
      sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  result('i', (int[]){j, sum}, 2);
#pragma omp parallel for collapse(2) default(none) shared(a, b, c) firstprivate(n)
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) PRODUCT;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) {
      total += counts[i * n + j];
      PRODUCT;
    }
#pragma omp parallel for lastprivate(last)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) { // raised: vecmat; ran: 29
      last = counts[i * n + j];
      PRODUCT;
    }
  }
  result('i', (int[]){total, last}, 2);
#pragma omp parallel num_threads(3)
  {
    orphaned(n, a, b, c);
#pragma omp critical
    for (int i = 0; i < n; i++) // raised: gemm; ran: 3
      for (int j = 0; j < n; j++) PRODUCT;
#pragma omp barrier
#pragma omp single
    for (int i = 0; i < n; i++) // raised: gemm; ran: 1
      for (int j = 0; j < n; j++) PRODUCT;
    double *c = calloc(n * n, sizeof *c);
    for (int i = 0; i < n; i++) // raised: gemm; ran: 3
      for (int j = 0; j < n; j++) PRODUCT;
#pragma omp master
    result('d', c, n * n);
  }
  result('d', c, n * n);
}
