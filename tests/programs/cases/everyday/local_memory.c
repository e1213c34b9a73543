/* Arrays and allocations that live and die inside the loops, and one allocation that outlives them. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(33);
  double *a = doubles(n * n), *b = doubles(n * n), *x = doubles(n), *kept = NULL, last = 0;
  for (int i = 0; i < n; i++) { // loops; ran: 1
    double window[3];
    for (int k = 0; k < 3; k++) window[k] = x[i] * k;
    last = window[1];
    for (int j = 0; j < n; j++) a[i * n + j] += window[j % 3] + last;
  }
  result('d', a, n * n), result('d', (double[]){last}, 1);
  for (int t = 0; t < 3; t++) { // raised: gemv; ran: 1
    double *y = malloc(n * sizeof *y);
    if (!y) abort();
    for (int i = 0; i < n; i++) {
      y[i] = 0;
      for (int j = 0; j < n; j++) y[i] += b[i * n + j] * x[j];
    }
    for (int i = 0; i < n; i++) x[i] = y[n - 1 - i] / 4;
    free(y);
  }
  result('d', x, n);
  for (int i = 0; i < n; i++) { // loops; ran: 1
    double row[n];
    for (int j = 0; j < n; j++) row[j] = a[i * n + j];
    for (int j = 0; j < n; j++) a[i * n + j] = row[n - 1 - j];
  }
  result('d', a, n * n);
  for (int t = 0; t < n; t++) { // left: unsupported
    kept = malloc(n * sizeof *kept);
    for (int i = 0; i < n; i++) kept[i] = x[i] + t;
  }
  result('d', kept, n);
  for (int t = 0; t < 2; t++) { // left: unsupported
    double *first = NULL, *second = NULL;
    for (int k = 0; k < 2; k++) {
      double *block = malloc(n * sizeof *block);
      for (int j = 0; j < n; j++) block[j] = x[j] + k;
      if (k == 0) first = block;
      else second = block;
    }
    for (int j = 0; j < n; j++) a[j] += first[j] * second[j];
    free(first), free(second);
  }
  result('d', a, n);
  for (int t = 0; t < 2; t++) { // loops; ran: 1
    for (int i = 0; i < n; i++) {
      double sum = 0;
      for (int j = 0; j < n; j++) sum += a[i * n + j], b[i * n + j] = sum;
    }
    for (int i = 0; i < n; i++) a[i] = b[i * n + t];
  }
  result('d', b, n * n);
}
