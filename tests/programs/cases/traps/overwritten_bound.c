/* The first iteration overwrites the bound, so the row that a second one would need is never loaded. */
// options: --always
#include "case.h"

NOINLINE void sums(const long *count, int **rows, long *out) {
  for (long j = 0; j < *count; j++) { // left: unstable
    long sum = 0;
    for (long k = 0; k < j; k++) sum += rows[0][k];
    out[j] = sum;
  }
}

int main(void) {
  long out[12] = {opaque(12)};
  sums(out, (int **)(intptr_t)opaque(0), out);
  result('b', out, sizeof out);
}
