#include "report/leaks/holders.h"

#include "base/text.h"
#include "report/leaks/marked_paths.h"
#include "report/leaks/parts.h"

enum { MOST_CLASSES = 10 };

static void write_class(struct buf *out, const struct class_total *class)
{
    text_add_printable(out, bytes_of_text(class->name));
    if (class->count == 0)
        buf_add_text(out, ": no reachable instances");
    else
        buf_printf(out, ": %s reachable instance%s, retaining %s", count_label(class->count).text,
                   plural(class->count), size_label(class->retained).text);
    if (class->garbage_count)
        buf_printf(out, "; %s held weakly or not at all", count_label(class->garbage_count).text);
    buf_add_char(out, '\n');
}

static void write_totals(struct buf *out, const struct holders *holders)
{
    for (size_t i = 0; i < MIN_OF(holders->families.count, MOST_CLASSES); i++) {
        const struct class_family *family = &holders->families.at[i];
        if (family->subclasses) {
            text_add_printable(out, bytes_of_text(family->name));
            buf_printf(out, " and its subclasses: %s reachable instance%s\n",
                       count_label(family->count).text, plural(family->count));
        }
    }
    for (size_t i = 0; i < MIN_OF(holders->classes.count, MOST_CLASSES); i++)
        write_class(out, &holders->classes.at[i]);
    if (holders->classes.count > MOST_CLASSES)
        buf_printf(out, "and %zu more that match\n", holders->classes.count - MOST_CLASSES);
    if (holders->lacks_superclasses && holders->paths.count + holders->omitted_paths == 0)
        buf_add_text(out, "This dump names no superclasses, so subclasses are not counted.\n");
}

static void write_omitted(struct buf *out, int64_t instances, size_t paths)
{
    if (paths)
        buf_printf(out, "\nand %s more on %s other path%s, which --top shows\n",
                   count_label(instances).text, count_label((int64_t)paths).text,
                   plural((int64_t)paths));
}

static void write_shortest_paths(struct buf *out, const struct holders *holders)
{
    for (size_t i = 0; i < holders->paths.count; i++) {
        const struct holder *holder = &holders->paths.at[i];
        buf_printf(out, "\n%2zu. %s instance%s, retaining %s\n", i + 1,
                   count_label(holder->count).text, plural(holder->count),
                   size_label(holder->retained).text);
        path_add_lines(out, &holders->frames, &holder->path, holder->path.count - 1, holder->root);
    }
    write_omitted(out, holders->omitted_count, holders->omitted_paths);
    if (holders->paths.count)
        buf_add_text(out,
                     "\nThis database has no objects for this dump, so each instance shows one "
                     "holder. The trace shows all.\n");
}

static void write_groups(struct buf *out, struct buf *line, const struct holders_report *report)
{
    const struct instance_groups *groups = report->groups;
    for (size_t i = 0; i < groups->all.count; i++) {
        const struct instance_group *group = &groups->all.at[i];
        buf_printf(line, "%2zu. %s %sinstance%s", i + 1, count_label(group->count).text,
                   group->liveness == LIVENESS_DEAD ? "dead " : "", plural(group->count));
        if (report->holders->classes.count > 1)
            buf_printf(line, " of %s", group->class);
        buf_printf(line, ", retaining %s", size_label(group->retained).text);
        buf_add_char(out, '\n');
        line_end(out, line);
        if (group->leads_to.class) {
            buf_printf(line, "    %s the way to %s%s, which retains %s and has other holders too",
                       group->count == 1 ? "It is" : "One is",
                       group->leads_to.is_dead ? "a dead " : "", group->leads_to.class,
                       size_label(group->leads_to.retained).text);
            line_end(out, line);
        }
        marked_paths_write_text(out, &group->paths);
    }
    write_omitted(out, groups->omitted_count, groups->omitted_groups);
}

static int64_t count_held(const struct instance_groups *groups)
{
    int64_t count = groups->omitted_count;
    for (size_t i = 0; i < groups->all.count; i++)
        count += groups->all.at[i].count;
    return count;
}

