// Uses the double as a program would: `client SCENARIO PTX`. It calls without prototypes, so sizes are longs.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.c"

#define OK(call) assert((call) == 0)
#define SCENARIO(name) if (!strcmp(scenario, name))
#define HEADER ".version 6.0 .target sm_60 .address_size 64 "
#define EACH(i, n) for (int i = 0; i < (n); i++)

static void *context, *module, *stream, *blas;
static const double zero = 0, one = 1, two = 2;

static char *upload(const void *host, long bytes) {
    char *device;
    OK(cuMemAlloc_v2(&device, bytes));
    OK(cuMemcpyHtoDAsync_v2(device, host, bytes, stream));
    return device;
}

static int launch(const char *name, int blocks, int threads, char *data) {
    void *function;
    long offset = 0, size = blocks * threads, stride = 1;
    OK(cuModuleGetFunction(&function, module, name));
    void *parameters[] = {&data, &data, &offset, &size, &stride};
    return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, NULL);
}

static void run(const char *name, int blocks, void *host, long bytes) {
    char *device = upload(host, bytes);
    OK(launch(name, blocks, 64, device));
    OK(cuMemcpyDtoHAsync_v2(host, device, bytes, stream));
}

static void arithmetic(void) {
    static uint64_t got[1024][RESULTS + 2], wanted[RESULTS];
    const uint64_t edges[] = {0, 1, -1, 127, 128, 1 << 15, 1u << 31, 1ul << 63};
    EACH(i, 1024) EACH(j, 2) got[i][j] = i < 64 ? edges[i >> 3 * j & 7] : mrand48() * 0x9e3779b97f4a7c15;
    run("mixes", 16, got, sizeof got);
    EACH(i, 1024) {
        memset(wanted, 0, sizeof wanted);
        mix(got[i][0], got[i][1], wanted);
        EACH(j, RESULTS) if (got[i][j + 2] != wanted[j]) exit(fprintf(stderr, "result %d of thread %d\n", j, i));
    }
    double squares[128] = {1 + 0x1p-30, 1 + 0x1p-29};
    run("fuse", 1, squares, sizeof squares);
    assert(squares[0] == 0x1p-60);
}

static void asynchrony(char *device) {
    char *pinned, pageable = 1;
    OK(cuMemHostAlloc(&pinned, 4l, 0));
    OK(cuMemcpyHtoDAsync_v2(device, pinned, 1l, stream));
    OK(cuMemcpyHtoDAsync_v2(device + 1, &pageable, 1l, stream));
    OK(cuMemcpyDtoHAsync_v2(pinned + 1, device, 2l, stream));
    *pinned = pageable = 7;
    OK(cuStreamSynchronize(NULL));
    assert(pinned[1] == -1);
    OK(cuStreamSynchronize(stream));
    assert(pinned[1] == 7 && pinned[2] == 1);
}

// Three blocks of rows of one array, which interleave in memory.
static void routines(void) {
    enum { N = 4, LD = 3 * N };
    double host[N][LD], got[N][LD];
    EACH(j, N) EACH(i, LD) host[j][i] = lrand48() % 9 + 1;
#define A(i, j) host[j][i]
#define B(i, j) host[j][N + i]
#define C(i, j) host[j][2 * N + i]
#define SUM(term) ({ double sum = 0; EACH(k, N) sum += term; sum; })
#define CHECK(call, wanted)                                                  \
    {                                                                        \
        double *a = (double *)upload(host, sizeof host), *b = a + N, *c = b + N; \
        OK(call);                                                            \
        OK(cuMemcpyDtoHAsync_v2(got, a, sizeof got, stream));                \
        EACH(i, N) EACH(j, N) assert(got[j][2 * N + i] == (wanted));         \
    }
    CHECK(cublasDgemm_v2(blas, 1, 0, N, N, N, &two, a, LD, b, LD, &one, c, LD), 2 * SUM(A(k, i) * B(k, j)) + C(i, j))
    CHECK(cublasDgemm_v2(blas, 0, 0, N, N, N, &zero, NULL, LD, NULL, LD, &two, c, LD), 2 * C(i, j))
    CHECK(cublasDgemmStridedBatched(blas, 0, 0, N, 1, N, &one, a, LD, 0l, b, LD, 12l, &zero, c, LD, 12l, N),
          SUM(A(i, k) * B(k, j)))
    CHECK(cublasDgemv_v2(blas, 1, N, N, &one, a, LD, b, -1, &zero, c, LD), i ? C(i, j) : SUM(A(k, j) * B(N - 1 - k, 0)))
    CHECK(cublasDger_v2(blas, N, N, &two, a, 1, b, LD, c, LD), C(i, j) + 2 * A(i, 0) * B(0, j))
    CHECK(cublasDsyr_v2(blas, 1, N, &one, a, 1, c, LD), C(i, j) + (i <= j) * A(i, 0) * A(j, 0))
    CHECK(cublasDsyrk_v2(blas, 0, 0, N, N, &one, a, LD, &zero, c, LD), i >= j ? SUM(A(i, k) * A(j, k)) : C(i, j))
    CHECK(cublasDsyr2k_v2(blas, 1, 1, N, N, &one, a, LD, b, LD, &one, c, LD),
          C(i, j) + (i <= j) * SUM(A(k, i) * B(k, j) + B(k, i) * A(k, j)))

    float pair[2] = {1 + 0x1p-12f, NAN}, scalars[2] = {0, 1}, *x = (float *)upload(pair, sizeof pair);
    OK(cublasSetMathMode(blas, 3));
    OK(cublasSgemm_v2(blas, 0, 0, 1, 1, 1, scalars + 1, x, 1, x, 1, scalars, x + 1, 1));
    OK(cuMemcpyDtoHAsync_v2(pair, x, sizeof pair, stream));
    assert(pair[1] == 1);
}

