/* ABCD = (A B) (C D). With DEAD_TEMPORARIES, the products may be taken in another order. */
#include "harness.h"

static void three_products(int ni, int nj, int nk, int nl, int nm, double A[NI][NK], double B[NK][NJ],
                           double C[NJ][NM], double D[NM][NL], double AB[NI][NJ], double CD[NJ][NL],
                           double ABCD[NI][NL]) {
#ifdef BY_HAND
  product(ni, nj, nk, 1, A, B, 0, AB);
  product(nj, nl, nm, 1, C, D, 0, CD);
  product(ni, nl, nj, 1, AB, CD, 0, ABCD);
#else
#ifdef DEAD_TEMPORARIES
#pragma raise dead(AB, CD)
#endif
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++) {
      AB[i][j] = 0;
      for (int k = 0; k < nk; k++)
        AB[i][j] += A[i][k] * B[k][j];
    }
  for (int j = 0; j < nj; j++)
    for (int l = 0; l < nl; l++) {
      CD[j][l] = 0;
      for (int m = 0; m < nm; m++)
        CD[j][l] += C[j][m] * D[m][l];
    }
  for (int i = 0; i < ni; i++)
    for (int l = 0; l < nl; l++) {
      ABCD[i][l] = 0;
      for (int j = 0; j < nj; j++)
        ABCD[i][l] += AB[i][j] * CD[j][l];
    }
#endif
}

int main(void) {
  void *A = random_doubles(NI * NK), *B = random_doubles(NK * NJ), *AB = zeros(sizeof(double[NI][NJ]));
  void *C = random_doubles(NJ * NM), *D = random_doubles(NM * NL), *CD = zeros(sizeof(double[NJ][NL]));
  void *ABCD = zeros(sizeof(double[NI][NL]));
  start_clock();
  three_products(NI, NJ, NK, NL, NM, A, B, C, D, AB, CD, ABCD);
  stop_clock();
  report_doubles(ABCD, NI * NL);
}
