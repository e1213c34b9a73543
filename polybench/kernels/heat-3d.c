/* The heat equation in a cube, by explicit steps from one grid to another and back. */
#include "harness.h"

static void diffuse(int steps, int n, double even[N][N][N], double odd[N][N][N]) {
  const double rate = 0.1;
  for (int step = 0; step < steps; step++) {
    for (int x = 1; x < n - 1; x++)
      for (int y = 1; y < n - 1; y++)
        for (int z = 1; z < n - 1; z++)
          odd[x][y][z] = even[x][y][z] + rate * (even[x - 1][y][z] - 2 * even[x][y][z] + even[x + 1][y][z]) +
                         rate * (even[x][y - 1][z] - 2 * even[x][y][z] + even[x][y + 1][z]) +
                         rate * (even[x][y][z - 1] - 2 * even[x][y][z] + even[x][y][z + 1]);
    for (int x = 1; x < n - 1; x++)
      for (int y = 1; y < n - 1; y++)
        for (int z = 1; z < n - 1; z++)
          even[x][y][z] = odd[x][y][z] + rate * (odd[x - 1][y][z] - 2 * odd[x][y][z] + odd[x + 1][y][z]) +
                          rate * (odd[x][y - 1][z] - 2 * odd[x][y][z] + odd[x][y + 1][z]) +
                          rate * (odd[x][y][z - 1] - 2 * odd[x][y][z] + odd[x][y][z + 1]);
  }
}

int main(void) {
  void *even = random_doubles(N * N * N), *odd = random_doubles(N * N * N);
  start_clock();
  diffuse(TSTEPS, N, even, odd);
  stop_clock();
  report_doubles(even, N * N * N);
  report_doubles(odd, N * N * N);
}
