/* The product of an n by n matrix and a vector. */
void dmv(const int *restrict a, const int *restrict x, int *restrict y, int n) {
    for (int i = 0; i < n; i++) {
        int sum = 0;
        for (int j = 0; j < n; j++)
            sum += a[i * n + j] * x[j];
        y[i] = sum;
    }
}

int a[13 * 13], x[13], y[13];

int main(void) {
    for (int i = 0; i < 13 * 13; i++)
        a[i] = x[i % 13] = i * i % 11;
    dmv(a, x, y, 13);
    return y[5];
}
