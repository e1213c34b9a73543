/* C = alpha A B + beta C. */
#include "harness.h"

static void gemm(int ni, int nj, int nk, double alpha, double A[NI][NK], double B[NK][NJ], double beta,
                 double C[NI][NJ]) {
#ifdef BY_HAND
  product(ni, nj, nk, alpha, A, B, beta, C);
#else
  for (int i = 0; i < ni; i++) {
    for (int j = 0; j < nj; j++)
      C[i][j] *= beta;
    for (int k = 0; k < nk; k++)
      for (int j = 0; j < nj; j++)
        C[i][j] += alpha * A[i][k] * B[k][j];
  }
#endif
}

int main(void) {
  void *A = random_doubles(NI * NK), *B = random_doubles(NK * NJ), *C = random_doubles(NI * NJ);
  start_clock();
  gemm(NI, NJ, NK, 0.7, A, B, 1.3, C);
  stop_clock();
  report_doubles(C, NI * NJ);
}
