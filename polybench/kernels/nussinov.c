/* Nussinov's folding of RNA: pairs[i][j] is the most nested pairs that the bases from i to j can form. Bases are
   0 to 3, and two of them pair if they add up to 3 and are not neighbours. */
#include "harness.h"

#define MAX(a, b) ((a) > (b) ? (a) : (b))

static void fold(int n, char bases[N], int pairs[N][N]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      pairs[i][j] = MAX(pairs[i][j], pairs[i][j - 1]);
      pairs[i][j] = MAX(pairs[i][j], pairs[i + 1][j]);
      if (j - i > 1)
        pairs[i][j] = MAX(pairs[i][j], pairs[i + 1][j - 1] + (bases[i] + bases[j] == 3));
      for (int cut = i + 1; cut < j; cut++)
        pairs[i][j] = MAX(pairs[i][j], pairs[i][cut] + pairs[cut + 1][j]);
    }
}

int main(void) {
  int *drawn = random_ints(N, 0, 3);
  char *bases = zeros(N);
  for (int i = 0; i < N; i++)
    bases[i] = drawn[i];
  void *pairs = zeros(sizeof(int[N][N]));
  start_clock();
  fold(N, bases, pairs);
  stop_clock();
  report_ints(pairs, N * N);
}
