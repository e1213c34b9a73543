/* Succeeds if each function in PRODUCTS multiplies correctly. It has no nest of its own. */
#ifndef PRODUCTS
#define PRODUCTS multiply
#endif

enum { N = 200 };
typedef void product(int, const double *, const double *, double *);
product PRODUCTS;

static product *const products[] = {PRODUCTS};
static double a[N * N], b[N * N], c[N * N];

int main(void) {
  volatile unsigned which, at;
  for (which = 0; which < sizeof products / sizeof *products; which++) {
    for (at = 0; at < N * N; at++) a[at] = at / N, b[at] = at % N, c[at] = 1;
    products[which](N, a, b, c);
    for (at = 0; at < N * N; at++)
      if (c[at] != 1 + N * (at / N) * (at % N)) return 1;
  }
  return 0;
}
