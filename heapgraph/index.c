#include "heapgraph/index.h"

/* A counting sort. Each start begins one place late, and filling its rows moves it into place. */
bool heapgraph_index_init(struct heapgraph_index *index, const uint32_t *keys, size_t row_count,
                          size_t key_count, struct error *err)
{
    *index = (struct heapgraph_index){mem_new(key_count + 2, sizeof *index->starts, err)};
    uint32_t *starts = index->starts;
    if (!starts)
        return false;
    for (size_t row = 0; row < row_count; row++)
        if (keys[row] != NONE)
            starts[(size_t)keys[row] + 2]++;
    for (size_t key = 0; key < key_count; key++)
        starts[key + 2] += starts[key + 1];
    index->rows = mem_resize(NULL, starts[key_count + 1], sizeof *index->rows, err);
    for (uint32_t row = 0; index->rows && row < row_count; row++)
        if (keys[row] != NONE)
            index->rows[starts[keys[row] + 1]++] = row;
    return index->rows;
}

void heapgraph_index_destroy(struct heapgraph_index *index)
{
    free(index->starts);
    free(index->rows);
    *index = (struct heapgraph_index){0};
}
