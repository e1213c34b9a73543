/* Tables in which an entry is the best way to split an interval. */
// options: --always
#include "case.h"

#define MAX(a, b) ((a) >= (b) ? (a) : (b))

NOINLINE void by_rows(int n, int *base, int t[n][n]) {
  for (int i = n - 1; i >= 0; i--) // ran
    for (int j = i + 1; j < n; j++) {
      t[i][j] = MAX(t[i][j], t[i][j - 1]);
      t[i][j] = MAX(t[i][j], t[i + 1][j - 1] + (i < j - 1 && base[i] + base[j] == 3));
      for (int k = i + 1; k < j; k++) t[i][j] = MAX(t[i][j], t[i][k] + t[k + 1][j]); // noted: most of it is a product
    }
}

NOINLINE void by_length(int n, int *base, int *t) {
  for (int length = 1; length < n; length++) // ran
    for (int i = 0; i + length < n; i++) {
      int j = i + length, best = t[(i + 1) * n + j - 1] + (base[i] == base[j]);
      for (int k = i; k < j; k++) {
        int split = t[i * n + k] + t[(k + 1) * n + j];
        if (split > best) best = split; // noted: most of it is a product
      }
      t[i * n + j] = best;
    }
}

NOINLINE void by_columns(int n, int *weight, int t[n][n]) {
  for (int j = 2; j < n; j++) // ran
    for (int i = j - 2; i >= 0; i--) {
      t[i][j] = 1 << 30;
      for (int k = 1; k < j - i; k++)
        if (t[i][i + k] + t[i + k][j] < t[i][j]) t[i][j] = t[i][i + k] + t[i + k][j]; // noted: most of it is a product
      t[i][j] += weight[j] - weight[i];
    }
}

/* Which NaN stays would depend on the order of the terms. */
NOINLINE void keeps_its_order(int n, float t[n][n]) {
  for (int i = n - 1; i >= 0; i--) // ran
    for (int j = i + 1; j < n; j++)
      for (int k = i + 1; k < j; k++) t[i][j] = MAX(t[i][j], t[i][k] + t[k][j]);
}

/* A wavefront inside a parallel loop. */
NOINLINE void several(int count, int n, unsigned t[][n][n]) {
  for (int b = 0; b < count; b++) // ran
    for (int i = n - 1; i >= 0; i--)
      for (int j = i + 1; j < n; j++)
        for (int k = i + 1; k < j; k++) t[b][i][j] += t[b][i][k] * t[b][k][j]; // noted: most of it is a product
}

NOINLINE void by_pointers(int n, unsigned **t) {
  for (int i = n - 1; i >= 0; i--) // ran
    for (int j = i + 1; j < n; j++)
      for (int k = i + 1; k < j; k++) t[i][j] += t[i][k] * t[k][j];
}

int main(void) {
  for (int n = opaque(1); n < 80; n += 1 + n / 2) {
    void *t, *base = ints(n, 0, 3);
    float *f = floats(n * n);
    by_rows(n, base, t = ints(n * n, -9, 9)), result('i', t, n * n);
    by_length(n, base, t = ints(n * n, -9, 9)), result('i', t, n * n);
    by_columns(n, base, t = ints(n * n, -9, 9)), result('i', t, n * n);
    several(opaque(3), n, t = bytes(12 * n * n)), result('i', t, 3 * n * n);
    unsigned *rows[n];
    for (int i = opaque(0); i < n; i++) rows[i] = (unsigned *)t + opaque(i) * n;
    by_pointers(n, rows), result('i', t, n * n);
    f[n * n / 3 + n / 2] = NAN, keeps_its_order(n, (void *)f), result('f', f, n * n);
  }
}
