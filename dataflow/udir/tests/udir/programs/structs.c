// Compare: kept sums
struct vector { double x, y; };
struct buffer { int length; short items[21]; };
struct node { int key; struct node *next; };
union word { unsigned whole; unsigned char bytes[4]; float real; };

struct buffer kept;
double sums[4];

static struct vector add(struct vector a, struct vector b) { return (struct vector){a.x + b.x, a.y + b.y}; }
static void stretch(struct vector *v) { v->y *= 3; }
static double length(struct vector v) { stretch(&v); return v.x + v.y; }

static struct buffer pushed(struct buffer buffer, int item) {
    buffer.items[buffer.length++] = item;
    return buffer;
}

static union word swapped(union word word) {
    unsigned char first = word.bytes[0];
    word.bytes[0] = word.bytes[3];
    word.bytes[3] = first;
    return word;
}

int main(void) {
    struct vector sum = {0}, step = {0.5, 2};
    struct buffer empty = {0}, other, last;
    struct node nodes[5], *head = 0;
    for (int i = 0; i < 5; i++) {
        sum = add(sum, i & 1 ? step : sum);
        kept = pushed(i == 2 ? empty : kept, i * i);
        nodes[i] = (struct node){i * 7 % 5, head};
        head = &nodes[i];
    }
    last = other = pushed(pushed(kept, 5), 6);
    sums[0] = length(sum) + sum.y;
    sums[1] = last.items[4] + other.length + empty.length + pushed(empty, 9).items[0];
    sums[2] = swapped((union word){0x4048f5c3}).whole;
    int keys = 0;
    for (struct node *it = head; it; it = it->next)
        keys = 10 * keys + it->key;
    return keys;
}
