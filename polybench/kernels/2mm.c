/* D = alpha A B C + beta D, by way of AB = alpha A B. */
#include "harness.h"

static void two_products(int ni, int nj, int nk, int nl, double alpha, double A[NI][NK], double B[NK][NJ],
                         double AB[NI][NJ], double C[NJ][NL], double beta, double D[NI][NL]) {
#ifdef BY_HAND
  product(ni, nj, nk, alpha, A, B, 0, AB);
  product(ni, nl, nj, 1, AB, C, beta, D);
#else
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++) {
      AB[i][j] = 0;
      for (int k = 0; k < nk; k++)
        AB[i][j] += alpha * A[i][k] * B[k][j];
    }
  for (int i = 0; i < ni; i++)
    for (int l = 0; l < nl; l++) {
      D[i][l] *= beta;
      for (int j = 0; j < nj; j++)
        D[i][l] += AB[i][j] * C[j][l];
    }
#endif
}

int main(void) {
  void *A = random_doubles(NI * NK), *B = random_doubles(NK * NJ), *AB = zeros(sizeof(double[NI][NJ]));
  void *C = random_doubles(NJ * NL), *D = random_doubles(NI * NL);
  start_clock();
  two_products(NI, NJ, NK, NL, 0.7, A, B, AB, C, 1.3, D);
  stop_clock();
  report_doubles(D, NI * NL);
}
