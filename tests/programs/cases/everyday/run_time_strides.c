/* Steps, strides in bytes and shifts that are known only at run time. */
#include "case.h"

#define AT(base, pitch, i, j) (((double *)((char *)(base) + (i) * (pitch)))[j])

NOINLINE void to_the_end(int n, int ld, const double *a, const double *a_end, const double *b, double *c) {
  for (const double *row = a; row < a_end; row += ld, c += ld) // raised: gemm; ran: 2; declined: whole rows
    for (int j = 0; j < n; j++) {
      const double *x = row;
      for (const double *y = b + j; y < b + n * ld; y += ld) c[j] += *x++ * *y;
    }
}

NOINLINE void by_offsets(size_t n, size_t ld, const double *a, const double *b, double *c) {
  for (size_t row = 0; row != n * ld; row += ld) // raised: gemm; ran: 1
    for (size_t j = 0; j < n; j++)
      for (size_t k = 0, at = 0; at <= (n - 1) * ld; k++, at += ld) c[row + j] += a[row + k] * b[at + j];
}

NOINLINE void share(int n, int first, int step, const double *a, const double *b, double *c) {
  for (int i = first; i < n; i += step) // raised: gemm; ran: 2
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

NOINLINE void pitched(int n, size_t pitch, long step, const void *a, const void *b, void *c) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1; declined: whole number
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) AT(c, pitch, i, j) += AT(a, pitch, i, k) * AT(b, step, k, j);
}

NOINLINE void shifted(int n, int lg, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1; declined: share no bit
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[(i << lg) + j] += a[(i << lg) + k] * b[k << lg | j];
}

int main(void) {
  int n = opaque(24), ld = opaque(32);
  double *a = doubles(n * ld), *b = doubles(n * ld), *c = doubles(n * ld), *zeros = calloc(n * ld, sizeof *zeros);
  to_the_end(n, ld, a, a + n * ld, b, c), to_the_end(n, ld, a, a + 20 * ld + 1, b, c);
  to_the_end(n, opaque(17), a, a + n * 17, b, c), result('d', c, n * ld);
  by_offsets(n, ld, a, b, c), result('d', c, n * ld);
  share(n, opaque(0), opaque(2), a, b, c), share(n, opaque(1), opaque(3), a, b, c), result('d', c, n * ld);
  pitched(n, 8 * ld, 8 * n, a, b, c), pitched(n, 8 * ld, 8 * n + 4, a, zeros, c), result('d', c, n * ld);
  shifted(n, opaque(5), a, b, c), shifted(n, opaque(4), a, b, c), result('d', c, n * ld);
}
