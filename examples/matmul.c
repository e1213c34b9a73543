/* A matrix product, written the way that a textbook writes it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void multiply(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

/* Small whole numbers, whose sums are exact in any order. */
static double *random_matrix(int n) {
  double *matrix = malloc(sizeof(double) * n * n);
  if (!matrix) abort();
  for (int at = 0; at < n * n; at++) matrix[at] = rand() % 19 - 9;
  return matrix;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 1200;
  double *a = random_matrix(n), *b = random_matrix(n), *c = random_matrix(n);

  double start = seconds();
  multiply(n, a, b, c);
  fprintf(stderr, "%f\n", seconds() - start);

  for (int at = 0; at < n * n; at++) printf("%.17g\n", c[at]);
  return 0;
}
