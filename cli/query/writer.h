/* Writes a query's results as a table, CSV or JSON. Rows stream to the buffer as they come. */
#pragma once

#include "base/intern.h"
#include "base/table.h"
#include "cli/query/runner.h"

enum query_format { QUERY_TABLE, QUERY_CSV, QUERY_JSON, QUERY_NDJSON };
/* "table", "csv", "json" and "ndjson", and then NULL. */
extern const char *const query_format_names[];

struct query_writer {
    struct query_sink sink; /* give this to the query */
    enum query_format format;
    struct buf *out;
    const char *input; /* unless NULL, each row starts with this, in a column of that name */
    size_t result_count, row_count;
    struct table page;  /* the rows of a table that are not yet written */
    struct intern keys; /* JSON's: one for each column, quoted */
    struct buf cell;
};

void query_writer_init(struct query_writer *writer, enum query_format format, struct buf *out);
void query_writer_destroy(struct query_writer *writer);
