/* Blocked products whose blocks go to a helper, or have a size that is known only at run time. */
#include "case.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

static void block(int ld, int rows, int cols, int depth, const int *a, const int *b, int *c) {
  for (int i = 0; i < rows; i++) // raised: gemm; ran: 8
    for (int j = 0; j < cols; j++) {
      int sum = c[i + j * ld];
      for (int k = 0; k < depth; k++) sum += a[i + k * ld] * b[k + j * ld];
      c[i + j * ld] = sum;
    }
}

int main(void) {
  int n = opaque(45), size = opaque(24), *a = ints(48 * 48, -9, 9), *b = ints(48 * 48, -9, 9), *c = ints(48 * 48, -9, 9);
  for (int i = 0; i < n; i += 8) // raised: gemm; ran: 1
    for (int j = 0; j < n; j += 8)
      for (int k = 0; k < n; k += 8)
        block(n, MIN(8, n - i), MIN(8, n - j), MIN(8, n - k), a + i + k * n, b + k + j * n, c + i + j * n);
  result('i', c, n * n);
  for (int i = 0; i < n; i += size)
    for (int j = 0; j < n; j += size)
      for (int k = 0; k < n; k += size)
        block(n, MIN(size, n - i), MIN(size, n - j), MIN(size, n - k), a + i + k * n, b + k + j * n, c + i + j * n);
  result('i', c, n * n);
  for (int i0 = 0; i0 < n; i0 += size)
    for (int j0 = 0; j0 < n; j0 += size)
      for (int k0 = 0; k0 < n; k0 += size)
        for (int i = i0; i < MIN(i0 + size, n); i++) // raised: gemm; ran: 8
          for (int j = j0; j < j0 + size && j < n; j++)
            for (int k = k0; k < fmin(k0 + size, n); k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
  result('i', c, n * n);
  n = opaque(48);
  for (int i0 = 0; i0 < n; i0 += size) // raised: gemm; ran: 1
    for (int j0 = 0; j0 < n; j0 += size)
      for (int k0 = 0; k0 < n; k0 += size)
        for (int i = i0; i < i0 + size; i++)
          for (int j = j0; j < j0 + size; j++)
            for (int k = k0; k < k0 + size; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
  result('i', c, n * n);
}
