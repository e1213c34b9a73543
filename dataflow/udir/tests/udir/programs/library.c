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
    rows = realloc(rows, 2 * n * sizeof *rows);
    rows[2 * n - 1] = rows[1];
    results[3] = rows[2 * n - 1][3] + strlen(strcpy(line + 20, "flow"));
    results[7] = strchr(line + 20, 'w') - line;
    results[4] = (strcmp(line, "a") < 0) + 2 * !strncmp(line + 20, "flop", n - 2) + 4 * (memcmp(line, line + 20, n) < 0);
    results[5] = __builtin_popcount(n) + __builtin_clz(n) + __builtin_ctzll(8l * n);
    // More than the limit on memory in all, but never at once.
    for (int i = 0; i < 60 * n; i++) {
        char *large = malloc(n << 20), row[n << 20];
        large[i] = row[i] = i;
        results[6] += large[i] + row[i];
        free(large);
    }
    free(rows);
    return lround(results[1]);
}
