/* The ways to solve a problem: the loops as raise compiled them, or a call written by hand. */
#include "contenders.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

const char *const OPERATION_NAMES[] = {"gemm", "gemv", "gevm", "ger", "dot", "axpy", "syrk", "syr2k", "complex"};

static void (*loops)(int m, int n, int k, const void *a, const void *b, void *c);
/* Fortran passes everything by address. */
static void (*routine)(const void *, ...);

static void *open_library(const char *file, int flags) {
  void *library = dlopen(file, RTLD_LAZY | flags);
  if (!library) errx(1, "%s", dlerror());
  return library;
}

static void *find(const char *file, char type, enum Operation operation, const char *suffix) {
  char name[16];
  snprintf(name, sizeof name, "%c%s%s", type, OPERATION_NAMES[operation], suffix);
  void *function = dlsym(open_library(file, 0), name);
  if (!function) errx(1, "%s", dlerror());
  return function;
}

void load(enum Contender contender, bool raised, const char *folder, const struct Problem *problem) {
  if (contender == GENERATED || raised) {
    const char *choices[] = {"none", "openblas", "mkl"};
    char file[4096];
    snprintf(file, sizeof file, "%s/%s.so", folder, choices[contender]);
    loops = find(file, "sd"[problem->is_double], problem->operation, "");
    return;
  }
  if (contender == MKL) {
    setenv("MKL_THREADING_LAYER", "GNU", true);
    open_library("libgomp.so.1", RTLD_GLOBAL);
  }
  const char *file = getenv(contender == MKL ? "RAISE_MKL" : "RAISE_OPENBLAS");
  if (problem->operation == COMPLEX) routine = find(file, "cz"[problem->is_double], GEMM, "_");
  else routine = find(file, "sd"[problem->is_double], problem->operation == GEVM ? GEMV : problem->operation, "_");
}

void solve(const struct Problem *problem) {
  const void *a = problem->a, *b = problem->b;
  void *c = problem->c;
  if (loops) return loops(problem->m, problem->n, problem->k, a, b, c);

  const int *m = &problem->m, *n = &problem->n, *k = &problem->k, *step = &(int){1};
  const void *one = problem->is_double ? (void *)(double[2]){1} : (void *)(float[2]){1};
  /* A matrix in rows is its transpose in columns. */
  switch (problem->operation) {
    case COMPLEX:
    case GEMM: return routine("N", "N", n, m, k, one, b, n, a, k, one, c, n);
    case GEMV: return routine("T", k, m, one, a, k, b, step, one, c, step);
    case GEVM: return routine("N", n, k, one, b, n, a, step, one, c, step);
    case GER: return routine(n, m, one, b, step, a, step, c, n);
    case AXPY: return routine(m, b, a, step, c, step);
    case SYRK: return routine("U", "T", n, k, one, a, k, one, c, n);
    case SYR2K: return routine("U", "T", n, k, one, a, k, b, k, one, c, n);
    case DOT:
      if (problem->is_double) *(double *)c += ((double (*)(const void *, ...))(void *)routine)(k, a, step, b, step);
      else *(float *)c += ((float (*)(const void *, ...))(void *)routine)(k, a, step, b, step);
  }
}
