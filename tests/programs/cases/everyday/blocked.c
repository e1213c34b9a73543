/* Products that someone blocked or unrolled, and near misses that skip or repeat part of the sum. */
#include "case.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

int main(void) {
  int n = opaque(45), *a = ints(48 * 48, -9, 9), *b = ints(48 * 48, -9, 9), *c = ints(48 * 48, -9, 9);
  /* No tile here is large enough for a kernel, so each of these is raised only if it is put together again. */
  for (int i0 = 0; i0 < n; i0 += 8) // raised: gemm; ran: 1
    for (int k0 = 0; k0 < n; k0 += 6)
      for (int i = i0; i < MIN(i0 + 8, n); i++)
        for (int j = 0; j < n; j++) {
          int k = k0, end = MIN(k0 + 6, n), sum = c[i * n + j];
          for (; k + 1 < end; k += 2) sum += a[i * n + k] * b[k * n + j] + a[i * n + k + 1] * b[(k + 1) * n + j];
          for (; k < end; k++) sum += a[i * n + k] * b[k * n + j];
          c[i * n + j] = sum;
        }
  result('i', c, n * n);
  for (int i0 = 0; i0 < n; i0 += 4) // raised: gemm; ran: 1
    for (int j0 = 0; j0 < n; j0 += 4)
      for (int k0 = 0; k0 < n; k0 += 4)
        for (int i = 0; i < 4 && i0 + i < n; i++)
          for (int j = 0; j < 4 && j0 + j < n; j++) {
            int sum = 0;
            for (int k = 0; k < 4 && k0 + k < n; k++) sum += a[(i0 + i) * n + k0 + k] * b[(k0 + k) * n + j0 + j];
            c[(i0 + i) * n + j0 + j] += 3 * sum;
          }
  result('i', c, n * n);
  for (int i = 0; i < n - 1; i += 2) // raised: gemm; ran: 1
    for (int j = 0; j < n - 1; j += 2) {
      int c00 = 0, c01 = 0, c10 = 0, c11 = 0;
      for (int k = 0; k < n; k++) {
        int a0 = a[i * n + k], a1 = a[(i + 1) * n + k], b0 = b[k * n + j], b1 = b[k * n + j + 1];
        c00 += a0 * b0, c01 += a0 * b1, c10 += a1 * b0, c11 += a1 * b1;
      }
      c[i * n + j] = c00, c[i * n + j + 1] = c01, c[(i + 1) * n + j] = c10, c[(i + 1) * n + j + 1] = c11;
    }
  result('i', c, n * n);
  for (int i0 = 0; i0 < n - 1; i0 += 4) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) {
      int sums[4];
      for (int i = 0; i < 4; i++) sums[i] = b[j];
      for (int k = 0; k < n; k++)
        for (int i = 0; i < 4; i++) sums[i] += a[(i0 + i) * n + k] * b[j * n + k];
      for (int i = 0; i < 4; i++) c[(i0 + i) * n + j] = sums[i];
    }
  result('i', c, n * n);
  for (int k0 = 0; k0 < n - 4; k0 += 4) // raised: gemm; ran: 1
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = k0; k <= k0 + 4; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
  result('i', c, n * n);
  for (int k0 = 0; k0 < n - 4; k0 += 4) // raised: gemm; ran: 1
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = k0; k < k0 + 3; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
  result('i', c, n * n);
}
