/* Maxwell's equations on Yee's grid, for a transverse electric wave that a source drives along one edge. */
#include "harness.h"

static void propagate(int steps, int nx, int ny, double source[TMAX], double Ex[NX][NY], double Ey[NX][NY],
                      double Hz[NX][NY]) {
  const double electric = 0.6, magnetic = 0.4;
  for (int step = 0; step < steps; step++) {
    for (int y = 0; y < ny; y++)
      Ey[0][y] = source[step];
    for (int x = 1; x < nx; x++)
      for (int y = 0; y < ny; y++)
        Ey[x][y] -= electric * (Hz[x][y] - Hz[x - 1][y]);
    for (int x = 0; x < nx; x++)
      for (int y = 1; y < ny; y++)
        Ex[x][y] += electric * (Hz[x][y] - Hz[x][y - 1]);
    for (int x = 0; x < nx - 1; x++)
      for (int y = 0; y < ny - 1; y++)
        Hz[x][y] += magnetic * ((Ex[x][y + 1] - Ex[x][y]) - (Ey[x + 1][y] - Ey[x][y]));
  }
}

int main(void) {
  void *source = random_doubles(TMAX);
  void *Ex = random_doubles(NX * NY), *Ey = random_doubles(NX * NY), *Hz = random_doubles(NX * NY);
  start_clock();
  propagate(TMAX, NX, NY, source, Ex, Ey, Hz);
  stop_clock();
  report_doubles(Ex, NX * NY);
  report_doubles(Ey, NX * NY);
  report_doubles(Hz, NX * NY);
}
