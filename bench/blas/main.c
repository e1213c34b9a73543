/* Usage: bench FOLDER [WORD]...
 *
 * A row is timed if it has every word: an operation, a shape such as `tall` or `1000x1000x1000`, `float` or `double`,
 * and `one` or `all` for the threads. `a,b` means either. The word `loading` picks the table of first calls, and
 * `raised` reaches the libraries through --blas, and not by a call written by hand.
 *
 * The contenders take turns, each in a new process, so that one's idle threads cannot slow the next. A figure is the
 * best call of all turns. A long call on one thread is timed by the processor time that it used, and any other by the
 * clock.
 */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "contenders.h"

static const struct Shape {
  enum Operation operation;
  const char *name;
  int m, n, k;
} SHAPES[] = {
    {GEMM, "square", 64, 64, 64},       {GEMM, "square", 128, 128, 128},    {GEMM, "square", 256, 256, 256},
    {GEMM, "square", 512, 512, 512},    {GEMM, "square", 1000, 1000, 1000}, {GEMM, "square", 2000, 2000, 2000},
    {GEMM, "square", 4000, 4000, 4000}, {GEMM, "tall", 4000, 64, 64},       {GEMM, "tall", 4000, 256, 256},
    {GEMM, "tall", 4000, 64, 4000},     {GEMM, "flat", 64, 4000, 64},       {GEMM, "flat", 64, 4000, 4000},
    {GEMM, "flat", 64, 64, 4000},       {GEMM, "flat", 4000, 4000, 64},     {GEMM, "odd", 67, 71, 73},
    {GEMM, "odd", 257, 255, 259},       {GEMM, "odd", 1001, 997, 1003},     {SYRK, "square", 1000, 1000, 1000},
    {SYR2K, "square", 1000, 1000, 1000}, {GEMV, "square", 256, 1, 256},     {GEMV, "square", 4000, 1, 4000},
    {GEVM, "square", 1, 256, 256},      {GEVM, "square", 1, 4000, 4000},    {GER, "square", 256, 256, 1},
    {GER, "square", 4000, 4000, 1},     {DOT, "vector", 1, 1, 1000000},     {AXPY, "vector", 1000000, 1, 1},
    {COMPLEX, "square", 256, 256, 256}, {COMPLEX, "square", 1000, 1000, 1000},
};

enum { MOST_ELEMENTS = 4000 * 4000, TURNS = 3 };
static const double SECONDS_PER_TURN = 0.02;
/* Reading the clock takes a system call, so quick calls are timed in batches of about this many operations. */
static const double BATCH_FLOPS = 4e6;
/* A shorter call is rarely interrupted, and a virtual machine can report too little processor time for it. */
static const double LONG_FLOPS = 1e8;
/* From this many operations on, one call is long enough to even out noise. */
static const double SINGLE_TURN_FLOPS = 1e11;

static const char *folder;
static char **words;
/* What a turn's process found. */
static struct Turn { double seconds, checksum; } *turn;

static bool is_given(const char *wanted) {
  for (char **word = words; *word; word++)
    if (!strcmp(*word, wanted)) return true;
  return false;
}

/* `row` has a space before and after each of its words. */
static bool is_selected(const char *row) {
  for (char **word = words; *word; word++) {
    bool found = !strcmp(*word, "raised");
    for (const char *rest = *word; *rest && !found; rest += *rest == ',') {
      char spaced[64];
      int length = strcspn(rest, ",");
      snprintf(spaced, sizeof spaced, " %.*s ", length, rest);
      found = strstr(row, spaced);
      rest += length;
    }
    if (!found) return false;
  }
  return true;
}

static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static double flops(const struct Problem *problem) {
  return (problem->operation == SYRK ? 1.0 : problem->operation == COMPLEX ? 8.0 : 2.0) * problem->m * problem->n * problem->k;
}

static void *allocate(size_t bytes, int sharing) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) err(1, "mmap");
  return memory;
}

static void *numbers(bool is_double) {
  void *memory = allocate(MOST_ELEMENTS * sizeof(double), MAP_PRIVATE);
  for (int at = 0; at < MOST_ELEMENTS; at++) {
    double value = 0.5 + drand48();
    if (is_double) ((double *)memory)[at] = value;
    else ((float *)memory)[at] = value;
  }
  return memory;
}

static size_t outputs(const struct Problem *problem) {
  return (size_t)problem->m * problem->n * (problem->operation == COMPLEX ? 2 : 1);
}

