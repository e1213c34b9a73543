/* Code in which pet's model loses something that C depends on. `ok_` functions must get a kernel. */
#include <stdio.h>

#define SCOP _Pragma("scop")
#define END _Pragma("endscop")

int limit;
static int min(int a, int b) { return a > b ? a : b; }

int ok_counter_used_later(int n, int *a) {
  int i, j = -7;
  SCOP for (i = 0; i < n; i += 3) for (j = 0; j < i; j++) a[j] += i; END
  return 100 * i + j;
}

int ok_negative_subscripts(int n, int *a) {
  SCOP for (int i = n - 4; i < 2; i++) a[i] = a[i / 2] + i % 3; END
  return 0;
}

int ok_negative_flat_subscripts(int n, int *a) {
  SCOP for (int i = -2; i < 2; i++) for (int j = 0; j < n; j++) a[i * n + j] += j - i; END
  return 0;
}

int ok_bound_that_is_overwritten(int n, int *a) {
  limit = n;
  a = n == 1 ? &limit : a;
  SCOP for (int i = 0; i < limit; i++) a[i] = -1; END
  return limit;
}

/* The second nest declines when the arrays overlap, and its loops then need `m`. */
int ok_value_carried_forward(int n, int *a) {
  int m = 0, *b = a + 1;
  SCOP
  for (int i = 0; i < 4; i++) a[i] += 1;
  m = n + 2;
  int unused;
  for (int i = 0; i < m; i++) b[i] = a[i] + 3;
  END
  return 0;
}

int ok_locals_of_one_name(int n, int *a) {
  int t = 5;
  SCOP
  for (int i = 0; i < n; i++) {
    a[i] += t;
    { const double t = a[i] / 2.0; a[i] = t * 3; }
    { float t = a[i] / 3.0f; a[i] += t * 2; }
  }
  END
  return t;
}

int ok_int_beside_unsigned(int n, int *a) {
  unsigned *u = (unsigned *)a;
  SCOP for (int i = 0; i < n; i++) u[i] = u[i] / (i - 20) + (unsigned char)(i * 100); END
  return 0;
}

int ok_long_counter(int n, int *a) {
  SCOP for (long i = 0; i < n; i++) a[i] = a[i] * (i + 1000000000) / 1000000007; END
  return 0;
}

int ok_divisions_and_exits(int n, int *a) {
  SCOP
  for (int i = -n; i < n; i++) {
    if (i % 3 == -1) continue;
    if (i > 5) break;
    a[(i + n) / 3] += i / 5;
  }
  END
  return 0;
}

int long_literal(int n, int *a) {
  SCOP for (int i = 0; i < n; i++) a[i] = 2000000000L * a[i] / 2000000011; END
  return 0;
}

int unsigned_bound(int n, int *a) {
  const unsigned bound = 3;
  SCOP for (int i = -1; i < bound; i++) a[i + 1] = n; END
  return 0;
}

int narrowed_long(int n, int *a) {
  long wide = n + (1L << 32);
  SCOP for (int i = 0; i < n; i++) { int low = wide + i; a[i] = low > 100; } END
  return 0;
}

int own_min(int n, int *a) {
  SCOP for (int i = 0; i < min(n, 4); i++) a[i] = i; END
  return 0;
}

int changed_parameter(int n, int *a) {
  SCOP n = n + 2; for (int i = 0; i < n; i++) a[i] = i; END
  return n;
}

int unmarked(int n, int *a) {
  for (int i = 0; i < n; i++) a[i] = i;
  return 0;
}

int main(void) {
  int (*const all[])(int, int *) = {
      ok_counter_used_later, ok_negative_subscripts, ok_negative_flat_subscripts, ok_bound_that_is_overwritten,
      ok_value_carried_forward, ok_locals_of_one_name, ok_int_beside_unsigned, ok_long_counter, ok_divisions_and_exits,
      long_literal, unsigned_bound, narrowed_long, own_min, changed_parameter, unmarked};
  for (unsigned which = 0; which < sizeof all / sizeof *all; which++)
    for (int n = 0; n < 12; n++) {
      int a[64];
      for (int i = 0; i < 64; i++) a[i] = i * 37 % 23 - 9;
      printf("\n%u, %d: %d,", which, n, all[which](n, a + 32));
      for (int i = 0; i < 64; i++) printf(" %d", a[i]);
    }
}
