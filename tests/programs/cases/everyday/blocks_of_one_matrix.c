/* Blocks whose rows interleave share no memory unless they share an element. */
// options: --always
#include "case.h"

NOINLINE void apart(int m, int n, int k, double *a, int lda, double *b, int ldb, double *c, int ldc) {
  for (int j = 0; j < n; j++) // raised: gemm; ran: 4
    for (int l = 0; l < k; l++)
      for (int i = 0; i < m; i++) c[i + j * ldc] -= a[i + l * lda] * b[l + j * ldb];
}

NOINLINE void meeting(int m, int n, int k, double *a, int lda, double *b, int ldb, double *c, int ldc) {
  for (int j = 0; j < n; j++) // raised: gemm; declined: overlap
    for (int l = 0; l < k; l++)
      for (int i = 0; i < m; i++) c[i + j * ldc] -= a[i + l * lda] * b[l + j * ldb] * 0.125;
}

/* Every placement of one block around another, forwards and backwards, with equal and unequal strides. */
NOINLINE void add(int m, int n, double *from, int from_stride, double *to, int to_stride) {
  for (int i = 0; i < m; i++) // raised: axpy; ran; declined: overlap
    for (int j = 0; j < n; j++) to[i * to_stride + j] += from[i * from_stride + j];
}

/* The last tile is short, and only one of the arrays has the tile's counter. */
NOINLINE void packed(int m, int n, double *a, double *b, double *c) {
  double panel[16][16];
  for (int tile = 0; tile < n; tile += 16) { // ran: 1
    int width = n - tile < 16 ? n - tile : 16;
    for (int l = 0; l < 16; l++)
      for (int j = 0; j < width; j++) panel[j][l] = b[l * n + tile + j];
    for (int i = 0; i < m; i++)
      for (int j = 0; j < width; j++)
        for (int l = 0; l < 16; l++) c[i * n + tile + j] += a[i * 16 + l] * panel[j][l];
  }
}

int main(void) {
  int ld = opaque(40), k = opaque(9), rest = ld - k;
  double *x = doubles(ld * ld), *y = doubles(ld * ld), *z = doubles(ld * ld);
  apart(rest, rest, k, x + k, ld, x + k * ld, ld, x + k + k * ld, ld);
  apart(rest, rest, k, y + rest * ld, ld, y + rest, ld, y, ld);
  apart(k, k, k, z, ld, z + k, ld, z + 2 * k, ld);
  apart(k, k, k, z + 2 * k + ld, ld, z + k, ld, z, ld);
  result('d', x, ld * ld), result('d', y, ld * ld), result('d', z, ld * ld);

  x = doubles(ld * ld), y = doubles(ld * ld), z = doubles(ld * ld);
  meeting(k, k, k, x, ld, x, ld, x + k - 1, ld);
  meeting(k, k, k, y, ld, y, ld, y + ld - k + 1, ld);
  meeting(k, k, k, z, ld + 1, z, ld, z + k, ld);
  result('d', x, ld * ld), result('d', y, ld * ld), result('d', z, ld * ld);

  for (volatile int offset = -30; offset <= 30; offset++)
    for (volatile int stride = -9; stride <= 9; stride++) {
      x = doubles(200);
      add(opaque(4), opaque(3), x + 100 + offset, stride, x + 100, opaque(offset % 2 ? 7 : -8));
      result('d', x, 200);
    }

  x = doubles(ld * ld), y = doubles(ld * ld), z = doubles(ld * ld);
  packed(k, ld - 3, x, y, z);
  result('d', z, ld * ld);
}
