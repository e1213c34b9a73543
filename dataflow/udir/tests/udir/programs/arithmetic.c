// Compare: wide narrow singles cells
#include <complex.h>

long wide[12];
unsigned char narrow[300];
float singles[4];
int cells[520], start = 250;
long large = 0x7fffffbfffffffff;

int main(void) {
    int negative = -start - 3;
    unsigned long top = -1ul - start;
    wide[0] = negative / 7 * 1000 + negative % 7;
    wide[1] = (negative >> 3) + ((unsigned)negative >> 3);
    wide[2] = top / 3 + (top > start) + (negative < 1u);
    wide[3] = (signed char)start + (short)(start * 200);
    wide[4] = (unsigned long)((double)top / 1.5);
    singles[0] = large;
    singles[1] = top;
    singles[2] = 1.0f / start + 0.1;
    singles[3] = -(singles[2] * 0);
    double nan = singles[3] / singles[3];
    wide[5] = (nan != nan) + 2 * (nan < 1) + 4 * !(nan >= 1);
    double complex z = start + 2 * I;
    wide[6] = cimag(z * z);
    // These counters wrap around, so the addresses are not affine.
    for (unsigned char i = start; i != 5; i++)
        narrow[i] = i + narrow[(unsigned char)(i - 1)];
    for (unsigned i = -3; i != 3; i++)
        cells[(i + 3) * 0x80000000u + (i + 3) % 2 * 0x80000000u + 1] += i;
    for (unsigned i = start; i < 260; i++)
        cells[i - 100] = cells[(i - 101) & 511] + 1;
    for (int *end = cells + 519; end > cells + 500; end -= 3)
        *end = end - cells;
    for (float step = 0; step < 1; step += 0.1f)
        wide[7]++;
    return narrow[4];
}
