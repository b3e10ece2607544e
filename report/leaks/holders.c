#include "report/leaks/holders.h"

#include "base/text.h"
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

void holders_write_text(struct buf *out, const struct holders *holders,
                        const struct catalog *catalog, const struct heap *heap, struct span span)
{
    struct buf title = {0};
    heap_add_title(&title, heap);
    buf_add_text(&title, ", ");
    span_add_title(&title, catalog, heap, span);
    text_add_printable(out, buf_bytes(&title));
    out->failed |= title.failed;
    buf_destroy(&title);
    buf_add_char(out, '\n');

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

    for (size_t i = 0; i < holders->paths.count; i++) {
        const struct holder *holder = &holders->paths.at[i];
        buf_printf(out, "\n%2zu. %s instance%s, retaining %s\n", i + 1,
                   count_label(holder->count).text, plural(holder->count),
                   size_label(holder->retained).text);
        path_add_lines(out, &holders->frames, &holder->path, holder->path.count - 1, holder->root);
    }
    if (holders->omitted_paths)
        buf_printf(out, "\nand %s more on %s other path%s, which --top shows\n",
                   count_label(holders->omitted_count).text,
                   count_label((int64_t)holders->omitted_paths).text,
                   plural((int64_t)holders->omitted_paths));
}

static json_t *instances_json(const char *class, int64_t count, int64_t bytes, int64_t retained)
{
    return json_pack("{so sI sI sI}", "class", json_of_text(class), "count", (json_int_t)count,
                     "size_bytes", (json_int_t)bytes, "retained_bytes", (json_int_t)retained);
}

json_t *holders_json(const struct holders *holders, const struct heap *heap, struct span span)
{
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
    return json_pack("{so sI sI sI sI so so sI}", "process", json_of_optional_text(heap->process),
                     "pid", (json_int_t)heap->pid, "upid", (json_int_t)heap->upid, "dump",
                     (json_int_t)span.to, "ts", (json_int_t)span.to_ts, "classes", classes, "paths",
                     paths, "omitted_paths", (json_int_t)holders->omitted_paths);
}
