#include "report/breakdown/growth.h"

#include "report/leaks/parts.h"

void growing_parts_write_text(struct buf *out, const struct growing_parts *parts, const char *per)
{
    struct buf line = {0};
    if (parts->all.count)
        buf_add_text(out, "Growing in the whole process:\n");
    for (size_t i = 0; i < parts->all.count; i++) {
        const struct growing_part *part = &parts->all.at[i];
        buf_add_text(&line, "  ");
        sparkline_add(&line, part->series.values.at, part->series.values.count);
        buf_add_text(&line, "  ");
        growing_part_add_title(&line, part, per);
        buf_add_text(&line, growing_part_is_suspect(part) ? "; a suspect" : "");
        line_end(out, &line);
        buf_printf(out, "    %s\n%s", memory_part_advice(part->series.part),
                   i + 1 == parts->all.count ? "\n" : "");
    }
    buf_destroy(&line);
}

static json_t *part_json(const struct growing_part *part, const char *per)
{
    const struct part_series *series = &part->series;
    json_t *values = json_array();
    for (size_t i = 0; i < series->values.count; i++)
        values = json_push(values, json_integer(series->values.at[i]));
    // clang-format off
    return json_pack("{ss so sI sI ss sI sf so sb ss}",
        "name", memory_parts[series->part].word,
        "process", json_of_optional_text(series->process->name),
        "pid", (json_int_t)series->process->pid,
        "upid", (json_int_t)series->process->upid,
        "unit", memory_part_is_count(series->part) ? "count" : "bytes",
        "growth", (json_int_t)part->trend.growth,
        per ? "per_repetition" : "per_second", part->trend.rate,
        "values", values,
        "suspect", growing_part_is_suspect(part),
        "advice", memory_part_advice(series->part));
    // clang-format on
}

json_t *growing_parts_json(const struct growing_parts *parts, const char *per)
{
    json_t *list = json_array();
    for (size_t i = 0; i < parts->all.count; i++)
        list = json_push(list, part_json(&parts->all.at[i], per));
    return list;
}
