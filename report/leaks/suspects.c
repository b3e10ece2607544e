#include "report/leaks/suspects.h"

#include "base/table.h"
#include "base/text.h"
#include "report/leaks/dead.h"
#include "report/leaks/parts.h"

#include "report/breakdown/growth.h"
#include <inttypes.h>

static void add_dumps(struct buf *out, const struct suspect *suspect)
{
    buf_printf(out, "dumps %" PRIu32 " to %" PRIu32, suspect->dumps.at[suspect->from],
               suspect->dumps.at[suspect->to]);
}

static void add_growth(struct buf *out, const struct findings *findings,
                       const struct suspect *suspect)
{
    sparkline_add(out, suspect->sizes.at, suspect->sizes.count);
    buf_printf(out, "  %s at ", size_change_label(suspect->growth).text);
    suspect_add_rate(out, findings, suspect);
    if (suspect->instance_growth > 0)
        buf_printf(out, ", +%s instance%s", count_label(suspect->instance_growth).text,
                   plural(suspect->instance_growth));
    if (suspect->stack_count > 1)
        buf_printf(out, ", over %s stacks", count_label(suspect->stack_count).text);
}

static void write_suspect(struct buf *out, struct buf *line, const struct findings *findings,
                          size_t index)
{
    const struct suspect *suspect = &findings->suspects.at[index];
    buf_printf(line, "%2zu. ", index + 1);
    suspect_add_title(line, suspect);
    line_end(out, line);
    buf_add_text(line, "    ");
    add_growth(line, findings, suspect);
    line_end(out, line);
    buf_add_text(line, "    ");
    heap_add_title(line, suspect->heap);
    buf_add_text(line, ", ");
    add_dumps(line, suspect);
    buf_printf(line, ". Signature %s", suspect_signature(suspect).text);
    line_end(out, line);
    path_add_lines(out, &findings->frames, &suspect->path, suspect->named, suspect->root);
    if (suspect->path.count == 0)
        buf_add_text(out, "    No one function or class accounts for it. 'heaplapse diff' shows "
                          "where it went.\n");
    for (size_t i = 0; i < suspect->also_held_by.count; i++) {
        buf_printf(line, "    grows with it: %s", suspect->also_held_by.at[i]);
        line_end(out, line);
    }
    buf_add_char(out, '\n');
}

static void add_omitted(struct buf *out, const suspect_vec *list, size_t limit)
{
    if (list->count > limit)
        buf_printf(out, "  and %zu smaller, which --top shows\n", list->count - limit);
}

static void write_levelled(struct buf *out, struct buf *cell, const struct findings *findings,
                           size_t limit)
{
    const struct heap_search *searches = findings->searches.at;
    bool has_one_process =
        searches[0].window.heap->upid == searches[findings->searches.count - 1].window.heap->upid;
    struct table table = {0};
    for (int i = 0; i < 5; i++)
        table_add_column(&table, "", i == 1 ? ALIGN_RIGHT : ALIGN_LEFT);
    for (size_t i = 0; i < MIN_OF(findings->levelled.count, limit); i++) {
        const struct suspect *entry = &findings->levelled.at[i];
        sparkline_add(cell, entry->sizes.at, entry->sizes.count);
        table_add_bytes(&table, buf_bytes(cell));
        table_add_cell(&table, size_change_label(entry->growth).text);
        if (has_one_process)
            table_add_cell(&table, entry->heap->name);
        else
            table_printf(&table, "%s, pid %" PRId64, entry->heap->name, entry->heap->pid);
        cell->size = 0;
        add_dumps(cell, entry);
        table_add_bytes(&table, buf_bytes(cell));
        cell->size = 0;
        suspect_add_title(cell, entry);
        table_add_bytes(&table, buf_bytes(cell));
        cell->size = 0;
    }
    buf_add_text(out,
                 "Grew and levelled off, or rose too few times to tell (caches, one-off loads):\n");
    table_write(&table, "  ", out);
    table_destroy(&table);
    add_omitted(out, &findings->levelled, limit);
    buf_add_char(out, '\n');
}

static void write_unexplained(struct buf *out, struct buf *line, const struct findings *findings)
{
    buf_add_text(out, "Anonymous RSS and swap grow beyond the recorded heaps (mmap, graphics, "
                      "thread stacks):\n");
    for (size_t i = 0; i < findings->unexplained.count; i++) {
        const struct suspect *entry = &findings->unexplained.at[i];
        buf_add_text(line, "  ");
        add_growth(line, findings, entry);
        buf_printf(line, " in %s (pid %" PRId64 ")", entry->heap->process, entry->heap->pid);
        line_end(out, line);
    }
    buf_add_char(out, '\n');
}

void findings_write_text(struct buf *out, const struct findings *findings, size_t limit)
{
    struct buf line = {0};
    size_t count = findings->suspects.count, searched = 0;
    for (size_t i = 0; i < findings->searches.count; i++)
        searched += findings->searches.at[i].state == SEARCH_DONE;
    dead_findings_write_text(out, &findings->dead, limit);
    if (count)
        buf_printf(out, "%zu suspect%s\n\n", count, plural((int64_t)count));
    else if (searched)
        buf_printf(out, "No suspects: nothing in the heaps keeps growing%s\n\n",
                   findings_are_conclusive(findings) ? "" : ", as far as could be judged");
    for (size_t i = 0; i < MIN_OF(count, limit); i++)
        write_suspect(out, &line, findings, i);
    add_omitted(out, &findings->suspects, limit);
    growing_parts_write_text(out, &findings->parts, findings->per);
    if (findings->levelled.count)
        write_levelled(out, &line, findings, limit);
    if (findings->unexplained.count)
        write_unexplained(out, &line, findings);
    for (size_t i = 0; i < findings->searches.count; i++) {
        search_add_text(&line, findings, &findings->searches.at[i]);
        line_end(out, &line);
    }
    buf_destroy(&line);
}

