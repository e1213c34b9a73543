// Compare: first second
#include <stdint.h>

int first[8], second[8], count = 8;
struct node { uintptr_t link; int value; } nodes[3];

// Each address is folded to a constant that lies in no object, or in another.
int main(void) {
    uintptr_t both = (uintptr_t)first ^ (uintptr_t)second, current = (uintptr_t)first;
    uintptr_t tagged = (uintptr_t)first | 1ul << 63, distance = (uintptr_t)second - (uintptr_t)first;
    for (int i = 0; i < count; i++) {
        *(int *)((tagged + 4 * i) & ~(1ul << 63)) = i;
        *(int *)((uintptr_t)(first + i) + distance) = 2 * i;
    }
    for (int i = 1; i < count; i++) {
        ((int *)(current ^ both))[i] += ((int *)current)[i - 1];
        current ^= both;
    }
    nodes[0].link = (uintptr_t)&nodes[1];
    nodes[1].link = (uintptr_t)&nodes[0] ^ (uintptr_t)&nodes[2];
    nodes[2].link = (uintptr_t)&nodes[1];
    for (struct node *before = 0, *at = nodes, *next; at; before = at, at = next) {
        at->value = count--;
        next = (struct node *)(at->link ^ (uintptr_t)before);
    }
    return first[7] + 100 * second[7] + 10000 * nodes[2].value;
}
