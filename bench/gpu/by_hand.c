/* The peer: the driver and cuBLAS, called directly. They are looked up at run time, so no toolkit is needed. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "problems.h"

static void *driver, *cublas, *handle;

static void *find(void *library, const char *name) {
  void *function = library ? dlsym(library, name) : NULL;
  if (!function) fprintf(stderr, "%s was not found; NVIDIA's driver and cuBLAS are needed\n", name), exit(1);
  return function;
}

static void check(const char *name, int status) {
  if (status) fprintf(stderr, "%s failed with %d\n", name, status), exit(1);
}

#define CALL(library, name, types, ...) check(#name, ((int(*) types)find(library, #name))(__VA_ARGS__))

void start_gpu(void) {
  const char *versions[] = {"libcublas.so", "libcublas.so.13", "libcublas.so.12", "libcublas.so.11"};
  for (int i = 0; i < 4 && !cublas; i++) cublas = dlopen(versions[i], RTLD_LAZY);
  driver = dlopen("libcuda.so.1", RTLD_LAZY);
  int device;
  void *context;
  char name[128];
  CALL(driver, cuInit, (unsigned), 0);
  CALL(driver, cuDeviceGet, (int *, int), &device, 0);
  CALL(driver, cuDeviceGetName, (char *, int, int), name, sizeof name, device);
  CALL(driver, cuDevicePrimaryCtxRetain, (void **, int), &context, device);
  CALL(driver, cuCtxSetCurrent, (void *), context);
  CALL(cublas, cublasCreate_v2, (void **), &handle);
  printf("On %s:\n\n", name);
}

double *allocate_on_gpu(size_t bytes) {
  double *array;
  CALL(driver, cuMemAlloc_v2, (double **, size_t), &array, bytes);
  return array;
}

void free_on_gpu(double *array) { CALL(driver, cuMemFree_v2, (double *), array); }

void copy_to_gpu(double *to, const double *from, size_t bytes) {
  CALL(driver, cuMemcpyHtoD_v2, (double *, const double *, size_t), to, from, bytes);
}

void copy_from_gpu(double *to, const double *from, size_t bytes) {
  CALL(driver, cuMemcpyDtoH_v2, (double *, const double *, size_t), to, from, bytes);
}

enum { PLAIN, TRANSPOSED, UPPER = 1 };

/* The matrices are in rows, so cuBLAS computes the transpose. */
static void product(int m, int n, int p, double alpha, double *a, double *b, double beta, double *c) {
  CALL(cublas, cublasDgemm_v2,
       (void *, int, int, int, int, int, double *, double *, int, double *, int, double *, double *, int),
       handle, PLAIN, PLAIN, n, m, p, &alpha, b, n, a, p, &beta, c, n);
}

void gemm_by_hand(const int *size, double **array) {
  product(size[0], size[1], size[2], ALPHA, array[0], array[1], BETA, array[2]);
}

void two_by_hand(const int *size, double **array) {
  product(size[0], size[1], size[2], ALPHA, array[0], array[1], 0, array[4]);
  product(size[0], size[3], size[1], 1, array[4], array[2], BETA, array[3]);
}

void three_by_hand(const int *size, double **array) {
  product(size[0], size[1], size[2], 1, array[0], array[1], 0, array[4]);
  product(size[1], size[3], size[4], 1, array[2], array[3], 0, array[5]);
  product(size[0], size[3], size[1], 1, array[4], array[5], 0, array[6]);
}

void syrk_by_hand(const int *size, double **array) {
  double alpha = ALPHA, beta = BETA;
  CALL(cublas, cublasDsyrk_v2, (void *, int, int, int, int, double *, double *, int, double *, double *, int),
       handle, UPPER, TRANSPOSED, size[0], size[1], &alpha, array[0], size[1], &beta, array[1], size[0]);
}
