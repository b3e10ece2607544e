#include "report/owners/owners.h"

#include "base/table.h"
#include "base/text.h"

enum { MOST_SHORTAGES_IN_TEXT = 3, OWNERS_OF_A_SHORTAGE = 10 };

static void add_columns(struct table *table, const char *const *headings, size_t numeric)
{
    for (size_t i = 0; headings[i]; i++)
        table_add_column(table, headings[i], i < numeric ? ALIGN_RIGHT : ALIGN_LEFT);
}

static void add_sizes(struct table *table, const struct owner_row *row, int64_t total)
{
    table_add_cell(table, size_label(row->bytes).text);
    table_printf(table, "%.1f%%", 100.0 * (double)row->bytes / (double)MAX_OF(total, 1));
    table_add_cell(table, count_label(row->count).text);
}

void owners_write_text(struct buf *out, const struct owner_list *list, const struct heap *heap,
                       size_t limit)
{
    bool is_java = heap->kind == HEAP_JAVA;
    struct table table = {0};
    add_columns(&table,
                (const char *const[]){is_java ? "Retained" : "Live", "Share",
                                      is_java ? "Objects" : "Samples", "Owner", NULL},
                3);
    struct owner_row rest = {0};
    int64_t total = 0, count = 0;
    for (size_t i = 0; i < list->rows.count; i++)
        total += strcmp(list->rows.at[i].heap, heap->name) == 0 ? list->rows.at[i].bytes : 0;
    for (size_t i = 0; i < list->rows.count; i++) {
        const struct owner_row *row = &list->rows.at[i];
        if (strcmp(row->heap, heap->name) != 0)
            continue;
        if ((size_t)++count > limit) {
            rest.bytes += row->bytes;
            rest.count += row->count;
            continue;
        }
        add_sizes(&table, row, total);
        table_printf(&table, row->native_bytes ? "%s  (%s native)" : "%s", row->name,
                     size_label(row->native_bytes).text);
    }
    if ((size_t)count > limit) {
        add_sizes(&table, &rest, total);
        table_printf(&table, "%s smaller", count_label(count - (int64_t)limit).text);
    }
    if (count)
        table_write(&table, "  ", out);
    table_destroy(&table);
}

void owners_write_changes(struct buf *out, const struct owner_list *list, size_t limit)
{
    struct table table = {0};
    add_columns(&table, (const char *const[]){"Change", "Before", "After", "Owner", NULL}, 3);
    const struct owner_row *rows = list->rows.at;
    size_t shown = 0;
    for (size_t first = 0, end = list->rows.count; first < end && shown < limit; shown++) {
        bool grew_more = owner_change(&rows[first]) >= -owner_change(&rows[end - 1]);
        const struct owner_row *row = &rows[grew_more ? first++ : --end];
        if (!owner_change(row))
            break;
        table_add_cell(&table, size_change_label(owner_change(row)).text);
        table_add_cell(&table, size_label(row->base_bytes).text);
        table_add_cell(&table, size_label(row->bytes).text);
        table_add_cell(&table, row->name);
    }
    if (shown) {
        buf_add_char(out, '\n');
        table_write(&table, "", out);
    }
    table_destroy(&table);
}

json_t *owners_json(const struct owner_list *list, bool has_base, size_t limit)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < list->rows.count; i++) {
        const struct owner_row *row = &list->rows.at[i];
        if (i >= limit && (!has_base || list->rows.count - i > limit))
            continue;
        json_t *json = json_pack("{so so sI sI sI}", "name", json_of_text(row->name), "heap",
                                 json_of_text(row->heap), "retained_bytes", (json_int_t)row->bytes,
                                 "retained_native_bytes", (json_int_t)row->native_bytes, "count",
                                 (json_int_t)row->count);
        rows = json_push(
            rows, has_base ? json_with(json, "base_bytes", json_integer(row->base_bytes)) : json);
    }
    return rows;
}

