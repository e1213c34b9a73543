/* The product of two n by n matrices. */
void dmm(const int *restrict a, const int *restrict b, int *restrict c, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            int sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

int a[9 * 9], b[9 * 9], c[9 * 9];

int main(void) {
    for (int i = 0; i < 9 * 9; i++) {
        a[i] = i % 7 - 2;
        b[i] = i * i % 5;
    }
    dmm(a, b, c, 9);
    return c[42];
}
