/* A stand-in for the runtime, and a check of generated operations against plain loops. */
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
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
/* Whether the output ever changed before scratch memory was reserved, or after it was released. */
static bool has_other_passes;
static struct { char *now, *initial, *expected; long bytes; } watched;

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
long __raise1_offer(long work) { return threads; }
int __raise1_isa(void) { return isa; }
long __raise1_room(int level, long points) { return cache[level]; }

void __raise1_parallel(void (*task)(void *, long, long), void *context, long count) {
  parallel_calls++;
  for (long index = count - 1; index >= 0; index--) task(context, index, threads - 1 - index % threads);
}

void *__raise1_reserve(long bytes) {
  require(!reserved && bytes % 64 == 0);
  if (!has_memory) return 0;
  reserves++, reserved = bytes;
  has_other_passes |= watched.bytes && memcmp(watched.now, watched.initial, watched.bytes);
  return memset(fenced(bytes, 1), -1, bytes);
}

void __raise1_release(void *block) {
  has_other_passes |= watched.bytes && memcmp(watched.now, watched.expected, watched.bytes);
  if (block) unfence(block, reserved), reserved = 0;
}

enum { MOST_INDICES = 8, MOST_OPERANDS = 6, MOST_SIZES = 8, MAIN = 1 };

/* What constraints are written in. */
#define INDEX(n, index, size) index = at[n], size = extent[n]
#define INDICES                                                                                   \
  long s = 3, INDEX(0, i, I), INDEX(1, j, J), INDEX(2, k, K), INDEX(3, l, L), INDEX(4, m, M), \
       INDEX(5, n, N), INDEX(6, o, O), INDEX(7, p, P)

struct operand {
  int size, is_float;
  const char *axes; /* as in `Case::signature` */
  char *memory, *origin;
  long bytes, stride[MOST_INDICES], first, last;
};

struct step {
  int (*has)(const long *extent, const long *at);
  void (*apply)(char **element);
  bool uses[MOST_OPERANDS];
};

