/* A chain of products, time steps and a memory-bound loop. Prints a checksum that is exact in any order. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void chain(int n, const float *a, const float *b, const float *x, float *y) {
  float *t = calloc(n * n, sizeof *t);
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) t[i * n + j] += a[i * n + k] * b[k * n + j];
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < 4; j++) y[i * 4 + j] += t[i * n + k] * x[k * 4 + j];
  free(t);
}

__attribute__((noinline)) void steps(int count, int n, unsigned *a, unsigned *b) {
  for (int t = 0; t < count; t++) {
    for (int i = 0; i < n; i++) b[i] = a[i] * 3 + t;
    for (int i = 0; i < n; i++) a[i] += b[n - 1 - i];
  }
}

__attribute__((noinline)) void product(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

__attribute__((noinline)) void apply(int n, const float *a, const float *x, float *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
}

static void *small_integers(int count) {
  float *values = malloc(count * sizeof *values);
  for (volatile int i = 0; i < count; i++) values[i] = i % 5 - i % 3 - 1;
  return values;
}

static void run(const char *what, int n) {
  float *a = small_integers(n * n), *b = small_integers(n * n), *c = small_integers(n * n);
  if (!strcmp(what, "chain")) chain(n, a, b, a, c);
  if (!strcmp(what, "steps")) steps(20, n * n, (unsigned *)c, (unsigned *)b);
  if (!strcmp(what, "product")) product(n, a, b, c);
  if (!strcmp(what, "apply")) apply(n, a, b, c);
  unsigned sum = 0, word;
  for (volatile int i = 0; i < n * n; i++) memcpy(&word, c + i, 4), sum = sum * 31 + (word << 1);
  printf("%u\n", sum), fflush(stdout);
}

/* Takes pairs of a function and a size. With `fork` for the function, a child does the rest. */
int main(int count, char **words) {
  for (int at = 1; at + 1 < count; at += 2) {
    int status;
    if (!strcmp(words[at], "fork") && fork()) return wait(&status) < 0 || status;
    run(words[at], atoi(words[at + 1]));
  }
}
