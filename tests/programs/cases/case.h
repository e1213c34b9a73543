/* Support for the cases: seeded inputs, and results written in binary. */
#ifndef CASE_H
#define CASE_H
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

/* A value that no compiler can know before the program runs. */
static inline int opaque(int n) { volatile int v = n; return v; }

/* The next number in [-1, 1). The volatile state keeps the loops below from becoming kernels. */
static inline double uniform(void) {
  static volatile uint64_t state = 88172645463325252u;
  uint64_t x = state;
  x ^= x << 13, x ^= x >> 7, x ^= x << 17;
  state = x;
  return (double)(x >> 11) / 4503599627370496.0 - 1.0;
}

static inline double *doubles(size_t n) {
  double *p = (double *)malloc((n + 1) * sizeof *p);
  for (size_t i = 0; i < n; i++) p[i] = uniform();
  return p;
}

static inline float *floats(size_t n) {
  float *p = (float *)malloc((n + 1) * sizeof *p);
  for (size_t i = 0; i < n; i++) p[i] = (float)uniform();
  return p;
}

/* Integers in [low, high]. */
static inline int *ints(size_t n, int low, int high) {
  int *p = (int *)malloc((n + 1) * sizeof *p);
  for (size_t i = 0; i < n; i++) p[i] = low + (int)((uniform() + 1) / 2 * (high - low + 1));
  return p;
}

/* Any bit patterns, for integers of any width. */
static inline void *bytes(size_t n) {
  unsigned char *p = (unsigned char *)malloc(n + 1);
  for (size_t i = 0; i < n; i++) p[i] = (unsigned char)((uniform() + 1) * 128);
  return p;
}

/* One record: a type letter (d, f, i, or b for bytes), a 64-bit count, then the values. */
static inline void result(char type, const void *values, uint64_t n) {
  fputc(type, stdout);
  fwrite(&n, sizeof n, 1, stdout);
  fwrite(values, type == 'd' ? 8 : type == 'b' ? 1 : 4, n, stdout);
}
#endif
