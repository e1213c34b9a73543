/* Times raised loops beside direct calls of cuBLAS, with the transfers of both, and checks both against the CPU.
 *
 * The sizes are PolyBench's EXTRALARGE, over the divisor that the one argument gives. Each time is the best of several
 * calls from and to pageable memory. Neither side's includes starting the GPU or allocating its memory. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "problems.h"

enum { MOST = 7, ROUNDS = 7 };
enum { IN = 1, OUT = 2 };

static const struct problem {
  const char *name;
  Form *in_loops, *by_hand;
  int sizes[5];
  /* Which sizes its rows and its columns have. */
  struct { int rows, columns, direction; } arrays[MOST + 1];
} problems[] = {
    {"gemm", gemm_in_loops, gemm_by_hand, {2000, 2300, 2600}, {{0, 2, IN}, {2, 1, IN}, {0, 1, IN | OUT}}},
    {"2mm", two_in_loops, two_by_hand, {1600, 1800, 2200, 2400},
     {{0, 2, IN}, {2, 1, IN}, {1, 3, IN}, {0, 3, IN | OUT}, {0, 1, OUT}}},
    {"3mm", three_in_loops, three_by_hand, {1600, 1800, 2000, 2200, 2400},
     {{0, 2, IN}, {2, 1, IN}, {1, 4, IN}, {4, 3, IN}, {0, 1, OUT}, {1, 3, OUT}, {0, 3, OUT}}},
    {"syrk", syrk_in_loops, syrk_by_hand, {2600, 2000}, {{0, 1, IN}, {0, 0, IN | OUT}}},
};

struct trial {
  const struct problem *problem;
  int sizes[5], count;
  size_t bytes[MOST];
  double *initial[MOST], *expected[MOST], *host[MOST], *device[MOST];
};

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void raised(struct trial *it) { it->problem->in_loops(it->sizes, it->host); }

static void direct(struct trial *it) {
  for (int i = 0; i < it->count; i++)
    if (it->problem->arrays[i].direction & IN) copy_to_gpu(it->device[i], it->host[i], it->bytes[i]);
  it->problem->by_hand(it->sizes, it->device);
  for (int i = 0; i < it->count; i++)
    if (it->problem->arrays[i].direction & OUT) copy_from_gpu(it->host[i], it->device[i], it->bytes[i]);
}

static double timed(struct trial *it, void contender(struct trial *)) {
  for (int i = 0; i < it->count; i++) memcpy(it->host[i], it->initial[i], it->bytes[i]);
  double start = milliseconds();
  contender(it);
  return milliseconds() - start;
}

/* All values are positive, so each can be held to its own size. */
static double checked(struct trial *it, void contender(struct trial *), const char *name) {
  double time = timed(it, contender);
  for (int i = 0; i < it->count; i++)
    for (size_t at = 0; at < it->bytes[i] / sizeof(double); at++)
      if (!(fabs(it->host[i][at] - it->expected[i][at]) <= 1e-11 * it->expected[i][at]))
        fprintf(stderr, "%s, %s: element %zu of array %d differs from the CPU's\n", it->problem->name, name, at, i), exit(1);
  return time;
}

static void measure(const struct problem *problem, int divisor) {
  struct trial it = {.problem = problem};
  for (int i = 0; i < 5; i++) it.sizes[i] = problem->sizes[i] / divisor;
  for (int i = 0; problem->arrays[i].direction; i = ++it.count) {
    size_t length = (size_t)it.sizes[problem->arrays[i].rows] * it.sizes[problem->arrays[i].columns];
    size_t bytes = it.bytes[i] = length * sizeof(double);
    it.initial[i] = malloc(bytes), it.expected[i] = malloc(bytes), it.host[i] = malloc(bytes);
    it.device[i] = allocate_on_gpu(bytes);
    for (size_t at = 0; at < length; at++) it.initial[i][at] = drand48();
  }
  setenv("RAISE_GPU", "never", 1);
  double on_cpu = timed(&it, raised), ours = INFINITY, theirs = INFINITY;
  for (int i = 0; i < it.count; i++) memcpy(it.expected[i], it.host[i], it.bytes[i]);
  setenv("RAISE_GPU", "always", 1);
  for (int round = 0; round < ROUNDS; round++) {
    ours = fmin(ours, checked(&it, raised, "raised"));
    theirs = fmin(theirs, checked(&it, direct, "direct"));
  }
  printf("| %s | %.2f | %.2f | %.2f | %.2f |\n", problem->name, on_cpu, ours, theirs, theirs / ours);
  for (int i = 0; i < it.count; i++) free(it.initial[i]), free(it.expected[i]), free(it.host[i]), free_on_gpu(it.device[i]);
}

int main(int count, char **words) {
  int divisor = count > 1 ? atoi(words[1]) : 1;
  if (divisor < 1 || divisor > 50) return fprintf(stderr, "the divisor of the sizes is from 1 to 50\n"), 2;
  start_gpu();
  puts("| Kernel | CPU, ms | Raised, ms | Direct cuBLAS, ms | Speed over direct |\n|---|--:|--:|--:|--:|");
  for (size_t i = 0; i < sizeof problems / sizeof *problems; i++) measure(&problems[i], divisor);
}
