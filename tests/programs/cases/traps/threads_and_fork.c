/* The same optimised function runs in four threads at once, and then in a forked child. */
// calls: dgemm
#include "case.h"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 260 };
struct job { double *a, *b, *c; };

static void *multiply(void *argument) {
  struct job *job = argument;
  for (int i = 0; i < N; i++) // raised: gemm; ran
    for (int k = 0; k < N; k++)
      for (int j = 0; j < N; j++) job->c[i * N + j] += job->a[i * N + k] * job->b[k * N + j];
  return NULL;
}

int main(void) {
  struct job jobs[4];
  pthread_t threads[4];
  for (int t = 0; t < 4; t++) {
    jobs[t].a = doubles(N * N);
    jobs[t].b = doubles(N * N);
    jobs[t].c = doubles(N * N);
  }
  multiply(&jobs[0]);
  for (int t = 0; t < 4; t++) pthread_create(&threads[t], NULL, multiply, &jobs[t]);
  for (int t = 0; t < 4; t++) pthread_join(threads[t], NULL), result('d', jobs[t].c, N * N);
  fflush(stdout);
  if (fork() == 0) {
    multiply(&jobs[1]), result('d', jobs[1].c, N * N);
    return 0;
  }
  int status;
  wait(&status);
  return status != 0;
}
