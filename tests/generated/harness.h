/* What generated nests and their callers may use. It needs no header, which saves time. */

typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned long ulong;

void *malloc(ulong), *calloc(ulong, ulong), free(void *);
double fabs(double), sqrt(double), exp(double);
float fabsf(float), sqrtf(float), expf(float);

#define EACH_TYPE(X) X(schar) X(uchar) X(short) X(ushort) X(int) X(unsigned) X(long) X(ulong) X(float) X(double)
#define HELPERS(T)                                                                                  \
    typedef struct { T x, y; } T##_pair;                                                            \
    static inline T *at_##T(T *data, long stride, long i, long j) { return data + i * stride + j; } \
    static inline T get_##T(const T *data, long stride, long i, long j) { return data[i * stride + j]; }
#define TYPE_NAME(T) type_##T,
EACH_TYPE(HELPERS)
enum type { EACH_TYPE(TYPE_NAME) };
enum filling { Whole, Rough, Special, Ones };

static inline int smaller(int a, int b) { return a < b ? a : b; }

void begin(enum filling filling, int with_zeros, int zero_has_no_sign);
void *block(enum type type, long count, int at_end);
void *table(void *first, long stride, long rows, long flip, long share);
void keep(double value);
void end(void);
void run(int nest);
