/* Gives a nest its memory, and prints a hash of all that each call leaves behind.
   The counters are volatile so that these loops stay as written. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_BLOCKS = 64, SECONDS = 60 };

#define TYPE_SIZE(T) sizeof(T),
static const long type_sizes[] = {EACH_TYPE(TYPE_SIZE)};

static struct block { char *start; long bytes; enum type type; } blocks[MOST_BLOCKS];
static int block_count, has_zeros, ignores_sign_of_zero;
static enum filling current_filling;
static ulong state, hash;

static long random_below(long count)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % count;
}

static double any_number(enum type type)
{
    static const double special[] = {0.0, -0.0, 1.0 / 0.0, -1.0 / 0.0, 0.0 / 0.0, 1e-40, 3e38};
    int is_unsigned = type == type_uchar || type == type_ushort || type == type_unsigned || type == type_ulong;
    if (current_filling == Ones)
        return 1;
    if (current_filling == Whole)
        return is_unsigned ? random_below(4) : random_below(7) - 3;
    if (random_below(8) == 0)
        return 0;
    if (type < type_float)
        return random_below(256) - (is_unsigned ? 0 : 128);
    if (current_filling == Special && random_below(12) == 0)
        return special[random_below(sizeof special / sizeof *special)];
    return random_below(1 << 30) / 178956971.0 - 3;
}

static double random_number(enum type type)
{
    double number = any_number(type);
    return number == 0 && !has_zeros ? 1 : number;
}

void begin(enum filling filling, int with_zeros, int zero_has_no_sign)
{
    current_filling = filling;
    has_zeros = with_zeros;
    ignores_sign_of_zero = zero_has_no_sign;
    state = hash = block_count = 0;
}

/* Whole pages between two that cannot be touched. */
static struct block *reserve(long bytes, enum type type)
{
    bytes = (bytes / PAGE + 1) * PAGE;
    char *pages = mmap(0, bytes + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block_count == MOST_BLOCKS || pages == MAP_FAILED || mprotect(pages + PAGE, bytes, PROT_READ | PROT_WRITE))
        abort();
    blocks[block_count] = (struct block){pages + PAGE, bytes, type};
    return &blocks[block_count++];
}

/* One end of the elements borders on a forbidden page, and the other on data that must not change. */
void *block(enum type type, long count, int at_end)
{
    struct block *made = reserve(count * type_sizes[type], type);
    for (volatile long i = 0; i < made->bytes / type_sizes[type]; i++)
        switch (type) {
#define FILL(T) case type_##T: ((T *)made->start)[i] = random_number(type); break;
            EACH_TYPE(FILL)
        }
    return at_end ? made->start + made->bytes - count * type_sizes[type] : made->start;
}

void *table(void *first, long stride, long rows, long flip, long share)
{
    struct block *made = reserve(rows * sizeof(void *), type_ulong);
    char **pointers = (char **)(made->start + made->bytes) - rows;
    for (volatile long row = 0; row < rows; row++)
        pointers[row] = (char *)first + (row ^ flip) / share * stride;
    made->type = -1;
    return pointers;
}

static void mix(ulong bits)
{
    hash = (hash ^ bits) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
}

void keep(double value)
{
    ulong bits;
    memcpy(&bits, &value, sizeof bits);
    mix(value != value ? 1 : value == 0 && ignores_sign_of_zero ? 0 : bits);
}

void end(void)
{
    for (struct block *volatile used = blocks; used < blocks + block_count; used++) {
        for (volatile long at = 0; at < used->bytes; at += used->type == type_float ? sizeof(float) : sizeof(ulong))
            if (used->type == type_float)
                keep(*(float *)(used->start + at));
            else if (used->type == type_double)
                keep(*(double *)(used->start + at));
            else if (used->type != (enum type)-1)
                mix(*(ulong *)(used->start + at));
        munmap(used->start - PAGE, used->bytes + 2 * PAGE);
    }
    printf("%016lx\n", hash);
    fflush(stdout);
}

int main(int count, char **arguments)
{
    alarm(SECONDS);
    run(count > 1 ? atoi(arguments[1]) : 0);
}
