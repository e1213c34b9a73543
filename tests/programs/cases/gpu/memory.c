/* Copying a box must touch no more than the loops do. */
// options: --target=cuda --blas=none
#include <sys/mman.h>
#include "case.h"

enum { N = 128, PAGE = 4096 };

NOINLINE void clamp(int n, int a[n][n]) {
  for (int i = 0; i < n; i++) // gpu: loops
    for (int j = 0; j < n; j++)
      if (a[i][j] < 0) a[i][j] = 0;
}

NOINLINE void gated(int n, const int *flags, const int *values, int *out) {
  for (int i = 0; i < n; i++) // gpu: loops; gpu declined: can be read
    for (int j = 0; j < n; j++) out[i * n + j] = flags[i] ? values[i * n + j] : -1;
}

NOINLINE void block(int n, long stride, const int *from, int *to) {
  for (int i = 0; i < n; i++) // gpu: loops
    for (int j = 0; j < n; j++) to[i * stride + j] = from[-i * stride - 2 * j];
}

struct particle { float position, speed; char kind; };

NOINLINE void advance(int steps, int n, struct particle *all) {
  for (int t = 0; t < steps; t++) // gpu: loops
    for (int i = 0; i < n; i++) all[i].position += all[i].speed * all[i].kind;
}

static int *pages(size_t size) {
  int *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memcpy(memory, ints(size / 4, 1, 99), size);
}

int main(void) {
  int n = opaque(N), *a = pages(4 * N * N), *out = ints(N * N, 0, 9), flags[N] = {1, 0, 1};
  a[5] = a[N] = -3;
  mprotect((char *)a + PAGE, 4 * N * N - PAGE, PROT_READ);
  clamp(n, (void *)a);
  result('i', a, N * N);

  gated(n, flags, a, out);
  mprotect((char *)a + PAGE, 4 * N * N - PAGE, PROT_NONE);
  gated(n, flags, a, out);
  result('i', out, N * N);

  /* Every other page is missing, between the rows of both arrays. */
  int *wide = pages(2 * PAGE * 2 * N), stride = 2 * PAGE / 4;
  for (int i = 0; i < 2 * N; i++) mprotect((char *)wide + (2 * i + 1) * PAGE, PAGE, PROT_NONE);
  block(n, stride, wide + (N - 1) * stride + 2 * N, wide + N * stride);
  for (int i = 0; i < 2 * N; i++) result('i', wide + i * stride, PAGE / 4);

  struct particle *all = calloc(N, sizeof *all);
  for (int i = 0; i < N; i++) all[i].position = uniform(), all[i].speed = i, all[i].kind = i % 3;
  advance(40, n, all);
  for (int i = 0; i < N; i++) result('f', &all[i].position, 2), result('b', &all[i].kind, 1);
}
