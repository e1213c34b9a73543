/* The middle of a chain looks dead, but something does read it. Only the two products' own kernels may run. */
#include "case.h"

enum { N = 48 };
#define UP_TO(i, end) for (int i = 0; i < (end); i++)
#define CHAIN(t) \
  UP_TO(i, N) UP_TO(j, N) { t[i * N + j] = 0; UP_TO(k, N) t[i * N + j] += a[i * N + k] * b[k * N + j]; } \
  UP_TO(i, N) UP_TO(j, N) y[i] += t[i * N + j] * a[j];
#define KEEP(value) result('d', (double[]){value}, 1)

static double exported[N * N];
extern double other_name[N * N] __attribute__((alias("exported")));

NOINLINE void by_the_next_iteration(double *a, double *b, double *y) {
  double *t = NULL;
  for (int step = 0; step < opaque(2); step++) {
    if (t) KEEP(t[5]), free(t);
    t = malloc(N * N * sizeof *t);
    CHAIN(t) // ran
  }
}

NOINLINE void through_an_initialiser(double *a, double *b, double *y) {
  static double t[N * N], *const view = t;
  CHAIN(t) // ran
  KEEP(view[5]);
}

NOINLINE void through_an_alias(double *a, double *b, double *y) { CHAIN(exported) }

NOINLINE void as_the_other_half(int half, double *a, double *b, double *y) {
  static double both[2 * N * N];
  double *t = both + half * N * N, *old = both + (1 - half) * N * N;
#pragma scop
  UP_TO(i, N) y[i] = old[i]; // ran
  CHAIN(t)
#pragma endscop
  result('d', y, N);
}

NOINLINE void by_the_next_call(double *a, double *b, double *y, double *t) {
#pragma raise dead(t)
  KEEP(t[5]);
  CHAIN(t) // ran
}

NOINLINE void under_another_name(double *a, double *b, double *y, double *work) {
  double *t = work;
#pragma raise dead(t)
  CHAIN(t) // ran
  KEEP(work[5]);
}

NOINLINE void not_the_one_declared(double *a, double *b, double *y, double *t, double *out) {
#pragma raise dead(t, typo) // noted: `typo` is no variable
  *t = 1;
  {
    double *t = out;
#pragma raise dead(s->t) // noted: plain names
    CHAIN(t) // ran
  }
}

int main(void) {
  double *a = doubles(N * N), *b = doubles(N * N), *y = doubles(N), *t = doubles(N * N), *u = doubles(N * N);
  by_the_next_iteration(a, b, y);
  through_an_initialiser(a, b, y);
  through_an_alias(a, b, y), KEEP(other_name[5]);
  as_the_other_half(opaque(0), a, b, y), as_the_other_half(opaque(1), a, b, y);
  by_the_next_call(a, b, y, t), by_the_next_call(a, b, y, t);
  under_another_name(b, a, y, t);
  not_the_one_declared(a, b, y, t, u), KEEP(u[5]);
}
