/* One function for each kind of loop, access and operation that the examples lack. */
#include <math.h>
#include <stddef.h>

int widening(int n, const signed char *x, const unsigned short *y, short *out) {
    int sum = 7;
    for (int i = 0; i < n; i++) {
        out[i] = (x[i] * y[i] >> 3) + x[i] / 3 - y[i] % 5;
        sum += x[i] ^ y[i];
    }
    return sum;
}

void bits(size_t n, unsigned k, const unsigned *x, unsigned *y) {
    for (size_t i = 0; i < n; i++)
        y[i] = x[i] > y[i] && x[i] != k ? (x[i] << 3 | y[i] >> 2) : ~x[i] - (y[i] & k);
}

void guarded(int n, float *x, const float *limit) {
    for (int i = 0; i < n; i++)
        if (x[i] > *limit)
            x[i] = -fabsf(x[i] * *limit);
}

void backwards(int n, int step, const float *x, float *y) {
    for (int i = n - 1; i >= 0; i--)
        y[2 * i] = x[i * step] - x[n - i];
}

float largest(int n, const float *x) {
    float best = x[0];
    for (int i = 1; i < n; i++)
        if (x[i] > best)
            best = x[i];
    return best;
}

void recurrence(int n, float *x) {
    for (int i = 2; i < n; i++)
        x[i] = x[i - 1] * 0.5f + x[i - 2] * 0.25f;
}

void upper(int n, float A[n][n], const float *x) {
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            A[i][j] *= x[j];
}

void transposed(int m, int n, const int *from, int *to) {
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++)
            to[j * m + i] = from[i * n + j] + i - j;
}

void converted(int n, const float *x, int *whole, float *back) {
    for (int i = 0; i < n; i += 2) {
        whole[i] = x[i] * 1000.0f;
        back[i] = i < 5 ? whole[i] / 7 : (float)i;
    }
}

void filtered(int n, const float *x, int *y) {
    const float taps[3] = {100, 200, 50};
    for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int k = 0; k < 3; k++)
            sum += taps[k] * x[i + k];
        y[i] = sum;
    }
}

double norm(long n, const double *x, double *roots) {
    double sum = 0;
    for (const double *end = x + n; x < end; x++) {
        sum += *x * *x;
        *roots++ = sqrt(fabs(*x));
    }
    return sqrt(sum);
}
