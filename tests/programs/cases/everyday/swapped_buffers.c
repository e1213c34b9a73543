/* Time loops whose buffers change places: by pointer, in threes, by parity and by a flipped index. */
// options: --always
#include "case.h"

#define PLANE(p) (both + (p) * n * n)
#define SMOOTH(to, from) \
  for (int y = 1; y < n - 1; y++) \
    for (int x = 1; x < n - 1; x++) to[y * n + x] = (from[y * n + x - 1] + from[(y + 1) * n + x]) / 2

NOINLINE double *swapped(int steps, int n, double *now, double *next) {
  for (int t = 0; t < steps; t++) { // loops; ran: 3; declined: overlap
    SMOOTH(next, now);
    double *other = now;
    now = next, next = other;
  }
  return now;
}

int main(void) {
  int n = opaque(20), steps = opaque(7);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n), *both = doubles(2 * n * n);
  result('d', swapped(steps, n, a, b), n * n), result('d', swapped(steps + 1, n, a, b), n * n);
  result('d', swapped(0, n, a, b), n * n), result('d', swapped(2, n, a, a), n * n);
  for (int t = 0; t < steps; t++) { // loops; ran: 1
    SMOOTH(c, a) + b[y * n + x];
    double *oldest = a;
    a = b, b = c, c = oldest;
  }
  result('d', a, n * n), result('d', b, n * n), result('d', c, n * n);
  for (int t = 0; t < steps; t++) { // loops; ran: 1
    double *from = t % 2 ? a : b, *to = t % 2 ? b : a;
    SMOOTH(to, from);
  }
  result('d', a, n * n), result('d', b, n * n);
  int now = 0;
  for (int t = 0; t < steps; t++, now ^= 1) SMOOTH(PLANE(now ^ 1), PLANE(now)); // loops; ran: 1
  for (int t = 0; t < steps; t++) SMOOTH(PLANE((t + 1) % 2), PLANE(t % 2)); // loops; ran: 1
  result('d', both, 2 * n * n), result('i', (int[]){now}, 1);
}
