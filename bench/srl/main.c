/* The best of several turns, which the two versions of a kernel take alternately. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TURNS = 41, ELEMENTS_IN_A_TURN = 20000000, MOST_ELEMENTS = 1 << 24 };

void saxpy(int, float, const float *, float *), clang_saxpy(int, float, const float *, float *);
void jacobi_2d(int, int, float *, float *), clang_jacobi_2d(int, int, float *, float *);

static float *x, *y;

static void run_saxpy(int is_ours, int n) {
    for (long done = 0; done < ELEMENTS_IN_A_TURN; done += n)
        (is_ours ? saxpy : clang_saxpy)(n, 0.5f, x, y);
}

static void run_jacobi(int is_ours, int n) {
    (is_ours ? jacobi_2d : clang_jacobi_2d)(1 + ELEMENTS_IN_A_TURN / (2 * n * n), n, x, y);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void compare(const char *name, void run(int, int), int n) {
    double best[2] = {1e9, 1e9};
    for (int i = 0; i < MOST_ELEMENTS; i++)
        x[i] = y[i] = 1 + i % 7;
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        double start = now();
        run(turn % 2, n);
        double time = now() - start;
        best[turn % 2] = time < best[turn % 2] ? time : best[turn % 2];
    }
    printf("%-10s n = %-9d %.2f times the speed of clang\n", name, n, best[0] / best[1]);
}

int main(void) {
    x = malloc(MOST_ELEMENTS * sizeof *x), y = malloc(MOST_ELEMENTS * sizeof *y);
    if (!x || !y)
        return 1;
    compare("saxpy", run_saxpy, 1003);
    compare("saxpy", run_saxpy, 100003);
    compare("saxpy", run_saxpy, 10000003);
    compare("jacobi-2d", run_jacobi, 61);
    compare("jacobi-2d", run_jacobi, 250);
    compare("jacobi-2d", run_jacobi, 1300);
}
