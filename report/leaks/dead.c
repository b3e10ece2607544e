#include "report/leaks/dead.h"

#include "report/leaks/marked_paths.h"
#include "report/leaks/parts.h"

enum dead_list { LIST_LEAKS, LIST_UNCONFIRMED, LIST_FRAMEWORK };
enum { MOST_IN_BRIEF = 5 };

static enum dead_list list_of(const struct dead_finding *finding)
{
    if (!strength_blames_app(finding->leak.strength))
        return LIST_FRAMEWORK;
    return finding->is_confirmed ? LIST_LEAKS : LIST_UNCONFIRMED;
}

static void write_leak(struct buf *out, struct buf *line, const struct dead_findings *dead,
                       size_t index)
{
    const struct dead_finding *finding = &dead->all.at[index];
    buf_printf(line, "%2zu. ", index + 1);
    dead_finding_add_title(line, finding);
    line_end(out, line);
    buf_printf(line, "    %s. Signature %s", finding->leak.reason, finding->leak.signature.text);
    if (dead->searched_dumps > 1)
        buf_printf(line, ", in %s of %s dumps; this is dump %u",
                   count_label(finding->dump_count).text, count_label(dead->searched_dumps).text,
                   (unsigned)finding->dump);
    if (dead->searched_dumps > 1 && finding->heap->pid)
        buf_printf(line, " of pid %lld", (long long)finding->heap->pid);
    line_end(out, line);
    if (finding->tests.count) {
        buf_add_text(line, "    ");
        dead_finding_add_tests(line, finding);
        line_end(out, line);
    }
    marked_paths_write_text(out, &finding->leak.paths);
    buf_add_char(out, '\n');
}

static void write_line(struct buf *out, struct buf *line, const struct dead_finding *finding)
{
    buf_add_text(line, "  ");
    dead_finding_add_title(line, finding);
    buf_add_text(line, ", held by ");
    marked_paths_add_holders(line, &finding->leak.paths);
    line_end(out, line);
}

static size_t list_end(const struct dead_findings *dead, size_t first, enum dead_list list)
{
    while (first < dead->all.count && list_of(&dead->all.at[first]) == list)
        first++;
    return first;
}

void dead_findings_write_text(struct buf *out, const struct dead_findings *dead, size_t limit)
{
    static const char *const headings[] = {
        [LIST_UNCONFIRMED] = "Dead, but not seen again, so perhaps caught on their way out:",
        [LIST_FRAMEWORK] = "Dead, but held by Android or the test runner, and not by the app:"};
    if (dead->lacks_objects)
        buf_add_text(out, "This database is too old to tell all dead objects. Give its trace, or "
                          "ingest that again.\n\n");
    if (!dead->searched_dumps)
        return;
    struct buf line = {0};
    size_t count = list_end(dead, 0, LIST_LEAKS);
    if (count)
        buf_printf(out, "%zu leak%s of dead objects (each lies in a reference marked >)\n\n", count,
                   plural((int64_t)count));
    else
        buf_add_text(out, "No leaks of dead objects\n\n");
    for (size_t list = LIST_LEAKS, first = 0, end; list <= LIST_FRAMEWORK; list++, first = end) {
        end = list_end(dead, first, (enum dead_list)list);
        if (list != LIST_LEAKS && end > first)
            buf_printf(out, "%s\n", headings[list]);
        for (size_t i = first; i < end && i - first < limit; i++) {
            if (list == LIST_LEAKS)
                write_leak(out, &line, dead, i);
            else
                write_line(out, &line, &dead->all.at[i]);
        }
        if (end - first > limit)
            buf_printf(out, "  and %zu smaller, which --top shows\n", end - first - limit);
        if (end > first && (list != LIST_LEAKS || end > limit))
            buf_add_char(out, '\n');
    }
    buf_destroy(&line);
}

void dead_findings_write_brief(struct buf *out, const struct dead_findings *dead)
{
    struct buf line = {0};
    size_t count = list_end(dead, 0, LIST_LEAKS);
    if (count)
        buf_add_text(out, "Dead objects, whose paths 'heaplapse leaks' shows:\n");
    for (size_t i = 0; i < MIN_OF(count, MOST_IN_BRIEF); i++)
        write_line(out, &line, &dead->all.at[i]);
    if (count > MOST_IN_BRIEF)
        buf_printf(out, "  and %zu smaller\n", count - MOST_IN_BRIEF);
    buf_destroy(&line);
}

json_t *dead_finding_json(const struct dead_finding *finding, bool with_details)
{
    const struct dead_leak *leak = &finding->leak;
    json_t *tests = json_array();
    for (size_t i = finding->tests.count; i-- > 0;)
        tests = json_push(tests, json_of_text(finding->tests.at[i]));
    json_t *object = json_pack(
        "{so sI sI sI so ss sb so so sI sI sI sI so}", "class", json_of_text(leak->class), "count",
        (json_int_t)leak->count, "retained_bytes", (json_int_t)leak->bytes + leak->native_bytes,
        "retained_native_bytes", (json_int_t)leak->native_bytes, "signature",
        json_of_text(leak->signature.text), "blame", dead_leak_blame(leak), "confirmed",
        finding->is_confirmed, "reason", json_of_text(leak->reason), "process",
        json_of_optional_text(finding->heap->process), "pid", (json_int_t)finding->heap->pid,
        "upid", (json_int_t)finding->heap->upid, "dump", (json_int_t)finding->dump, "dump_count",
        (json_int_t)finding->dump_count, "tests", tests);
    return json_with_marked_paths(object, &leak->paths, with_details);
}

json_t *dead_findings_json(const struct dead_findings *dead, bool with_details)
{
    json_t *list = json_array();
    for (size_t i = 0; i < dead->all.count; i++)
        list = json_push(list, dead_finding_json(&dead->all.at[i], with_details));
    return list;
}
