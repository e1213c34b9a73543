/* Forks while another thread is inside the library, where a fault on its output holds it. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 40, BYTES = N * N * sizeof(double) };
void multiply(int n, const double *a, const double *b, double *c);
int work(void);

static double a[N * N], *c;
static sem_t inside, forked;

static void hold(int number) {
  sem_post(&inside), sem_wait(&forked);
  mprotect(c, BYTES, PROT_READ | PROT_WRITE);
}

static void *start(void *unused) { return multiply(N, a, a, c), unused; }

int main(void) {
  pthread_t thread;
  int status;
  c = mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sem_init(&inside, 0, 0), sem_init(&forked, 0, 0), signal(SIGSEGV, hold);
  pthread_create(&thread, NULL, start, NULL), sem_wait(&inside);
  if (fork() == 0) exit(work());
  wait(&status), sem_post(&forked), pthread_join(thread, NULL);
  return status != 0;
}
