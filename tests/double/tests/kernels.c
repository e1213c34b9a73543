// Compiled to PTX, and the first part also into the client, which compares the two.
#include <stdint.h>

enum { RESULTS = 160 };
typedef int16_t Shorts __attribute__((vector_size(4)));
typedef int8_t Bytes __attribute__((vector_size(4)));

#define INTEGERS(T, BITS)                                                                                      \
    {                                                                                                          \
        T a = x, b = y, divisor = (b | 2) & ~(T)1;                                                             \
        *out++ = (T)((uint64_t)a * b + (uint64_t)a), *out++ = (T)(a / divisor), *out++ = (T)(a % divisor);     \
        *out++ = a / 7, *out++ = a >> (y & (BITS - 1)), *out++ = (T)((uint64_t)a << (y & (BITS - 1)));         \
        *out++ = a < b ? a : b, *out++ = a >= b, *out++ = (a >> 3) & 15, *out++ = (T)(a < 0 ? -(uint64_t)a : a); \
        *out++ = bits((float)a) ^ bits((double)b), *out++ = (T)((y & 255) / 2.5);                              \
    }

#define FLOATS(T, F)                                                                                           \
    {                                                                                                          \
        T a = (int32_t)x / (T)1024, b = (int16_t)y + (T)0.5;                                                   \
        *out++ = bits(a * b + a), *out++ = bits(a / b - 1 / b), *out++ = bits(__builtin_fma##F(a, b, -a));     \
        *out++ = bits(__builtin_sqrt##F(__builtin_fabs##F(a))), *out++ = bits(__builtin_copysign##F(a, b));    \
        *out++ = bits(__builtin_fmin##F(a, b)), *out++ = bits(__builtin_fmax##F(a, b)), *out++ = (int64_t)a;   \
        *out++ = bits(__builtin_floor##F(a)), *out++ = bits(__builtin_ceil##F(a)), *out++ = bits((float)(a / 3)); \
        *out++ = bits(__builtin_rint##F(b)), *out++ = !(a / a < b), *out++ = a > b;                            \
    }

static inline uint64_t bits(double value) { return __builtin_bit_cast(uint64_t, value); }

__attribute__((always_inline)) static inline void mix(uint64_t x, uint64_t y, uint64_t *out) {
    static const int16_t table[8] = {3, -1, 4, -1, 5, -9};
    INTEGERS(int8_t, 8) INTEGERS(uint8_t, 8) INTEGERS(int16_t, 16) INTEGERS(uint16_t, 16)
    INTEGERS(int32_t, 32) INTEGERS(uint32_t, 32) INTEGERS(int64_t, 64) INTEGERS(uint64_t, 64)
    FLOATS(float, f) FLOATS(double, )
    *out++ = __builtin_rotateleft32(x, y), *out++ = __builtin_rotateright64(x, y), *out++ = __builtin_bswap64(x);
    *out++ = __builtin_popcountl(x), *out++ = __builtin_clz(x | 1), *out++ = __builtin_ctzl(y | 1ul << 63);
    *out++ = __builtin_bitreverse32(x), *out++ = table[x & 7], *out++ = (int64_t)(x << 20) >> 45;
    *out++ = ((__int128)(int64_t)x * (int64_t)y + x) >> 64, *out++ = ((unsigned __int128)x * y - y) >> 60;
    *out++ = (uint32_t)((Shorts)(uint32_t)x + (Shorts)(uint32_t)y);
    *out++ = (uint32_t)(((Bytes)(uint32_t)x >> 2) + (Bytes)(uint32_t)y);
    uint32_t depot[32];
    for (int i = 0; i < 32; i++) depot[i] = x >> i;
    *out++ = depot[y & 31];
    switch (x & 7) {
    case 0: out[0] = 1; break;
    case 1: out[1] = y; break;
    case 2: out[2] = x; break;
    case 3: out[3] = ~y; break;
    case 4: out[4] = -x; break;
    }
}

#ifdef __NVPTX__
#define KERNEL(name) __attribute__((nvptx_kernel)) void name(uint64_t *data)
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#define BLOCK __nvvm_read_ptx_sreg_ctaid_x()
#define INDEX (BLOCK * __nvvm_read_ptx_sreg_ntid_x() + THREAD)
static __attribute__((address_space(3), loader_uninitialized)) volatile uint64_t tile[64];

KERNEL(mixes) { data += INDEX * (RESULTS + 2), mix(data[0], data[1], data + 2); }
KERNEL(reverse) { tile[THREAD] = data[INDEX], __syncthreads(), data[INDEX] = tile[63 - THREAD]; }
KERNEL(flag) { data[0] = 1; }
KERNEL(fuse) {
    double *x = (double *)data + 2 * INDEX;
    __asm__("{ .reg .f64 t; mul.f64 t, %1, %1; sub.f64 %0, t, %2; }" : "=d"(x[0]) : "d"(x[0]), "d"(x[1]));
}

KERNEL(overrun) { data[INDEX + 1] = 0; }
KERNEL(shared_overrun) { tile[THREAD + 1] = 0; }
KERNEL(misaligned) { *(uint64_t *)((char *)data + 4) = 0; }
KERNEL(divergent) { if (THREAD < 5) __syncthreads(); }
KERNEL(unwritten) { if (BLOCK == 0) tile[THREAD] = 1; __syncthreads(), data[INDEX] = tile[THREAD]; }
KERNEL(shared_race) { tile[THREAD] = 1, data[INDEX] = tile[0]; }
KERNEL(write_race) { data[THREAD] = BLOCK; }
KERNEL(read_race) { data[INDEX] = ((uint8_t *)data)[1023]; }
KERNEL(block_race) { uint64_t other = data[INDEX ^ 64]; __syncthreads(), data[INDEX] = other; }
#endif
