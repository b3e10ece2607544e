#include "cli/query/writer.h"

#include "base/json.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

/* A table is aligned a page at a time, so that a huge result takes little memory. */
enum { PAGE_ROWS = 10000 };

#define INPUT_COLUMN "input"

const char *const query_format_names[] = {"table", "csv", "json", "ndjson", NULL};

static struct query_writer *writer_of(struct query_sink *sink)
{
    return CONTAINER_OF(sink, struct query_writer, sink);
}

static struct bytes column_name(sqlite3_stmt *statement, int column)
{
    const char *name = sqlite3_column_name(statement, column);
    return bytes_of_text(name ? name : "");
}

static bool is_number(int type)
{
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* With the fewest digits that read back as the same number. */
static void add_real(struct buf *out, double value)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buf_add_text(out, text);
    if (!strpbrk(text, ".en"))
        buf_add_text(out, ".0");
}

/* A value as text, valid until the next call. Blobs are in hex, and NULL is empty. */
static struct bytes cell_of(struct query_writer *writer, sqlite3_stmt *row, int column, int type)
{
    struct buf *cell = &writer->cell;
    cell->size = 0;
    if (type == SQLITE_FLOAT) {
        add_real(cell, sqlite3_column_double(row, column));
    } else if (type == SQLITE_BLOB) {
        const void *data = sqlite3_column_blob(row, column);
        buf_add_hex(cell, bytes_of(data, (size_t)sqlite3_column_bytes(row, column)));
    } else {
        return sql_bytes(row, column);
    }
    return buf_bytes(cell);
}

static bool check(const struct query_writer *writer, struct error *err)
{
    return buf_check(&writer->cell, err) && buf_check(writer->out, err);
}

/* A blank line goes between two results. */
static struct query_writer *begin_result(struct query_sink *sink)
{
    struct query_writer *writer = writer_of(sink);
    if (writer->result_count++ && writer->format < QUERY_JSON)
        buf_add_char(writer->out, '\n');
    writer->row_count = 0;
    return writer;
}

static void page_start(struct query_writer *writer, sqlite3_stmt *statement)
{
    table_destroy(&writer->page);
    writer->page = (struct table){0};
    if (writer->input)
        table_add_column(&writer->page, INPUT_COLUMN, ALIGN_LEFT);
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        table_add_column(&writer->page, (const char *)column_name(statement, i).data, ALIGN_LEFT);
}

static bool table_begin(struct query_sink *sink, sqlite3_stmt *statement, struct error *err)
{
    struct query_writer *writer = begin_result(sink);
    page_start(writer, statement);
    return check(writer, err);
}

static bool table_row(struct query_sink *sink, sqlite3_stmt *row, struct error *err)
{
    struct query_writer *writer = writer_of(sink);
    struct table *page = &writer->page;
    if (writer->row_count && writer->row_count % PAGE_ROWS == 0) {
        table_write(page, "", writer->out);
        buf_add_char(writer->out, '\n');
        page_start(writer, row);
    }
    writer->row_count++;
    size_t first = writer->input != NULL;
    if (writer->input)
        table_add_cell(page, writer->input);
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        int type = sqlite3_column_type(row, i);
        if (is_number(type) && first + (size_t)i < page->columns.count)
            page->columns.at[first + (size_t)i].alignment = ALIGN_RIGHT;
        table_add_bytes(page, type == SQLITE_NULL ? bytes_of_text("NULL")
                                                  : cell_of(writer, row, i, type));
    }
    return check(writer, err);
}

static bool table_end(struct query_sink *sink, struct error *err)
{
    struct query_writer *writer = writer_of(sink);
    table_write(&writer->page, "", writer->out);
    return check(writer, err);
}

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* Spreadsheets look past leading spaces for the sign that opens a formula. */
static bool looks_like_formula(struct bytes text)
{
    if (bytes_start_with(text, "\t") || bytes_start_with(text, "\r"))
        return true;
    text = text_trim(text);
    return text.size && is_one_of(text.data[0], "=+-@");
}

/* Empty text is quoted, to tell it from NULL. */
static void csv_add_text(struct buf *out, struct bytes text)
{
    bool is_formula = looks_like_formula(text), quoted = is_formula || text.size == 0;
    for (size_t i = 0; !quoted && i < text.size; i++)
        quoted = is_one_of(text.data[i], "\",;\t\r\n");
    if (!quoted) {
        text_add_valid(out, text);
        return;
    }
    buf_add_text(out, is_formula ? "\"'" : "\"");
    while (text.size) {
        size_t size = text.size;
        struct bytes part = bytes_cut(&text, '"');
        text_add_valid(out, part);
        if (part.size < size)
            buf_add_text(out, "\"\"");
    }
    buf_add_char(out, '"');
}

