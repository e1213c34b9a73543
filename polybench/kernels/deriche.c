/* Deriche's smoothing filter: along each axis in turn, the sum of a causal and an anticausal recurrence. */
#include "harness.h"

static void blur(int w, int h, float sharpness, float image[W][H], float causal[W][H], float anticausal[W][H],
                 float smooth[W][H]) {
  float decay = expf(-sharpness), pole1 = 2 * decay, pole2 = -decay * decay;
  float here = (1 - decay) * (1 - decay) / (1 + sharpness * pole1 + pole2), behind = here * decay * (sharpness - 1);
  float ahead1 = here * decay * (sharpness + 1), ahead2 = here * pole2;

  for (int x = 0; x < w; x++) {
    float in1 = 0, out1 = 0, out2 = 0;
    for (int y = 0; y < h; y++) {
      causal[x][y] = here * image[x][y] + behind * in1 + pole1 * out1 + pole2 * out2;
      in1 = image[x][y];
      out2 = out1;
      out1 = causal[x][y];
    }
  }
  for (int x = 0; x < w; x++) {
    float in1 = 0, in2 = 0, out1 = 0, out2 = 0;
    for (int y = h - 1; y >= 0; y--) {
      anticausal[x][y] = ahead1 * in1 + ahead2 * in2 + pole1 * out1 + pole2 * out2;
      in2 = in1;
      in1 = image[x][y];
      out2 = out1;
      out1 = anticausal[x][y];
    }
  }
  for (int x = 0; x < w; x++)
    for (int y = 0; y < h; y++)
      smooth[x][y] = causal[x][y] + anticausal[x][y];

  for (int y = 0; y < h; y++) {
    float in1 = 0, out1 = 0, out2 = 0;
    for (int x = 0; x < w; x++) {
      causal[x][y] = here * smooth[x][y] + behind * in1 + pole1 * out1 + pole2 * out2;
      in1 = smooth[x][y];
      out2 = out1;
      out1 = causal[x][y];
    }
  }
  for (int y = 0; y < h; y++) {
    float in1 = 0, in2 = 0, out1 = 0, out2 = 0;
    for (int x = w - 1; x >= 0; x--) {
      anticausal[x][y] = ahead1 * in1 + ahead2 * in2 + pole1 * out1 + pole2 * out2;
      in2 = in1;
      in1 = smooth[x][y];
      out2 = out1;
      out1 = anticausal[x][y];
    }
  }
  for (int x = 0; x < w; x++)
    for (int y = 0; y < h; y++)
      smooth[x][y] = causal[x][y] + anticausal[x][y];
}

int main(void) {
  void *image = random_floats(W * H), *smooth = zeros(sizeof(float[W][H]));
  void *causal = zeros(sizeof(float[W][H])), *anticausal = zeros(sizeof(float[W][H]));
  start_clock();
  blur(W, H, 0.5f, image, causal, anticausal, smooth);
  stop_clock();
  report_floats(smooth, W * H);
}
