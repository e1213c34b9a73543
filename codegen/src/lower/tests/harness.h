/* A stand-in for the runtime, and a check of generated operations against plain loops. */
#include <fenv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define require(condition) \
  if (!(condition)) printf("%s: not %s\n", doing, #condition), exit(1)

static char doing[200];
static long threads = 1, cache[4], reserved, reserves, parallel_calls;
static int isa, has_memory = 1;

/* Memory with an unmapped page at each end. */
static char *fenced(long bytes, int at_end) {
  long size = (bytes + 4095) / 4096 * 4096;
  char *start = (char *)mmap(0, size + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 4096;
  require(mprotect(start, size, PROT_READ | PROT_WRITE) == 0);
  return at_end ? start + size - bytes : start;
}

static void unfence(char *memory, long bytes) {
  munmap((char *)((uintptr_t)memory / 4096 * 4096) - 4096, (bytes + 4095) / 4096 * 4096 + 8192);
}

long __raise1_threads(void) { return threads; }
int __raise1_isa(void) { return isa; }
long __raise1_cache(int level) { return cache[level]; }

void __raise1_parallel(void (*task)(void *, long, long), void *context, long count) {
  parallel_calls++;
  for (long index = count - 1; index >= 0; index--) task(context, index, threads - 1 - index % threads);
}

void *__raise1_reserve(long bytes) {
  require(!reserved && bytes % 64 == 0);
  if (!has_memory) return 0;
  reserves++, reserved = bytes;
  return memset(fenced(bytes, 1), -1, bytes);
}

void __raise1_release(void *block) {
  if (block) unfence(block, reserved), reserved = 0;
}

struct operand {
  int size, is_float, is_contiguous;
  const char *axes; /* letters from 'i' */
  char *memory, *origin;
  long bytes, stride[3];
};

struct operation {
  const char *name;
  int indices, count;
  long fixed[3]; /* extents that the types give, or 0 */
  void (*run)(struct operand *, const long *extent);
  void (*step)(char **element);
  struct operand operands[5];
};

/* Fractions show any change in rounding. Small whole numbers sum exactly in any order. None is zero. */
static void fill(struct operand *operand, int fractions) {
  static uint64_t state = 1;
  for (char *at = operand->memory; at < operand->memory + operand->bytes; at += operand->size) {
    state = state * 6364136223846793005 + 1442695040888963407;
    int64_t whole = (int64_t)state >> 40 | 1;
    double real = fractions ? whole / 3e6 : whole % 4;
    float narrow = real;
    memcpy(at, !operand->is_float ? (void *)&whole : operand->size == 4 ? (void *)&narrow : &real, operand->size);
  }
}

/* Layout 0 is dense and ends at a fence, 1 has gaps, and 2 runs backwards to a fence. */
static void place(struct operand *operand, const long *extent, int layout) {
  long rank = strlen(operand->axes), span = 1, first = 0;
  memset(operand->stride, 0, sizeof operand->stride);
  for (long axis = rank - 1; axis >= 0; axis--) {
    int index = operand->axes[axis] - 'i', is_unit = axis == rank - 1 && operand->is_contiguous;
    long step = is_unit ? 1 : span + (layout == 1);
    operand->stride[index] = layout == 2 && !is_unit ? -step : step;
    if (operand->stride[index] < 0) first += step * (extent[index] - 1);
    span += step * (extent[index] - 1);
  }
  operand->bytes = span * operand->size;
  operand->memory = fenced(operand->bytes, layout != 2);
  operand->origin = operand->memory + first * operand->size;
}

static void compare(struct operation *op, const long *extent, int layout, int fractions) {
  sprintf(doing, "%s, %ld by %ld by %ld, layout %d, isa %d", op->name, extent[0], extent[1], extent[2], layout, isa);
  struct operand *operands = op->operands, *output = &operands[op->count - 1];
  for (int n = 0; n < op->count; n++) place(&operands[n], extent, layout), fill(&operands[n], fractions);
  char *initial = memcpy(malloc(output->bytes), output->memory, output->bytes), *element[5];

  feclearexcept(FE_ALL_EXCEPT);
  for (long i = 0; i < extent[0]; i++)
    for (long j = 0; j < extent[1]; j++)
      for (long k = 0; k < extent[2]; k++) {
        for (struct operand *o = operands; o <= output; o++)
          element[o - operands] = o->origin + (i * o->stride[0] + j * o->stride[1] + k * o->stride[2]) * o->size;
        op->step(element);
      }
  int flags = fetestexcept(FE_ALL_EXCEPT);
  char *expected = memcpy(malloc(output->bytes), output->memory, output->bytes);

  for (isa = 0; isa < 3; isa++) {
    doing[strlen(doing) - 1] = '0' + isa;
    memcpy(output->memory, initial, output->bytes);
    feclearexcept(FE_ALL_EXCEPT);
    op->run(operands, extent);
    require(fetestexcept(FE_ALL_EXCEPT) == flags);
    require(memcmp(output->memory, expected, output->bytes) == 0);
    require(!reserved);
  }
  isa = 0, free(initial), free(expected);
  for (int n = 0; n < op->count; n++) unfence(operands[n].memory, operands[n].bytes);
}

/* Prints whether the operation was ever packed, and whether it ever used threads. */
static void check(struct operation op, int fractions) {
  static const long extents[][7][3] = {
      {{1, 1, 1}, {2, 1, 1}, {7, 1, 1}, {64, 1, 1}, {131, 1, 1}, {1000, 1, 1}, {140001, 1, 1}},
      {{1, 1, 1}, {1, 203, 1}, {203, 1, 1}, {3, 5, 1}, {16, 64, 1}, {45, 151, 1}, {701, 803, 1}},
      {{1, 1, 1}, {3, 5, 2}, {2, 1100, 301}, {150, 1, 131}, {12, 64, 16}, {31, 77, 45}, {61, 139, 811}},
  };
  reserves = parallel_calls = 0;
  for (int size = 0; size < 7; size++)
    for (int layout = 0; layout < 3; layout++) {
      long extent[3];
      for (int n = 0; n < 3; n++) extent[n] = op.fixed[n] ? op.fixed[n] : extents[op.indices - 1][size][n];
      threads = layout == 0 ? 5 : layout == 1 ? 1 : 2;
      cache[1] = layout == 0 ? 64 << 10 : 2 << 10, cache[2] = layout == 0 ? 1 << 20 : 8 << 10;
      has_memory = size != 5 || layout != 1;
      if (size < 6 || layout != 1) compare(&op, extent, layout, fractions);
    }
  printf("%s%s\n", reserves ? "packed" : "streamed", parallel_calls ? " on threads" : "");
}
