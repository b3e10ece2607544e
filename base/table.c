#include "base/table.h"

#include "base/text.h"

#include <stdarg.h>

void table_destroy(struct table *table)
{
    vec_free(&table->columns);
    buf_destroy(&table->cells);
    table->cell_count = 0;
}

void table_add_column(struct table *table, const char *heading, enum alignment alignment)
{
    struct error ignored = {0};
    if (!vec_push(&table->columns, ((struct table_column){alignment, 0}), &ignored))
        table->cells.failed = true;
    table_add_cell(table, heading);
}

void table_add_bytes(struct table *table, struct bytes text)
{
    size_t start = table->cells.size;
    text_add_printable(&table->cells, text);
    size_t width = text_width(bytes_after(buf_bytes(&table->cells), start));
    buf_add_char(&table->cells, '\0');
    if (!table->cells.failed) {
        struct table_column *column =
            &table->columns.at[table->cell_count++ % table->columns.count];
        column->width = MAX_OF(column->width, width);
    }
}

void table_add_cell(struct table *table, const char *text)
{
    table_add_bytes(table, bytes_of_text(text));
}

void table_printf(struct table *table, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    table->cells.failed |= text.failed;
    table_add_bytes(table, buf_bytes(&text));
    buf_destroy(&text);
}

/* Writes the row that starts at `cell`, and returns the next. Lines end in no spaces. */
static const char *write_row(const struct table *table, const char *cell, struct buf *out)
{
    size_t gap = 0;
    for (size_t i = 0; i < table->columns.count; i++, cell += strlen(cell) + 1) {
        const struct table_column *column = &table->columns.at[i];
        size_t padding = column->width - text_width(bytes_of_text(cell));
        gap += column->alignment == ALIGN_RIGHT ? padding : 0;
        if (*cell) {
            buf_add_repeated(out, ' ', gap);
            buf_add_text(out, cell);
            gap = 0;
        }
        gap += 2 + (column->alignment == ALIGN_LEFT ? padding : 0);
    }
    buf_add_char(out, '\n');
    return cell;
}

void table_write(const struct table *table, const char *indent, struct buf *out)
{
    size_t columns = table->columns.count;
    out->failed |= table->cells.failed;
    if (out->failed || columns == 0)
        return;

    bool has_headings = false;
    for (size_t i = 0; i < columns; i++)
        has_headings |= table->cells.data[i] != '\0';
    const char *cell = table->cells.data + (has_headings ? 0 : columns);
    for (size_t row = !has_headings; row < table->cell_count / columns; row++) {
        buf_add_text(out, indent);
        cell = write_row(table, cell, out);
    }
}
