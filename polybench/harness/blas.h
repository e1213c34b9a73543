/* The routines that the versions by hand call, declared here so that OpenBLAS's headers need not be installed.
   On x86-64, `long` suits its builds with 32-bit and with 64-bit integers alike. */
#include <stdlib.h>
#include <string.h>

enum { ROWS = 101, PLAIN = 111, TRANSPOSED = 112, LOWER = 122, NON_UNIT = 131, UNIT = 132, LEFT = 141 };

void cblas_daxpy(long n, double alpha, const void *x, long x_step, void *y, long y_step);
void cblas_dgemv(int order, int a_form, long m, long n, double alpha, const void *a, long lda, const void *x,
                 long x_step, double beta, void *y, long y_step);
void cblas_dger(int order, long m, long n, double alpha, const void *x, long x_step, const void *y, long y_step,
                void *a, long lda);
void cblas_dtrsv(int order, int half, int a_form, int diagonal, long n, const void *a, long lda, void *x, long x_step);
void cblas_dgemm(int order, int a_form, int b_form, long m, long n, long k, double alpha, const void *a, long lda,
                 const void *b, long ldb, double beta, void *c, long ldc);
void cblas_dsymm(int order, int side, int half, long m, long n, double alpha, const void *a, long lda, const void *b,
                 long ldb, double beta, void *c, long ldc);
void cblas_dsyrk(int order, int half, int form, long n, long k, double alpha, const void *a, long lda, double beta,
                 void *c, long ldc);
void cblas_dsyr2k(int order, int half, int form, long n, long k, double alpha, const void *a, long lda, const void *b,
                  long ldb, double beta, void *c, long ldc);
void cblas_dtrmm(int order, int side, int half, int a_form, int diagonal, long m, long n, double alpha, const void *a,
                 long lda, void *b, long ldb);

/* LAPACK stores by columns, so it sees the transposes of our matrices. */
void dpotrf_(const char *half, const long *n, void *a, const long *lda, long *status, size_t half_length);
void dgetrf_(const long *m, const long *n, void *a, const long *lda, long *pivots, long *status);
void dgetrs_(const char *form, const long *n, const long *count, const void *a, const long *lda, const long *pivots,
             void *b, const long *ldb, long *status, size_t form_length);

/* c = alpha a b + beta c, for whole matrices. */
static inline void product(int m, int n, int k, double alpha, const void *a, const void *b, double beta, void *c) {
  cblas_dgemm(ROWS, PLAIN, PLAIN, m, n, k, alpha, a, k, b, n, beta, c, n);
}

/* y = alpha a x + beta y, or the same with the transpose of a, which has m rows. */
static inline void apply(int form, int m, int n, double alpha, const void *a, const void *x, double beta, void *y) {
  cblas_dgemv(ROWS, form, m, n, alpha, a, n, x, 1, beta, y, 1);
}

/* Copies the lower triangle to the upper, in strips that stay in the cache. */
static inline void mirror(int n, double a[n][n]) {
  for (int strip = 0; strip < n; strip += 16)
    for (int j = 0; j < n && j < strip + 16; j++)
      for (int i = strip > j ? strip : j + 1; i < n && i < strip + 16; i++)
        a[j][i] = a[i][j];
}
