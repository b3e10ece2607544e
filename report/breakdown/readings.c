#include "report/breakdown/readings.h"

#include "base/table.h"
#include "base/text.h"

#include <inttypes.h>

static const enum memory_part profiled_parts[] = {MEMORY_NATIVE, MEMORY_JAVA};

static void add_part(struct table *table, const struct process_memory *process,
                     enum memory_part part)
{
    struct amount first = {0};
    int64_t last = 0, peak = 0;
    for (size_t i = 0; i < process->readings.count; i++) {
        struct amount value = process->readings.at[i].parts[part];
        first = first.given ? first : value;
        last = amount_or(value, last);
        peak = MAX_OF(peak, value.value);
    }
    table_add_cell(table, memory_parts[part].title);
    table_add_cell(table, first.given ? memory_part_label(part, first.value).text : "not measured");
    table_add_cell(table, first.given ? memory_part_label(part, last).text : "");
    table_add_cell(table, first.given ? memory_change_label(part, last - first.value).text : "");
    table_add_cell(table, first.given ? memory_part_label(part, peak).text : "");
}

static void write_process(struct buf *out, const struct process_memory *process,
                          const struct catalog *catalog)
{
    static const char *const headings[] = {"part", "first", "last", "change", "peak"};
    int64_t count = (int64_t)process->readings.count;
    buf_add_text(out, "\nMemory of ");
    text_add_printable(out, bytes_of_text(*process->name ? process->name : "a process"));
    buf_printf(out, " (pid %" PRId64 "), from %s reading%s of dumpsys meminfo\n", process->pid,
               count_label(count).text, plural(count));
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], i ? ALIGN_RIGHT : ALIGN_LEFT);
    for (enum memory_part part = 0; part < MEMORY_PART_COUNT; part++)
        add_part(&table, process, part);
    table_write(&table, "  ", out);
    table_destroy(&table);
    for (size_t i = 0; i < COUNT_OF(profiled_parts); i++) {
        struct explained_part explained;
        if (!memory_find_explained(process, catalog, profiled_parts[i], &explained))
            continue;
        buf_add_text(out, "  ");
        explained_add_text(out, &explained);
        buf_add_char(out, '\n');
    }
}

void breakdown_write_text(struct buf *out, const struct memory_breakdown *breakdown,
                          const struct catalog *catalog)
{
    for (size_t i = 0; i < breakdown->processes.count; i++)
        write_process(out, &breakdown->processes.at[i], catalog);
}

static json_t *explained_json(const struct explained_part *explained, int64_t origin_ts)
{
    struct buf text = {0};
    explained_add_text(&text, explained);
    json_t *object =
        json_pack("{ss sI sI sI so}", "part", memory_parts[explained->part].word, "ts",
                  (json_int_t)(explained->ts - origin_ts), "heap_bytes",
                  (json_int_t)explained->heap_size, "part_bytes", (json_int_t)explained->part_size,
                  "message", text.failed ? NULL : json_of_bytes(buf_bytes(&text)));
    buf_destroy(&text);
    return object;
}

static json_t *process_json(const struct process_memory *process, const struct catalog *catalog,
                            int64_t origin_ts)
{
    json_t *readings = json_array(), *explanations = json_array();
    for (size_t i = 0; i < process->readings.count; i++) {
        const struct memory_reading *reading = &process->readings.at[i];
        json_t *row = json_pack("{sI}", "ts", (json_int_t)(reading->ts - origin_ts));
        for (size_t part = 0; part < MEMORY_PART_COUNT; part++)
            row = json_with(row, memory_parts[part].column, json_of_amount(reading->parts[part]));
        readings = json_push(readings, row);
    }
    for (size_t i = 0; i < COUNT_OF(profiled_parts); i++) {
        struct explained_part explained;
        if (memory_find_explained(process, catalog, profiled_parts[i], &explained))
            explanations = json_push(explanations, explained_json(&explained, origin_ts));
    }
    return json_pack("{sI sI so so so}", "upid", (json_int_t)process->upid, "pid",
                     (json_int_t)process->pid, "process", json_of_optional_text(process->name),
                     "readings", readings, "explained", explanations);
}

json_t *breakdown_to_json(const struct memory_breakdown *breakdown, const struct catalog *catalog,
                          int64_t origin_ts)
{
    json_t *list = json_array();
    for (size_t i = 0; i < breakdown->processes.count; i++)
        list = json_push(list, process_json(&breakdown->processes.at[i], catalog, origin_ts));
    return list;
}
