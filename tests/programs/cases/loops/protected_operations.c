/* The arm of ?: that is not chosen may be a load from an unmapped page or a division by zero, and the branch that is
   not taken may be a store to a read-only page. */
// options: --always
#include "case.h"
#include <sys/mman.h>

int main(void) {
  int n = opaque(1024), size = n * sizeof(int), *out = ints(n, 0, 9), *d = ints(n, -2, 2);
  char *pages = mmap(NULL, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int *a = (int *)(pages + size);
  mprotect(a, size, PROT_READ | PROT_WRITE);
  memcpy(a, ints(n, 1, 99), size);
  mprotect(a, size, PROT_READ);
  for (int i = 0; i < n; i++) out[i] = (i > 0 ? a[i - 1] : 0) + (i + 1 < n ? a[i + 1] : 0); // loops; ran
  result('i', out, n);
  for (int i = 0; i < n; i++) out[i] = d[i] ? a[i] / d[i] + a[i] % d[i] : -1; // loops; ran
  result('i', out, n);
  for (int i = 0; i < n; i++) out[i] = d[i] > 2 ? a[i + n] : d[i] != 0 && a[i] / d[i] > 9; // loops
  result('i', out, n);
  for (int i = 0; i < n; i++) // loops; ran
    if (d[i] > 2) a[i] = 0;
  result('i', a, n);
}
