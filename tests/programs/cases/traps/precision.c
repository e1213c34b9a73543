/* Float inputs summed in double must stay so, and a compensated sum must keep its correction. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(200), count = opaque(1000000);
  float *a = floats(n * n), *b = floats(n * n), *x = floats(count), sum = 1e8f, lost = 0;
  double *c = doubles(n * n);
  for (int i = 0; i < n; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++) {
      double wide = 0;
      for (int k = 0; k < n; k++) wide += (double)a[i * n + k] * b[k * n + j];
      c[i * n + j] = wide;
    }
  result('d', c, n * n);
  for (int i = 0; i < count; i++) { // loops; ran
    float term = fabsf(x[i]) - lost, next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  result('f', &sum, 1);
}
