/* A bias and an activation that calls the library, fused into each kind of kernel. No element outside gets a call. */
// options: --always
#include "case.h"
#include <errno.h>
#include <math.h>

#define ERRORS() (result('i', (int[]){errno}, 1), errno = 0)

int main(void) {
  int m = opaque(45), n = opaque(77), p = opaque(19), channels = opaque(3);
  float *a = floats(m * n), *b = floats(n * n), *bias = floats(n), *c = floats(channels * n * n);
  float *image = floats(channels * 4 * m * m);
  errno = 0;

  for (int i = 0; i < m; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) {
      float s = bias[j];
      for (int k = 0; k < p; k++) s += a[i * p + k] * b[j * p + k];
      c[i * n + j] = s / (1 + expf(-s));
    }
  result('f', c, m * n), ERRORS();
  for (int i = 0; i < m; i++) { // raised: gemv; ran: 1
    float s = bias[i];
    for (int j = 0; j < n; j++) s += a[i * n + j] * b[j];
    c[i] = tanhf(s);
  }
  result('f', c, m), ERRORS();
  for (int j = 0; j < n; j++) { // raised: vecmat; ran: 1
    float s = bias[j];
    for (int i = 0; i < m; i++) s += a[i * n + j] * b[i];
    c[j] = s > 0 ? s : 0;
  }
  result('f', c, n);

  /* The logarithm of a lane that holds zero, or of the other triangle, would set errno. */
  for (int i = 0; i < n * n; i++) c[i] = -1, b[i] = fabsf(b[i]) + 1;
  for (int i = 0; i < n; i++) // raised: syrk; ran: 1
    for (int j = 0; j <= i; j++) {
      float s = 0;
      for (int k = 0; k < p; k++) s += b[i * p + k] * b[j * p + k];
      c[i * n + j] = logf(s);
    }
  result('f', c, n * n), ERRORS();
  for (int h = 0; h < channels; h++) // raised: convolution; ran: 1
    for (int y = 0; y < m; y++)
      for (int x = 0; x < m; x++) {
        float s = 0;
        for (int v = 0; v < 3; v++)
          for (int u = 0; u < 3; u++)
            if (y + v >= 1 && y + v <= m && x + u >= 1 && x + u <= m)
              s += b[(y + v - 1) * m + x + u - 1] * b[h * 9 + v * 3 + u];
        c[(h * m + y) * m + x] = logf(s);
      }
  result('f', c, channels * m * m), ERRORS();
  for (int h = 0; h < channels; h++) // raised: sum_pool; ran: 1
    for (int y = 0; y < m; y++)
      for (int x = 0; x < m; x++) {
        float s = 0;
        for (int v = 0; v < 2; v++)
          for (int u = 0; u < 2; u++) s += image[(h * 2 * m + 2 * y + v) * 2 * m + 2 * x + u];
        c[(h * m + y) * m + x] = s / 4;
      }
  result('f', c, channels * m * m);

  /* Here the source sets it. */
  for (int i = 0; i < m; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) {
      float s = 0;
      for (int k = 0; k < p; k++) s += b[i * p + k] * b[k * n + j];
      c[i * n + j] = 1 / expf(9 * s);
    }
  result('f', c, m * n), ERRORS();
}