static double checksum(const struct Problem *problem) {
  double sum = 0;
  for (size_t at = 0; at < outputs(problem); at++)
    sum += problem->is_double ? ((double *)problem->c)[at] : ((float *)problem->c)[at];
  return sum;
}

/* With `first_call`, the time of loading and one call. Otherwise the time of the best call. */
static void measure(enum Contender contender, const struct Problem *problem, bool alone, bool first_call) {
  bool is_long = first_call || flops(problem) >= LONG_FLOPS;
  clockid_t clock = alone && is_long ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
  const char *limits[] = {"RAISE_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"};
  for (int at = 0; at < 4; at++) alone ? setenv(limits[at], "1", true) : unsetenv(limits[at]);
  memset(problem->c, 0, outputs(problem) * (problem->is_double ? sizeof(double) : sizeof(float)));

  double start = now(clock);
  load(contender, is_given("raised"), folder, problem);
  solve(problem);
  *turn = (struct Turn){now(clock) - start, checksum(problem)};
  if (first_call || flops(problem) >= SINGLE_TURN_FLOPS) return;
  int batch = 1 + BATCH_FLOPS / flops(problem);
  for (double end = now(clock) + SECONDS_PER_TURN; (start = now(clock)) < end;) {
    for (int call = 0; call < batch; call++) solve(problem);
    turn->seconds = fmin(turn->seconds, (now(clock) - start) / batch);
  }
}

static void compete(const struct Problem *problem, bool alone, bool first_call, double best[CONTENDERS]) {
  double expected = 0;
  for (int round = 0; round < (flops(problem) < SINGLE_TURN_FLOPS ? TURNS : 1); round++)
    for (enum Contender contender = 0; contender < CONTENDERS; contender++) {
      fflush(stdout);
      int status = 1;
      pid_t child = fork();
      if (child == 0) measure(contender, problem, alone, first_call), exit(0);
      if (waitpid(child, &status, 0) < 0 || status) errx(1, "a contender failed");
      if (contender == GENERATED) expected = turn->checksum;
      if (!(fabs(turn->checksum - expected) <= 1e-2 * expected)) errx(1, "the contenders' results differ");
      best[contender] = round ? fmin(best[contender], turn->seconds) : turn->seconds;
    }
}

int main(int count, char **arguments) {
  if (count < 2) errx(2, "usage: bench FOLDER [WORD]...");
  folder = arguments[1], words = arguments + 2;
  turn = allocate(sizeof *turn, MAP_SHARED);
  void *a[] = {numbers(false), numbers(true)}, *b[] = {numbers(false), numbers(true)};
  void *c = allocate(MOST_ELEMENTS * sizeof(double), MAP_PRIVATE);
  double best[CONTENDERS];

  int rows = 0;
  for (const struct Shape *shape = SHAPES; shape < SHAPES + sizeof SHAPES / sizeof *shape; shape++)
    for (int variant = 0; variant < 4; variant++) {
      bool is_double = variant & 2, alone = !(variant & 1);
      const char *name = OPERATION_NAMES[shape->operation], *type = is_double ? "double" : "float";
      char row[128];
      snprintf(row, sizeof row, " %s | %s %dx%dx%d | %s | %s ", name, shape->name, shape->m, shape->n, shape->k, type,
               alone ? "one" : "all");
      if (!is_selected(row)) continue;
      if (!rows++)
        puts("| Operation | Shape, m x n x k | Type | Threads | Generated, GFLOP/s | OpenBLAS | MKL | Against the faster |\n"
             "|---|---|---|---|--:|--:|--:|--:|");
      struct Problem problem = {shape->operation, is_double, shape->m, shape->n, shape->k, a[is_double], b[is_double], c};
      compete(&problem, alone, false, best);
      double work = flops(&problem) * 1e-9;
      printf("|%s| %.1f | %.1f | %.1f | %.2f |\n", row, work / best[GENERATED], work / best[OPENBLAS], work / best[MKL],
             fmin(best[OPENBLAS], best[MKL]) / best[GENERATED]);
    }

  if (!is_selected(" loading ")) return rows ? 0 : (warnx("no row has all of those words"), 2);
  compete(&(struct Problem){GEMM, true, 64, 64, 64, a[1], b[1], c}, true, true, best);
  printf("\n| Loading, and a first product of 64x64x64 | Generated | OpenBLAS | MKL |\n|---|--:|--:|--:|\n"
         "| Milliseconds | %.2f | %.2f | %.2f |\n", best[GENERATED] * 1e3, best[OPENBLAS] * 1e3, best[MKL] * 1e3);
}
