/* Padding as people write it: a test between the loops, bounds that are clamped, and a pixel that reads as zero. */
// options: --always
// kernels: relaxed
#include "case.h"

#define UP_TO(i, end) for (int i = 0; i < (end); i++)
#define OUTPUTS UP_TO(y, rows) UP_TO(x, rows) UP_TO(f, filters)
#define WEIGHT weights[((f * 3 + u) * 3 + v) * channels + c]
#define OUT out[(y * rows + x) * filters + f]

static float pixel(const float *in, int side, int channels, int y, int x, int c) {
  if (y < 0 || x < 0 || y >= side || x >= side) return 0;
  return in[(y * side + x) * channels + c];
}

NOINLINE void convolve(int side, int stride, int channels, int filters, const float *in, const float *weights, float *out) {
  int rows = (side - 1) / stride + 1;
  OUTPUTS { // raised: convolution; ran: 4
    float sum = 0;
    UP_TO(u, 3) {
      int row = y * stride + u - 1;
      if (row < 0 || row >= side) continue;
      UP_TO(v, 3) {
        int column = x * stride + v - 1;
        if (column < 0 || column >= side) continue;
        UP_TO(c, channels) sum += in[(row * side + column) * channels + c] * WEIGHT;
      }
    }
    OUT = sum;
  }
  result('f', out, rows * rows * filters);
  OUTPUTS UP_TO(u, 3) UP_TO(v, 3) UP_TO(c, channels) // raised: convolution; ran: 3; declined: finite
    OUT += pixel(in, side, channels, y * stride + u - 1, x * stride + v - 1, c) * WEIGHT;
  result('f', out, rows * rows * filters);
  OUTPUTS UP_TO(u, 3) UP_TO(v, 3) UP_TO(c, channels) { // raised: convolution; ran: 3; declined: finite
    float value = 0;
    if (y + u >= 1 && y + u <= side && x + v >= 1 && x + v <= side) value = in[((y + u - 1) * side + x + v - 1) * channels + c];
    OUT += value * WEIGHT;
  }
  result('f', out, rows * rows * filters);
}

int main(void) {
  int side = opaque(11), channels = opaque(5), filters = opaque(7), size = side * side * channels;
  /* The output lies right before the image, where padding would be. */
  float *weights = floats(filters * 9 * channels), *in = floats(3 * size) + 2 * size;
  for (int stride = 1; stride <= opaque(3); stride++) {
    int rows = (side - 1) / stride + 1;
    convolve(side, stride, channels, filters, in, weights, in - rows * rows * filters);
  }
  weights[0] = INFINITY;
  convolve(side, opaque(2), channels, filters, in, weights, floats(size));
}
