/* Global arrays whose sizes are macros, with global counters and a marked region. */
// options: --always
#include "case.h"

#define M 24
#define N 35
#define P 19
#define AT(matrix, row, column) matrix[row][column]

double a[M][P], b[P][N], c[M][N], x[N], y[M];
int i, j, k;

NOINLINE void chain(void) {
#pragma scop
  for (i = 0; i < M; i++) // raised: gemm, gemv; ran
    for (j = 0; j < N; j++) {
      AT(c, i, j) = 0;
      for (k = 0; k < P; ++k) AT(c, i, j) += AT(a, i, k) * AT(b, k, j);
    }
  for (i = 0; i < M - 1; i++)
    for (j = 0; j < N; j++) y[i] += c[i][j] * x[j];
#pragma endscop
}

int main(void) {
  memcpy(a, doubles(M * P), sizeof a), memcpy(b, doubles(P * N), sizeof b), memcpy(x, doubles(N), sizeof x);
  chain();
  result('d', c, M * N), result('d', y, M), result('i', (int[]){i, j, k}, 3);
}
