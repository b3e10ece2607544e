/* Rows of SQL values in memory, added a value at a time. */
#pragma once

#include "base/intern.h"
#include "base/sql.h"

struct row_value {
    int type; /* SQLITE_INTEGER and so on */
    union {
        int64_t integer;
        double real;
        uint32_t text; /* or a blob: its index in `texts` */
    };
};

struct row_set {
    size_t column_count;
    VEC(struct row_value) values;
    struct intern texts;
    uint64_t size, size_limit; /* in bytes */
};

/* It may hold 256 times the connection's longest value, and 2 GiB at most. */
void row_set_init(struct row_set *rows, sqlite3 *db, size_t column_count);
void row_set_destroy(struct row_set *rows);

bool row_set_add_null(struct row_set *rows, struct error *err);
bool row_set_add_integer(struct row_set *rows, int64_t integer, struct error *err);
/* NULL gives NULL. */
bool row_set_add_text(struct row_set *rows, const char *text, struct error *err);
bool row_set_add_value(struct row_set *rows, sqlite3_value *value, struct error *err);
/* The values of another set's row, from column `first` on. */
bool row_set_add_from(struct row_set *rows, const struct row_set *from, size_t row, size_t first,
                      struct error *err);

/* Gives a value as the result of a call. */
void row_set_return(const struct row_set *rows, size_t row, size_t column,
                    sqlite3_context *context);

static inline size_t row_set_count(const struct row_set *rows)
{
    return rows->values.count ? rows->values.count / rows->column_count : 0;
}

static inline struct row_value row_set_get(const struct row_set *rows, size_t row, size_t column)
{
    return rows->values.at[row * rows->column_count + column];
}
