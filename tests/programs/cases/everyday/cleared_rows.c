/* `memset`, `memcpy`, `calloc` and `= {0}` on rows are the loops that they mean. */
// options: --always
#include "case.h"

enum { N = 70 };

NOINLINE void clear_rows(int n, size_t bytes, double *c) {
  for (int i = 0; i < n; i++) memset(c + i * n, 0, bytes); // loops; ran: 1; declined: branch
}

int main(void) {
  int n = opaque(N);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
  for (int i = 0; i < n; i++) { // raised: gemm; ran: 1
    memset(&c[i * n], 0, n * sizeof *c);
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
  result('d', c, n * n);
  for (int i = 0; i < N; i++) { // raised: gemm; ran: 1
    double row[N] = {0};
    for (int k = 0; k < N; k++)
      for (int j = 0; j < N; j++) row[j] += b[i * N + k] * a[k * N + j];
    memcpy(c + i * N, row, sizeof row);
  }
  result('d', c, n * n);
  for (int i = 0; i < n; i++) { // raised: gemm; ran: 1
    double *row = calloc(N, sizeof *row);
    if (!row) abort();
    for (int k = 0; k < n; k++)
      for (int j = 0; j < N; j++) row[j] += a[i * n + k] * a[k * n + j];
    memcpy(c + i * n, row, sizeof(double) * N);
    free(row);
  }
  result('d', c, n * n);
  for (int i = 0; i < n; i++) { // loops; ran: 1
    double block[2][3] = {{0}}, first[3] = {1};
    block[1][2] = a[i];
    c[i] = block[0][1] + block[1][2] + first[0] + first[2];
  }
  clear_rows(n, opaque(16), a), clear_rows(n, opaque(12), b);
  result('d', a, n * n), result('b', b, n * n * sizeof *b), result('d', c, n);
  for (int i = 0; i < n; i++) memset(c + i * n, 1, n * sizeof *c); // left: call
  for (int i = 0; i < n; i++) memmove(a + i * n + 1, a + i * n, 4 * sizeof *a); // left: call
  for (int t = 0; t < 2; t++) memcpy(b, a, n * n * sizeof *a); // left: call
  result('d', b, n * n), result('b', c, n * n * sizeof *c);
}
