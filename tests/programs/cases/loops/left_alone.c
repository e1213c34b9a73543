/* Nests that must run as written, and analysable nests inside them. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(50), *a = ints(n * n, 0, 49);
  volatile int *device = ints(n, 0, 9);
  for (int i = 0; i < n; i++) a[i] += device[i]; // left: volatile
  for (int i = 1; i < n; i++) { // left: call
    a[i * n] = rand() % 50;
    for (int j = 1; j < n; j++) a[i * n + j] += a[(i - 1) * n + j - 1]; // raised: axpy; ran: 49
  }
  for (int i = 0; i < n; i++) { // left: unsupported
    __asm__ volatile("" ::: "memory");
    a[i] += i;
  }
  result('i', a, n * n);
}
