/* The convolution of an n by n image with a k by k filter, without padding. */
void dconv(const int *restrict image, const int *restrict filter, int *restrict out, int n, int k) {
    int m = n - k + 1;
    for (int y = 0; y < m; y++)
        for (int x = 0; x < m; x++) {
            int sum = 0;
            for (int i = 0; i < k; i++)
                for (int j = 0; j < k; j++)
                    sum += image[(y + i) * n + x + j] * filter[i * k + j];
            out[y * m + x] = sum;
        }
}

int image[12 * 12], filter[] = {1, 2, 1, 0, 3, 0, -1, -2, -1}, out[10 * 10];

int main(void) {
    for (int i = 0; i < 12 * 12; i++)
        image[i] = i * i % 17;
    dconv(image, filter, out, 12, 3);
    return out[42];
}
