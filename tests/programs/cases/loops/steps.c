/* Any constant step, in either direction, with the counter read afterwards. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(101), *a = ints(n * n, -99, 99), i, j = 7;
  for (i = 2; i < n; i += 3) // loops; ran
    for (j = i; j <= n - 1; j += 7) a[i * n + j] += i - j;
  result('i', a, n * n), result('i', (int[]){i, j}, 2);
  for (i = n - 2; i >= 0; i--) // loops; ran
    for (j = n - 1; j > i; j -= 4) a[i * n + j] += a[(i + 1) * n + j] / 3;
  result('i', a, n * n), result('i', (int[]){i, j}, 2);
  int *middle = a + n;
  for (i = -n; i < n - 5; i = i + 5) middle[i] = middle[i + 5] - i; // loops; ran
  result('i', a, 2 * n), result('i', &i, 1);
  for (i = n; i < 5; i++) // loops
    for (j = 0; j < n; j++) a[j] = 0;
  result('i', (int[]){i, j}, 2);
}
