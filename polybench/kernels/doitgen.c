/* Multiplies each innermost row of a tensor by a square matrix, in place. */
#include "harness.h"

static void transform(int nr, int nq, int np, double tensor[NR][NQ][NP], double basis[NP][NP], double row[NP]) {
#ifdef BY_HAND
  /* Enough rows for each call to share among threads, and few enough to stay in the cache. */
  enum { SLICES = 4 };
  double(*result)[NQ][NP] = malloc(SLICES * sizeof *result);
  for (int r = 0; r < nr; r += SLICES) {
    int slices = nr - r < SLICES ? nr - r : SLICES;
    product(slices * nq, np, np, 1, tensor[r], basis, 0, result);
    memcpy(tensor[r], result, slices * sizeof *result);
  }
  free(result);
#else
  for (int r = 0; r < nr; r++)
    for (int q = 0; q < nq; q++) {
      for (int j = 0; j < np; j++) {
        row[j] = 0;
        for (int k = 0; k < np; k++)
          row[j] += tensor[r][q][k] * basis[k][j];
      }
      for (int j = 0; j < np; j++)
        tensor[r][q][j] = row[j];
    }
#endif
}

int main(void) {
  void *tensor = random_doubles(NR * NQ * NP), *basis = random_doubles(NP * NP), *row = zeros(sizeof(double[NP]));
  start_clock();
  transform(NR, NQ, NP, tensor, basis, row);
  stop_clock();
  report_doubles(tensor, NR * NQ * NP);
}
