/* The places where a product's factors can stand. */
// options: --always
#include "case.h"

#define EACH for (int i = 0; i < m; i++) for (int j = 0; j < n; j++)
#define SUM for (int k = 0; k < p; k++)

int main(void) {
  int m = opaque(37), n = opaque(41), p = opaque(29);
  double alpha = uniform(), beta = uniform();
  double(*a)[p] = (void *)doubles(m * p), (*b)[n] = (void *)doubles(p * n), (*c)[n] = (void *)doubles(m * n);
  EACH SUM c[i][j] += alpha * a[i][k] * b[k][j]; // raised: gemm; ran
  result('d', c, m * n);
  EACH SUM c[i][j] += a[i][k] * (b[k][j] * 1.5); // raised: gemm; ran
  result('d', c, m * n);
  EACH SUM c[i][j] -= a[i][k] * b[k][j] * alpha; // raised: gemm; ran
  result('d', c, m * n);
  for (int i = 0; i < m; i++) { // raised: gemm; ran
    for (int j = 0; j < n; j++) c[i][j] *= beta;
    SUM for (int j = 0; j < n; j++) c[i][j] += alpha * a[i][k] * b[k][j];
  }
  result('d', c, m * n);
  EACH { // raised: gemm; ran
    double sum = 0;
    SUM sum += a[i][k] * b[k][j];
    c[i][j] = alpha * sum + beta * c[i][j];
  }
  result('d', c, m * n);
  for (int i = 0; i < m; i++) // raised: gemm; ran
    SUM {
      double scaled = alpha * a[i][k];
      for (int j = 0; j < n; j++) c[i][j] += scaled * b[k][j];
    }
  result('d', c, m * n);
}
