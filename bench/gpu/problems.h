/* Each problem in two forms: loops on the program's arrays, and calls of cuBLAS on arrays that are on the device. */
#include <stddef.h>

#define ALPHA 1.5
#define BETA 1.2

typedef void Form(const int *size, double **array);
Form gemm_in_loops, two_in_loops, three_in_loops, syrk_in_loops;
Form gemm_by_hand, two_by_hand, three_by_hand, syrk_by_hand;

/* These end the program if anything fails. */
void start_gpu(void);
double *allocate_on_gpu(size_t bytes);
void free_on_gpu(double *array);
void copy_to_gpu(double *to, const double *from, size_t bytes);
void copy_from_gpu(double *to, const double *from, size_t bytes);
