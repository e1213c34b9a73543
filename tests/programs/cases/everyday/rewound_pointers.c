/* Pointers and counters that each iteration sets up for the next, as in libraries for microcontrollers. */
#include "case.h"

typedef struct { uint16_t rows, cols; float *data; } Matrix;

#define STEP (sum += *left++ * *right, right += width)

NOINLINE void walk(const Matrix *a, const Matrix *b, Matrix *c, float *first_column) {
  float *left, *right, *row_of_a = a->data, *out = c->data, *to;
  uint16_t width = b->cols, depth = a->cols;
  uint32_t row = a->rows, column, count, done = 0;
  do { // raised: gemm; ran: 1; declined: starts as
    to = out + done, column = width, right = b->data;
    do {
      float sum = 0;
      left = row_of_a, count = depth >> 2;
      for (; count > 0; count--) STEP, STEP, STEP, STEP;
      count = depth % 4;
      while (count > 0) STEP, count--;
      *to++ = sum, column--;
      right = first_column + (width - column);
    } while (column > 0);
    done += width, row_of_a += depth, row--;
  } while (row > 0);
}

NOINLINE void count_again(int n, int j, const float *a, const float *b, float *c) {
  int i = 0, k = 0;
  const float *column = b;
  while (i < n) { // raised: gemm; ran: 1; declined: starts as
    while (j < n) {
      while (k < n) c[i * n + j] += a[i * n + k] * *column, column += n, k++;
      k = 0, j++, column = b + j;
    }
    j = 0, i++, column = b;
  }
}

NOINLINE void step_back(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++) { // raised: gemm; ran: 1
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < n; k++) *c += *a++ * *b, b += n;
      a -= n, b -= n * n - 1, c++;
    }
    a += n, b -= n;
  }
}

int main(void) {
  int n = opaque(38);
  Matrix a = {n, n, floats(n * n)}, b = {n, n, floats(n * n)}, c = {n, n, floats(n * n)};
  walk(&a, &b, &c, b.data), result('f', c.data, n * n);
  walk(&a, &b, &c, a.data), result('f', c.data, n * n);
  count_again(n, opaque(0), a.data, b.data, c.data), count_again(n, opaque(2), a.data, b.data, c.data);
  step_back(n, a.data, b.data, c.data), result('f', c.data, n * n);
}
