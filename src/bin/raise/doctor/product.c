#include <unistd.h>

enum { N = 40 };
static double a[N * N], b[N * N], c[N * N];

void multiply(int n, const double *x, const double *y, double *z) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) z[i * n + j] += x[i * n + k] * y[k * n + j];
}

int main(void) {
  /* A volatile counter keeps these loops as they are. */
  volatile int at;
  for (at = 0; at < N * N; at++) a[at] = at / N, b[at] = at % N;
  multiply(N, a, b, c);
  for (at = 0; at < N * N; at++)
    if (c[at] != N * (at / N) * (at % N)) return 1;
  /* The runtime's statistics are this program's output. */
  return dup2(STDOUT_FILENO, STDERR_FILENO) < 0;
}
