/* Breadth-first search. Each vertex that is reached gets its distance plus one. */
int bfs(const int *restrict starts, const int *restrict targets, int *restrict levels, int *restrict queue, int root) {
    int head = 0, tail = 1;
    queue[0] = root;
    levels[root] = 1;
    while (head < tail) {
        int vertex = queue[head++], level = levels[vertex] + 1, end = starts[vertex + 1];
        for (int edge = starts[vertex]; edge < end; edge++) {
            int next = targets[edge];
            if (!levels[next]) {
                levels[next] = level;
                queue[tail++] = next;
            }
        }
    }
    return tail;
}

#define VERTICES 40
#define DEGREE 3

int starts[VERTICES + 1], targets[VERTICES * DEGREE];
int levels[VERTICES], queue[VERTICES];

int main(void) {
    for (int v = 0; v <= VERTICES; v++)
        starts[v] = v * DEGREE;
    for (int e = 0; e < VERTICES * DEGREE; e++)
        targets[e] = (e * e + 7 * e + 1) % VERTICES;
    return bfs(starts, targets, levels, queue, 0);
}
