/* A table of text in aligned columns, safe for a terminal. Add the columns, then the cells row by
 * row. A zeroed one is empty. Running out of memory fails the buffer that it is written to. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };

struct table_column {
    enum alignment alignment;
    size_t width;
};

struct table {
    VEC(struct table_column) columns;
    struct buf cells; /* the headings first; each ends in NUL */
    size_t cell_count;
};

void table_destroy(struct table *table);
void table_add_column(struct table *table, const char *heading, enum alignment alignment);
void table_add_cell(struct table *table, const char *text);
void table_add_bytes(struct table *table, struct bytes text);
void table_printf(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* Puts `indent` before each line. If every heading is empty, their line is left out. */
void table_write(const struct table *table, const char *indent, struct buf *out);
