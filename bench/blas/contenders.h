#include <stdbool.h>

enum Operation { GEMM, GEMV, GEVM, GER, DOT, AXPY, SYRK, SYR2K, COMPLEX };
enum Contender { GENERATED, OPENBLAS, MKL, CONTENDERS };

extern const char *const OPERATION_NAMES[];

/* The sizes mean what they do in loops.c. */
struct Problem {
  enum Operation operation;
  bool is_double;
  int m, n, k;
  void *a, *b, *c;
};

/* Loads a contender, once in a process. With `raised`, a library is reached through the loops that call it. */
void load(enum Contender contender, bool raised, const char *folder, const struct Problem *problem);
void solve(const struct Problem *problem);
