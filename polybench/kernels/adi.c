/* Heat on a square whose edges are held at 1, by Peaceman and Rachford's alternating directions. Each half step
   solves a tridiagonal system for every line, by Thomas's algorithm. `down` and `across` are the diffusion numbers. */
#include "harness.h"

static void diffuse(int steps, int n, double down, double across, double heat[N][N], double half[N][N],
                    double gain[N][N], double offset[N][N]) {
  for (int step = 0; step < steps; step++) {
    for (int line = 1; line < n - 1; line++) {
      half[0][line] = 1;
      gain[line][0] = 0;
      offset[line][0] = half[0][line];
      for (int at = 1; at < n - 1; at++) {
        double known = across * heat[at][line - 1] + (1 - 2 * across) * heat[at][line] + across * heat[at][line + 1];
        double pivot = 1 + 2 * down - down * gain[line][at - 1];
        gain[line][at] = down / pivot;
        offset[line][at] = (known + down * offset[line][at - 1]) / pivot;
      }
      half[n - 1][line] = 1;
      for (int at = n - 2; at > 0; at--)
        half[at][line] = gain[line][at] * half[at + 1][line] + offset[line][at];
    }
    for (int line = 1; line < n - 1; line++) {
      heat[line][0] = 1;
      gain[line][0] = 0;
      offset[line][0] = heat[line][0];
      for (int at = 1; at < n - 1; at++) {
        double known = down * half[line - 1][at] + (1 - 2 * down) * half[line][at] + down * half[line + 1][at];
        double pivot = 1 + 2 * across - across * gain[line][at - 1];
        gain[line][at] = across / pivot;
        offset[line][at] = (known + across * offset[line][at - 1]) / pivot;
      }
      heat[line][n - 1] = 1;
      for (int at = n - 2; at > 0; at--)
        heat[line][at] = gain[line][at] * heat[line][at + 1] + offset[line][at];
    }
  }
}

int main(void) {
  void *heat = random_doubles(N * N), *half = zeros(sizeof(double[N][N]));
  void *gain = zeros(sizeof(double[N][N])), *offset = zeros(sizeof(double[N][N]));
  start_clock();
  diffuse(TSTEPS, N, 0.3, 0.2, heat, half, gain, offset);
  stop_clock();
  report_doubles(heat, N * N);
}
