/* Every integer operator and conversion, at every width and of both signs. */
// options: --always
#include "case.h"

int main(void) {
  int n = opaque(333);
  int8_t *s8 = bytes(n);
  uint8_t *u8 = bytes(n);
  int16_t *s16 = bytes(2 * n);
  uint16_t *u16 = bytes(2 * n);
  int32_t *s32 = bytes(4 * n);
  uint32_t *u32 = bytes(4 * n);
  int64_t *s64 = bytes(8 * n);
  uint64_t *u64 = bytes(8 * n);
  for (int i = 0; i < n; i++) { // loops; ran
    s8[i] = s8[i] * u8[i] - (s16[i] >> 3) + !(u8[i] & 3);
    u16[i] = ~u16[i] ^ (u8[i] << (i & 7)) ^ -s8[i];
    s32[i] = s32[i] / (u8[i] + 1) % 1000 + (s32[i] < u32[i]) + (s16[i] <= u16[i]);
    u32[i] = u32[i] * u32[i] + (u32[i] >> 5) + u32[i] / 7 + u32[i] % (u16[i] | 1);
    s64[i] = (s64[i] >> (u8[i] % 63 + 1)) / -3 + s32[i] + u32[i];
    u64[i] = u64[i] * 0xfedcba9876543211u + s8[i] + (u64[i] > 0x8000000000000000u ? u64[i] >> 60 : u64[i] / 10);
  }
  result('b', s8, n), result('b', u16, 2 * n), result('i', s32, n), result('i', u32, n);
  result('b', s64, 8 * n), result('b', u64, 8 * n);
  double *d = doubles(n);
  float *f = floats(n);
  _Bool *truth = calloc(n, 1);
  for (int i = 0; i < n; i++) { // loops; ran
    s16[i] = d[i] * 30000;
    u32[i] = fabs(d[i]) * 4e9;
    truth[i] = s8[i] > 0 ? f[i] : 0;
    d[i] = u64[i];
    f[i] = i % 2 ? (float)u32[i] : (float)s64[i];
  }
  result('b', s16, 2 * n), result('i', u32, n), result('b', truth, n), result('b', d, 8 * n), result('b', f, 4 * n);
}
