/* The oldest C: K&R definitions, implicit int, and later keywords as names. */
/* // flags: -std=c89 -pedantic-errors */
#include <stdio.h>

static double a[40 * 40], b[40 * 40], c[40 * 40];

static multiply(n, alpha, restrict, inline, out)
register n;
float alpha;
double restrict[], *inline, *out;
{
  register i, j;
  auto k;
  for (i = 0; i < n; i++) /* // raised: gemm; ran */
    for (j = 0; j < n; j++)
      for (k = 0; k < n; k++) out[i * n + j] += alpha * restrict[i * n + k] * inline[k * n + j];
  return i + j + k;
}

main(void) {
  volatile int i;
  unsigned long count = 40 * 40;
  for (i = 0; i < 40 * 40; i++) a[i] = i % 7 * 0.1, b[i] = i % 11 * 0.3;
  c[0] = multiply(40, 0.1, a, b, c);
  putchar('d');
  fwrite(&count, sizeof count, 1, stdout);
  fwrite(c, sizeof *c, count, stdout);
  return 0;
}
/* // options: --always */
