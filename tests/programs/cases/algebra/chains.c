/* Chains of products are reordered where nothing needs the matrices in between, and only there. */
// options: --always
// kernels: relaxed
#include "case.h"

#define UP_TO(i, end) for (int i = 0; i < (end); i++)

static void product(int m, int n, int p, const double *a, const double *b, double *c) {
  UP_TO(i, m) UP_TO(j, n) {
    c[i * n + j] = 0;
    UP_TO(k, p) c[i * n + j] += a[i * p + k] * b[k * n + j];
  }
}

static void clear_and_add(int m, int n, int p, const double *a, const double *b, double *c) {
  memset(c, 0, sizeof *c * n * m);
  UP_TO(i, m) UP_TO(k, p) UP_TO(j, n) c[i * n + j] += a[i * p + k] * b[k * n + j];
}

NOINLINE void four(int m, int n, int p, int q, int r, double *a, double *b, double *c, double *d, double *g) {
  double *e = malloc(sizeof *e * m * n), *f = malloc(sizeof *f * n * q);
  product(m, n, p, a, b, e); // noted: without `e` and `f`; ran: 5
  product(n, q, r, c, d, f);
  product(m, q, n, e, f, g);
  free(e), free(f);
  result('d', g, m * q);
}

NOINLINE void cleared(int m, int n, int p, int q, double *a, double *b, double *c, double *g) {
  double *e = malloc(sizeof *e * m * n);
  clear_and_add(m, n, p, a, b, e); // noted: without `e`; ran
  clear_and_add(m, q, n, e, c, g);
  free(e);
  result('d', g, m * q);
}

NOINLINE void flat(int m, int n, int p, double *a, double *b, double *x, double *y) {
  double *e = malloc(sizeof *e * m * n);
  UP_TO(i, m * n) e[i] = 0; // ran
  UP_TO(i, m) UP_TO(k, p) UP_TO(j, n) e[i * n + j] += a[i * p + k] * b[k * n + j];
  UP_TO(i, m) UP_TO(j, n) y[i] += e[i * n + j] * x[j]; // noted: without `e`
  free(e);
  result('d', y, m);
}

NOINLINE void to_a_vector(double a[20][30], double b[40][30], double *x, double *y) {
  static double t[20][40];
  UP_TO(i, 20) UP_TO(j, 40) { // ran
    double sum = 0;
    UP_TO(k, 30) sum += 2 * a[i][k] * b[j][k];
    t[i][j] = sum;
  }
  UP_TO(i, 20) UP_TO(j, 40) y[j] -= x[i] * t[i][j]; // noted: 1,800 multiplications instead of 24,800
  result('d', y, 40);
}

NOINLINE void declared(int n, double *a, double *b, double *c, double *t, double *g) {
#pragma raise dead(t)
  product(n, n, n, a, b, t); // noted: without `t`, the chain of products takes; ran
  product(n, 2, n, t, c, g);
  result('d', g, 2 * n);
}

NOINLINE void undeclared(int n, double *a, double *b, double *c, double *t, double *g) {
  product(n, n, n, a, b, t); // noted: #pragma raise dead(t); not called
  product(n, 2, n, t, c, g);
}

NOINLINE void read_later(int n, double *a, double *b, double *c, double *g) {
  double *t = malloc(sizeof *t * n * n), *corner = t + 1;
  product(n, n, n, a, b, t); // not called
  product(n, 2, n, t, c, g);
  g[0] += *corner;
  free(t);
}

NOINLINE void input_replaced(int n, double *a, double *b, double *c, double *g) {
  double *t = malloc(sizeof *t * n * n);
  product(n, n, n, a, b, t); // ran: 1; declined: overlap
  product(n, 2, n, t, c, g);
  free(t);
  result('d', g, 2 * n);
}

/* A later call reads what an earlier one left. */
NOINLINE void remembered(int rows, double *a, double *b, double *c, double *g) {
  static double t[400];
  product(rows, 20, 20, a, b, t); // not called
  product(20, 2, 20, t, c, g);
  result('d', g, 40);
}

int main(void) {
  double *a = doubles(1600), *b = doubles(1600), *c = doubles(1600), *d = doubles(1600), *t = doubles(1600), *g = doubles(1600);
  int sizes[5][5] = {{30, 31, 32, 2, 33}, {2, 31, 32, 30, 33}, {30, 2, 32, 31, 33}, {30, 31, 2, 32, 33}, {30, 31, 32, 33, 2}};
  for (int(*s)[5] = sizes; s < sizes + opaque(5); s++) four((*s)[0], (*s)[1], (*s)[2], (*s)[3], (*s)[4], a, b, c, d, g);
  cleared(opaque(21), opaque(22), opaque(23), opaque(3), a, b, c, g);
  flat(opaque(21), opaque(22), opaque(23), a, b, c, g);
  to_a_vector((void *)a, (void *)b, c, g);
  int n = opaque(25);
  declared(n, a, b, c, t, g);
  undeclared(n, b, a, c, t, g);
  result('d', t, n * n);
  read_later(n, a, b, c, g);
  result('d', g, 2 * n);
  remembered(opaque(20), a, b, c, g);
  remembered(opaque(3), b, a, c, g);
  input_replaced(n, a, b, c, g);
  input_replaced(n, a, b, c, a);
}
