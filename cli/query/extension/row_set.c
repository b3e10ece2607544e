#include "cli/query/extension/row_set.h"

#include "base/units.h"

void row_set_init(struct row_set *rows, sqlite3 *db, size_t column_count)
{
    int64_t longest_value = sqlite3_limit(db, SQLITE_LIMIT_LENGTH, -1);
    *rows = (struct row_set){.column_count = column_count,
                             .size_limit = (uint64_t)MIN_OF(256 * longest_value, 2 * GIB)};
}

void row_set_destroy(struct row_set *rows)
{
    vec_free(&rows->values);
    intern_destroy(&rows->texts);
    *rows = (struct row_set){0};
}

static bool add(struct row_set *rows, struct row_value value, struct error *err)
{
    if ((rows->size += sizeof value) <= rows->size_limit)
        return vec_push(&rows->values, value, err);
    error_set(err, ERROR_USAGE, "a table function or a scan made over %s of rows",
              size_label((int64_t)rows->size_limit).text);
    return error_advise(err, "Narrow it to one dump, or to fewer nodes.");
}

static bool add_bytes(struct row_set *rows, int type, struct bytes bytes, struct error *err)
{
    uint32_t next = intern_count(&rows->texts), index = intern_add(&rows->texts, bytes, err);
    rows->size += index == next ? bytes.size : 0;
    return index != NONE && add(rows, (struct row_value){type, .text = index}, err);
}

bool row_set_add_null(struct row_set *rows, struct error *err)
{
    return add(rows, (struct row_value){.type = SQLITE_NULL}, err);
}

bool row_set_add_integer(struct row_set *rows, int64_t integer, struct error *err)
{
    return add(rows, (struct row_value){SQLITE_INTEGER, .integer = integer}, err);
}

bool row_set_add_text(struct row_set *rows, const char *text, struct error *err)
{
    return text ? add_bytes(rows, SQLITE_TEXT, bytes_of_text(text), err)
                : row_set_add_null(rows, err);
}

bool row_set_add_value(struct row_set *rows, sqlite3_value *value, struct error *err)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return row_set_add_null(rows, err);
    if (type == SQLITE_INTEGER)
        return row_set_add_integer(rows, sqlite3_value_int64(value), err);
    if (type == SQLITE_FLOAT)
        return add(rows, (struct row_value){type, .real = sqlite3_value_double(value)}, err);
    const void *data = sqlite3_value_blob(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    return data || !size ? add_bytes(rows, type, bytes_of(data, size), err)
                         : error_out_of_memory(err);
}

static bool has_bytes(struct row_value value)
{
    return value.type == SQLITE_TEXT || value.type == SQLITE_BLOB;
}

bool row_set_add_from(struct row_set *rows, const struct row_set *from, size_t row, size_t first,
                      struct error *err)
{
    bool ok = true;
    for (size_t column = first; ok && column < from->column_count; column++) {
        struct row_value value = row_set_get(from, row, column);
        ok = has_bytes(value)
                 ? add_bytes(rows, value.type, intern_bytes(&from->texts, value.text), err)
                 : add(rows, value, err);
    }
    return ok;
}

void row_set_return(const struct row_set *rows, size_t row, size_t column, sqlite3_context *context)
{
    struct row_value value = row_set_get(rows, row, column);
    struct bytes bytes =
        has_bytes(value) ? intern_bytes(&rows->texts, value.text) : (struct bytes){0};
    if (value.type == SQLITE_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == SQLITE_FLOAT)
        sqlite3_result_double(context, value.real);
    else if (value.type == SQLITE_TEXT)
        sqlite3_result_text(context, (const char *)bytes.data, (int)bytes.size, SQLITE_TRANSIENT);
    else if (value.type == SQLITE_BLOB)
        sqlite3_result_blob(context, bytes.data, (int)bytes.size, SQLITE_TRANSIENT);
}
