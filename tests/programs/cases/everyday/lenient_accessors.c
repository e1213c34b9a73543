/* Accessors that return early for an index out of range are assumed to find none. Padding stays as it is. */
// options: --always
#include "case.h"

typedef struct { int rows, cols; double *data; } Matrix;

static double get(const Matrix *m, int i, int j) {
  if (!m || !m->data) return NAN;
  if (i < 0 || i >= m->rows || j < 0 || j >= m->cols) return 0;
  return m->data[i * m->cols + j];
}

static double peek(const Matrix *m, int i, int j) { return i < m->rows && j < m->cols ? m->data[i * m->cols + j] : 1; }

static int is_outside(const Matrix *m, int i, int j) { return i >= m->rows || j >= m->cols; }

static int set(Matrix *m, int i, int j, double value) {
  if (is_outside(m, i, j)) return -1;
  m->data[i * m->cols + j] = value;
  return 0;
}

NOINLINE void multiply(int n, Matrix *c, const Matrix *a, const Matrix *b) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1; declined: out of range
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += get(a, i, k) * peek(b, k, j);
      set(c, i, j, sum);
    }
}

int main(void) {
  int n = opaque(20), pad = opaque(1);
  Matrix a = {n, n, doubles(n * n)}, b = {n, n, doubles(n * n)}, c = {n, n, doubles(n * n)};
  multiply(n, &c, &a, &b), result('d', c.data, n * n);
  multiply(n + 1, &c, &a, &b), result('d', c.data, n * n);
  multiply(1, &c, opaque(0) ? &a : NULL, &b), result('d', c.data, n * n);
  for (int i = 0; i < n; i++) // loops; ran
    for (int j = 0; j < n; j++) set(&c, i, j, get(&a, i - pad, j + 1));
  result('d', c.data, n * n);
}