struct operation {
  const char *name;
  int indices, count;
  long fixed[MOST_INDICES]; /* extents that the types give, or 0 */
  long sizes[MOST_SIZES][MOST_INDICES];
  void (*run)(struct operand *, const long *extent);
  struct step steps[3]; /* the start, the operation itself and the finish */
  struct operand operands[MOST_OPERANDS];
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

static void set_infinite(struct operand *operand, long element) {
  char *at = operand->origin + element * operand->size;
  if (operand->size == 4) *(float *)at = INFINITY;
  else *(double *)at = INFINITY;
}

/* Layout 0 is dense, 1 has gaps, and 2 runs backwards. A window loses `padding` places, as a padded one does. */
static void set_strides(struct operand *operand, const long *extent, int layout, int padding) {
  long span = 1, unit = 1, sign = 1, is_known = !strchr(operand->axes, '?');
  memset(operand->stride, 0, sizeof operand->stride);
  for (const char *letter = operand->axes + strlen(operand->axes), *start = operand->axes; letter-- > start;) {
    if (*letter < 'i') continue;
    if (letter[1] != '+') unit = is_known ? 1 : span + (layout == 1), sign = layout == 2 && !is_known ? -1 : 1;
    int index = *letter - 'i', factor = letter > start && letter[-1] >= '2' && letter[-1] <= '9' ? letter[-1] - '0' : 1;
    operand->stride[index] = sign * unit * factor;
    span += unit * factor * (extent[index] - 1);
    if (letter[1] == '+' && span > unit * (padding + 1)) span -= unit * padding;
    is_known = 0;
  }
}

/* Goes through the points of the plain loops, and either computes them or finds what they touch. */
static void walk(struct operation *op, const long *extent, bool computes) {
  struct operand *operands = op->operands, *output = &operands[op->count - 1];
  for (struct step *step = op->steps; step < op->steps + 3; step++) {
    long at[MOST_INDICES] = {}, offset[MOST_OPERANDS] = {};
    char *element[MOST_OPERANDS];
    for (int index = 0; step->has && index >= 0;) {
      if (step->has(extent, at)) {
        for (int n = 0; n < op->count; n++)
          if (computes) element[n] = operands[n].origin + offset[n] * operands[n].size;
          else if (step->uses[n]) {
            if (offset[n] < operands[n].first) operands[n].first = offset[n];
            if (offset[n] > operands[n].last) operands[n].last = offset[n];
          }
        if (computes) step->apply(element);
      }
      for (index = op->indices - 1; index >= 0; index--) {
        bool goes_on = at[index] + 1 < extent[index] && (step == op->steps + MAIN || output->stride[index]);
        long move = goes_on ? 1 : -at[index];
        at[index] += move;
        for (int n = 0; n < op->count; n++) offset[n] += move * operands[n].stride[index];
        if (goes_on) break;
      }
    }
  }
}

/* Only the elements from the first to the last that is touched exist, and one of those two lies at a fence. */
static void place(struct operation *op, const long *extent, int layout, int fractions, bool is_constrained) {
  struct operand *operands = op->operands, *output = &operands[op->count - 1];
  for (struct operand *o = operands; o <= output; o++)
    set_strides(o, extent, layout, is_constrained && !layout ? 2 : 0), o->first = LONG_MAX, o->last = LONG_MIN;
  walk(op, extent, false);
  for (struct operand *o = operands; o <= output; o++) {
    if (o->first > o->last) o->first = 0, o->last = -1;
    o->bytes = (o->last + 1 - o->first) * o->size;
    o->memory = fenced(o->bytes, layout == 0 || (layout == 1 && o == output));
    o->origin = o->memory - o->first * o->size;
    fill(o, fractions);
    /* A product of this and a zero that stands for a missing element would show. */
    if (is_constrained && o->is_float && o->bytes && o - operands == layout % 2) set_infinite(o, layout ? o->last : o->first);
  }
}

static void compare(struct operation *op, const long *extent, int layout, int fractions) {
  int length = sprintf(doing, "%s, extents", op->name);
  for (int index = 0; index < op->indices; index++) length += sprintf(doing + length, " %ld", extent[index]);
  sprintf(doing + length, ", layout %d, isa 0", layout);
  struct operand *operands = op->operands, *output = &operands[op->count - 1];
  bool is_constrained = strchr(op->name, ';');
  place(op, extent, layout, fractions, is_constrained);
  char *initial = memcpy(malloc(output->bytes), output->memory, output->bytes);

  feclearexcept(FE_ALL_EXCEPT);
  walk(op, extent, true);
  int flags = fetestexcept(FE_ALL_EXCEPT);
  char *expected = memcpy(malloc(output->bytes), output->memory, output->bytes);
  watched = (typeof(watched)){output->memory, initial, expected, output->bytes};

  for (isa = 0; isa < 3; isa++) {
    doing[strlen(doing) - 1] = '0' + isa;
    memcpy(output->memory, initial, output->bytes);
    feclearexcept(FE_ALL_EXCEPT);
    op->run(operands, extent);
    require(is_constrained || fetestexcept(FE_ALL_EXCEPT) == flags);
    require(memcmp(output->memory, expected, output->bytes) == 0);
    require(!reserved);
  }
  isa = 0, free(initial), free(expected);
  for (int n = 0; n < op->count; n++) unfence(operands[n].memory, operands[n].bytes);
}

static void report_fault(int) {
  printf("%s: a fault\n", doing), exit(1);
}

/* Prints whether the operation was ever packed, and whether it ever used threads. */
static void check(struct operation op, int fractions) {
  static long usual[][MOST_SIZES][MOST_INDICES] = {
      {{1}, {2}, {7}, {64}, {131}, {1000}, {140001}},
      {{1, 1}, {1, 203}, {203, 1}, {3, 5}, {16, 64}, {45, 151}, {701, 803}},
      {{1, 1, 1}, {3, 5, 2}, {2, 1100, 301}, {150, 1, 131}, {12, 64, 16}, {31, 77, 45}, {61, 139, 811}},
  };
  long(*sizes)[MOST_INDICES] = op.sizes[0][0] ? op.sizes : usual[op.indices - 1];
  signal(SIGSEGV, report_fault);
  reserves = parallel_calls = has_other_passes = 0;
  for (int size = 0; sizes[size][0]; size++)
    for (int layout = 0; layout < 3; layout++) {
      long extent[MOST_INDICES];
      for (int n = 0; n < MOST_INDICES; n++) extent[n] = op.fixed[n] ? op.fixed[n] : sizes[size][n];
      threads = layout == 0 ? 5 : layout == 1 ? 1 : 2;
      cache[1] = layout == 0 ? 64 << 10 : 2 << 10, cache[2] = layout == 0 ? 1 << 20 : 8 << 10;
      has_memory = sizes[size + 1][0] && !sizes[size + 2][0] ? layout != 1 : 1;
      if (sizes[size + 1][0] || layout != 1) compare(&op, extent, layout, fractions);
    }
  printf("%s%s\n", has_other_passes ? "partly packed" : reserves ? "packed" : "streamed", parallel_calls ? " on threads" : "");
}