static bool csv_begin(struct query_sink *sink, sqlite3_stmt *statement, struct error *err)
{
    struct query_writer *writer = begin_result(sink);
    buf_add_text(writer->out, writer->input ? INPUT_COLUMN "," : "");
    for (int i = 0, count = sqlite3_column_count(statement); i < count; i++) {
        csv_add_text(writer->out, column_name(statement, i));
        buf_add_char(writer->out, i + 1 < count ? ',' : '\n');
    }
    return check(writer, err);
}

static bool csv_row(struct query_sink *sink, sqlite3_stmt *row, struct error *err)
{
    struct query_writer *writer = writer_of(sink);
    if (writer->input) {
        csv_add_text(writer->out, bytes_of_text(writer->input));
        buf_add_char(writer->out, ',');
    }
    for (int i = 0, count = sqlite3_column_count(row); i < count; i++) {
        int type = sqlite3_column_type(row, i);
        if (is_number(type))
            buf_add_bytes(writer->out, cell_of(writer, row, i, type));
        else if (type != SQLITE_NULL)
            csv_add_text(writer->out, cell_of(writer, row, i, type));
        buf_add_char(writer->out, i + 1 < count ? ',' : '\n');
    }
    return check(writer, err);
}

static bool csv_end(struct query_sink *sink, struct error *err)
{
    return check(writer_of(sink), err);
}

/* A name that an earlier column took becomes "name:1", then "name:2", as in a subquery. */
static bool json_add_key(struct query_writer *writer, struct bytes name, struct error *err)
{
    struct buf *key = &writer->cell;
    for (int repeat = 0; buf_check(key, err); repeat++) {
        key->size = 0;
        json_add_value(key, json_of_bytes(name));
        if (repeat && key->size) {
            key->size--;
            buf_printf(key, ":%d\"", repeat);
        }
        if (intern_find(&writer->keys, buf_bytes(key)) == NONE)
            return intern_add(&writer->keys, buf_bytes(key), err) != NONE;
    }
    return false;
}

static bool json_begin(struct query_sink *sink, sqlite3_stmt *statement, struct error *err)
{
    struct query_writer *writer = begin_result(sink);
    intern_destroy(&writer->keys);
    writer->keys = (struct intern){0};
    if (writer->input && !json_add_key(writer, bytes_of_text(INPUT_COLUMN), err))
        return false;
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        if (!json_add_key(writer, column_name(statement, i), err))
            return false;
    buf_add_text(writer->out, writer->format == QUERY_JSON ? "[" : "");
    return check(writer, err);
}

static bool json_row(struct query_sink *sink, sqlite3_stmt *row, struct error *err)
{
    struct query_writer *writer = writer_of(sink);
    struct buf *out = writer->out;
    bool is_line = writer->format == QUERY_NDJSON;
    uint32_t key = writer->input != NULL;
    buf_add_text(out, is_line ? "{" : writer->row_count++ ? ",\n  {" : "\n  {");
    if (writer->input) {
        buf_add_text(out, "\"" INPUT_COLUMN "\": ");
        json_add_value(out, json_of_text(writer->input));
    }
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        int type = sqlite3_column_type(row, i);
        buf_add_text(out, key ? ", " : "");
        buf_add_bytes(out, intern_bytes(&writer->keys, key++));
        buf_add_text(out, ": ");
        if (type == SQLITE_NULL || (type == SQLITE_FLOAT && isinf(sqlite3_column_double(row, i))))
            buf_add_text(out, "null");
        else if (is_number(type))
            buf_add_bytes(out, cell_of(writer, row, i, type));
        else
            json_add_value(out, json_of_bytes(cell_of(writer, row, i, type)));
    }
    buf_add_text(out, is_line ? "}\n" : "}");
    return check(writer, err);
}

static bool json_end(struct query_sink *sink, struct error *err)
{
    struct query_writer *writer = writer_of(sink);
    if (writer->format == QUERY_JSON)
        buf_add_text(writer->out, writer->row_count ? "\n]\n" : "]\n");
    return check(writer, err);
}

void query_writer_init(struct query_writer *writer, enum query_format format, struct buf *out)
{
    static const struct query_sink sinks[] = {
        [QUERY_TABLE] = {table_begin, table_row, table_end},
        [QUERY_CSV] = {csv_begin, csv_row, csv_end},
        [QUERY_JSON] = {json_begin, json_row, json_end},
        [QUERY_NDJSON] = {json_begin, json_row, json_end},
    };
    *writer = (struct query_writer){.sink = sinks[format], .format = format, .out = out};
}

void query_writer_destroy(struct query_writer *writer)
{
    table_destroy(&writer->page);
    intern_destroy(&writer->keys);
    buf_destroy(&writer->cell);
}
