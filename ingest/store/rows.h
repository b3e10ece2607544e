/* Rows on their way into one table. They gather in batches, which the store's worker inserts.
 *
 *     struct rows marks = rows_open(store, "mark", "#tn", err);
 *     ROWS_ADD(&marks, cell_text(name), ts);
 *     rows_close(&marks);
 *
 * The shape has a letter for each column of the table: 'n' a number, 't' a text. A leading '#' is
 * an id that counts up by itself from `next_id`. Failures are sticky in `err`. */
#pragma once

#include "base/map.h"
#include "base/mem.h"
#include "ingest/store/store.h"

#include <assert.h>

#define CELL_NULL INT64_MIN

/* The text is not copied: it must live until the store is drained. NULL is allowed. */
static inline int64_t cell_text(const char *text)
{
    int64_t cell = 0;
    memcpy(&cell, &text, sizeof text);
    return cell;
}

/* An index counted from `base`, or NULL for NONE. */
static inline int64_t cell_index(int64_t base, uint32_t index)
{
    return index == NONE ? CELL_NULL : base + index;
}

static inline int64_t cell_if(bool present, int64_t value)
{
    return present ? value : CELL_NULL;
}

struct rows {
    struct store *store;
    const char *table, *shape;
    size_t width; /* cells in a row */
    struct error *err;
    int64_t next_id; /* may be raised before the first row */
    /* Optional: the names of all but the id. For a large table whose last column is its id, this
     * spares SQLite five steps a row. */
    const char *columns;

    struct batch *batch;
    int64_t *free_cell;
    size_t free_rows;
};

struct rows rows_open(struct store *store, const char *table, const char *shape, struct error *err);
/* Hands over what has gathered. More rows may follow. After a failure it only frees. */
void rows_close(struct rows *rows);

#define ROWS_ADD(rows, ...)                                                                        \
    rows_add(rows, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))

/* For rows_add() and store_open() alone. */
bool rows_start_batch(struct rows *rows);
bool rows_install(struct store *store, struct error *err);

static inline void rows_add(struct rows *rows, const int64_t *cells, size_t width)
{
    assert(width == rows->width);
    if (rows->free_rows == 0 && !rows_start_batch(rows))
        return;
    memcpy(rows->free_cell, cells, width * sizeof *cells);
    rows->free_cell += width;
    rows->free_rows--;
    rows->next_id++;
}
