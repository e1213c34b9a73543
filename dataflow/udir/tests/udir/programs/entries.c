// Compare: copied
int source[20] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9}, copied[40], zero;

static void unrolled(int *to, const int *from, int count) {
    int rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { *to++ = *from++;
    case 3:      *to++ = *from++;
    case 2:      *to++ = *from++;
    case 1:      *to++ = *from++;
            } while (--rounds > 0);
    }
}

static int checked(int x) {
    if (x == 2)
        goto failed;
    if (x > 4) {
        x *= 2;
    failed:
        return -x;
    } else if (x == 3) {
        x += 10;
        goto failed;
    }
    return x;
}

static int cases(int x) {
    int steps = 0;
    switch (x) {
    case 0:
    again:
        steps += 10;
    case 1:
        steps++;
        break;
    default:
        if (steps += 3, x & 1)
            goto again;
    }
    if (x & 2)
        goto inside;
    while (steps < 30) {
        steps *= 2;
    inside:
        steps++;
    }
    return steps;
}

int main(void) {
    int sum = 0;
    for (int i = zero; i < 6; i++) {
        unrolled(copied + 6 * i, source + i, i + 1);
        sum = 7 * sum + checked(i) + cases(i);
    }
    return sum;
}
