/* Products whose rows or whose sum take several loops, with a bias, and with gaps that keep the loops apart. */
// options: --always
#include "case.h"

NOINLINE void forward(int batch, int steps, int stride, int in, int out, const float *x, const float *w, const float *bias, float *y) {
  for (int b = 0; b < batch; b++) // raised: contraction; ran: 3
    for (int t = 0; t < steps; t++)
      for (int o = 0; o < out; o++) {
        float v = bias ? bias[o] : 0;
        for (int i = 0; i < in; i++) v += x[(b * stride + t) * in + i] * w[o * in + i];
        y[(b * steps + t) * out + o] = v;
      }
}

int main(void) {
  int batch = opaque(3), steps = opaque(5), in = opaque(17), out = opaque(21), rows = batch * steps;
  float *x = floats(2 * rows * in), *w = floats(out * in), *bias = floats(out), *y = floats(rows * out);
  forward(batch, steps, steps, in, out, x, w, bias, y), result('f', y, rows * out);
  forward(batch, steps, steps, in, out, x, w, NULL, y), result('f', y, rows * out);
  forward(batch, steps, steps + 2, in, out, x, w, bias, y), result('f', y, rows * out);
  for (int o = 0; o < out; o++) // raised: gemm; ran: 1
    for (int b = 0; b < batch; b++)
      for (int t = 0; t < steps; t++) {
        const float *from = x + b * steps * in + t * in;
        float d = y[b * steps * out + t * out + o];
        bias[o] += d;
        for (int i = 0; i < in; i++) w[o * in + i] += from[i] * d;
      }
  result('f', w, out * in), result('f', bias, out);
  for (int t = 0; t < steps; t++) // raised: gemm; ran: 1
    for (int b = 0; b < batch; b++)
      for (int o = 0; o < out; o++)
        for (int i = 0; i < in; i++) x[(b * steps + t) * in + i] += y[(b * steps + t) * out + o] * w[o * in + i];
  result('f', x, rows * in);
}
