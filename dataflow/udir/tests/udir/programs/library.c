// Compare: results line
#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

double results[8];
char line[32];
int size = 5;

static double trace(int n, double matrix[n][n]) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += matrix[i][i];
    return sum;
}

int main(void) {
    int n = size, **rows = malloc(n * sizeof *rows);
    double square[n][n];
    assert(n > 0);
    for (int i = 0; i < n; i++) {
        rows[i] = calloc(n, sizeof **rows);
        if (!rows[i])
            abort();
        rows[i][n - 1 - i] = abs(2 - i) + 1;
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            square[i][j] = sqrt(rows[i][j] + j) + fmax(i, sinf(j));
    results[0] = trace(n, square);
    results[1] = pow(results[0], 0.3) + floor(-exp(results[0] / 9)) + sizeof square;
    memset(line, '-', 3 * n);
    memcpy(line + 2, "dataflow", n + 2);
    memmove(line + 4, line + 2, 2 * n);
    memmove(line, line + 1, n);
    int *laundered = (int *)((uintptr_t)rows[1] + 3 * sizeof(int));
    *laundered += 40;
    bool found = rows[1][3];
    results[2] = rows[1][3] + found + (laundered - rows[1]);
    free(rows);
    return lround(results[1]);
}
