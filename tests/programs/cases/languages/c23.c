/* The newest C, as far as each compiler has it, and GNU extensions. */
// options: --always
// flags: -std=gnu2x
#include "case.h"
#include <stdbool.h>

#if __STDC_VERSION__ >= 202311L
#define AUTO auto
#define CONSTEXPR constexpr
#define NOTHING nullptr
#else
#define AUTO __auto_type
#define CONSTEXPR const
#define NOTHING NULL
#endif
#define MIN(a, b) ({ typeof(a) a_ = (a), b_ = (b); a_ < b_ ? a_ : b_; })

static CONSTEXPR int size = 0b10'0001;
static CONSTEXPR double scale = 1'000.5;

[[gnu::noinline, nodiscard]] static bool multiply(int n, [[maybe_unused]] int, double *a, double *b, double *c) {
  bool is_on = n;
  CONSTEXPR int step = 1;
  for (AUTO i = 0; i < MIN(n, size); i += step) // raised: gemm; ran
    for (typeof(n) j = 0; j < n; j++) {
      [[maybe_unused]] double *unused = NOTHING;
      typeof(*c) sum = is_on ? true : 0.5;
      _Static_assert(sizeof sum == 8);
      for (AUTO k = 0; k < n; k++) sum += scale * a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  return is_on;
}

int main() {
  int n = opaque(35);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
  int was_on = multiply(n, 0, a, b, c);
  result('d', c, n * n);
  result('i', &was_on, 1);
}
