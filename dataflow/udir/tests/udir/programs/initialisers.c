// Compare: flat nested named word words mixed tentative seen
struct point { int x, y; };
struct shape { char name[6]; struct point corners[3]; union { float real; long whole; } size; };

int flat[2][3] = {1, 2, 3, 4};
struct point nested[] = {{1}, 2, 3, [4].y = 9, 10, [0] = {.y = 7}};
struct shape named[2] = {{"tri", {{1, 2}, [2] = {5, 6}}, {1.5f}}, {.size.whole = -3, .name = {'a', 'b'}}};
char word[] = "tab\t\"q\"\\\x7f\0" "1\n", words[2][4] = {"four", {"to"}};
double mixed[] = {1, 1.0 / 3, -2.5f, sizeof flat};
int tentative[4];
extern int tentative[];
int *const pointers[] = {&flat[1][0], tentative + 2, (int[]){41, 42}};
const char *text = "pointed";
long seen[8];

static int counter(void) {
    static int calls = 10, *own = &calls;
    return ++*own;
}

int main(void) {
    for (int i = 0; i < 3; i++) {
        int fresh[40] = {i, [20] = 2 * i};
        char letters[8] = "ab";
        struct shape local = {.corners = {[1] = nested[i]}, 2};
        struct point elided[2] = {i, i + 1, i + 2};
        seen[i] = fresh[0] + fresh[20] + fresh[39]++ + letters[1] + letters[5]++ + local.corners[1].y + elided[1].x + elided[1].y++;
        seen[7] += local.size.real + counter() + *pointers[i];
    }
    *pointers[1] = text[3] + "literal"[2] + ((struct point){.y = 4}).y + (int[]){5, 6}[1];
    return named[0].corners[2].y + word[3] + words[0][3] + mixed[3];
}