static void write_cut(struct buf *out, struct buf *line, const struct holders_report *report)
{
    const struct cut *cut = report->cut;
    for (size_t i = 0; i < MIN_OF(cut->fields.count, MOST_CLASSES); i++)
        buf_printf(line, "%s%s", i ? ", " : "Without ", cut->fields.at[i]);
    if (cut->fields.count > MOST_CLASSES)
        buf_printf(line, " and %zu more", cut->fields.count - MOST_CLASSES);
    if (cut->freed.count)
        buf_printf(line, ": %s in %s object%s would be freed",
                   size_label(cut->freed.bytes + cut->freed.native_bytes).text,
                   count_label(cut->freed.count).text, plural(cut->freed.count));
    else
        buf_add_text(line, ": nothing would be freed");
    int64_t left = count_held(report->groups);
    if (report->holders->classes.count)
        buf_printf(line, ", and %s instance%s would be left", left ? count_label(left).text : "no",
                   plural(left));
    line_end(out, line);
}

void holders_write_text(struct buf *out, const struct holders_report *report)
{
    struct buf line = {0};
    heap_add_title(&line, report->heap);
    buf_add_text(&line, ", ");
    span_add_title(&line, report->catalog, report->heap, report->span);
    line_end(out, &line);
    write_totals(out, report->holders);
    if (report->cut)
        write_cut(out, &line, report);
    if (report->groups)
        write_groups(out, &line, report);
    else
        write_shortest_paths(out, report->holders);
    buf_destroy(&line);
}

static json_t *instances_json(const char *class, int64_t count, int64_t bytes, int64_t retained)
{
    return json_pack("{so sI sI sI}", "class", json_of_text(class), "count", (json_int_t)count,
                     "size_bytes", (json_int_t)bytes, "retained_bytes", (json_int_t)retained);
}

static json_t *group_json(const struct instance_group *group)
{
    json_t *object = instances_json(group->class, group->count, group->bytes, group->retained);
    object = json_with(object, "state", json_string(liveness_names[group->liveness]));
    object = json_with(object, "leads_to",
                       group->leads_to.class ? json_pack("{so sI sb}", "class",
                                                         json_of_text(group->leads_to.class),
                                                         "retained_bytes",
                                                         (json_int_t)group->leads_to.retained,
                                                         "dead", group->leads_to.is_dead)
                                             : json_null());
    return json_with_marked_paths(object, &group->paths, true);
}

static json_t *with_groups(json_t *object, const struct holders_report *report)
{
    const struct instance_groups *groups = report->groups;
    json_t *list = groups ? json_array() : json_null();
    for (size_t i = 0; groups && i < groups->all.count; i++)
        list = json_push(list, group_json(&groups->all.at[i]));
    object = json_with(object, "groups", list);
    object = json_with(object, "omitted_groups",
                       json_integer(groups ? (json_int_t)groups->omitted_groups : 0));
    if (!groups || !report->cut)
        return object;
    const struct cut *cut = report->cut;
    json_t *fields = json_array();
    for (size_t i = 0; i < cut->fields.count; i++)
        fields = json_push(fields, json_of_text(cut->fields.at[i]));
    return json_with(object, "without",
                     json_pack("{so sI sI sI}", "fields", fields, "freed_bytes",
                               (json_int_t)cut->freed.bytes + cut->freed.native_bytes,
                               "freed_count", (json_int_t)cut->freed.count, "instances_left",
                               (json_int_t)count_held(groups)));
}

json_t *holders_json(const struct holders_report *report)
{
    const struct holders *holders = report->holders;
    const struct heap *heap = report->heap;
    struct span span = report->span;
    json_t *classes = json_array(), *paths = json_array();
    for (size_t i = 0; i < holders->classes.count; i++) {
        const struct class_total *total = &holders->classes.at[i];
        json_t *class = instances_json(total->name, total->count, total->bytes, total->retained);
        class = json_with(class, "garbage_count", json_integer(total->garbage_count));
        classes = json_push(classes, class);
    }
    for (size_t i = 0; i < holders->paths.count; i++) {
        const struct holder *holder = &holders->paths.at[i];
        json_t *path =
            instances_json(holder->class, holder->count, holder->bytes, holder->retained);
        path = json_with(path, "root_type", json_of_optional_text(holder->root));
        paths = json_push(paths, json_with_path(path, &holders->frames, &holder->path));
    }
    json_t *object =
        json_pack("{so sI sI sI sI so so sI}", "process", json_of_optional_text(heap->process),
                  "pid", (json_int_t)heap->pid, "upid", (json_int_t)heap->upid, "dump",
                  (json_int_t)span.to, "ts", (json_int_t)span.to_ts, "classes", classes, "paths",
                  paths, "omitted_paths", (json_int_t)holders->omitted_paths);
    return with_groups(object, report);
}
