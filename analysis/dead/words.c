#include "analysis/dead/dead.h"

#include "base/units.h"

enum { MOST_TESTS = 5 };

void dead_finding_add_title(struct buf *out, const struct dead_finding *finding)
{
    const struct dead_leak *leak = &finding->leak;
    buf_printf(out, "%s: %s dead, retaining %s", leak->class, count_label(leak->count).text,
               size_label(leak->bytes + leak->native_bytes).text);
    if (leak->native_bytes)
        buf_printf(out, " (%s of it native)", size_label(leak->native_bytes).text);
}

const char *strength_remark(enum strength strength)
{
    static const char *const remarks[STRENGTH_NONE + 1] = {
        [STRENGTH_QUEUE] = " (while it waits for the main thread)",
        [STRENGTH_STACK] = " (while a thread works on it)",
        [STRENGTH_BINDER] = " (until another process lets go of the Binder)",
        [STRENGTH_KNOWN] = " (Android's own leak)",
        [STRENGTH_TESTS] = " (under the test runner)",
        [STRENGTH_INSIDE] = " (inside another instance)",
        [STRENGTH_LOOSE] = " (softly, or for a finalizer)",
    };
    return remarks[strength] ? remarks[strength] : "";
}

static const char *separator(size_t index, size_t count)
{
    return index == 0 ? "" : index + 1 == count ? " and " : ", ";
}

void marked_paths_add_holders(struct buf *out, const marked_path_vec *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        buf_printf(out, "%s%s%s", separator(i, paths->count), paths->at[i].holder,
                   strength_remark(paths->at[i].strength));
    if (paths->count == MAX_HOLDERS)
        buf_add_text(out, ", and perhaps more");
}

void dead_finding_add_tests(struct buf *out, const struct dead_finding *finding)
{
    size_t count = finding->tests.count, shown = MIN_OF(count, MOST_TESTS);
    if (count)
        buf_add_text(out,
                     count == 1 ? "first seen after the test " : "first seen after the tests ");
    for (size_t i = 0; i < shown; i++)
        buf_printf(out, "%s%s", separator(i, count), finding->tests.at[shown - 1 - i]);
    if (count > shown)
        buf_printf(out, " and %zu earlier", count - shown);
}

void marked_path_add_suspects(struct buf *out, const struct marked_path *path)
{
    const char *before = "";
    for (size_t i = 0; i < path->steps.count; i++) {
        if (path->steps.at[i].is_suspect && *path->steps.at[i].field) {
            buf_printf(out, "%s%s", before, path->steps.at[i].field);
            before = " > ";
        }
    }
}
