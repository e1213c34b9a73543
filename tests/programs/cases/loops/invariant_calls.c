/* A call leaves the loops that do not change its arguments, but never runs where the source does not make it. */
// options: --always
#include "case.h"
#include <errno.h>

#define ERRORS() (result('i', (int[]){errno}, 1), errno = 0)

int main(void) {
  int n = opaque(30), none = opaque(0);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n), *x = doubles(n), h = uniform();
  errno = 0;
  for (int i = 0; i < n; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += tanh(x[i]) * a[i * n + k] * b[k * n + j];
  result('d', c, n * n);

  for (int i = 0; i < n; i++) // ran
    for (int j = 0; j < n; j++) {
      double u = i * h, v = j * h;
      c[i * n + j] = sin(u) * cos(v) + exp(cos(u) + x[0]);
    }
  result('d', c, n * n);

  /* The arguments change, though they name no inner counter. */
  for (int i = 0; i < n; i++) { // ran
    double u = x[i];
    for (int j = 0; j < n; j++) {
      c[i * n + j] = sin(u) + cos(x[i]);
      u = a[j], x[i] += 0.25;
    }
  }
  result('d', c, n * n), ERRORS();

  for (int i = 0; i < n; i++) { // ran
    for (int j = 0; j < none; j++) c[i * n + j] = log(-1 - x[i] * x[i]);
    for (int j = 0; j < i; j++) c[i * n + j] += log(i);
    for (int j = 0; j < n; j++)
      if (a[j] > 2) c[i * n + j] = sqrt(-1.0 - i) + log(0.0);
  }
  result('d', c, n * n), ERRORS();

  /* An unused value still sets errno. */
  for (volatile int round = 0; round < 2; round++) {
    double scale = round ? 1e6 : 1;
    for (int i = 0; i < n; i++) // raised: gemm; ran: 2
      for (int j = 0; j < n; j++) {
        double sum = 0, unused = 0;
        for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j], unused += exp(scale * a[i * n + k]);
        c[i * n + j] = sum;
      }
    result('d', c, n * n), ERRORS();
  }
}
