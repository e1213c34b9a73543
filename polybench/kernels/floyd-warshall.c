/* The lengths of the shortest paths between all pairs of vertices. */
#include "harness.h"

static void shortest_paths(int n, int distance[N][N]) {
  for (int via = 0; via < n; via++)
    for (int from = 0; from < n; from++)
      for (int to = 0; to < n; to++) {
        int detour = distance[from][via] + distance[via][to];
        distance[from][to] = detour < distance[from][to] ? detour : distance[from][to];
      }
}

int main(void) {
  int(*distance)[N] = random_ints(N * N, 1, 100000);
  for (int vertex = 0; vertex < N; vertex++)
    distance[vertex][vertex] = 0;
  start_clock();
  shortest_paths(N, distance);
  stop_clock();
  report_ints(distance, N * N);
}
