/* A = Q R by the modified Gram-Schmidt process, which overwrites A. */
#include "harness.h"

static void orthogonalise(int m, int n, double A[M][N], double Q[M][N], double R[N][N]) {
  for (int done = 0; done < n; done++) {
    double squares = 0;
    for (int i = 0; i < m; i++)
      squares += A[i][done] * A[i][done];
    R[done][done] = sqrt(squares);
    for (int i = 0; i < m; i++)
      Q[i][done] = A[i][done] / R[done][done];
    for (int later = done + 1; later < n; later++) {
      R[done][later] = 0;
      for (int i = 0; i < m; i++)
        R[done][later] += Q[i][done] * A[i][later];
      for (int i = 0; i < m; i++)
        A[i][later] -= Q[i][done] * R[done][later];
    }
  }
}

int main(void) {
  double(*A)[N] = dominant_matrix(M, N), (*Q)[N] = zeros(sizeof(double[M][N])), (*R)[N] = zeros(sizeof(double[N][N]));
  start_clock();
  orthogonalise(M, N, A, Q, R);
  stop_clock();
  /* A has more columns than rows, so the columns of Q and the rows of R beyond its rank hold only rounding errors. */
  for (int i = 0; i < M; i++)
    report_doubles(Q[i], M);
  report_doubles(R, M * N);
}