static json_t *heap_json(const struct heap *heap)
{
    return json_pack("{so so sI sI}", "heap", json_of_text(heap->name), "process",
                     json_of_optional_text(heap->process), "pid", (json_int_t)heap->pid, "upid",
                     (json_int_t)heap->upid);
}

static json_t *with_series(json_t *object, const struct suspect *suspect)
{
    json_t *dumps = json_array(), *sizes = json_array();
    for (size_t i = 0; i < suspect->sizes.count; i++) {
        dumps = json_push(dumps, json_integer(suspect->dumps.at[i]));
        sizes = json_push(sizes, json_integer(suspect->sizes.at[i]));
    }
    object = json_with(object, "from_dump", json_integer(suspect->dumps.at[suspect->from]));
    object = json_with(object, "to_dump", json_integer(suspect->dumps.at[suspect->to]));
    return json_with(json_with(object, "dumps", dumps), "sizes_bytes", sizes);
}

static json_t *with_holders(json_t *object, const struct suspect *suspect)
{
    json_t *others = json_array();
    for (size_t i = 0; i < suspect->also_held_by.count; i++)
        others = json_push(others, json_of_text(suspect->also_held_by.at[i]));
    object = json_with(object, "instance_growth", json_integer(suspect->instance_growth));
    object = json_with(object, "holder", json_of_optional_text(suspect->holder));
    object = json_with(object, "other_holders", others);
    return json_with(object, "root_type", json_of_optional_text(suspect->root));
}

static json_t *suspect_json(const struct findings *findings, const suspect_vec *list,
                            const struct suspect *suspect)
{
    json_t *object = json_with(heap_json(suspect->heap), "name", json_of_text(suspect->name));
    object = json_with(object, "growth_bytes", json_integer(suspect->growth));
    object = json_with(object, "bytes_per_second", json_real(suspect->bytes_per_second));
    if (findings->per)
        object =
            json_with(object, "bytes_per_repetition", json_real(suspect->bytes_per_repetition));
    object = with_series(object, suspect);
    if (list == &findings->unexplained)
        return object;
    object = json_with(object, "signature", json_string(suspect_signature(suspect).text));
    if (suspect->heap->kind == HEAP_JAVA)
        object = with_holders(object, suspect);
    else
        object = json_with(object, "stack_count", json_integer(suspect->stack_count));
    object =
        json_with(object, "named_frame",
                  suspect->path.count ? json_integer((json_int_t)suspect->named) : json_null());
    return json_with_path(object, &findings->frames, &suspect->path);
}

static json_t *list_json(const struct findings *findings, const suspect_vec *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        array = json_push(array, suspect_json(findings, list, &list->at[i]));
    return array;
}

json_t *findings_json(const struct findings *findings, bool is_conclusive)
{
    static const char *const states[] = {[SEARCH_DONE] = "judged",
                                         [SEARCH_TOO_FEW_DUMPS] = "too_few_dumps",
                                         [SEARCH_NO_FREES] = "no_frees"};
    json_t *heaps = json_array();
    for (size_t i = 0; i < findings->searches.count; i++) {
        const struct heap_search *search = &findings->searches.at[i];
        json_t *heap = heap_json(search->window.heap);
        heap = json_with(heap, "state", json_string(states[search->state]));
        heap = json_with(heap, "dump_count", json_integer((json_int_t)search->window.dumps.count));
        heaps = json_push(heaps, json_with(heap, "floor_bytes", json_integer(search->floor)));
    }
    return json_pack("{so sI so so so so so so sb}", "dead",
                     dead_findings_json(&findings->dead, true), "dead_dump_count",
                     (json_int_t)findings->dead.searched_dumps, "suspects",
                     list_json(findings, &findings->suspects), "levelled_off",
                     list_json(findings, &findings->levelled), "unexplained",
                     list_json(findings, &findings->unexplained), "parts",
                     growing_parts_json(&findings->parts, findings->per), "heaps", heaps, "per",
                     json_of_text(findings->per), "conclusive", is_conclusive);
}

/* Empties `name`. */
static json_t *row_json(const char *kind, const struct heap *heap, struct signature signature,
                        struct buf *name, int64_t bytes)
{
    json_t *row =
        json_pack("{ss so so so ss sI}", "kind", kind, "name",
                  name->failed ? NULL : json_of_bytes(buf_bytes(name)), "heap",
                  json_of_text(heap->name), "process", json_of_optional_text(heap->process),
                  "signature", signature.text, "bytes", (json_int_t)bytes);
    name->size = 0;
    return row;
}

json_t *findings_rows_json(const struct findings *findings)
{
    json_t *rows = json_array();
    struct buf name = {0};
    for (size_t i = 0;
         i < findings->dead.all.count && dead_finding_fails(&findings->dead.all.at[i]); i++) {
        const struct dead_finding *dead = &findings->dead.all.at[i];
        buf_printf(&name, "dead %s held by ", dead->leak.class);
        marked_paths_add_holders(&name, &dead->leak.paths);
        rows = json_push(rows, row_json("dead", dead->heap, dead->leak.signature, &name,
                                        dead->leak.bytes + dead->leak.native_bytes));
    }
    for (size_t i = 0; i < findings->suspects.count; i++) {
        const struct suspect *suspect = &findings->suspects.at[i];
        suspect_add_title(&name, suspect);
        rows = json_push(rows, row_json("growing", suspect->heap, suspect_signature(suspect), &name,
                                        suspect->growth));
    }
    buf_destroy(&name);
    return rows;
}
