/* Counters that are members of a struct in memory. */
// options: --always
#include "case.h"

typedef struct { int i, j, k, n; double *a, *b, *c; } Job;
static struct { long row, column; } position;

NOINLINE void multiply(Job *s) {
  for (s->i = 0; s->i < s->n; s->i++) // raised: gemm; ran: 2
    for (s->j = 0; s->j < s->n; s->j++) {
      s->c[s->i * s->n + s->j] = 0;
      for (s->k = 0; s->k < s->n; s->k++) s->c[s->i * s->n + s->j] += s->a[s->i * s->n + s->k] * s->b[s->k * s->n + s->j];
    }
}

/* The counter may be reached in another way too. */
NOINLINE void watch(Job *s, const int *seen, int *out) {
  for (s->i = 0; s->i < 4; s->i++) out[s->i] = *seen; // loops; ran: 1; declined: overlap
}

/* Or be what the source takes for a size, which then keeps it from a pointer that is null. */
NOINLINE void bounded(const long *limit, const Job *s, double *out) {
  for (position.row = 0; position.row < *limit; position.row++) out[position.row * s->n] += 1; // loops; ran: 1; declined: overlap
}

int main(void) {
  int n = opaque(20), out[4];
  Job job = {7, 7, 7, 0, doubles(n * n), doubles(n * n), doubles(n * n)};
  multiply(&job), result('i', &job, 4);
  job.n = n, multiply(&job), result('i', &job, 4), result('d', job.c, n * n);
  watch(&job, &n, out), result('i', out, 4), watch(&job, &job.i, out), result('i', out, 4);
  for (position.row = 0; position.row < n; position.row++) {
    result('b', &position, sizeof position);
    for (position.column = 0; position.column < position.row; position.column++) // loops; ran: 20
      job.c[position.row * n + position.column] += 1;
  }
  bounded(&position.column, &job, job.c), bounded(&position.row, opaque(0) ? &job : NULL, job.c);
  result('d', job.c, n * n);
}
