/* Operands end at an unmapped page and inputs are read-only: no vector may reach past them. */
// options: --always
#include "case.h"
#include <sys/mman.h>
#include <unistd.h>

static float *fenced(size_t n, int protection) {
  size_t page = sysconf(_SC_PAGESIZE), size = (n * sizeof(float) + page - 1) / page * page;
  char *base = mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  float *p = (float *)(base + size) - n;
  memcpy(p, floats(n), n * sizeof(float));
  mprotect(base, size, protection);
  mprotect(base + size, page, PROT_NONE);
  return p;
}

int main(void) {
  int m = opaque(211), n = opaque(197), p = opaque(223);
  float *a = fenced(m * p, PROT_READ), *b = fenced(p * n, PROT_READ), *c = fenced(m * n, PROT_READ | PROT_WRITE);
  for (int i = 0; i < m; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++) c[i * n + j] += a[i * p + k] * b[k * n + j];
  result('f', c, m * n);
  for (int i = 0; i < m * n; i++) c[i] = i + 1 < p * n && i < m * p ? a[i] + b[i + 1] : 0; // loops; ran
  result('f', c, m * n);
}
