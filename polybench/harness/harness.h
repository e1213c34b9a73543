/* What the built-in kernels share. The runner defines their sizes, and BY_HAND for the version that calls BLAS. */
#include <math.h>
#include <stddef.h>

#ifdef BY_HAND
#include "blas.h"
#endif

/* Each returns an array that starts on a page and is already in memory. Every run gets the same values. */
void *zeros(size_t bytes);
void *random_doubles(size_t count);                 /* From -1 to 1. */
void *random_floats(size_t count);                  /* From 0 to 1. */
void *random_ints(size_t count, int low, int high); /* Both ends included. */
/* Random, with a diagonal that outweighs the rest of its row and column: well-conditioned without pivoting. */
void *dominant_matrix(size_t rows, size_t columns);

void start_clock(void);
/* Prints the seconds since start_clock. */
void stop_clock(void);

/* Each hands an array of results to the runner. */
void report_doubles(const void *values, size_t count);
void report_floats(const void *values, size_t count);
void report_ints(const void *values, size_t count);