void waste_write_text(struct buf *out, const waste_vec *list, size_t limit)
{
    struct table table = {0};
    add_columns(&table, (const char *const[]){"Wasted", "Objects", "What", "Owner", NULL}, 2);
    for (size_t i = 0; i < MIN_OF(list->count, limit); i++) {
        const struct waste *waste = &list->at[i];
        table_add_cell(&table, size_label(waste->bytes).text);
        table_add_cell(&table, count_label(waste->count).text);
        table_printf(&table, waste->kind == WASTE_COPIES ? "equal %s" : "mostly empty %s",
                     waste->class);
        table_add_cell(&table, waste->owner);
    }
    table_write(&table, "  ", out);
    table_destroy(&table);
}

json_t *waste_json(const waste_vec *list, enum waste_kind kind)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const struct waste *waste = &list->at[i];
        if (waste->kind == kind)
            rows = json_push(rows, json_pack("{so so sI sI}", "class", json_of_text(waste->class),
                                             "owner", json_of_text(waste->owner), "count",
                                             (json_int_t)waste->count, "wasted_bytes",
                                             (json_int_t)waste->bytes));
    }
    return rows;
}

/* The title, and then the other lines. Each ends in a NUL. */
static struct buf lines_of(const struct shortage *shortage)
{
    struct buf lines = {0};
    shortage_add_title(&lines, shortage);
    buf_add_char(&lines, '\0');
    shortage_add_lines(&lines, shortage);
    return lines;
}

void shortages_write_text(struct buf *out, const struct shortages *shortages)
{
    size_t count = shortages->all.count;
    for (size_t i = 0; i < MIN_OF(count, MOST_SHORTAGES_IN_TEXT); i++) {
        struct buf lines = lines_of(&shortages->all.at[i]);
        for (struct bytes rest = buf_bytes(&lines); rest.size; buf_add_char(out, '\n')) {
            buf_add_text(out, rest.size == lines.size ? "Out of memory: " : "  ");
            text_add_printable(out, bytes_cut(&rest, '\0'));
        }
        buf_add_char(out, '\n');
        out->failed |= lines.failed;
        buf_destroy(&lines);
    }
    if (count > MOST_SHORTAGES_IN_TEXT)
        buf_printf(out, "%zu more ran out of memory; the JSON has all.\n\n",
                   count - MOST_SHORTAGES_IN_TEXT);
}

static json_t *shortage_json(const struct shortage *shortage)
{
    json_t *stack = json_array();
    for (size_t i = 0; i < shortage->stack.count; i++)
        stack = json_push(stack, json_of_text(shortage->stack.at[i]));
    json_t *grown = owners_json(&shortage->grown, true, OWNERS_OF_A_SHORTAGE);
    while (json_array_size(grown) > OWNERS_OF_A_SHORTAGE)
        json_array_remove(grown, OWNERS_OF_A_SHORTAGE);
    // clang-format off
    return json_pack("{sI sI so ss so so so so so so so}",
        "upid", (json_int_t)shortage->upid,
        "pid", (json_int_t)shortage->pid,
        "process", json_of_optional_text(shortage->process),
        "reason", shortage->is_kill ? "low_memory" : "out_of_memory",
        "message", json_of_optional_text(shortage->message),
        "requested_bytes", json_of_amount(shortage->requested),
        "free_bytes", json_of_amount(shortage->free_bytes),
        "bytes_until_limit", json_of_amount(shortage->room),
        "stack", stack,
        "owners", owners_json(&shortage->largest, false, OWNERS_OF_A_SHORTAGE),
        "grown", grown);
    // clang-format on
}

json_t *shortages_json(const struct shortages *shortages)
{
    json_t *list = json_array();
    for (size_t i = 0; i < shortages->all.count; i++)
        list = json_push(list, shortage_json(&shortages->all.at[i]));
    return list;
}
