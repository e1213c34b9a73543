/* Depth-first search, with a stack. Each vertex that is reached gets its place in the order of visits, from one. */
int dfs(const int *restrict starts, const int *restrict targets, int *restrict places, int *restrict stack, int root) {
    int height = 1, visited = 0;
    stack[0] = root;
    places[root] = -1;
    while (height > 0) {
        int vertex = stack[--height], end = starts[vertex + 1];
        places[vertex] = ++visited;
        for (int edge = starts[vertex]; edge < end; edge++) {
            int next = targets[edge];
            if (!places[next]) {
                places[next] = -1;
                stack[height++] = next;
            }
        }
    }
    return visited;
}

#define VERTICES 40
#define DEGREE 3

int starts[VERTICES + 1], targets[VERTICES * DEGREE];
int places[VERTICES], stack[VERTICES];

int main(void) {
    for (int v = 0; v <= VERTICES; v++)
        starts[v] = v * DEGREE;
    for (int e = 0; e < VERTICES * DEGREE; e++)
        targets[e] = (e * e + 7 * e + 1) % VERTICES;
    return dfs(starts, targets, places, stack, 0);
}
