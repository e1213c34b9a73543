/* Temporaries, recurrences through scalars, and scalars that only some iterations assign. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(59), where = -1, count = 0;
  double(*a)[n] = (void *)doubles(n * n), *x = doubles(n), sum = 0.5, previous = 1, greatest = -9, untouched = 4, t;
  for (int i = 0; i < n; i++) // loops; ran
    for (int j = 0; j < i; j++) {
      t = a[i][j];
      a[i][j] = a[j][i];
      a[j][i] = t;
    }
  result('d', a, n * n), result('d', &t, 1);
  for (int i = 0; i < n; i++) { // loops; ran
    double next = x[i] + 0.5 * previous;
    sum += next * next;
    x[i] = previous = next;
  }
  result('d', x, n), result('d', (double[]){sum, previous}, 2);
  for (int i = 0; i < n; i++) { // loops; ran
    where = a[3][i] > greatest ? i : where;
    greatest = a[3][i] > greatest ? a[3][i] : greatest;
    count += a[3][i] < 0;
    if (i > 100) untouched = x[i];
  }
  result('d', (double[]){greatest, untouched}, 2), result('i', (int[]){where, count}, 2);
}
