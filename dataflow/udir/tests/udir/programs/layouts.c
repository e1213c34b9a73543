// Compare: flags tagged frame seen
struct flags { unsigned low : 3, : 2, high : 9; int sign : 4; _Bool on : 1; char after; long wide : 40; };
struct tagged { int kind; union { int whole; struct { short left, right; }; }; int (*handler)(void); };
struct __attribute__((packed)) frame { char kind; int length; short check; };

int main(void);
struct flags flags[3] = {{5, 300, -3, 1, 'x', -7}, {.sign = 7, .low = 9}};
struct tagged tagged[2] = {{1, 2}, {.right = 4, .kind = 3}}, unused = {.handler = main};
struct frame frame = {1, 0x01020304, 5};
long seen[4];

int main(void) {
    for (int i = 0; i < 3; i++) {
        struct flags local = {i, .on = i, .wide = -i};
        struct tagged blank = {0};
        flags[i].low += 6;
        seen[i] = (flags[i].sign = 5 * i) * 100 + ++flags[i].high + flags[i].wide-- + local.on + local.wide;
        flags[i].on = blank.left + i;
        frame.length += flags[i].low + tagged[i & 1].right++;
    }
    return frame.length % 1000 + (unused.handler != 0) + flags[0].after;
}
