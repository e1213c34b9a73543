/* Convolutions with strides, dilations and padding, and pooling. An infinite weight must not reach outputs whose window puts it over the padding. */
// options: --always
#include "case.h"

#define UP_TO(i, end) for (int i = 0; i < (end); i++)

int main(void) {
  int filters = opaque(7), channels = opaque(5), h = opaque(19), w = opaque(23), size = opaque(3), all = filters * h * w;
  float *in = floats(channels * h * w), *kernel = floats(filters * channels * 9), *out = floats(all), *bias = floats(filters);
#define IN(c, y, x) in[((c) * h + (y)) * w + (x)]
#define WEIGHT kernel[((f * channels + c) * size + u) * size + v]
#define OUT(f) out[((f) * h + y) * w + x]
  UP_TO(x, h * w - 8) UP_TO(u, 9) out[x] += in[x + u] * kernel[u]; // raised: convolution; ran
  result('f', out, all);
  UP_TO(f, filters) UP_TO(y, (h - 5) / 2) UP_TO(x, (w - 5) / 2) UP_TO(c, channels) UP_TO(u, size) UP_TO(v, size) // raised: convolution; ran
    OUT(f) += IN(c, 2 * y + 2 * u, 2 * x + 2 * v) * WEIGHT;
  result('f', out, all);
  UP_TO(c, channels) UP_TO(y, h - 2) UP_TO(x, w - 2) UP_TO(u, 3) UP_TO(v, 3) // raised: convolution; ran
    OUT(c) += IN(c, y + u, x + v) * kernel[(c * 3 + u) * 3 + v];
  result('f', out, all);
  UP_TO(c, channels) UP_TO(y, h / 2) UP_TO(x, w / 2) { // raised: max_pool; ran
    float greatest = -INFINITY;
    UP_TO(u, 2) UP_TO(v, 2) if (IN(c, 2 * y + u, 2 * x + v) > greatest) greatest = IN(c, 2 * y + u, 2 * x + v);
    OUT(c) = greatest;
  }
  result('f', out, all);
  UP_TO(c, channels) UP_TO(y, h - 2) UP_TO(x, w - 2) { // raised: sum_pool; ran
    float sum = 0;
    UP_TO(u, size) UP_TO(v, size) sum += IN(c, y + u, x + v);
    OUT(c) = sum / 9;
  }
  result('f', out, all);

  kernel[0] = INFINITY;
  int pad = size / 2;
  UP_TO(f, filters) UP_TO(y, h) UP_TO(x, w) { // raised: convolution; ran
    float sum = bias[f];
    UP_TO(c, channels) UP_TO(u, size) UP_TO(v, size) {
      int row = y + u - pad, column = x + v - pad;
      if (row >= 0 && row < h && column >= 0 && column < w) sum += IN(c, row, column) * WEIGHT;
    }
    OUT(f) = sum > 0 ? sum : 0;
  }
  result('f', out, all);

  int stride = opaque(2), dilation = opaque(2), rows = (h + 2 * pad - dilation * (size - 1) - 1) / stride + 1;
  UP_TO(f, filters) UP_TO(y, rows) UP_TO(x, rows) { // raised: convolution; ran
    float sum = 0;
    UP_TO(c, channels) UP_TO(u, size) UP_TO(v, size) {
      int row = y * stride + u * dilation - pad, column = x * stride + v * dilation - pad;
      if (row < 0 || row >= h || column < 0 || column >= w) continue;
      sum += IN(c, row, column) * WEIGHT;
    }
    OUT(f) = sum;
  }
  result('f', out, all);
}
