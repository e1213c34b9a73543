/* A program that uses OpenBLAS itself, and whose products must leave it as it was. */
#include <stdio.h>

int openblas_get_num_threads(void);
void openblas_set_num_threads(int threads);

__attribute__((constructor)) static void before(void) { openblas_set_num_threads(3); }
__attribute__((destructor)) static void after(void) { printf("%d threads\n", openblas_get_num_threads()); }
