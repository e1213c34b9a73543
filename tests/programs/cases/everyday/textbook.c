/* Products as people first write them: a late reset, operands in one struct, a transposition flag, odd factors. */
// options: --always
#include "case.h"

enum { MOST = 40 };
struct layer { double in[MOST], w[MOST][MOST], out[MOST]; };
struct particle { double mass; float speed[3]; };
struct grid { int width, cells[64]; };

NOINLINE double late_reset(int n, double sum, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) // raised: gemm; ran: 1; declined: starts as
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
      sum = 0;
    }
  return sum;
}

NOINLINE void forward(int n, struct layer *l) {
  for (int i = 0; i < n; i++) // raised: gemv; ran: 1
    for (int j = 0; j < n; j++) l->out[i] += l->w[i][j] * l->in[j];
}

NOINLINE int flagged(int n, int transposed, const double *a, const double *b, double *c) {
  double *row;
  for (int i = 0; i < n; i++) // raised: gemm; ran: 2
    for (int j = 0; j < n; j++) {
      row = c + i * n;
      for (int k = 0; k < n; k++) row[j] += (transposed ? a[k * n + i] : a[i * n + k]) * b[k * n + j] / sqrt(n);
    }
  if (c[0] > 1e9) goto failed;
  return 0;
failed:
  return 1;
}

NOINLINE void stores_its_divisor(int n, int total, struct grid *g) {
  for (int i = 0; i < n; i++) { // left: unstable
    g->width = 4;
    for (int j = 0; j < total / g->width; j++) g->cells[j] += i;
  }
}

int main(void) {
  int n = opaque(27);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n), *x = doubles(n), *y = doubles(n);
  x[0] = late_reset(n, 0, a, b, c), result('d', c, n * n);
  x[1] = late_reset(n, 2.5, a, b, c), result('d', c, n * n), result('d', x, n);
  struct layer *l = (void *)doubles(sizeof *l / 8);
  forward(n, l), result('d', l->out, MOST);
  flagged(n, opaque(0), a, b, c), flagged(n, opaque(1), a, b, c), result('d', c, n * n);
  for (int i = 0; i < n; i++) // raised: gemv; ran: 1
    for (int j = 0; j < n; j++) x[i] += a[i * n + j] / y[j];
  for (int i = 0; i < n; i++) // raised: ger; ran: 1
    for (int j = 0; j < n; j++) c[i * n + j] = a[i * n + j] - x[i] * y[j];
  result('d', c, n * n);
  struct particle *p = calloc(n, sizeof *p);
  for (int i = 0; i < n; i++) // loops; ran: 1
    for (int d = 0; d < 3; d++) p[i].speed[d] = y[i] * d, p[i].mass += p[i].speed[d];
  result('d', &p[n - 1].mass, 1), result('f', p[3].speed, 3);
  struct grid *g = calloc(1, sizeof *g);
  stores_its_divisor(n, 100, g), result('i', g->cells, 64);
  int *whole = ints(n, 0, 0);
  y[1] = INFINITY, y[2] = -INFINITY, y[3] = NAN, y[4] = 0.25;
  for (int i = 0; i < n; i++) whole[i] = isfinite(y[i]) ? lround(10 * y[i]) + lrintf(10 * y[i]) : 7 + !!isinf(y[i]); // loops; ran: 1
  result('i', whole, n);
}
