/* Replaces each point by the mean of three, from one line to another and back. */
#include "harness.h"

static void relax(int steps, int n, double even[N], double odd[N]) {
  for (int step = 0; step < steps; step++) {
    for (int x = 1; x < n - 1; x++)
      odd[x] = (even[x - 1] + even[x] + even[x + 1]) * (1.0 / 3);
    for (int x = 1; x < n - 1; x++)
      even[x] = (odd[x - 1] + odd[x] + odd[x + 1]) * (1.0 / 3);
  }
}

int main(void) {
  void *even = random_doubles(N), *odd = random_doubles(N);
  start_clock();
  relax(TSTEPS, N, even, odd);
  stop_clock();
  report_doubles(even, N);
  report_doubles(odd, N);
}
