/* One loop whose counter is taken apart by `/` and `%`. */
#include "case.h"

NOINLINE int part(int first, int end, int n, const double *a, const double *b, double *c) {
  int index;
  for (index = first; index < end; index++) { // raised: gemm; ran: 1; declined: branch
    int i = index / n, j = index % n;
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
    c[index] = sum;
  }
  return index;
}

int main(void) {
  size_t m = opaque(19), n = opaque(20), depth = opaque(18);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
  int ends[3];
  ends[0] = part(0, m * n, n, a, b, c), ends[1] = part(0, m * n - 3, n, b, a, c), ends[2] = part(n, m * n, n, a, a, c);
  result('d', c, n * n), result('i', ends, 3);
  for (size_t t = 0; t < m * n * depth; t++) { // raised: gemm; ran: 1
    size_t i = t / (n * depth), j = t / depth % n, k = t % depth;
    c[i * n + j] += a[i * depth + k] * b[k * n + j];
  }
  int t = 0;
  while (t < 20 * 20) { // raised: gemm; ran: 1
    for (int k = 0; k < 20; k++) c[t] = fma(a[t / 20 * 20 + k], b[k * 20 + t % 20], c[t]);
    t++;
  }
  result('d', c, n * n);
}
