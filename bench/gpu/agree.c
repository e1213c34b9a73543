/* Compares the records of a test case on standard input with those in a file, as the tests do. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static double next(FILE *file, int type) {
  union { double d; float f; int32_t i; unsigned char b; } value;
  if (fread(&value, type == 'd' ? 8 : type == 'b' ? 1 : 4, 1, file) != 1) fputs("a record is cut short\n", stderr), exit(1);
  return type == 'd' ? value.d : type == 'f' ? value.f : type == 'i' ? (double)value.i : value.b;
}

int main(int count, char **words) {
  FILE *reference = count == 3 ? fopen(words[1], "rb") : NULL;
  if (!reference) return fputs("usage: agree FILE strict|relaxed\n", stderr), 2;
  for (int record = 0, type; (type = getc(reference)) != EOF; record++) {
    uint64_t length, other;
    if (getchar() != type || !fread(&length, 8, 1, reference) || !fread(&other, 8, 1, stdin) || length != other)
      return fprintf(stderr, "record %d is missing\n", record), 1;
    double scale = 0, error = 0, tolerance = words[2][0] == 's' ? 0 : type == 'd' ? 1e-10 : type == 'f' ? 1e-4 : 0;
    while (length--) {
      double wanted = next(reference, type), got = next(stdin, type);
      if (isfinite(wanted)) scale = fmax(scale, fabs(wanted));
      if (wanted != got && !(isnan(wanted) && isnan(got))) error = fmax(error, isnan(wanted - got) ? INFINITY : fabs(wanted - got));
    }
    if (error > tolerance * scale) return fprintf(stderr, "record %d is off by %g\n", record, error), 1;
  }
  return getchar() != EOF;
}
