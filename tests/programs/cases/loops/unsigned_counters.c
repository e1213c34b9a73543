/* Unsigned counters and subscripts are taken, as long as they do not wrap around. */
// options: --always
#include "case.h"
#include <sys/mman.h>

NOINLINE void shift(unsigned first, unsigned count, const int *in, int *out) {
  for (unsigned i = 0; i < count; i++) out[i] = in[first + i]; // raised: copy; ran: 1; declined
}

NOINLINE void differences(size_t n, int *a) {
  for (size_t i = n; i > 1; i--) a[i - 1] -= a[i - 2]; // loops; ran
}

NOINLINE void narrow(unsigned char first, int n, int *a) {
  for (int i = 0; i < n; i++) a[(unsigned char)(first + i)] += i;
}

int main(void) {
  int n = opaque(300), *a = ints(n, -99, 99), *b = ints(n, -99, 99);
  shift(opaque(7), n - 7, a, b), result('i', b, n);
  /* `first + i` passes the greatest unsigned value, so the first five elements come from far above the rest. */
  int *vast = mmap(NULL, sizeof(int) << 32, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  memcpy(vast, a, n * sizeof *a);
  shift(opaque(-5), n, vast, b), result('i', b, n);
  differences(n, a), differences(opaque(0), a), result('i', a, n);
  narrow(opaque(3), 100, a), narrow(opaque(200), n, a), result('i', a, n);
}
