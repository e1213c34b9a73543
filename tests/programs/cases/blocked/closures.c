/* Shortest paths give the source's results whatever the weights: with negative cycles, sums that wrap, and NaN. */
// options: --always
// flags: -fwrapv
#include "case.h"

NOINLINE void chosen(int n, int d[n][n]) {
  for (int k = 0; k < n; k++) // raised: min_plus; ran
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j]; // noted: copies of the pivot rows
}

NOINLINE void backwards(int n, int *d) {
  for (int k = n - 1; k >= 0; k--) // raised: min_plus; ran
    for (int j = 0; j < n; j++)
      for (int i = n - 1; i >= 0; i--)
        if (d[i * n + k] + d[k * n + j] < d[i * n + j]) d[i * n + j] = d[i * n + k] + d[k * n + j];
}

NOINLINE void hoisted(int n, float *d) {
  for (int k = 0; k < n; k++) // raised: min_plus; ran
    for (int i = 0; i < n; i++) {
      float to_pivot = d[i * n + k];
      for (int j = 0; j < n; j++) {
        float through = to_pivot + d[k * n + j];
        if (through < d[i * n + j]) d[i * n + j] = through;
      }
    }
}

NOINLINE void on_rows(int n, int **d) {
  for (int k = 0; k < n; k++) // raised: min_plus; ran
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i][k] + d[k][j] < d[i][j]) d[i][j] = d[i][k] + d[k][j];
}

NOINLINE void with_routes(int n, int d[n][n], int next[n][n]) {
  for (int k = 0; k < n; k++) // loops; ran
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i][j] > d[i][k] + d[k][j]) {
          d[i][j] = d[i][k] + d[k][j];
          next[i][j] = next[i][k];
        }
}

NOINLINE void with_infinity(int n, int d[n][n]) {
  for (int k = 0; k < n; k++) // ran
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i][k] != 99 && d[k][j] != 99 && d[i][k] + d[k][j] < d[i][j]) d[i][j] = d[i][k] + d[k][j];
}

NOINLINE void reachable(int n, unsigned char r[n][n]) {
  for (int k = 0; k < n; k++) // ran
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) r[i][j] |= r[i][k] & r[k][j];
}

int main(void) {
  for (int n = opaque(1); n < 80; n += 1 + n / 2)
    for (int least = opaque(1); least > -20; least -= 10) {
      void *d, *next = ints(n * n, 0, 999), *r = bytes(n * n);
      float *f = floats(n * n);
      chosen(n, d = ints(n * n, least, 99)), result('i', d, n * n);
      chosen(n, d = bytes(4 * n * n)), result('i', d, n * n);
      backwards(n, d = ints(n * n, least, 99)), result('i', d, n * n);
      f[n / 2] = NAN, hoisted(n, f), result('f', f, n * n);
      int *rows[n], *all = ints(n * n, least, 99);
      for (volatile int i = 0; i < n; i++) rows[i] = all + (n - 1 - i) * n;
      on_rows(n, rows), result('i', all, n * n);
      with_routes(n, d = ints(n * n, least, 99), next), result('i', d, n * n), result('i', next, n * n);
      with_infinity(n, d = ints(n * n, least, 99)), result('i', d, n * n);
      reachable(n, r), result('b', r, n * n);
    }
}
