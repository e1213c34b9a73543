/* Replaces each point by the mean of five, from one grid to another and back. */
#include "harness.h"

static void relax(int steps, int n, double even[N][N], double odd[N][N]) {
  for (int step = 0; step < steps; step++) {
    for (int x = 1; x < n - 1; x++)
      for (int y = 1; y < n - 1; y++)
        odd[x][y] = (even[x - 1][y] + even[x][y - 1] + even[x][y] + even[x][y + 1] + even[x + 1][y]) * (1.0 / 5);
    for (int x = 1; x < n - 1; x++)
      for (int y = 1; y < n - 1; y++)
        even[x][y] = (odd[x - 1][y] + odd[x][y - 1] + odd[x][y] + odd[x][y + 1] + odd[x + 1][y]) * (1.0 / 5);
  }
}

int main(void) {
  void *even = random_doubles(N * N), *odd = random_doubles(N * N);
  start_clock();
  relax(TSTEPS, N, even, odd);
  stop_clock();
  report_doubles(even, N * N);
  report_doubles(odd, N * N);
}
