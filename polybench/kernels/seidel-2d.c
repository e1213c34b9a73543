/* Replaces each point by the mean of nine, in place, as the Gauss-Seidel method does. */
#include "harness.h"

static void relax(int steps, int n, double grid[N][N]) {
  for (int step = 0; step < steps; step++)
    for (int x = 1; x < n - 1; x++)
      for (int y = 1; y < n - 1; y++)
        grid[x][y] = (grid[x - 1][y - 1] + grid[x - 1][y] + grid[x - 1][y + 1] +
                      grid[x][y - 1] + grid[x][y] + grid[x][y + 1] +
                      grid[x + 1][y - 1] + grid[x + 1][y] + grid[x + 1][y + 1]) / 9;
}

int main(void) {
  void *grid = random_doubles(N * N);
  start_clock();
  relax(TSTEPS, N, grid);
  stop_clock();
  report_doubles(grid, N * N);
}