int main(int count, char **words) {
    const char *scenario = words[1];
    SCENARIO("uninitialised") cuDeviceGetCount(&count);
    int status = cuInit(0) ?: cuDevicePrimaryCtxRetain(&context, 0) ?: cuCtxPushCurrent_v2(context)
                 ?: cuModuleLoadData(&module, words[2]) ?: cuStreamCreate(&stream, 1);
    char *device, *pinned;
    if (status || (status = cuMemAlloc_v2(&device, 1024l))) return printf("%d", status), 0;
    OK(cublasCreate_v2(&blas));
    OK(cublasSetStream_v2(blas, stream));
    uint64_t data[128];
    EACH(i, 128) data[i] = i * i;

    SCENARIO("arithmetic") arithmetic();
    SCENARIO("asynchrony") asynchrony(device);
    SCENARIO("routines") routines();
    SCENARIO("reverse") run("reverse", 2, data, sizeof data), printf("%lu %lu", data[0], data[127]);
    SCENARIO("statuses") {
        printf("%d ", launch("flag", 2, 64, device));
        printf("%d ", cuMemcpyDtoHAsync_v2(data, device, 8l, stream));
        printf("%d %lx", cuCtxSynchronize(), data[0]);
    }
    if (!strncmp(scenario, "kernel ", 7)) run(scenario + 7, 2, data, sizeof data);

    SCENARIO("dereference") return *(volatile char *)device;
    SCENARIO("no context") cuCtxPopCurrent_v2(NULL), cuCtxSynchronize();
    SCENARIO("fork") fork() ? wait(&status), raise(status & 127) : cuCtxSynchronize();
    SCENARIO("empty") cuMemAlloc_v2(&device, 0l);
    SCENARIO("long copy") cuMemcpyHtoD_v2(device + 1, data, 1024l);
    SCENARIO("freed") cuMemFree_v2(device), cuMemcpyDtoH_v2(data, device, 8l);
    SCENARIO("stale stream") cuStreamDestroy_v2(stream), cuStreamSynchronize(stream);
    SCENARIO("busy")
    cuMemHostAlloc(&pinned, 8l, 0), cuMemcpyHtoDAsync_v2(device, pinned, 8l, stream), cuMemFreeHost(pinned);
    SCENARIO("large block") launch("flag", 1, 1025, device);
    SCENARIO("empty grid") launch("flag", 0, 1, device);
    SCENARIO("approximate") cuModuleLoadData(&module, HEADER ".entry k() { .reg .f32 x; sqrt.approx.f32 x, x; }");
    SCENARIO("unknown") cuModuleLoadData(&module, HEADER ".entry k() { membar.gl; }");
    SCENARIO("parameters") cuModuleLoadData(&module, HEADER ".entry k(.param .b8 p[4097]) {}");
    SCENARIO("shared") cuModuleLoadData(&module, HEADER ".entry k() { .shared .b8 s[49153]; st.shared.b8 [s], 0; }");
    SCENARIO("leading") cublasDger_v2(blas, 4, 4, &one, device, 1, device, 1, device + 512, 3);
    SCENARIO("aliased") cublasDger_v2(blas, 4, 4, &one, device, 1, device + 536, 1, device + 512, 4);
    SCENARIO("batch")
    cublasDgemmStridedBatched(blas, 0, 0, 2, 2, 2, &one, device, 2, 0l, device, 2, 0l, &one, device + 512, 2, 3l, 2);
}
