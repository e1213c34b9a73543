/* Small structs are passed, returned, copied and initialised by value. */
// options: --always
#include "case.h"

typedef struct { int rows, cols; float *data; const char *name; } Matrix;
typedef struct { double re, im; } Complex;
typedef struct { Complex z; double weight; } Sample;
typedef union { double real; uint64_t bits; } Bits;

static inline float get(Matrix m, int i, int j) { return m.data[i * m.cols + j]; }
static inline float *at(Matrix m, int i, int j) { return &m.data[i * m.cols + j]; }
static inline Matrix row(Matrix m, int i) { return (Matrix){.rows = 1, .cols = m.cols, .data = at(m, i, 0)}; }

static inline Complex add(Complex a, Complex b) {
  a.re += b.re, a.im += b.im;
  return a;
}

static inline Complex mul(Complex a, Complex b) {
  Complex c = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  return c;
}

static inline double first_then_clear(Complex z, Complex *original) {
  original->re = 0;
  return z.re;
}

static void twice(double *x) { *x *= 2; }

NOINLINE void multiply(Matrix c, Matrix a, const Matrix *b) {
  for (int i = 0; i < a.rows; i++) // raised: gemm; ran: 1
    for (int j = 0; j < b->cols; j++)
      for (int k = 0; k < a.cols; k++) *at(c, i, j) += get(row(a, i), 0, k) * get(*b, k, j);
}

NOINLINE void multiply_complex(int n, Complex c[n][n], Complex a[n][n], Complex b[n][n]) {
  for (int i = 0; i < n; i++) // raised: complex_gemm; ran: 1
    for (int j = 0; j < n; j++) {
      Complex sum = {0};
      for (int k = 0; k < n; k++) sum = add(sum, mul(a[i][k], b[k][j]));
      c[i][j] = sum;
    }
}

int main(void) {
  int n = opaque(33);
  Matrix a = {n, n, floats(n * n)}, b = {n, n, floats(n * n)}, c = {n, n, floats(n * n)};
  multiply(c, a, &b), result('f', c.data, n * n);
  Complex *x = (void *)doubles(2 * n * n), *y = (void *)doubles(2 * n * n), *z = (void *)doubles(2 * n * n);
  multiply_complex(n, (void *)z, (void *)x, (void *)y), result('d', z, 2 * n * n);

  Sample last = {{1, 2}, 3};
  for (int i = 0; i < n; i++) { // loops; ran: 1
    x[i] = (Complex){x[i].im, x[i].re};
    last.z = (Complex){.im = last.z.re, .re = last.z.im + mul(x[i], x[i]).im};
    last = (Sample){last.z, last.weight + first_then_clear(y[i], &y[i])};
  }
  result('d', x, 2 * n), result('d', y, 2 * n), result('d', (double[]){last.z.re, last.z.im, last.weight}, 3);

  Complex exposed = {1, 1};
  double *alias = &exposed.im;
  for (int i = 0; i < n; i++) twice(alias), z[i] = exposed; // loops; declined
  result('d', z, 2 * n);

  Bits *bits = (void *)z;
  for (int i = 0; i < n; i++) bits[i] = bits[i + 1]; // left: unsupported
  result('d', z, n);
}
