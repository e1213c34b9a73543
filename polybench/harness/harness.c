/* Linked into every program that is timed. It hands results and peak memory to the runner, in the file that
   RAISE_BENCH_RECORD names. src/results.rs reads that file: it is a list of blocks, each a kind, a count and that
   many doubles. */
#include "harness.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum kind { NEXT_ARRAY, INTEGERS, FLOATS_OR_DOUBLES, DOUBLES, PEAK_BYTES };
enum { BLOCK_LENGTH = 4096 };

static FILE *record;
static struct {
  uint64_t kind, count;
  double values[BLOCK_LENGTH];
} block;

static void flush_block(void) {
  if (record && block.count)
    fwrite(&block, sizeof(double), 2 + block.count, record);
  block.count = 0;
}

static void put(enum kind kind, double value) {
  if (block.kind != kind || block.count == BLOCK_LENGTH)
    flush_block();
  block.kind = kind;
  block.values[block.count++] = value;
}

__attribute__((constructor)) static void open_record(void) {
  const char *path = getenv("RAISE_BENCH_RECORD");
  record = path ? fopen(path, "wb") : NULL;
}

/* The peak that wait4 gives would include the runner's own memory, which a child has until it calls exec. */
__attribute__((destructor)) static void close_record(void) {
  FILE *status = fopen("/proc/self/status", "r");
  char line[256];
  double kibibytes;
  while (status && fgets(line, sizeof line, status))
    if (sscanf(line, "VmHWM: %lf", &kibibytes) == 1)
      put(PEAK_BYTES, 1024 * kibibytes);
  flush_block();
  if (record && fclose(record) != 0) {
    perror("error: cannot record the results");
    _Exit(1);
  }
}

/* Stands in for fprintf in the kernels of a suite, which dump their arrays to stderr with two decimals. It takes the
   numbers before they are rounded. A string is the name of an array, and so marks its start or its end. */
int raise_bench_fprintf(FILE *stream, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = stream == stderr ? 0 : vfprintf(stream, format, arguments);
  for (const char *at = format; stream == stderr && *at; at++) {
    if (*at != '%')
      continue;
    int is_long = 0, is_long_double = 0;
    for (at++; *at && ((*at >= '0' && *at <= '9') || strchr(".lL#-+ *hjzt", *at)); at++) {
      is_long |= *at == 'l' || *at == 'j' || *at == 'z' || *at == 't';
      is_long_double |= *at == 'L';
      if (*at == '*')
        (void)va_arg(arguments, int);
    }
    if (!*at)
      break;
    if (strchr("fegaFEGA", *at) && is_long_double)
      put(DOUBLES, va_arg(arguments, long double));
    else if (strchr("fegaFEGA", *at))
      put(is_long ? DOUBLES : FLOATS_OR_DOUBLES, va_arg(arguments, double));
    else if (strchr("diuxXoc", *at))
      put(INTEGERS, is_long || is_long_double ? va_arg(arguments, long) : va_arg(arguments, int));
    else if (*at != '%') {
      (void)va_arg(arguments, void *);
      put(NEXT_ARRAY, 0);
    }
  }
  va_end(arguments);
  return length;
}

/* The rest serves the built-in kernels, and is left out for a suite, whose programs may use the same names. */
#ifndef FOR_A_SUITE

void report_doubles(const void *values, size_t count) {
  put(NEXT_ARRAY, 0);
  for (size_t i = 0; i < count; i++)
    put(DOUBLES, ((const double *)values)[i]);
}

void report_floats(const void *values, size_t count) {
  put(NEXT_ARRAY, 0);
  for (size_t i = 0; i < count; i++)
    put(FLOATS_OR_DOUBLES, ((const float *)values)[i]);
}

void report_ints(const void *values, size_t count) {
  put(NEXT_ARRAY, 0);
  for (size_t i = 0; i < count; i++)
    put(INTEGERS, ((const int *)values)[i]);
}

void *zeros(size_t bytes) {
  void *array;
  if (posix_memalign(&array, 4096, bytes) != 0) {
    fputs("error: out of memory\n", stderr);
    exit(1);
  }
  return memset(array, 0, bytes);
}

/* From 0 to 1, by the high bits of a linear congruential generator. */
static double uniform(void) {
  static uint64_t state;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)(state >> 11) * 0x1p-53;
}

void *random_doubles(size_t count) {
  double *array = zeros(count * sizeof *array);
  for (size_t i = 0; i < count; i++)
    array[i] = 2 * uniform() - 1;
  return array;
}

void *random_floats(size_t count) {
  float *array = zeros(count * sizeof *array);
  for (size_t i = 0; i < count; i++)
    array[i] = uniform();
  return array;
}

void *random_ints(size_t count, int low, int high) {
  int *array = zeros(count * sizeof *array);
  for (size_t i = 0; i < count; i++)
    array[i] = low + (int)(uniform() * (high - low + 1));
  return array;
}

void *dominant_matrix(size_t rows, size_t columns) {
  double *array = random_doubles(rows * columns);
  for (size_t i = 0; i < rows && i < columns; i++)
    array[i * columns + i] += rows + columns;
  return array;
}

static struct timespec started;

void start_clock(void) { clock_gettime(CLOCK_MONOTONIC, &started); }

void stop_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("%.9f\n", (now.tv_sec - started.tv_sec) + 1e-9 * (now.tv_nsec - started.tv_nsec));
}

#endif
