/* A bound in memory is loaded once, but only if the source would load it, whatever the test that uses it. */
// options: --always
#include "case.h"

struct shape { int rows, columns; };

NOINLINE void unequal(const struct shape *s, double *x) {
  for (int i = 0; i != s->rows; i++) x[i] += i; // loops; ran: 1
}

NOINLINE void at_least_once(const struct shape *s, double *x) {
  int i = 0;
  do x[i] *= 3; while (++i != s->columns); // raised: scal; ran: 1
}

NOINLINE void behind_a_test(int n, const struct shape *s, double *x) {
  for (int i = 0; i < n && i < s->rows; i++) x[i] -= 1; // loops; ran: 2
}

int main(void) {
  struct shape s = {opaque(20), opaque(7)};
  double *x = doubles(20);
  unequal(&s, x), at_least_once(&s, x), behind_a_test(opaque(9), &s, x), behind_a_test(opaque(0), NULL, NULL);
  result('d', x, 20);
}
