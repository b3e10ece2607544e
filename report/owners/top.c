#include "report/owners/top.h"

#include "base/text.h"
#include "report/owners/owners.h"

static int64_t total_of(const struct top *top, const struct heap *heap)
{
    int64_t total = 0;
    for (size_t i = 0; i < top->owners.rows.count; i++)
        if (strcmp(top->owners.rows.at[i].heap, heap->name) == 0)
            total += top->owners.rows.at[i].bytes;
    return total;
}

static void write_heap(struct buf *out, const struct top *top, const struct catalog *catalog,
                       struct heap_at_dump at, size_t limit)
{
    struct buf title = {0};
    heap_add_title(&title, at.heap);
    buf_printf(&title, ": %s, ", size_label(total_of(top, at.heap)).text);
    span_add_title(&title, catalog, at.heap, span_at(at.heap, at.number));
    if (!at.heap->dumps.at[at.number - 1].whole)
        buf_add_text(&title, ", of which part is missing");
    if (text_starts_with(buf_text(&title), "native"))
        title.data[0] = 'N';
    text_add_printable(out, buf_bytes(&title));
    buf_add_char(out, '\n');
    out->failed |= title.failed;
    buf_destroy(&title);
    owners_write_text(out, &top->owners, at.heap, limit);
}

void top_write_text(struct buf *out, const struct top *top, const struct catalog *catalog,
                    size_t limit)
{
    for (size_t i = 0; i < top->dumps.count; i++) {
        buf_add_text(out, i ? "\n" : "");
        write_heap(out, top, catalog, top->dumps.at[i], limit);
    }
    /* A few bytes here and there are not worth a line. */
    waste_vec waste = top->waste;
    while (waste.count && vec_last(&waste).bytes < 16 * KIB)
        waste.count--;
    if (waste.count) {
        buf_add_text(out,
                     top->knows_copies
                         ? "\nWaste in the Java heap\n"
                         : "\nWaste in the Java heap (equal copies show only in an HPROF file)\n");
        waste_write_text(out, &waste, limit);
    }
}

json_t *top_json(const struct top *top)
{
    json_t *heaps = json_array();
    for (size_t i = 0; i < top->dumps.count; i++) {
        struct heap_at_dump at = top->dumps.at[i];
        const struct dump *dump = &at.heap->dumps.at[at.number - 1];
        heaps = json_push(heaps,
                          json_pack("{so sI sI sb sI}", "heap", json_of_text(at.heap->name), "dump",
                                    (json_int_t)at.number, "ts", (json_int_t)dump->ts, "whole",
                                    dump->whole, "size_bytes", (json_int_t)total_of(top, at.heap)));
    }
    const struct heap *heap = top->dumps.at[0].heap;
    // clang-format off
    return json_pack("{so sI sI so so so so}",
        "process", json_of_optional_text(heap->process),
        "pid", (json_int_t)heap->pid,
        "upid", (json_int_t)heap->upid,
        "heaps", heaps,
        "owners", owners_json(&top->owners, false, SIZE_MAX),
        "duplicates", waste_json(&top->waste, WASTE_COPIES),
        "sparse_collections", waste_json(&top->waste, WASTE_EMPTY_ROOM));
    // clang-format on
}

json_t *top_rows_json(const struct top *top, size_t limit)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN_OF(top->owners.rows.count, limit); i++) {
        const struct owner_row *row = &top->owners.rows.at[i];
        rows = json_push(rows, json_pack("{so so so sI}", "name", json_of_text(row->name), "heap",
                                         json_of_text(row->heap), "process",
                                         json_of_optional_text(top->dumps.at[0].heap->process),
                                         "bytes", (json_int_t)row->bytes));
    }
    return rows;
}
