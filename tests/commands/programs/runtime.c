/* Exercises the runtime through its C interface. The argument names a scenario, which aborts if it fails. */
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void task(void *context, long index, long worker);
long __raise1_threads(void), __raise1_cache(int), __raise1_begin(void);
void __raise1_parallel(task *, void *, long), *__raise1_reserve(long), __raise1_release(void *);
void __raise1_end(const char *, const char *, long);
int __raise1_isa(void);

struct census { atomic_int runs[64], busy[64]; };

static void count(void *context, long index, long worker) {
  struct census *census = context;
  assert(worker < __raise1_threads() && !atomic_exchange(&census->busy[worker], 1));
  census->runs[index]++;
  census->busy[worker] = 0;
}

static void *each_task_once(void *unused) {
  for (int round = 0; round < 20000; round++) {
    struct census census = {0};
    __raise1_parallel(count, &census, round % 66 - 1);
    for (int i = 0; i < 64; i++) assert(census.runs[i] == (i < round % 66 - 1));
  }
  return unused;
}

/* Neither of two tasks ends before both have started, so one of them runs on a worker. */
struct meeting { atomic_int arrived; void (*on_worker)(void); };

static void meet(void *context, long index, long worker) {
  struct meeting *meeting = context;
  (void)index;
  for (meeting->arrived++; meeting->arrived < 2;) sched_yield();
  if (worker) meeting->on_worker();
}

void on_worker(void (*action)(void)) { __raise1_parallel(meet, &(struct meeting){0, action}, 2); }

static int threads_alive(void) {
  int entries = 0;
  DIR *tasks = opendir("/proc/self/task");
  while (readdir(tasks)) entries++;
  closedir(tasks);
  return entries - 2;
}

static void nothing(void) {}
static void nest(void) { each_task_once(NULL); }
static void dawdle(void) { usleep(20000); }
static void leave(void) { exit(0); }
static void fault(void) { *(volatile int *)(uintptr_t)getpagesize() = 0; }
static void caught(int signal) { _exit(signal != SIGSEGV); }

static void divide(void) {
  volatile double one = 1, zero = 0, tiny = 1e-30;
  assert(one + tiny > one);
  one = one / zero;
  errno = EDOM;
}

static void inspect_signals(void) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  assert(sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGALRM) && !sigismember(&blocked, SIGFPE));
}

static void fork_and_work(void) {
  int status;
  if (fork() == 0) on_worker(nothing), exit(0);
  assert(wait(&status) > 0 && status == 0);
}

static void many_callers(void) {
  pthread_t callers[4];
  for (int i = 0; i < 4; i++) pthread_create(&callers[i], NULL, each_task_once, NULL);
  for (int i = 0; i < 4; i++) pthread_join(callers[i], NULL);
}

static void sleeps_and_retires(void) {
  assert(__raise1_threads() > 1 && threads_alive() == 1);
  on_worker(dawdle), dawdle(), on_worker(nothing);
  while (threads_alive() > 1) dawdle();
  on_worker(nothing);
}

static void thread_state(void) {
  errno = EPIPE;
  on_worker(nothing);
  assert(errno == EPIPE && !fetestexcept(FE_DIVBYZERO));
  fesetround(FE_UPWARD);
  on_worker(divide);
  assert(errno == EDOM && fetestexcept(FE_DIVBYZERO));
  feclearexcept(FE_ALL_EXCEPT);
  on_worker(nothing);
  assert(!fetestexcept(FE_DIVBYZERO));
}

static void signals(void) {
  on_worker(inspect_signals);
  signal(SIGSEGV, caught);
  on_worker(fault);
  abort();
}

static void without_memory(void) {
  setrlimit(RLIMIT_AS, &(struct rlimit){0, 0});
  errno = EPIPE;
  each_task_once(NULL);
  assert(!__raise1_reserve(1 << 20) && errno == EPIPE);
}

static void scratch(void) {
  for (long bytes = 0; bytes < 300 << 20; bytes = bytes * 7 + 61) {
    char *first = __raise1_reserve(bytes), *second = __raise1_reserve(bytes);
    assert(first && (bytes == 0 || first != second) && (uintptr_t)first % 64 == 0);
    if (bytes) first[0] = first[bytes - 1] = 1;
    __raise1_release(first);
    char *again = __raise1_reserve(bytes);
    assert(bytes == 0 || bytes > 64 << 20 || (again == first && again[0] == 1));
    __raise1_release(again), __raise1_release(second);
  }
  assert(!__raise1_reserve(-1) && !__raise1_reserve(INT64_MAX));
  __raise1_release(NULL);
}

static void unload(const char *path) {
  for (int round = 0; round < 20; round++) {
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void (*)(void)))dlsym(library, "on_worker"))(nothing);
    dlclose(library);
    if (round % 4 == 0) dawdle();
  }
}

static void stats(void) {
  for (int i = 0; i < 3; i++) __raise1_end("a.c:1 in f (gemm)", NULL, __raise1_begin());
  __raise1_end("a.c:1 in f (gemm)", "`a` and `c` do not overlap", __raise1_begin());
  fork_and_work();
}

static void pin(void) {
  cpu_set_t one = {0};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

int main(int argc, char **argv) {
  alarm(120);
#define SCENARIO(name, ...) if (argc > 1 && !strcmp(argv[1], name)) return __VA_ARGS__, 0
  SCENARIO("each_task_once", each_task_once(NULL), on_worker(nest));
  SCENARIO("many_callers", many_callers());
  SCENARIO("sleeps_and_retires", sleeps_and_retires());
  SCENARIO("thread_state", thread_state());
  SCENARIO("signals", signals());
  SCENARIO("fork", on_worker(nothing), fork_and_work(), on_worker(fork_and_work));
  SCENARIO("exit_in_task", on_worker(leave), abort());
  SCENARIO("main_exits_first", on_worker(nothing), pthread_exit(NULL));
  SCENARIO("without_memory", without_memory());
  SCENARIO("scratch", scratch());
  SCENARIO("unload", unload(argv[2]));
  SCENARIO("stats", stats());
  SCENARIO("pinned_threads", pin(), printf("%ld", __raise1_threads()));
  SCENARIO("isa", printf("%d", __raise1_isa()));
  SCENARIO("best_isa", printf("%d", !!__builtin_cpu_supports("x86-64-v3") + !!__builtin_cpu_supports("x86-64-v4")));
  SCENARIO("caches", assert(4096 <= __raise1_cache(1) && __raise1_cache(1) < __raise1_cache(2) && __raise1_cache(3)));
  return 2;
}
