#include <stdio.h>

long __raise1_threads(void), __raise1_cache(int level);
int __raise1_isa(void);

int main(void) {
  const char *isa[] = {"SSE2", "AVX2 with FMA", "AVX-512"};
  long threads = __raise1_threads();
  printf("%s; %ld thread%s; caches of %ld, %ld and %ld KiB\n", isa[__raise1_isa()], threads, threads == 1 ? "" : "s",
         __raise1_cache(1) >> 10, __raise1_cache(2) >> 10, __raise1_cache(3) >> 10);
  return 0;
}
