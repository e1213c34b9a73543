/* The loops of PolyBench's gemm, 2mm, 3mm and syrk, on flat arrays. */
#include "problems.h"

static inline void product(int m, int n, int p, double alpha, const double *a, const double *b, double beta, double *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] *= beta;
      for (int k = 0; k < p; k++) c[i * n + j] += alpha * a[i * p + k] * b[k * n + j];
    }
}

static inline void fresh_product(int m, int n, int p, double alpha, const double *a, const double *b, double *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 0;
      for (int k = 0; k < p; k++) c[i * n + j] += alpha * a[i * p + k] * b[k * n + j];
    }
}

void gemm_in_loops(const int *size, double **array) {
  int ni = size[0], nj = size[1], nk = size[2];
  double *a = array[0], *b = array[1], *c = array[2];
  product(ni, nj, nk, ALPHA, a, b, BETA, c);
}

void two_in_loops(const int *size, double **array) {
  int ni = size[0], nj = size[1], nk = size[2], nl = size[3];
  double *a = array[0], *b = array[1], *c = array[2], *d = array[3], *tmp = array[4];
  fresh_product(ni, nj, nk, ALPHA, a, b, tmp);
  product(ni, nl, nj, 1, tmp, c, BETA, d);
}

void three_in_loops(const int *size, double **array) {
  int ni = size[0], nj = size[1], nk = size[2], nl = size[3], nm = size[4];
  double *a = array[0], *b = array[1], *c = array[2], *d = array[3], *e = array[4], *f = array[5], *g = array[6];
  fresh_product(ni, nj, nk, 1, a, b, e);
  fresh_product(nj, nl, nm, 1, c, d, f);
  fresh_product(ni, nl, nj, 1, e, f, g);
}

void syrk_in_loops(const int *size, double **array) {
  int n = size[0], m = size[1];
  double *a = array[0], *c = array[1];
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++) c[i * n + j] *= BETA;
    for (int k = 0; k < m; k++)
      for (int j = 0; j <= i; j++) c[i * n + j] += ALPHA * a[i * m + k] * a[j * m + k];
  }
}
