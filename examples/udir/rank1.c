/* Adds an outer product to an n by n matrix. Only exact dependences show that no two iterations share an element. */
void rank1(int *restrict a, const int *restrict x, const int *restrict y, int n) {
    for (int i = 0; i < n; i++) {
        int factor = x[i];
        for (int j = 0; j < n; j++)
            a[i * n + j] += factor * y[j];
    }
}

int a[7 * 7], x[] = {3, 1, 4, 1, 5, 9, 2}, y[] = {2, 7, 1, 8, 2, 8, 1};

int main(void) {
    rank1(a, x, y, 7);
    rank1(a, y, x, 7);
    return a[12];
}
