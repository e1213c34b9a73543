// Compare: trace
int trace[64], steps;

static void note(int value) { trace[steps++ % 64] = value; }

static int classify(int x) {
    switch (x) {
    case 0: case 1: case 2: case 3: case 4: case 5: case 6: case 7: case 8:
        note(1);
    default:
        note(2);
        if (x & 1)
            break;
    case 10: case 11: case 12: case 13: case 14: case 15: case 16: case 17: case 20 ... 22:
        return 7;
    case -1:
        return -7;
    }
    return x;
}

static int find(int wanted) {
    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 5; j++) {
            if (j == i)
                continue;
            if (j > 3)
                break;
            if (i * j == wanted)
                return 10 * i + j;
            if (i + j == wanted)
                goto sum;
        }
    return -1;
sum:
    return 0;
}

static int machine(int x) {
    int turns = 0;
    goto test;
even:
    x /= 2;
test:
    turns++;
    if (x == 1)
        return turns;
    if (x % 2 == 0)
        goto even;
    x = 3 * x + 1;
    goto test;
}

int main(void) {
    volatile int from = -1;
    int sum = 0, x = from;
    do {
        if (x == 4)
            continue;
        sum += classify(x) * find(x);
    } while ((x += 5) < 25);
    while (note(x), x-- > 22 && ({ int odd = x & 1; odd || steps; }))
        sum++;
    return sum * 1000 + machine(from + 8) + find(6) + find(12);
}
