/* Checks that lead to a call or a `return` are assumed to pass. Where one fails, it does so as in the source. */
// options: --always
#include <assert.h>
#include <setjmp.h>
#include "case.h"

typedef struct { int rows, cols; double *data; } Matrix;
static jmp_buf recovery;
static int reports;

static NOINLINE void report(const char *what) { reports += (int)strlen(what); }
static NOINLINE void fail(void) { longjmp(recovery, 1); }

static inline double get(const Matrix *m, int i, int j) {
  assert(m != NULL);
  assert(i >= 0 && i < m->rows && j >= 0 && j < m->cols);
  return m->data[i * m->cols + j];
}

static inline void set(Matrix *m, int i, int j, double value) {
  if (i >= m->rows || j >= m->cols) {
    fprintf(stderr, "(%d, %d) is out of range\n", i, j);
    exit(1);
  }
  m->data[i * m->cols + j] = value;
}

static inline double get_or_zero(const Matrix *m, int i, int j) {
  if (i < m->rows) return m->data[i * m->cols + j];
  report("row");
  return 0;
}

static inline int columns(const Matrix *m) {
  if (!m) fail();
  return m->cols;
}

NOINLINE void multiply(Matrix *c, const Matrix *a, const Matrix *b) {
  for (int i = 0; i < a->rows; i++) // raised: gemm; ran: 1
    for (int j = 0; j < b->cols; j++) {
      double sum = 0;
      for (int k = 0; k < a->cols; k++) sum += get(a, i, k) * get(b, k, j);
      set(c, i, j, sum);
    }
}

NOINLINE void apply(int n, const Matrix *a, const double *x, double *y) {
  for (int i = 0; i < n; i++) // raised: gemv; ran: 1; declined: branch
    for (int j = 0; j < a->cols; j++) y[i] += get_or_zero(a, i, j) * x[j];
}

/* Nothing may be loaded through a pointer that the source checks first. */
NOINLINE void halve(const Matrix *m, double *y) {
  for (int i = 0; i < 9; i++) // raised: scal; ran: 1; declined: branch
    for (int j = 0; j < columns(m); j++) y[i * 40 + j] /= 2;
}

/* Nor through one that it would first use after it has returned. */
NOINLINE void until(int n, int limit, const int *length, double *y) {
  for (int i = 0; i < n; i++) { // loops; ran: 1; declined: branch
    if (i > 5)
      for (int j = 0; j < *length; j++) y[i * n + j] += 1;
    if (i >= limit) return;
    y[i * n] += 2;
  }
}

NOINLINE void steps(int n, int verbose, const double *a, const double *b, double *c) {
  for (int t = 0; t < 3; t++) { // raised: gemm; ran: 1; declined: branch
    if (verbose) report("step");
    for (int i = 0; i < n; i++) // raised: gemm; ran: 3
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
}

int main(void) {
  int n = opaque(40);
  Matrix a = {n, n, doubles(n * n)}, b = {n, n, doubles(n * n)}, c = {n, n, doubles(n * n)};
  double *y = doubles(n * n);
  multiply(&c, &a, &b), result('d', c.data, n * n);
  apply(n, &a, b.data, y), apply(n + 2, &a, b.data, y);
  halve(&a, y);
  if (!setjmp(recovery)) halve(opaque(0) ? &a : NULL, y);
  until(n, n, &a.cols, y), until(n, opaque(3), opaque(0) ? &a.cols : NULL, y), result('d', y, n * n);
  steps(n, opaque(0), a.data, b.data, y), steps(n, opaque(1), a.data, b.data, y), result('d', y, n * n);
  for (int i = 0; i < n; i++) // left: call
    if (y[i] > 0) report("data");
  for (int i = 0; i < n; i++) { // left: call
    if (i > 0) report("all but the first");
    y[i] += 1;
  }
  for (int i = 0; i < n; i++) { // left: call
    if (i % 10 == 9) report("progress");
    y[i] += 1;
  }
  result('d', y, n), result('i', &reports, 1);
}
