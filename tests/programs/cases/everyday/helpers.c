/* Functions of the same file are inlined: accessors, a dot product, early returns, a global, and scalars passed by address. */
// options: --always
#include "case.h"

typedef struct { unsigned rows, cols, stride; float *data; } Matrix;
static float limit = 0.5f;

static inline float get(const Matrix *m, unsigned r, unsigned c) { return m->data[r * m->stride + c]; }
static inline void set(Matrix *m, unsigned r, unsigned c, float v) { m->data[r * m->stride + c] = v; }

static float dot(const float *p, const float *q, int n) {
  float sum = 0;
  while (n-- > 0) sum += *p++ * *q++; // raised: dot
  return sum;
}

static float clamp(float x) {
  if (x > limit) return limit;
  if (x < -limit) return -limit;
  return x;
}

static void add_product(float *sum, float a, float b) { *sum += a * b; }

static void swap(float **a, float **b) {
  float *first = *a;
  *a = *b, *b = first;
}

static int depth(int n) { return n ? depth(n - 1) + 1 : 0; }

NOINLINE void multiply(Matrix *out, const Matrix *a, const Matrix *b) {
  for (unsigned r = 0; r < a->rows; ++r) // raised: gemm; ran: 1; declined: overlap
    for (unsigned c = 0; c < b->cols; ++c) {
      float total = 0;
      for (unsigned k = 0; k < a->cols; ++k) total += get(a, r, k) * get(b, k, c);
      set(out, r, c, total / 64);
    }
}

int main(void) {
  int n = opaque(37);
  Matrix a = {n, n, n + 5, floats(n * (n + 5))}, b = {n, n, n + 1, floats(n * (n + 1))}, c = {n, n, n, floats(n * n)};
  multiply(&c, &a, &b), result('f', c.data, n * n);
  multiply(&c, &c, &b), result('f', c.data, n * n);
  float *x = a.data, *w = b.data, *y = c.data;
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) y[i * n + j] = clamp(dot(x + i * n, w + j * n, n));
  result('f', y, n * n);
  for (int t = 0; t < 3; t++) { // raised: gemv; ran: 1
    for (int i = 0; i < n; i++) {
      float sum = 0;
      for (int j = 0; j < n; j++) add_product(&sum, w[i * n + j], x[j]);
      y[i] = sum;
    }
    swap(&x, &y);
  }
  result('f', x, n), result('f', y, n);
  for (int i = 0; i < n; i++) y[i] = depth(i); // left: call
  result('f', y, n);
}
